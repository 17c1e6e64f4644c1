//! The part of Stockade's runtime that this crate calls. docs/internals.md has the contracts.
//!
//! This crate is as untrusted as any other, so whatever needs trust is done on that side. In a
//! program without the runtime, each symbol is bound to its namesake in [`fallback`].

mod fallback;

use crate::abi::domain::SystemCallSet;
use crate::abi::heap::Handler;
use std::ffi::c_int;

pub type Entry = extern "C" fn(buffer: *mut u8, size: usize) -> !;

/// Defines a weak symbol. Stockade drops the definition from an isolated program, with all that only
/// it uses. Two copies of this crate may be merged into one object, so a second one is skipped.
macro_rules! weak {
    ($name:expr, $code:expr $(, sym $function:path)?) => {
        std::arch::global_asm!(
            concat!("# ", symbol!(fallback_begin)),
            concat!(".ifndef ", $name),
            concat!(".pushsection .text.weak.", $name, ", \"ax\", @progbits"),
            concat!(".weak ", $name, "\n.type ", $name, ", @function"),
            concat!($name, ":\n", $code),
            ".popsection\n.endif",
            concat!("# ", symbol!(fallback_end)),
            $(sym $function,)?
        );
    };
}
pub(crate) use weak;

macro_rules! symbols {
    ($([$safety:tt] fn $name:ident $parameters:tt $(-> $result:ty)?;)*) => {$(
        unsafe extern "C" {
            #[link_name = symbol!($name)]
            pub $safety fn $name $parameters $(-> $result)?;
        }

        weak!(symbol!($name), "jmp {}", sym fallback::$name);
        const _: [unsafe extern "C" fn $parameters $(-> $result)?; 2] = [$name, fallback::$name];
    )*};
}

symbols! {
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
    [unsafe] fn domain_report_to(report: *mut u8);
    [unsafe] fn domain_baton_request(listener: c_int, request: usize, value: u64) -> i64;
    [unsafe] fn domain_set_heap_handler(handler: Handler);
    [unsafe] fn domain_set_heap_mode(mode: u8);

    [safe] fn vault_space() -> *mut u8;
    [safe] fn vault_space_size() -> usize;
    [safe] fn vault_key() -> c_int;
    [unsafe] fn vault_protect(start: *mut u8, size: usize, access: c_int, key: c_int) -> c_int;
    [unsafe] fn vault_set_rights(key: c_int, rights: u32) -> c_int;
}
