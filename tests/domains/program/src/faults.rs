//! What a bug in a domain does to its caller: nothing but an error.

use crate::{Scenarios, argument, bugs, c, kind};
use serde::{Deserialize, Serialize};
use std::cell::Cell;
use std::error::Error;
use std::fs::File;
use std::hint::black_box;
use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{mem, panic, thread};
use stockade::{Domain, Fault, FaultKind, sandbox};

pub const ALL: Scenarios = &[
    ("crash", crash),
    ("crash-outside", crash_outside),
    ("stray", stray),
    ("other-domain", other_domain),
    ("error-types", error_types),
    ("invalid-results", invalid_results),
    ("deep-results", deep_results),
];

thread_local! {
    static CALLS: Cell<u32> = const { Cell::new(0) };
}

sandbox! {
    fn scribble(
        bug: &str,
        address: usize,
        (vector, bytes): (Vec<u8>, u8),
        out: &mut Vec<u8>,
        slice: &mut [u8],
        number: &mut u32,
    ) -> Result<u32, Fault> {
        out.extend(vector);
        slice.fill(bytes);
        *number += 1;
        bugs::commit(bug, address);
        Ok(CALLS.replace(CALLS.get() + 1))
    }

    pub fn commit(bug: &str, address: usize) -> Result<(), Fault> {
        bugs::commit(bug, address);
        Ok(())
    }
}

fn is_control() -> bool {
    argument(1) == "none"
}

/// `crash BUG` prints the kind of fault.
fn crash() {
    if is_control() {
        return bugs::commit(&argument(3), 0);
    }
    let (mut out, mut slice, mut number) = (vec![1], [2; 2], 3);
    let mut call = |bug: &str| scribble(bug, 0, (vec![7], 8), &mut out, &mut slice, &mut number);
    assert_eq!((call("none"), call("none")), (Ok(0), Ok(1)));

    (out, slice, number) = (vec![1], [2; 2], 3);
    let fault = scribble(
        &argument(3),
        0,
        (vec![7], 8),
        &mut out,
        &mut slice,
        &mut number,
    );
    assert_eq!((&out, slice, number), (&vec![1], [2; 2], 3));
    assert_eq!(fault.as_ref().unwrap_err().domain(), "default");
    println!("{:?}", kind(fault));

    assert_eq!(
        scribble("none", 0, (vec![7], 8), &mut out, &mut slice, &mut number),
        Ok(0)
    );
    assert_eq!((out, slice, number), (vec![1, 7], [8; 2], 4));
}

/// `crash-outside BUG`: having domains does not change how the program itself dies.
fn crash_outside() {
    assert_eq!(kind(commit("trap", 0)), FaultKind::Crash);
    bugs::commit(&argument(3), 0);
}

/// `stray BUG VICTIM` prints what became of the victim.
fn stray() {
    const INTACT: u64 = 0x0101_0101_0101_0101;
    #[repr(align(4096))]
    struct Page(AtomicU64);
    static STATIC: Page = Page(AtomicU64::new(INTACT));
    thread_local!(static LOCAL: AtomicU64 = const { AtomicU64::new(INTACT) });

    let attack = |victim: &AtomicU64, address: usize| {
        match is_control() {
            true => bugs::commit(&argument(3), address),
            false => println!(
                "{:?}",
                commit(&argument(3), address).map_err(|it| it.kind())
            ),
        }
        let is_intact = black_box(victim).load(Relaxed) == INTACT;
        println!("victim {}", if is_intact { "intact" } else { "corrupted" });
    };
    let aim = |victim: &AtomicU64| attack(victim, c::address_of(victim));
    match argument(4).as_str() {
        "heap" => aim(&Box::new(Page(AtomicU64::new(INTACT))).0),
        "stack" => aim(&AtomicU64::new(INTACT)),
        "static" => aim(&STATIC.0),
        "thread-local" => LOCAL.with(aim),
        // C has seen this one, so the automatic boundary alone would not protect it.
        "unsafe-heap" => {
            let victim = Box::new(Page(AtomicU64::new(INTACT)));
            c::peek(victim.0.as_ptr() as usize);
            attack(&victim.0, victim.0.as_ptr() as usize);
        }
        other => unreachable!("{other}"),
    }
}

static KEEPER: Domain = Domain::persistent("keeper");

sandbox! {
    #[domain(KEEPER)]
    fn keep() -> usize {
        c::keep(c"kept".as_ptr()) as usize
    }

    #[domain(KEEPER)]
    fn first_byte(address: usize) -> u8 {
        c::peek(address)
    }

    #[domain(KEEPER)]
    fn overwrite(address: usize) {
        c::poke(address);
    }
}

fn other_domain() {
    let address = keep();
    // A helper process may have memory of its own at that address.
    let _ = commit("c-write", address);
    let _ = commit("rust-write", address);
    let _ = commit("discard-page", address);
    assert_eq!(first_byte(address), b'k');
    // The control: within one domain the same write does harm.
    overwrite(address);
    assert_eq!(first_byte(address), b'X');
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Own {
    Refused(u8),
    Crashed(Fault),
}

impl From<Fault> for Own {
    fn from(fault: Fault) -> Self {
        Self::Crashed(fault)
    }
}

sandbox! {
    fn own(bug: &str) -> Result<(), Own> {
        bugs::commit(bug, 0);
        Err(Own::Refused(7))
    }

    fn boxed(bug: &str, text: &str) -> Result<u8, Box<dyn Error + Send + Sync>> {
        bugs::commit(bug, 0);
        Ok(text.parse()?)
    }

    fn aliased(bug: &str) -> io::Result<u8> {
        bugs::commit(bug, 0);
        Ok(1)
    }

    fn read_exactly(path: &str) -> io::Result<()> {
        File::open(path)?.read_exact(&mut [0])
    }

    fn plain(bug: &str, out: &mut u8) -> u8 {
        *out = 1;
        bugs::commit(bug, 0);
        2
    }

    fn unrelated(bug: &str) -> Result<u8, String> {
        bugs::commit(bug, 0);
        Err("own".into())
    }
}

fn error_types() {
    assert_eq!(own("none"), Err(Own::Refused(7)));
    assert!(matches!(own("abort"), Err(Own::Crashed(it)) if it.kind() == FaultKind::Abort));

    assert_eq!(boxed("none", "12").unwrap(), 12);
    assert_eq!(
        boxed("none", "x").unwrap_err().to_string(),
        "invalid digit found in string"
    );
    assert_eq!(
        boxed("abort", "")
            .unwrap_err()
            .downcast::<Fault>()
            .unwrap()
            .kind(),
        FaultKind::Abort
    );
    assert_eq!(aliased("none").unwrap(), 1);
    assert_eq!(
        aliased("abort").unwrap_err().to_string(),
        "domain `default` aborted"
    );

    let [missing, short] = ["", "/dev/null"].map(|path| read_exactly(path).unwrap_err());
    assert_eq!(missing.raw_os_error(), Some(libc::ENOENT));
    assert_eq!(short.kind(), io::ErrorKind::UnexpectedEof);
    assert_eq!(short.to_string(), "failed to fill whole buffer");

    assert_eq!(unrelated("none"), Err("own".into()));
    panic::set_hook(Box::new(|_| {}));
    let mut out = 0;
    let first = panic::catch_unwind(panic::AssertUnwindSafe(|| plain("abort", &mut out)));
    let second = panic::catch_unwind(|| unrelated("abort"));
    drop(panic::take_hook());
    for payload in [first.unwrap_err(), second.unwrap_err()] {
        assert_eq!(
            *payload.downcast::<String>().unwrap(),
            "domain `default` aborted"
        );
    }
    assert_eq!(out, 0);
}

sandbox! {
    fn broken_text(out: &mut u8) -> Result<String, Fault> {
        *out = 1;
        let mut text = String::from("text");
        // SAFETY: none. This is the bug.
        unsafe { text.as_mut_vec()[0] = 0xff };
        Ok(text)
    }

    fn broken_vector(address: usize, out: &mut Vec<u8>) -> Result<(), Fault> {
        // SAFETY: none. This is the bug.
        *out = unsafe { Vec::from_raw_parts(address as *mut u8, 1 << 16, 1 << 16) };
        Ok(())
    }
}

fn invalid_results() {
    let mut out = 0;
    assert_eq!(
        (kind(broken_text(&mut out)), out),
        (FaultKind::InvalidValue, 0)
    );

    // The caller must not be talked into copying its own memory.
    let secret = vec![b's'; 1 << 16];
    for address in [4096, c::address_of(secret.as_ptr())] {
        let mut out = vec![1];
        assert_eq!(
            kind(broken_vector(address, &mut out)),
            FaultKind::InvalidValue
        );
        assert_eq!(out, [1]);
    }
    black_box(secret);
}

#[derive(Deserialize)]
struct List(Option<Box<List>>);

/// Writes a list of this length without recursion, so that only the caller's stack is at stake.
#[derive(Deserialize)]
#[serde(from = "List")]
struct Length(usize);

impl Serialize for Length {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeTuple;
        let mut tags = serializer.serialize_tuple(self.0 + 1)?;
        (0..=self.0).try_for_each(|level| tags.serialize_element(&(level < self.0)))?;
        tags.end()
    }
}

impl From<List> for Length {
    fn from(mut list: List) -> Self {
        let mut length = 0;
        while let Some(rest) = mem::take(&mut list.0) {
            (list, length) = (*rest, length + 1);
        }
        Self(length)
    }
}

sandbox! {
    fn list(length: usize) -> Result<Length, Fault> {
        Ok(Length(length))
    }
}

fn deep_results() {
    let on_small_stack = thread::spawn(|| {
        let fault = list(1 << 20).err().unwrap();
        assert_eq!(fault.detail(), "it is nested too deeply");
        assert_eq!(list(1000).unwrap().0, 1000);
    });
    on_small_stack.join().unwrap();
}
