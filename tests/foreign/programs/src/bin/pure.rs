//! Calls no foreign code, though std calls libc.

fn main() {
    let status = std::thread::spawn(|| std::fs::read_to_string("/proc/self/status"));
    assert!(status.join().unwrap().is_ok());
    println!("ok");
    std::process::exit(0);
}
