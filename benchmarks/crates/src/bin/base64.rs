//! Encodes and decodes attachments of mixed sizes.

use base64::prelude::{BASE64_STANDARD, Engine};
use harness::{Bench, checksum, mix, text};

fn main() {
    let bench = Bench::from_arguments();
    let data = text(1 << 20);
    bench.time(|| {
        let sizes = [48, 3 << 10, 1 << 20];
        let attachments = sizes
            .into_iter()
            .flat_map(|size| data.chunks(size).take(256));
        attachments.fold(0, |sum, attachment| {
            let encoded = BASE64_STANDARD.encode(attachment);
            let decoded = BASE64_STANDARD.decode(&encoded).unwrap();
            mix(sum, checksum(encoded.as_bytes()) ^ checksum(&decoded))
        })
    });
}
