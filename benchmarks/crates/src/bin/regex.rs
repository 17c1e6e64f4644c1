//! Compiles patterns that need different engines, and searches text with each.

use harness::{Bench, checksum, mix, text};
use regex::bytes::{Regex, RegexBuilder};

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().unwrap()
}

fn main() {
    let bench = Bench::from_arguments();
    let haystack = text(1 << 20);
    bench.time(|| {
        let searches = ["example", "(?i)tea|note|shore|iron", r"\b[st]\w{7,}\b"];
        let found = searches.map(|pattern| compile(pattern).find_iter(&haystack).count() as u64);
        let addresses = compile(r"(\w+)@(\w+)\.example");
        let hosts = addresses
            .captures_iter(&haystack)
            .map(|it| checksum(&it[2]));
        let dates = compile(r"(\d{4})-(\d\d)-(\d\d)").replace_all(&haystack, b"$3/$2/$1");
        hosts.chain(found).fold(checksum(&dates), mix)
    });
}
