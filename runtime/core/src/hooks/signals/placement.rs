//! Chooses the stack for a signal handler, as close to the kernel's rule as the keys allow.

use super::alternate;
use crate::memory::ownership::protected;
use crate::memory::space::SAFE_SPACE;
use crate::system::layout::KIB;
use crate::system::ranges::Span;
use crate::system::sys::bounds;
use crate::threads::pool::Thread;
use core::ffi::c_int;
use libc::{REG_RBX, REG_RIP, REG_RSP, ucontext_t};
use stockade_abi::section;

/// A function may use this much below its stack pointer.
const RED_ZONE: usize = 128;
/// A thread's stack with less room than this is overflowing.
const LEAST_ROOM: usize = 32 * KIB;

pub struct Place {
    /// Where the kernel's frame is to end.
    pub top: usize,
    /// Where the interrupted frames of the safe stack end, if a gate may lead the handler there.
    pub safe_end: Option<usize>,
}

fn register(context: &ucontext_t, index: c_int) -> usize {
    context.uc_mcontext.gregs[index as usize] as usize
}

/// `None` leaves the frame where the kernel put it. Needs access to safe memory.
pub fn choose(thread: &Thread, context: &ucontext_t, size: usize, asked: bool) -> Option<Place> {
    let interrupted = register(context, REG_RSP);
    let kernels = Span::sized(context.uc_stack.ss_sp as usize, context.uc_stack.ss_size);
    // Any stack but the runtime's was set without libc, or on a thread that has no other.
    if kernels.is_empty()
        || kernels.contains(interrupted)
        || asked && kernels != thread.signal_stack()
    {
        return None;
    }
    let (safe, native) = (thread.safe_stack.get(), thread.native_stack.get());
    let has_room = |stack: Span, top: usize| (stack.start + LEAST_ROOM..=stack.end).contains(&top);
    let below = interrupted.checked_sub(RED_ZONE)?;
    let was_safe = SAFE_SPACE.contains(interrupted);

    let programs = alternate::current();
    let top = if programs.is_in_use(interrupted) {
        below
    } else if asked && !programs.frames.is_empty() {
        (programs.frames != kernels && programs.frames.len() >= size)
            .then_some(programs.frames.end)?
    } else if was_safe {
        Some(native_end(thread, context)).filter(|&top| has_room(native, top))?
    } else if native.contains(interrupted) {
        Some(below).filter(|&top| has_room(native, top))?
    } else {
        // Whoever asks for a signal stack does not expect a frame on a coroutine's.
        (!asked).then_some(below)?
    };
    if protected(Span::new(top.checked_sub(size)?, top)).is_some() {
        return None;
    }
    let safe_end = (was_safe && native.contains(top - 1)).then_some(below);
    safe_end
        .is_none_or(|end| has_room(safe, end))
        .then_some(Place { top, safe_end })
}

/// Where the frames of the native stack end, for a thread that is on the safe one.
fn native_end(thread: &Thread, context: &ucontext_t) -> usize {
    let recorded = thread.native_pointer.get();
    // For a few instructions of the reverse gate, only its frame pointer says so.
    let gate_frame = register(context, REG_RBX);
    let may_be_gate = bounds!(section!(runtime_text)).contains(register(context, REG_RIP));
    match may_be_gate && thread.native_stack.get().contains(gate_frame) {
        true => recorded.min(gate_frame),
        false => recorded,
    }
}
