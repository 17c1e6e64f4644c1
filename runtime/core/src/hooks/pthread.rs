//! Gives each new thread its stacks, whoever starts it.

use super::next::{self, StartRoutine};
use super::signals::actions;
use crate::gates::targets::CONFINED_TEXT;
use crate::memory::foreign_allocator;
use crate::memory::preparation::prepare;
use crate::memory::space::on_safe_stack;
use crate::system::lock::lock;
use crate::system::ranges::Span;
use crate::system::sealed::sealed;
use crate::system::{keys, sys, thread_name};
use crate::threads::{Growth, pool};
use crate::{checks, gates, threads};
use core::ffi::{c_char, c_int};
use core::mem;
use libc::{pthread_attr_t, pthread_t};
use stockade_abi::symbol;

sealed! {
    /// Closes the keys that a new thread must not inherit from its creator.
    pub static DROP_INHERITED_RIGHTS: Option<fn()> = None;
}

unsafe fn stack_size(attributes: *const pthread_attr_t) -> usize {
    let mut size = 0;
    // SAFETY: the caller passes null or initialised attributes. Fresh ones own no memory.
    unsafe {
        let mut defaults = mem::zeroed();
        libc::pthread_attr_init(&mut defaults);
        libc::pthread_attr_getstacksize(attributes.as_ref().unwrap_or(&defaults), &mut size);
    }
    size
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    id: *mut pthread_t,
    attributes: *const pthread_attr_t,
    routine: usize,
    argument: usize,
) -> c_int {
    prepare();
    // SAFETY: the caller follows the contract of `pthread_create`.
    let size = unsafe { stack_size(attributes) };
    let thread = {
        let locked = lock();
        let Some(thread) = pool::acquire(size, Growth::Fixed, &locked) else {
            return libc::EAGAIN;
        };
        thread.start.set([routine, argument, size]);
        thread
    };
    // SAFETY: as above. If the call fails, no thread has the record.
    unsafe {
        let error = next::pthread_create()(id, attributes, begin, thread.offset() as usize);
        if error != 0 {
            pool::release(thread, &lock());
        }
        actions::adopt_reserved();
        error
    }
}

/// `pthread_exit` unwinds through this frame, so nothing in it may need dropping.
unsafe extern "C" fn begin(offset: usize) -> usize {
    let [routine, argument, _] = {
        let _access = keys::open();
        let thread = pool::at(offset as u32);
        let start @ [.., size] = thread.start.get();
        // The control block is at the top of the native stack.
        let top = sys::thread_pointer();
        if let Some(drop_inherited) = *DROP_INHERITED_RIGHTS {
            drop_inherited();
        }
        threads::adopt(thread, Span::new(top.saturating_sub(size), top));
        start
    };
    // SAFETY: this is the native stack, and the creator vouched for the routine.
    unsafe {
        foreign_allocator::drop_rights();
        match CONFINED_TEXT.contains(routine) {
            true => gates::call_confined(argument, 0, 0, 0, routine),
            false => mem::transmute::<usize, StartRoutine>(routine)(argument),
        }
    }
}

/// Describes the safe stack to code that runs on it, such as std's overflow handler.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_getattr_np(id: pthread_t, attributes: *mut pthread_attr_t) -> c_int {
    // SAFETY: the caller follows the contract of `pthread_getattr_np`.
    unsafe {
        if !on_safe_stack() || id != libc::pthread_self() {
            return next::pthread_getattr_np()(id, attributes);
        }
        // For the main thread libc would parse /proc/self/maps, only to find the native stack.
        let error = match threads::is_main() {
            true => libc::pthread_attr_init(attributes),
            false => next::pthread_getattr_np()(id, attributes),
        };
        let stack = threads::current().safe_stack.get();
        match error {
            0 => libc::pthread_attr_setstack(attributes, stack.start as _, stack.len()),
            _ => error,
        }
    }
}

/// For untrusted Rust, which would be told of the native stack if it came through a gate.
#[unsafe(export_name = symbol!(pthread_getattr_np))]
unsafe extern "C" fn getattr_for_untrusted(
    id: pthread_t,
    attributes: *mut pthread_attr_t,
) -> c_int {
    checks::check(attributes as usize, size_of::<pthread_attr_t>(), None);
    // SAFETY: the same contract.
    unsafe { pthread_getattr_np(id, attributes) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_setname_np(id: pthread_t, text: *const c_char) -> c_int {
    // SAFETY: the caller follows the contract of `pthread_setname_np`.
    unsafe {
        let error = next::pthread_setname_np()(id, text);
        if error == 0 && id == libc::pthread_self() {
            thread_name::IS_NAMED.set(true);
        }
        error
    }
}
