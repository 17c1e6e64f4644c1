//! The protection keys of vaults. They are never freed, so no thread has a stale right to one.

use crate::runtime;
use std::cell::Cell;
use std::ffi::c_int;
use std::sync::{Mutex, PoisonError};

/// A process has 15 keys, and domains need theirs. Further vaults share these.
const MOST_KEYS: usize = 4;

const ALLOW: u32 = 0;
const DENY: u32 = 1;

/// Each key, and how many vaults use it.
static KEYS: Mutex<Vec<(c_int, usize)>> = Mutex::new(Vec::new());

thread_local! {
    /// A bit for each key that this thread has opened.
    static OPEN: Cell<u16> = const { Cell::new(0) };
}

pub fn acquire() -> Option<c_int> {
    let mut keys = KEYS.lock().unwrap_or_else(PoisonError::into_inner);
    if keys.len() < MOST_KEYS && keys.iter().all(|&(_, users)| users > 0) {
        let key = runtime::vault_key();
        keys.extend((key > 0).then_some((key, 0)));
    }
    let (key, users) = keys.iter_mut().min_by_key(|(_, users)| *users)?;
    *users += 1;
    Some(*key)
}

pub fn release(key: c_int) {
    let mut keys = KEYS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, users)) = keys.iter_mut().find(|(it, _)| *it == key) {
        *users -= 1;
    }
}

pub fn open_keys() -> u16 {
    OPEN.get()
}

/// Makes exactly these keys open to the thread, and returns those that were.
pub fn set_open(keys: u16) -> u16 {
    let before = OPEN.replace(keys);
    for key in (1..16).filter(|key| (before ^ keys) & 1 << key != 0) {
        let rights = if keys & 1 << key != 0 { ALLOW } else { DENY };
        // SAFETY: the key guards only vaults, whose values are borrowed only while it is open.
        unsafe { runtime::vault_set_rights(key, rights) };
    }
    before
}
