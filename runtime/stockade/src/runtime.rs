//! The part of Stockade's runtime that this crate calls. docs/internals.md has the contracts.
//!
//! This crate is as untrusted as any other, so whatever needs trust is done on that side. Each
//! symbol has a weak definition here, for programs that are linked without the runtime.

use crate::abi::domain::SystemCallSet;
use crate::abi::heap::Handler;
use std::ffi::c_int;

pub type Entry = extern "C" fn(buffer: *mut u8, size: usize) -> !;

macro_rules! symbols {
    ($($fallback:literal { $([$($safety:tt)*] fn $name:ident $parameters:tt $(-> $result:ty)?;)* })*) => {
        unsafe extern "C" {$($(
            #[link_name = concat!("__stockade_", stringify!($name))]
            pub $($safety)* fn $name $parameters $(-> $result)?;
        )*)*}

        std::arch::global_asm!($($(weak!(concat!("__stockade_", stringify!($name)), $fallback),)*)*);
    };
}

/// Two copies of this crate may be merged into one object, so the second definition is skipped.
macro_rules! weak {
    ($name:expr, $code:expr) => {
        concat!(
            concat!(".ifndef ", $name, "\n"),
            concat!(".pushsection .text.weak.", $name, ", \"ax\", @progbits\n"),
            concat!(".weak ", $name, "\n.type ", $name, ", @function\n"),
            concat!($name, ":\n", $code, "\n.popsection\n.endif"),
        )
    };
}
pub(crate) use weak;

symbols! {
    "xor eax, eax\n ret" {
        [safe] fn domain_key() -> c_int;
        [unsafe] fn domain_release_key(key: c_int);
        [unsafe] fn domain_create(
            key: c_int, entry: Entry, buffer_size: usize, allowed: Option<&SystemCallSet>
        ) -> usize;
        [unsafe] fn domain_destroy(instance: usize);
        [safe] fn domain_buffer(instance: usize) -> *mut u8;
        [safe] fn domain_owns(instance: usize, address: usize, length: usize) -> bool;
        [unsafe] fn domain_resume(instance: usize) -> u32;
        [unsafe] fn domain_yield();
        [safe] fn domain_is_pristine(heap_size: usize) -> bool;
        [unsafe] fn report_to(report: *mut u8);

        [unsafe] fn set_heap_handler(handler: Handler);
        [unsafe] fn set_heap_mode(mode: u8);
        [safe] fn vault_space() -> *mut u8;
        [safe] fn vault_space_size() -> usize;
    }
    "xor edi, edi\n mov esi, 1\n jmp pkey_alloc@PLT" {
        [safe] fn vault_key() -> c_int;
    }
    ".rept 10\n push 0\n .endr\n push rdx
     cmp esi, 0x40082104 # NOTIF_SET_FLAGS takes the value itself
     cmovne rdx, rsp\n call ioctl@PLT\n cdqe\n test eax, eax\n cmovz rax, [rsp]
     add rsp, 88\n ret" {
        [unsafe] fn baton_request(listener: c_int, request: usize, value: u64) -> i64;
    }
    "jmp pkey_mprotect@PLT" {
        [unsafe] fn vault_protect(start: *mut u8, size: usize, access: c_int, key: c_int) -> c_int;
    }
    "jmp pkey_set@PLT" {
        [unsafe] fn vault_set_rights(key: c_int, rights: u32) -> c_int;
    }
}
