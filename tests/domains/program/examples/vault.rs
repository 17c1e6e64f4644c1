//! Uses only a vault, which works only if `malloc` is diverted.

fn main() {
    let vault = stockade::Vault::new(Box::new(7));
    println!("{}", vault.with(|number| **number));
}
