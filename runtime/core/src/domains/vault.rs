//! Address space and protection keys for the vaults of the `stockade` crate.

use crate::memory::protection;
use crate::memory::space::VAULT_SPACE;
use crate::system::keys;
use crate::system::ranges::Span;
use crate::system::sys::{self, to_libc};
use core::ffi::c_int;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use stockade_abi::symbol;

/// The PKRU bits that deny access to the keys of vaults.
static DENY: AtomicU32 = AtomicU32::new(0);

fn bits_of(key: c_int) -> Result<u32, c_int> {
    let bits = if (1..16).contains(&key) {
        0b11 << (2 * key)
    } else {
        0
    };
    Some(bits)
        .filter(|bits| DENY.load(Relaxed) & bits != 0)
        .ok_or(libc::EINVAL)
}

/// A thread inherits its creator's rights, which must not include an open vault.
pub fn close_all() {
    let _access = keys::open();
    if DENY.load(Relaxed) != 0 {
        // SAFETY: there are keys, and no stack is in a vault.
        unsafe { keys::write_rights(keys::read_rights() | DENY.load(Relaxed)) };
    }
}

#[unsafe(export_name = symbol!(vault_space))]
extern "C" fn vault_space() -> usize {
    VAULT_SPACE.start
}

#[unsafe(export_name = symbol!(vault_space_size))]
extern "C" fn vault_space_size() -> usize {
    VAULT_SPACE.len()
}

#[unsafe(export_name = symbol!(vault_key))]
extern "C" fn vault_key() -> c_int {
    keys::allocate_closed().map_or(-1, |key| {
        DENY.fetch_or(0b11 << (2 * key), Relaxed);
        key as c_int
    })
}

#[unsafe(export_name = symbol!(vault_protect))]
extern "C" fn vault_protect(start: usize, size: usize, access: c_int, key: c_int) -> c_int {
    let span = Span::sized(start, size);
    to_libc(
        match VAULT_SPACE.covers(span) && (key == 0 || bits_of(key).is_ok()) {
            // SAFETY: the pages are the crate's, and the key is shared or a vault's.
            true => unsafe {
                protection::protect_with(span, access & sys::READ_WRITE, key as usize)
            },
            false => Err(libc::EINVAL),
        },
    ) as c_int
}

#[unsafe(export_name = symbol!(vault_set_rights))]
extern "C" fn vault_set_rights(key: c_int, rights: u32) -> c_int {
    // A guest may not open a vault.
    let bits =
        bits_of(key).and_then(|bits| (!keys::in_domain()).then_some(bits).ok_or(libc::EPERM));
    to_libc(bits.map(|bits| {
        // SAFETY: there are keys, and only the rights to a vault change.
        unsafe { keys::write_rights(keys::read_rights() & !bits | rights << (2 * key) & bits) };
        0
    })) as c_int
}
