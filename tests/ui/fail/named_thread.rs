//! A forged reference stays untrusted on its way to another thread, which the report names.

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    let element = buggy::element(&mut buffer, offset);
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().name("worker".into());
        let write = move || *element = 0x11; //~ ERROR: worker
        worker.spawn_scoped(scope, write).unwrap();
    });
    victim::check(&secret)
}
