//! Snappy as cargo builds it, which Stockade confines with checks.

use snappy_src::{snappy_compress, snappy_uncompress};

harness::codec_main!(compress = snappy_compress, uncompress = snappy_uncompress);
