//! Generators with corosensei, interleaved, in a program with no unsafe code of its own.
#![forbid(unsafe_code)]
use corosensei::{Coroutine, CoroutineResult::Yield};

fn words(id: usize) -> Coroutine<(), String, ()> {
    Coroutine::new(move |yielder, ()| {
        let mut seen = vec![id];
        for round in 0..50 {
            seen.push(round);
            yielder.suspend(format!("{id} {round} {}", seen.len()));
        }
    })
}

fn main() {
    let mut all: Vec<_> = (0..4).map(words).collect();
    for round in 0..50 {
        for (id, coroutine) in all.iter_mut().enumerate() {
            assert_eq!(
                coroutine.resume(()),
                Yield(format!("{id} {round} {}", round + 2))
            );
        }
    }
    drop(all);
    println!("ok");
}
