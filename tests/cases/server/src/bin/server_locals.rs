//! Five kinds of object that only safe code uses stay safe beside tokio and hyper.
use probe::{finish, PATTERN};
use std::hint::black_box;

#[inline(never)]
fn handle(body: &[u8]) -> String {
    let mut scratch = [0u8; 64];
    black_box(&mut scratch)[..body.len()].copy_from_slice(body);
    let mut sorted: Vec<u32> = body
        .iter()
        .filter(|byte| **byte > 32)
        .map(|b| *b as u32)
        .collect();
    sorted.sort();
    println!(
        "victim at {:p}\nvictim at {:p}",
        scratch.as_ptr(),
        sorted.as_ptr()
    );
    sorted.iter().sum::<u32>().to_string()
}

#[tokio::main]
async fn main() {
    let key = black_box(vec![PATTERN; 64]);
    let mut name = String::from("secret-");
    name.push_str(&std::process::id().to_string());
    let mut count = black_box(0u64);
    let mut next: Box<dyn FnMut() -> u64> = black_box(Box::new(move || {
        count += 1;
        count
    }));
    println!(
        "{name:?} {}\nvictim at {:p}\nvictim at {:p}",
        next(),
        name.as_ptr(),
        &raw const *next as *const u8
    );

    assert_eq!(server::exchange(handle).await, "886");
    server::stray_write(key.as_ptr());
    finish(&key)
}
