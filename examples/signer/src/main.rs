//! A signer with Heartbleed's bug: its echo believes the length that the client claims.
//!
//! It reads a byte at a time and computes each address as a number, which no test of bounds covers.
//! So the key needs a vault. With `--no-vault` it stays on the heap, and the echo discloses it.

use ed25519_compact::{KeyPair, Seed};
use std::env;
use std::fs::File;
use std::hint::black_box;
use std::io::{self, Read};
use stockade::Vault;

/// Every message and file is read into a buffer of this size, so they are neighbours on the heap.
const BUFFER: usize = 200;

enum Key {
    Guarded(Vault<Vec<u8>>),
    Exposed(Vec<u8>),
}

impl Key {
    fn with<R>(&self, work: impl FnOnce(&[u8]) -> R) -> R {
        match self {
            Self::Guarded(vault) => vault.with(|seed| work(seed)),
            Self::Exposed(seed) => work(seed),
        }
    }
}

fn receive(source: impl Read, length: usize) -> io::Result<Vec<u8>> {
    let mut buffer = black_box(Vec::with_capacity(BUFFER));
    source.take(length as u64).read_to_end(&mut buffer)?;
    Ok(buffer)
}

fn key_pair(seed: &[u8]) -> KeyPair {
    KeyPair::from_seed(Seed::from_slice(seed).expect("a seed of the right length"))
}

fn echo(request: &[u8], claimed_length: usize) -> Vec<u8> {
    // SAFETY: none. This is the bug.
    let byte = |index| unsafe { *request.as_ptr().map_addr(|start| start + index) };
    (0..claimed_length).map(byte).collect()
}

fn main() -> io::Result<()> {
    let request = receive(&b"ping"[..], BUFFER)?;
    let seed = receive(File::open("/dev/urandom")?, Seed::BYTES)?;
    let key = match env::args().any(|argument| argument == "--no-vault") {
        true => Key::Exposed(seed),
        false => Key::Guarded(Vault::new(seed)),
    };
    let public = key.with(|seed| key_pair(seed).pk);

    let reply = echo(&request, black_box(4 * BUFFER));
    let is_disclosed = key.with(|seed| reply.windows(seed.len()).any(|part| part == seed));
    let verdict = if is_disclosed { "with" } else { "without" };
    println!(
        "the echo of {} bytes returned {}, {verdict} the key",
        request.len(),
        reply.len()
    );

    let signature = key.with(|seed| key_pair(seed).sk.sign(b"pay 10", None));
    println!(
        "signature valid: {}",
        public.verify(b"pay 10", &signature).is_ok()
    );
    Ok(())
}
