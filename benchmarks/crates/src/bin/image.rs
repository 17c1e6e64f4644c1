//! Makes a thumbnail: decodes a PNG, scales it down and encodes the result.

use std::io::Cursor;

use harness::{Bench, Random, checksum};
use image::codecs::png::{PngDecoder, PngEncoder};
use image::imageops::{self, FilterType};
use image::{ImageDecoder, Rgb, RgbImage};

fn encode(picture: &RgbImage) -> Vec<u8> {
    let mut file = Vec::new();
    picture
        .write_with_encoder(PngEncoder::new(&mut file))
        .unwrap();
    file
}

fn decode(file: &[u8]) -> RgbImage {
    let decoder = PngDecoder::new(Cursor::new(file)).unwrap();
    let (width, height) = decoder.dimensions();
    let mut picture = RgbImage::new(width, height);
    decoder.read_image(&mut picture).unwrap();
    picture
}

fn main() {
    let bench = Bench::from_arguments();
    let mut random = Random::default();
    // Gradients with some noise compress about as a photograph does.
    let file = encode(&RgbImage::from_fn(640, 480, |x, y| {
        Rgb([x / 3, y / 2, x * y / 1300].map(|level| (level + random.below(8) as u32) as u8))
    }));
    bench.time(|| {
        let thumbnail = imageops::resize(&decode(&file), 160, 120, FilterType::Triangle);
        checksum(&encode(&thumbnail))
    });
}
