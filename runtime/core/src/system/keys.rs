//! The protection key of safe memory, and a thread's right to use it.
//!
//! Key 0 stays shared, as the GOT, errno and the vDSO are on it. Only the two PKRU bits of our key
//! are changed on the way to foreign code, so other keys are free for the program, for vaults and
//! for domains. In a domain key 0 is read-only, and safe memory is never more than readable.

use super::sealed::{Startup, sealed};
use super::sys;
use core::arch::asm;
use core::ffi::c_int;

sealed! {
    /// 0, the shared key, if the system has no others.
    pub static KEY: usize = 0;
    /// The PKRU bits that deny access to safe memory, or 0 without keys.
    pub static DENY: u32 = 0;
    /// Their complement, which saves the gates an instruction.
    pub static ALLOW: u32 = !0;
    /// The one of them that denies reading too. It alone says whether foreign code is running.
    pub static NO_ACCESS: u32 = 0;
    /// The other.
    pub static NO_WRITE: u32 = 0;
}

/// The PKRU bit that makes key 0 read-only, which is the mark of a domain.
pub const SHARED_READ_ONLY: u32 = 0b10;

/// Runs before any other thread exists, since a thread older than a key has no right to it.
pub fn allocate(startup: &Startup) {
    // SAFETY: a new key changes no existing access.
    if let Ok(key @ 1..16) = unsafe { sys::call(libc::SYS_pkey_alloc, [0, 0]) } {
        KEY.set(key, startup);
        DENY.set(0b11 << (2 * key), startup);
        ALLOW.set(!*DENY, startup);
        NO_ACCESS.set(0b01 << (2 * key), startup);
        NO_WRITE.set(0b10 << (2 * key), startup);
    }
}

/// A further key, to which no thread has a right yet.
pub fn allocate_closed() -> Option<usize> {
    const DISABLE_ACCESS: usize = 1;
    // SAFETY: a new key changes no existing access.
    available().then(|| unsafe { sys::call(libc::SYS_pkey_alloc, [0, DISABLE_ACCESS]) }.ok())?
}

/// Lets the thread use a key from [`allocate_closed`].
pub fn grant(key: usize) {
    let bits = 0b11 << (2 * key);
    // SAFETY: a key was allocated, and no right is lost.
    unsafe {
        if read_rights() & bits != 0 && !in_domain() {
            write_rights(read_rights() & !bits);
        }
    }
}

/// The rights of a domain that can write these keys.
pub fn domain_rights(key: usize, signal_key: Option<usize>) -> u32 {
    let writable = 0b11 << (2 * key) | signal_key.map_or(0, |key| 0b11 << (2 * key));
    !(writable | *NO_ACCESS | 0b01)
}

pub fn in_domain() -> bool {
    let is_possible = cfg!(feature = "domains") && available();
    // SAFETY: a key was allocated.
    is_possible && unsafe { read_rights() } & SHARED_READ_ONLY != 0
}

pub fn available() -> bool {
    !super::IS_HOSTED && *DENY != 0
}

pub fn is_safe_key(key: c_int) -> bool {
    available() && key as usize == *KEY
}

/// # Safety
/// The CPU must have protection keys.
pub unsafe fn read_rights() -> u32 {
    let rights;
    // SAFETY: the caller's promise.
    unsafe { asm!("rdpkru", in("ecx") 0, out("eax") rights, out("edx") _, options(nostack)) };
    rights
}

/// # Safety
/// The CPU must have protection keys, and the current stack must stay accessible.
#[inline(never)]
pub unsafe fn write_rights(rights: u32) {
    // SAFETY: the caller's promise. Without `nomem` no access is moved across the instruction.
    unsafe { asm!("wrpkru", in("eax") rights, in("ecx") 0, in("edx") 0, options(nostack)) };
}

/// Whether the thread runs with the rights of foreign code.
pub fn closed() -> bool {
    // SAFETY: a key was allocated.
    available() && unsafe { read_rights() } & *NO_ACCESS != 0
}

/// Gives up access to safe memory.
///
/// # Safety
/// The thread must not be on a safe stack.
pub unsafe fn close() {
    if available() {
        // SAFETY: a key was allocated, and the stack does not carry it.
        unsafe { write_rights(read_rights() | *DENY) };
    }
}

/// Access to safe memory, until it is dropped.
#[must_use]
pub struct Access {
    was_closed: bool,
}

pub fn open() -> Access {
    let was_closed = closed();
    if was_closed {
        let kept = if in_domain() { !*NO_ACCESS } else { *ALLOW };
        // SAFETY: a key was allocated, and no right is lost.
        unsafe { write_rights(read_rights() & kept) };
    }
    Access { was_closed }
}

impl Drop for Access {
    fn drop(&mut self) {
        if self.was_closed {
            // SAFETY: this stack was in use without the key before.
            unsafe { close() };
        }
    }
}
