//! The cold paths of the checks before a block is freed or reallocated. Each takes the address and
//! the site, and keeps every register but `r11`.

use crate::memory::ownership::protected_from;
use crate::memory::space::{self, Space};
use crate::system::IS_HOSTED;
use crate::system::ranges::Span;
use crate::system::registers::{admit_or, call_keeping_sse, restore_scratch, save_scratch};
use crate::system::report::{Site, Violation};
use stockade_abi::symbol;

#[unsafe(naked)]
#[unsafe(export_name = symbol!(check_free))]
unsafe extern "C" fn check_free() {
    admit_or!(admit, refuse)
}

#[unsafe(naked)]
#[unsafe(export_name = symbol!(check_suspect_free))]
unsafe extern "C" fn check_suspect_free() {
    admit_or!(admit_suspect, refuse)
}

#[unsafe(naked)]
#[unsafe(export_name = symbol!(check_entitled_free))]
unsafe extern "C" fn check_entitled_free() {
    admit_or!(admit_entitled, refuse)
}

extern "C" fn admit(address: usize) -> bool {
    let is_hosts = || IS_HOSTED && protected_from(Span::sized(address, 1), None).is_none();
    space::in_region(address) || address == 0 || is_hosts()
}

extern "C" fn admit_suspect(address: usize) -> bool {
    space::held().contains(address) || admit(address)
}

extern "C" fn admit_entitled(address: usize) -> bool {
    Space::PROTECTED.bounds().contains(address) || admit_suspect(address)
}

extern "C" fn refuse(address: usize, site: Option<&Site>) {
    Violation::Free { address, site }.report();
}
