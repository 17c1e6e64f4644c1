//! The entry points of an executable's gates, and what their frames say about a thread.

use super::targets::{self, CONFINED_TEXT};
use super::{forward, lean, reverse};
use crate::memory::space::{SAFE_SPACE, on_safe_stack};
use crate::system::keys;
use crate::system::ranges::Span;
use crate::system::report::{self, Site, Violation};
use crate::system::sealed::{Startup, sealed};
use crate::system::sys::{self, bounds};
use crate::threads;
use core::arch::naked_asm;
use stockade_abi::{section, symbol};

type Gate = unsafe extern "C" fn();

sealed! {
    pub(super) static FORWARD: Gate = forward::without_keys;
    static REVERSE: Gate = reverse::without_keys;
}

pub fn select(startup: &Startup) {
    CONFINED_TEXT.set(bounds!(section!(confined_text)), startup);
    report::CALLING_SITE.set(calling_site, startup);
    if keys::available() {
        FORWARD.set(forward::with_keys, startup);
        REVERSE.set(reverse::with_keys, startup);
    }
    lean::select(startup);
}

/// Calls a function that may be foreign.
#[unsafe(naked)]
#[unsafe(export_name = symbol!(gate))]
pub(super) unsafe extern "C" fn forward_gate() {
    naked_asm!(
        ".cfi_startproc",
        "cmp r10, [rip + {text} + 8]",
        "jb 3f",
        "2:",
        "jmp [rip + {forward}]",
        "3:",
        "cmp r10, [rip + {text}]",
        "jb 2b",
        "jmp r10",
        ".cfi_endproc",
        text = sym CONFINED_TEXT,
        forward = sym FORWARD,
    )
}

/// Calls a Rust function for a caller that may be foreign.
#[unsafe(naked)]
#[unsafe(export_name = symbol!(callback))]
unsafe extern "C" fn reverse_gate() {
    naked_asm!(
        ".cfi_startproc",
        "cmp rsp, [rip + {safe}]",
        "jb 2f",
        "cmp rsp, [rip + {safe} + 8]",
        "jae 2f",
        "jmp r10",
        "2:",
        "jmp [rip + {reverse}]",
        ".cfi_endproc",
        safe = sym SAFE_SPACE,
        reverse = sym REVERSE,
    )
}

/// Calls `function(a, b, c, d)` through the reverse gate.
#[unsafe(naked)]
pub unsafe extern "C" fn call_confined(
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    function: usize,
) -> usize {
    naked_asm!(
        "mov r10, r8",
        "xor r11d, r11d",
        "jmp {callback}",
        callback = sym reverse_gate,
    )
}

/// Calls a function of libc with the stack and rights of foreign code.
#[unsafe(naked)]
pub unsafe extern "C" fn call_foreign(a: usize, b: usize, c: usize, function: usize) -> usize {
    naked_asm!(
        "mov r10, rcx",
        "xor r11d, r11d",
        "jmp {gate}",
        gate = sym forward_gate,
    )
}

/// A result that points into the frame that the foreign function has just left can only mean "the
/// stack ends here". For its caller, that is on the safe stack.
#[unsafe(export_name = symbol!(caller_stack_address))]
extern "C" fn caller_stack_address(result: usize) -> usize {
    const SMALL_FRAME: usize = 256;
    let depth = || threads::current().native_pointer.get().wrapping_sub(result);
    match on_safe_stack() && depth() < SMALL_FRAME {
        true => sys::stack_pointer(),
        false => result,
    }
}

/// The call that entered the foreign code which is running with this stack pointer.
fn calling_site(stack_pointer: usize) -> Option<&'static Site> {
    targets::site_of(active_stub(stack_pointer)?)
}

/// The stub through which the foreign code with this stack pointer was called, if it was.
fn active_stub(stack_pointer: usize) -> Option<usize> {
    const RELATIVE_CALL: u8 = 0xe8;
    let _access = keys::open();
    let thread = threads::current();
    let frame = thread.safe_pointer.get();
    if !thread.native_stack.get().contains(stack_pointer) || frame == thread.safe_stack.get().end {
        return None;
    }
    // The lean gate saves one register and the full gate six, which the alignment shows.
    let saved_registers = if frame.is_multiple_of(16) { 1 } else { 6 };
    // SAFETY: a forward gate's frame is live, and its return address follows a call in our code.
    let (after, [opcode, distance @ ..]) = unsafe {
        let after = *(frame as *const usize).add(saved_registers);
        (after, *(after as *const [u8; 5]).sub(1))
    };
    let distance = i32::from_le_bytes(distance) as isize;
    (opcode == RELATIVE_CALL).then(|| after.wrapping_add_signed(distance))
}

pub enum Landing {
    NoGateBetween,
    SafeStack,
    NativeStack,
}

/// Forgets the callbacks that a jump to the stack pointer `target` leaves. Needs access to safe
/// memory.
pub fn abandon_frames(target: usize) -> Landing {
    let thread = threads::current();
    let here = sys::stack_pointer();
    let on_native_stack = thread.native_stack.get().contains(here);
    let to_safe_stack = SAFE_SPACE.contains(target);
    if to_safe_stack {
        let stack = thread.safe_stack.get();
        let innermost = if on_native_stack {
            thread.safe_pointer.get()
        } else {
            stack.start
        };
        if !Span::new(innermost, stack.end).contains(target) {
            Violation::Other("longjmp to a frame that is not live on the safe stack").abort();
        }
    } else if !thread.native_stack.get().contains(target) {
        return Landing::NoGateBetween;
    }

    let mut crossed = if to_safe_stack {
        !on_safe_stack()
    } else {
        !on_native_stack
    };
    // SAFETY: the chain holds the reverse gate's live frames, which are in safe memory.
    while let Some(frame) = unsafe { thread.callback.get().as_ref() } {
        let entered_at = match to_safe_stack {
            true => thread.callback.get() as usize,
            false => thread.native_pointer.get(),
        };
        if entered_at >= target {
            break;
        }
        thread.safe_pointer.set(frame.safe_pointer);
        thread.native_pointer.set(frame.native_pointer);
        thread.callback.set(frame.outer);
        crossed = true;
    }
    match (crossed, to_safe_stack) {
        (false, _) => Landing::NoGateBetween,
        (true, true) => Landing::SafeStack,
        (true, false) => Landing::NativeStack,
    }
}

/// Where a gate jumps, with any stack pointer, when what it finds is not what it left.
#[unsafe(naked)]
pub unsafe extern "C" fn tampered() -> ! {
    extern "C" fn report() -> ! {
        Violation::Other("foreign code returned with a counterfeit stack or rights").abort()
    }
    naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "and rsp, -16",
        "call {report}",
        ".cfi_endproc",
        report = sym report,
    )
}
