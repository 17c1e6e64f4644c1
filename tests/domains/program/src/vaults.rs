//! Who can read a vault, and what is left of it afterwards.

use crate::{Scenarios, argument, c};
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::hint::black_box;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::sync::mpsc;
use std::{mem, panic, slice, thread};
use stockade::Vault;

pub const ALL: Scenarios = &[
    ("vault-use", usual),
    ("vault-closed", closed),
    ("vault-large", large),
    ("vault-threads", threads),
    ("vault-read", read),
    ("vault-traces", traces),
];

/// Has the kernel try, with this thread's rights, so that failing is not fatal.
fn is_readable(address: usize) -> bool {
    let (_from, mut to) = io::pipe().unwrap();
    // SAFETY: only the kernel reads it.
    to.write(unsafe { slice::from_raw_parts(address as *const u8, 1) })
        .is_ok()
}

#[derive(Clone, Default)]
struct Keys {
    inline: [u8; 16],
    by_name: BTreeMap<String, Vec<u8>>,
}

fn addresses(keys: &Keys) -> Vec<usize> {
    let owned = keys
        .by_name
        .iter()
        .flat_map(|(name, key)| [name.as_ptr(), key.as_ptr()]);
    owned
        .chain([keys.inline.as_ptr()])
        .map(c::address_of)
        .collect()
}

fn usual() {
    #[derive(Clone)]
    #[repr(align(256))]
    struct Aligned(u8);
    struct Unclonable;
    impl Clone for Unclonable {
        fn clone(&self) -> Self {
            panic!("{}", black_box("no clone"))
        }
    }

    let mut vault = Vault::new(vec![1_u8; 32]);
    vault.with_mut(|key| key.resize(100_000, 2));
    assert_eq!(vault.with(|key| key[31..33].to_vec()), [1, 2]);
    assert_eq!(
        vault.with(|outer| vault.with(|inner| inner[0]) + outer[0]),
        2
    );
    assert_eq!(format!("{vault:?}"), "Vault(..)");
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..500).for_each(|_| assert_eq!(vault.with(|key| key[0]), 1)));
        }
    });
    // A buffer that has been moved out can outlive its vault.
    let escaped = vault.with_mut(mem::take);
    drop((vault, black_box(escaped)));

    let many: Vec<_> = (0..40).map(|number| Vault::new(Aligned(number))).collect();
    assert!(
        many.iter()
            .zip(0..)
            .all(|(it, number)| it.with(|it| it.0) == number)
    );
    assert!(many[0].with(|it| c::address_of(it).is_multiple_of(256)));
    (0..2000).for_each(|_| drop(Vault::new(String::from("slots are reused"))));

    panic::set_hook(Box::new(|_| {}));
    let payload = panic::catch_unwind(|| Vault::new(Unclonable)).unwrap_err();
    drop(panic::take_hook());
    assert_eq!(*payload.downcast::<String>().unwrap(), "no clone");
}

fn closed() {
    let mut keys = Keys::default();
    keys.by_name.insert("first".into(), vec![1; 32]);
    assert!(addresses(&keys).into_iter().all(is_readable), "the control");

    let (mut vault, other) = (Vault::new(keys), Vault::new(0));
    vault.with_mut(|keys| keys.by_name.insert("second".into(), vec![2; 32]));
    let all = vault.with(addresses);
    let readable = || all.iter().filter(|&&address| is_readable(address)).count();
    assert_eq!(
        (readable(), vault.with(|_| readable()), readable()),
        (0, 5, 0)
    );
    assert_eq!(other.with(|_| readable()), 0);

    let unwound = panic::catch_unwind(|| vault.with(|_| panic::resume_unwind(Box::new(()))));
    assert_eq!((unwound.is_err(), readable()), (true, 0));

    let unwound = panic::catch_unwind(panic::AssertUnwindSafe(|| {
        vault.with_mut(|keys| {
            keys.by_name.insert("third".into(), vec![3; 32]);
            panic::resume_unwind(Box::new(()))
        })
    }));
    let all = vault.with(addresses);
    assert_eq!((unwound.is_err(), all.len()), (true, 7));
    assert!(!all.into_iter().any(is_readable));
}

/// Values that outgrow their first slot, by one block and by many.
fn large() {
    let ends = |bytes: &Vec<u8>| [&bytes[0], &bytes[bytes.len() - 1]].map(|it| c::address_of(it));
    let neighbours = [Vault::new(1), Vault::new(2), Vault::new(3)];
    let [first, gap, third] = neighbours;
    drop(gap);

    let mut vault = Vault::new(vec![0x5a_u8; 5 << 20]);
    vault.with_mut(|bytes| bytes.resize(9 << 20, 0x5a));
    let addresses = vault.with(ends);
    assert_eq!(vault.with(|_| addresses.map(is_readable)), [true; 2]);
    assert_eq!(addresses.map(is_readable), [false; 2]);
    assert_eq!(addresses.map(is_dumped), [false; 2]);
    assert!(vault.with(|bytes| *bytes == vec![0x5a; 9 << 20]));
    drop(vault);
    let (memory, mut byte) = (File::open("/proc/self/mem").unwrap(), [1]);
    memory
        .read_exact_at(&mut byte, addresses[1] as u64)
        .unwrap();
    assert_eq!(byte, [0]);

    let entry = |number: usize| (number.to_string(), vec![number as u8; 20_000]);
    let map = Vault::new((0..500).map(entry).collect::<HashMap<_, _>>());
    assert!(map.with(|map| (0..500).map(entry).all(|(name, key)| map[&name] == key)));
    let addresses: Vec<_> = map.with(|map| map.values().flat_map(ends).collect());
    assert!(!addresses.into_iter().any(is_readable));
    assert_eq!((first.with(|it| *it), third.with(|it| *it)), (1, 3));
}

/// Prints whether an older and a younger thread can read an open vault.
fn threads() {
    let vault = Vault::new(vec![1_u8; 32]);
    let (sender, receiver) = mpsc::channel();
    let older = thread::spawn(move || is_readable(receiver.recv().unwrap()));
    let seen = vault.with(|key| {
        let address = c::address_of(key.as_ptr());
        sender.send(address).unwrap();
        let younger = thread::spawn(move || is_readable(address));
        [older, younger].map(|thread| thread.join().unwrap())
    });
    println!("key {}, readable {seen:?}", vault.has_key());
}

fn read() {
    let (plain, vault) = (vec![7_u8; 32], Vault::new(vec![7_u8; 32]));
    let address = match argument(1).as_str() {
        "none" => c::address_of(plain.as_ptr()),
        _ => vault.with(|key| c::address_of(key.as_ptr())),
    };
    // SAFETY: none. This is the bug.
    println!("disclosed {}", unsafe {
        (address as *const u8).read_volatile()
    });
    black_box(plain);
}

fn is_dumped(address: usize) -> bool {
    let maps = fs::read_to_string("/proc/self/smaps").unwrap();
    let contains = |line: &&str| {
        let mut ends = line
            .split([' ', '-'])
            .map(|it| usize::from_str_radix(it, 16));
        matches!((ends.next(), ends.next()), (Some(Ok(low)), Some(Ok(high))) if (low..high).contains(&address))
    };
    let mut entry = maps.lines().skip_while(|line| !contains(line));
    !entry
        .find(|line| line.starts_with("VmFlags:"))
        .unwrap()
        .contains(" dd")
}

/// Looks through /proc/self/mem, which ignores both keys and permissions.
fn traces() {
    let memory = File::open("/proc/self/mem").unwrap();
    let holds_secret = |address: usize| {
        let mut bytes = [0; 16];
        // The start of a freed block is the allocator's.
        memory
            .read_exact_at(&mut bytes, address as u64 + 64)
            .unwrap();
        bytes == [0x5a; 16]
    };
    let secret = || black_box(vec![0x5a_u8; 200]);

    let control = secret();
    let address = c::address_of(control.as_ptr());
    drop(black_box(control));
    assert!(holds_secret(address) && is_dumped(address), "the control");

    let original = secret();
    let address = c::address_of(original.as_ptr());
    let vault = Vault::new(original);
    assert!(!holds_secret(address), "the original");
    let address = vault.with(|key| c::address_of(black_box(key.clone()).as_ptr()));
    assert!(!holds_secret(address), "a temporary copy");

    let address = vault.with(|key| c::address_of(key.as_ptr()));
    assert!(holds_secret(address) && !is_dumped(address));
    drop(vault);
    assert!(!holds_secret(address), "the vault");
}
