//! Makes many small allocations in an arena, as a parser does for its tree.

use bumpalo::Bump;
use harness::{Bench, mix, text};

struct Node<'a> {
    word: &'a [u8],
    before: Option<&'a Node<'a>>,
}

fn main() {
    let bench = Bench::from_arguments();
    let data = text(1 << 18);
    let words: Vec<&[u8]> = data.split(u8::is_ascii_whitespace).collect();
    let mut arena = Bump::new();
    bench.time(|| {
        arena.reset();
        let last = words.iter().fold(None, |before, word| {
            let word = arena.alloc_slice_copy(word);
            Some(&*arena.alloc(Node { word, before }))
        });
        let nodes = std::iter::successors(last, |node| node.before);
        nodes.fold(0, |sum, node| mix(sum, node.word.len() as u64))
    });
}
