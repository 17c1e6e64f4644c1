//! What only the key back end does.

use crate::{Scenarios, argument, bugs, c, kind};
use std::fs::File;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use stockade::{Backend, Domain, Fault, FaultKind, Vault, sandbox};

pub const ALL: Scenarios = &[
    ("out-of-keys", out_of_keys),
    ("shared-state", shared_state),
    ("moves-to-process", moves_to_process),
    ("unreadable", unreadable),
    ("empty-calls", empty_calls),
];

macro_rules! domains {
    ($($name:ident)*) => {[$({
        static $name: Domain = Domain::persistent(stringify!($name));
        sandbox! { #[domain($name)] fn call() -> Result<(), Fault> { Ok(()) } }
        (&$name, call as fn() -> Result<(), Fault>)
    }),*]};
}

fn out_of_keys() {
    let all = domains!(A B C D E F G H I J K L M N O);
    let started = all.iter().take_while(|(_, call)| call().is_ok()).count();
    assert!((13..15).contains(&started), "{started}");
    let fault = all[started].1().unwrap_err();
    assert_eq!(fault.kind(), FaultKind::OutOfKeys);
    assert!(fault.to_string().contains("all protection keys are in use"));
    all[0].0.discard();
    assert_eq!(all[started].1(), Ok(()));
}

static COUNT: AtomicU32 = AtomicU32::new(0);

fn change(state: &str) -> u32 {
    match state {
        "static" => COUNT.fetch_add(1, Relaxed) + 1,
        "c-static" => c::count_globally() as u32,
        "thread" => std::thread::spawn(|| 1).join().unwrap(),
        "stdout" => {
            println!("printed");
            1
        }
        "keep" => u32::from(!c::keep(c"kept".as_ptr()).is_null()),
        "open-then-static" => File::open("/dev/null").map_or(0, |_| change("static")),
        // Describing the error takes a lock in libc.
        "missing-file" => File::open("").map_or_else(
            |error| u32::from(error.to_string().contains("No such")),
            |_| 0,
        ),
        bug => {
            bugs::commit(bug, 0);
            0
        }
    }
}

sandbox! {
    fn changes(state: &str) -> Result<u32, Fault> {
        Ok(change(state))
    }
}

fn shared_state() {
    for state in ["static", "c-static", "thread", "stdout"] {
        assert_eq!(kind(changes(state)), FaultKind::SharedState, "{state}");
    }
    assert_eq!((change("static"), change("c-static")), (1, 1));
}

/// `moves-to-process STATE`, under the automatic choice.
fn moves_to_process() {
    let backend = || stockade::DEFAULT_DOMAIN.last_backend().unwrap();
    assert_eq!(changes("panic").unwrap_err().detail(), "bad input");
    assert_eq!(
        (changes("none"), changes("none"), backend()),
        (Ok(0), Ok(0), Backend::Keys)
    );
    let state = argument(3);
    // The move would lose a block, or open a file twice, so it has to be a fault.
    let state = match state.as_str() {
        "keep" => {
            assert_eq!(
                (changes("keep"), kind(changes("static"))),
                (Ok(1), FaultKind::SharedState)
            );
            "static"
        }
        "open-then-static" => {
            assert_eq!(kind(changes(&state)), FaultKind::SharedState);
            "static"
        }
        other => other,
    };
    assert_eq!((changes(state), backend()), (Ok(1), Backend::Process));
    assert_eq!(COUNT.load(Relaxed), 0);
}

sandbox! {
    fn peek(address: usize) -> Result<u8, Fault> {
        Ok(c::peek(address))
    }

    fn empty() {}
}

/// A library in a domain is still behind its gate, and a domain never sees an open vault.
fn unreadable() {
    let secret = Box::new(7_u8);
    assert_eq!(kind(peek(c::address_of(&*secret))), FaultKind::StrayAccess);
    assert_eq!(peek(c::address_of(c"constant".as_ptr())), Ok(b'c'));
    let vault = Vault::new(7_u8);
    assert_eq!(
        kind(vault.with(|value| peek(c::address_of(value)))),
        FaultKind::StrayAccess
    );
}

/// `empty-calls`, for a tracer that steps from one SIGSTOP to the next.
fn empty_calls() {
    // SAFETY: always sound.
    let stop = || unsafe { libc::raise(libc::SIGSTOP) };
    empty();
    empty();
    stop();
    stop();
    empty();
    stop();
}
