//! The signal stack that the program has given a thread. The kernel keeps the runtime's.

use crate::hooks::mapping::permit;
use crate::system::keys;
use crate::system::ranges::Span;
use crate::system::sys::{self, Outcome};
use crate::threads;
use core::cell::Cell;
use core::ffi::c_int;
use libc::{SS_DISABLE, SS_ONSTACK, stack_t};
use stockade_abi::symbol;

const SS_AUTODISARM: c_int = 1 << 31;

#[derive(Clone, Copy)]
pub struct Alternate {
    /// Empty while there is none.
    span: Span,
    /// Where handlers run: there, or on all of the runtime's stack if that is a part of it.
    pub frames: Span,
    /// There is none while a handler runs.
    disarms: bool,
}

const NONE: Alternate = Alternate {
    span: Span::EMPTY,
    frames: Span::EMPTY,
    disarms: false,
};

#[thread_local]
static CURRENT: Cell<Alternate> = Cell::new(NONE);

pub fn current() -> Alternate {
    CURRENT.get()
}

fn own_stack() -> Span {
    let _access = keys::open();
    threads::current().signal_stack()
}

/// std would map the smallest stack that will do, in safe memory, and with no room for the
/// runtime's reports. The program is told of a stack of that size.
#[unsafe(export_name = symbol!(lend_signal_stack))]
extern "C" fn lend() {
    // SAFETY: always sound.
    let least = unsafe { libc::getauxval(libc::AT_MINSIGSTKSZ) } as usize;
    let frames = own_stack();
    if CURRENT.get().span.is_empty() && !frames.is_empty() {
        let span = Span::new(frames.end - least.max(libc::SIGSTKSZ), frames.end);
        change(Alternate {
            span,
            frames,
            disarms: false,
        });
    }
}

/// A handler must not see it half done.
fn change(alternate: Alternate) {
    let mask = sys::swap_signal_mask(!0);
    CURRENT.set(alternate);
    sys::swap_signal_mask(mask);
}

impl Alternate {
    pub fn is_in_use(self, stack_pointer: usize) -> bool {
        !self.disarms && self.frames.contains(stack_pointer.wrapping_sub(1))
    }

    pub fn begin_handler(self) {
        if self.disarms {
            CURRENT.set(NONE);
        }
    }

    /// The return from a handler undoes any change that was made in it.
    pub fn end_handler(self) {
        CURRENT.set(self);
    }

    fn describe(self, stack_pointer: usize) -> stack_t {
        let state = match (self.span.is_empty(), self.is_in_use(stack_pointer)) {
            (true, _) => SS_DISABLE,
            (_, true) => SS_ONSTACK,
            _ => 0,
        };
        stack_t {
            ss_sp: self.span.start as _,
            ss_flags: state | if self.disarms { SS_AUTODISARM } else { 0 },
            ss_size: self.span.len(),
        }
    }

    fn parse(stack: stack_t, own_stack: Span) -> Result<Self, c_int> {
        let span = match stack.ss_flags & !SS_AUTODISARM {
            SS_DISABLE => Span::EMPTY,
            0 | SS_ONSTACK if stack.ss_size < libc::MINSIGSTKSZ => return Err(libc::ENOMEM),
            0 | SS_ONSTACK => Span::sized(stack.ss_sp as usize, stack.ss_size),
            _ => return Err(libc::EINVAL),
        };
        let frames = match !span.is_empty() && own_stack.covers(span) {
            true => own_stack,
            false => permit("sigaltstack", span).map(|()| span)?,
        };
        let disarms = stack.ss_flags & SS_AUTODISARM != 0;
        Ok(Self {
            span,
            frames,
            disarms,
        })
    }
}

/// # Safety
/// The pointers must be null or valid. They are used with the caller's rights.
pub unsafe fn set_alternate_stack(new: *const stack_t, old: usize) -> Outcome {
    let (previous, stack_pointer) = (CURRENT.get(), sys::stack_pointer());
    let own_stack = own_stack();
    // SAFETY: the caller's promise.
    let stack = unsafe { new.as_ref() }.copied();
    if stack.is_some() && previous.is_in_use(stack_pointer) {
        return Err(libc::EPERM);
    }
    let alternate = stack
        .map(|it| Alternate::parse(it, own_stack))
        .transpose()?;
    if own_stack.is_empty() {
        // SAFETY: as above. The thread has no safe stack, so the kernel can do it all.
        return unsafe { sys::call(libc::SYS_sigaltstack, [new as usize, old]) };
    }
    if let Some(alternate) = alternate {
        change(alternate);
    }
    if old != 0 {
        // SAFETY: as above.
        unsafe { (old as *mut stack_t).write_unaligned(previous.describe(stack_pointer)) };
    }
    Ok(0)
}
