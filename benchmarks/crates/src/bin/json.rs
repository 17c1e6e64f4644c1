//! Parses a document and prints it again.

use harness::{Bench, checksum, json_document, mix};

fn main() {
    let bench = Bench::from_arguments();
    let document = json_document(4000);
    bench.time(|| {
        let parsed = json::parse(&document).unwrap();
        let likes = parsed
            .members()
            .filter_map(|record| record["likes"].as_u64());
        mix(likes.sum(), checksum(parsed.dump().as_bytes()))
    });
}
