//! inventory links its entries together in constructors, before `main`.

#![allow(
    unexpected_cfgs,
    reason = "its macro names systems that rustc does not know"
)]

struct Command {
    name: &'static str,
    run: fn(u32) -> u32,
}

inventory::collect!(Command);
inventory::submit!(Command {
    name: "double",
    run: |number| number * 2
});
inventory::submit!(Command {
    name: "square",
    run: |number| number * number
});

fn main() {
    let commands = inventory::iter::<Command>.into_iter();
    let mut results: Vec<_> = commands.map(|it| (it.name, (it.run)(7))).collect();
    results.sort();
    println!("{results:?}");
}
