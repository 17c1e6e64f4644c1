//! Searches text for frequent and rare bytes, and for substrings.

use harness::{Bench, mix, text};
use memchr::{memchr_iter, memchr3_iter, memmem, memrchr_iter};

fn main() {
    let bench = Bench::from_arguments();
    let haystack = text(1 << 20);
    bench.time(|| {
        let positions: [usize; 5] = [
            memchr_iter(b'\n', &haystack).sum(),
            memrchr_iter(b'@', &haystack).sum(),
            memchr3_iter(b'v', b'k', b'-', &haystack).sum(),
            memmem::find_iter(&haystack, ".example").sum(),
            memmem::find_iter(&haystack, "te").sum(),
        ];
        positions.into_iter().fold(0, |sum, at| mix(sum, at as u64))
    });
}
