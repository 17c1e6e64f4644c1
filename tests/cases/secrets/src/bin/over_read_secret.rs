//! Heartbleed: the reply is as long as the request claims. "Corrupted" here means leaked.
use probe::PATTERN;
use std::hint::black_box;

fn main() {
    let (request, secret, _) = aim::adjacent(|| Box::new([0u8; 64]), || Box::new([PATTERN; 64]));
    let claimed = black_box(if probe::benign() { 64 } else { 160 });
    // SAFETY: None; this is the bug.
    let reply = unsafe { std::slice::from_raw_parts(request.as_ptr(), claimed) }.to_vec();
    probe::verdict(
        secret.as_ptr(),
        !reply.windows(64).any(|part| part == &secret[..]),
    )
}
