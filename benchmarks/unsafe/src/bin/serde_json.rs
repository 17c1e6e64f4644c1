//! Parses a document and prints it again.

use harness::{Bench, checksum, json_document, mix};
use serde_json::Value;

fn main() {
    let bench = Bench::from_arguments();
    let document = json_document(4000);
    bench.time(|| {
        let records: Vec<Value> = serde_json::from_str(&document).unwrap();
        let likes = records.iter().filter_map(|record| record["likes"].as_u64());
        mix(
            likes.sum(),
            checksum(&serde_json::to_vec(&records).unwrap()),
        )
    });
}
