//! A table of sessions in a vault, for a program with any global allocator.

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::RwLock;
use std::{panic, ptr, thread};

use stockade::Vault;

type Sessions = Vault<RwLock<HashMap<u32, String>>>;

fn address(text: &str) -> usize {
    usize::from_str_radix(&format!("{:p}", text.as_ptr())[2..], 16).unwrap()
}

fn peek(address: usize) -> char {
    // SAFETY: None; this is the bug.
    unsafe { ptr::with_exposed_provenance::<u8>(address).read_volatile() }.into()
}

fn shared_table() -> Sessions {
    let sessions: Sessions = Vault::build(RwLock::default);
    let place = |id| sessions.with(|table| address(&table.read().unwrap()[&id]));
    let add =
        |id: u32| sessions.update(|table| table.write().unwrap().insert(id, format!("token {id}")));
    add(0);
    let first = place(0);
    thread::scope(|scope| {
        for start in 1..=4 {
            scope.spawn(move || {
                (start..2000)
                    .step_by(4)
                    .for_each(|id| assert_eq!(add(id), None))
            });
        }
    });
    assert_eq!(place(0), first, "nothing was cloned");
    assert_eq!(add(7).as_deref(), Some("token 7"));

    panic::set_hook(Box::new(|_| {}));
    let fail =
        || sessions.update(|table| assert!(table.read().unwrap().is_empty(), "{}", black_box(1)));
    let payload = panic::catch_unwind(panic::AssertUnwindSafe(fail)).unwrap_err();
    drop(panic::take_hook());
    assert_eq!(payload.downcast_ref::<String>().unwrap(), "1");
    sessions
}

/// The original of a value is zeroed, also where it has grown.
fn wiped_original() {
    let original = black_box("k".repeat(256));
    let middle = address(&original) + 128;
    let mut key = Vault::new(original);
    assert_eq!(peek(middle), '\0');

    let mut outside = black_box("o".repeat(512));
    let middle = address(&outside) + 256;
    key.with_mut(|key| {
        key.push('!');
        outside.reserve(4096);
    });
    assert_eq!(peek(middle), '\0');
    assert_eq!((key.with(String::len), outside.pop()), (257, Some('o')));
}

/// Ends with a stray read of a token, which the argument `exposed` takes out of the vault.
pub fn run() {
    wiped_original();
    let sessions = shared_table();
    let copy = sessions.with(|table| table.read().unwrap()[&1999].clone());
    println!("{copy}");
    let inside = sessions.with(|table| address(&table.read().unwrap()[&1999]));
    let is_exposed = std::env::args().any(|it| it == "exposed");
    println!("{}", peek(if is_exposed { address(&copy) } else { inside }));
}
