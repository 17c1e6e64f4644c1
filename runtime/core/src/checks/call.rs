//! The cold path of a checked call: what to do about a target that lacks the usual tag.

use crate::gates::targets::CONFINED_TEXT;
use crate::system::library;
use crate::system::ranges::Span;
use crate::system::registers::{admit_or, call_keeping_sse, restore_scratch, save_scratch};
use crate::system::report::{Site, Violation};
use crate::system::sealed::{Startup, sealed};
use crate::system::sys::bounds;
use stockade_abi::calls::{ABI_TAG_DISTANCE, C_TAG, SIGNATURE_TAG_DISTANCE};
use stockade_abi::{section, symbol};

sealed! {
    /// The code of libc, which has no function with Rust's ABI.
    static LIBC_TEXT: Span = Span::EMPTY;
}

pub fn locate_libc(startup: &Startup) {
    let known = libc::gnu_get_libc_version as *const () as usize;
    library::for_each(&mut |library| {
        let mut code = library.loaded(libc::PF_X);
        // An executable that is not position-independent has a stub for the function.
        if let Some(text) = code.find(|it| it.contains(known) && !library.path.is_empty()) {
            LIBC_TEXT.set(text, startup);
        }
    });
}

/// `check_call(target, tags, site)`, which keeps every register but `r11`.
#[unsafe(naked)]
#[unsafe(export_name = symbol!(check_call))]
unsafe extern "C" fn check_call() {
    admit_or!(admit, refuse)
}

/// # Safety
/// `tags` must lead to a list that ends with 0.
unsafe extern "C" fn admit(target: usize, tags: *const u32) -> bool {
    // SAFETY: the caller's promise.
    let mut accepted = (0..)
        .map(|index| unsafe { *tags.add(index) })
        .take_while(|&tag| tag != 0);
    if CONFINED_TEXT.contains(target) {
        // SAFETY: the executable's code can be read, and so can what is mapped just before it.
        let tag_at = |distance| unsafe { ((target - distance) as *const u32).read_unaligned() };
        let found = [SIGNATURE_TAG_DISTANCE, ABI_TAG_DISTANCE].map(tag_at);
        return accepted.any(|tag| found.contains(&tag));
    }
    // A Rust plug-in, assembly and generated code have no tags either.
    let is_surely_c =
        LIBC_TEXT.contains(target) || bounds!(section!(runtime_text)).contains(target);
    !is_surely_c || accepted.any(|tag| tag == C_TAG)
}

extern "C" fn refuse(target: usize, _: *const u32, site: Option<&Site>) {
    Violation::Target { target, site }.report();
}
