//! Uses a dependency that is also built as a library for C.

fn main() {
    let aimed = std::env::args().nth(1).is_some_and(|mode| mode == "aimed");
    let intact = exported::exported_secret_survives(aimed);
    println!("secret {}", if intact { "intact" } else { "corrupted" });
}
