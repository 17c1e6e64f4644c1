//! A case is `WORK/WAY`, such as `png-64/process`. Sizes are in KiB of uncompressed data.

mod futex;
#[path = "../../../examples/thumbnails/src/png.rs"]
mod png;
mod snappy;

use harness::{Bench, Random, checksum};
use serde_bytes::ByteBuf;
use std::hint::black_box;
use stockade::{Backend, Fault};

type Work = fn(&[u8]) -> Vec<u8>;

fn decode(file: &[u8]) -> Vec<u8> {
    png::decode(file).expect("a valid picture").pixels
}

mod sandboxed {
    use super::*;

    stockade::sandbox! {
        pub fn empty() {}

        pub fn compress(input: &[u8]) -> Vec<u8> {
            snappy::compress(input)
        }

        pub fn uncompress(input: &[u8]) -> Vec<u8> {
            snappy::uncompress(input)
        }

        pub fn decode_png(file: &[u8]) -> Vec<u8> {
            decode(file)
        }

        pub fn stray(address: usize) -> Result<(), Fault> {
            // SAFETY: none. This is the bug that the sandbox must stop.
            unsafe { (address as *mut u8).write_volatile(1) };
            Ok(())
        }
    }
}

/// A square of gradients with some noise, which compresses about as well as a photograph.
fn picture(bytes: usize) -> Vec<u8> {
    let side = (bytes / 4).isqrt();
    let mut random = Random::default();
    let mut pixel = |index: usize| {
        let (x, y, noise) = (index % side, index / side, random.word() as usize);
        [
            x + noise % 8,
            y + (noise >> 8) % 8,
            x + y + (noise >> 16) % 8,
            255,
        ]
        .map(|it| it as u8)
    };
    let pixels = (0..side * side).flat_map(&mut pixel).collect();
    png::encode(&png::Picture {
        width: side,
        height: side,
        pixels,
    })
    .expect("room for the file")
}

fn time_empty(bench: &Bench, way: &str) {
    let partner = (way == "futex").then(futex::Partner::start);
    let call: &dyn Fn() = match (way, partner) {
        (_, Some(partner)) => &move || partner.round_trip(),
        ("direct", _) => &|| {},
        ("keys" | "process", _) => &sandboxed::empty,
        ("mem-isolate", _) => &|| mem_isolate::execute_in_isolated_process(|| ()).expect("a child"),
        _ => bench.unknown(),
    };
    bench.time(|| {
        black_box(call)();
        0
    });
}

fn time_library(bench: &Bench, work: &str, way: &str) {
    let Some((library, Ok(kibibytes))) = work.split_once('-').map(|(a, b)| (a, b.parse::<usize>()))
    else {
        bench.unknown()
    };
    let text = || harness::text(kibibytes << 10);
    let (input, direct, sandboxed): (_, Work, Work) = match library {
        "compress" => (text(), snappy::compress, sandboxed::compress),
        "uncompress" => (
            snappy::compress(&text()),
            snappy::uncompress,
            sandboxed::uncompress,
        ),
        "png" => (picture(kibibytes << 10), decode, sandboxed::decode_png),
        _ => bench.unknown(),
    };
    // snappy sets a static up on its first call, which a domain on a key could not.
    black_box(direct(&input));
    match way {
        "direct" => bench.time(|| checksum(&direct(&input))),
        "keys" | "process" => bench.time(|| checksum(&sandboxed(&input))),
        "mem-isolate" => bench.time(|| {
            let call = || ByteBuf::from(direct(&input));
            checksum(&mem_isolate::execute_in_isolated_process(call).expect("a child"))
        }),
        _ => bench.unknown(),
    }
}

/// The victim is handed over, so that only the domain stands between the write and it.
fn probe() {
    let mut victim = Box::new(0_u8);
    let _ = sandboxed::stray((&raw mut *victim).expose_provenance());
    assert_eq!(*black_box(victim), 0);
    println!("confined");
}

fn main() {
    let bench = Bench::from_arguments();
    let Some((work, way)) = bench.name().split_once('/') else {
        bench.unknown()
    };
    stockade::set_backend(if way == "keys" {
        Backend::Keys
    } else {
        Backend::Process
    });
    match work {
        "stray" => probe(),
        "empty" => time_empty(&bench, way),
        _ => time_library(&bench, work, way),
    }
}
