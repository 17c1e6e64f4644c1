//! The way from the kernel to the program's handler.
//!
//! The kernel writes its frame on the runtime's signal stack and blocks every signal. [`receive`]
//! copies the frame to the stack on which the handler belongs, which leaves the signal stack free
//! for the next signal. [`run`] then starts there as if the kernel had called it.

use super::actions::{self, Action, bit_of, first_word};
use super::{alternate, fault, placement};
use crate::system::ranges::Span;
use crate::system::sealed::sealed;
use crate::system::{keys, sys, valgrind};
use crate::threads;
use core::arch::naked_asm;
use core::ffi::c_int;
use core::{mem, ptr};
use libc::{SIG_IGN, SIGSEGV, siginfo_t, ucontext_t};

/// What the saved vector registers need.
const FRAME_ALIGNMENT: usize = 64;

type Interceptor = unsafe fn(c_int, *mut siginfo_t, *mut ucontext_t);

sealed! {
    /// Sees each signal first, with the kernel's arguments, and returns unless it has dealt with it.
    pub static INTERCEPTOR: Option<Interceptor> = None;
}

/// What [`receive`] has decided, which waits in registers while the stack changes.
#[repr(C)]
struct Plan {
    action: Action,
    /// How far the frame has moved.
    shift: usize,
    /// 0 unless the handler's gate needs to be told where the safe stack's frames end.
    safe_end: usize,
}

// SAFETY: it is entered as a handler, and leaves as a call of `run` with the same return address.
#[unsafe(naked)]
pub unsafe extern "C" fn enter(signal: c_int, info: *mut siginfo_t, context: *mut ucontext_t) {
    naked_asm!(
        ".cfi_startproc",
        ".irp register, rdi, rsi, rdx",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "sub rsp, {plan_size}",
        ".cfi_adjust_cfa_offset {plan_size}",
        "mov rcx, rsp",
        "lea r8, [rsp + {plan_size} + 24]",
        "call {receive}",
        "mov rcx, [rsp + {handler}]",
        "mov r8, [rsp + {mask}]",
        "mov r9, [rsp + {safe_end}]",
        "mov rax, [rsp + {shift}]",
        "add rsp, {plan_size}",
        ".cfi_adjust_cfa_offset -{plan_size}",
        ".irp register, rdx, rsi, rdi",
        "pop \\register",
        ".cfi_adjust_cfa_offset -8",
        ".endr",
        "add rdx, rax",
        "add rsi, rax",
        "add rsp, rax",
        "jmp {run}",
        ".cfi_endproc",
        plan_size = const size_of::<Plan>().next_multiple_of(16),
        handler = const mem::offset_of!(Plan, action.handler),
        mask = const mem::offset_of!(Plan, action.mask),
        safe_end = const mem::offset_of!(Plan, safe_end),
        shift = const mem::offset_of!(Plan, shift),
        receive = sym receive,
        run = sym run,
    )
}

/// `start` is where the return address lies.
unsafe extern "C" fn receive(
    signal: c_int,
    info: *mut siginfo_t,
    context: *mut ucontext_t,
    plan: *mut Plan,
    start: usize,
) {
    // SAFETY: the kernel passes the first two pointers, and `enter` the third.
    unsafe {
        // This comes before any use of a thread-local, since a guest has its own.
        if let Some(intercept) = *INTERCEPTOR {
            intercept(signal, info, context);
        }
        let action = decide(signal, &*info, &mut *context);
        // Another handler may be passing the signal on, with a call.
        let is_from_kernel = start + size_of::<usize>() == context as usize;
        // Valgrind's frames go on past the kernel's, with state of its own.
        let moves = is_from_kernel && action.calls_handler() && !valgrind::is_running();
        let moved = moves.then(|| move_frame(start, context, action)).flatten();
        let (shift, safe_end) = moved.unwrap_or_default();
        plan.write(Plan {
            action,
            shift,
            safe_end,
        });
    }
}

/// Deals with the signal if the program has no handler for it. The action's mask becomes all that
/// is to be blocked in the handler.
fn decide(signal: c_int, info: &siginfo_t, context: &mut ucontext_t) -> Action {
    let mut action = actions::take(signal);
    action.mask |= interrupted_mask(context);
    if !action.has(libc::SA_NODEFER) {
        action.mask |= bit_of(signal);
    }
    if signal == SIGSEGV {
        fault::examine(info, context, action);
    }
    let was_sent = info.si_code <= 0;
    if !(action.calls_handler() || action.handler == SIG_IGN && was_sent) {
        actions::stop_catching(signal);
        // A fault recurs when the handler returns, but a trap does not.
        if was_sent || signal != SIGSEGV {
            sys::raise(signal);
        }
    }
    action
}

/// The frame has the mask to go back to. That is not the one in force during a wait that brings its
/// own, which is found again from the call's arguments.
fn interrupted_mask(context: &mut ucontext_t) -> u64 {
    const LOAD_EAX: u8 = 0xb8;
    let register = |index: c_int| context.uc_mcontext.gregs[index as usize] as usize;
    let after = register(libc::REG_RIP);
    // The `syscall` instruction leaves its end in `rcx`.
    let was_waiting = register(libc::REG_RAX) as isize == -libc::EINTR as isize
        && register(libc::REG_RCX) == after;
    let _access = keys::open();
    // SAFETY: the code has just run, and the kernel has just read the call's arguments.
    let temporary = was_waiting.then(|| unsafe {
        let [LOAD_EAX, low, high, 0, 0, 0x0f, 0x05] = *((after - 7) as *const [u8; 7]) else {
            return None;
        };
        let word_at = |at: usize| (at != 0).then(|| (at as *const usize).read_unaligned());
        word_at(match u16::from_le_bytes([low, high]).into() {
            libc::SYS_rt_sigsuspend => register(libc::REG_RDI),
            libc::SYS_ppoll => register(libc::REG_R10),
            libc::SYS_epoll_pwait | libc::SYS_epoll_pwait2 => register(libc::REG_R8),
            libc::SYS_pselect6 => word_at(register(libc::REG_R9))?,
            _ => 0,
        })
    });
    let usual = *first_word(&mut context.uc_sigmask);
    temporary.flatten().map_or(usual, |mask| mask as u64)
}

/// The kernel's frame ends with the vector registers, which say how much room they take.
unsafe fn frame_end(context: &ucontext_t) -> usize {
    const LEGACY_SIZE: usize = 512;
    const DESCRIPTION_OFFSET: usize = 464;
    const IS_EXTENDED: u32 = 0x4650_5853;
    let state = context.uc_mcontext.fpregs as usize;
    // SAFETY: the kernel has written at least the legacy part.
    match unsafe { *((state + DESCRIPTION_OFFSET) as *const [u32; 2]) } {
        [IS_EXTENDED, size] => state + size as usize,
        _ => state + LEGACY_SIZE,
    }
}

/// Returns the plan's `shift` and `safe_end`.
unsafe fn move_frame(
    start: usize,
    context: *mut ucontext_t,
    action: Action,
) -> Option<(usize, usize)> {
    // SAFETY: the kernel wrote the frame. The copy is made with the handler's rights, to memory
    // that the handler is to use as its stack.
    unsafe {
        let frame = Span::new(start, frame_end(&*context));
        let place = {
            let (_access, asked) = (keys::open(), action.has(libc::SA_ONSTACK));
            let size = frame.len() + FRAME_ALIGNMENT;
            placement::choose(threads::current(), &*context, size, asked)?
        };
        let shift = place.top.wrapping_sub(frame.end) & !(FRAME_ALIGNMENT - 1);
        ptr::copy(
            start as *const u8,
            start.wrapping_add(shift) as _,
            frame.len(),
        );
        let moved = (context as usize).wrapping_add(shift) as *mut ucontext_t;
        let state = &mut (*moved).uc_mcontext.fpregs;
        *state = (*state as usize).wrapping_add(shift) as _;
        Some((shift, place.safe_end.unwrap_or(0)))
    }
}

/// Leaves the safe stack as a forward gate would, and returns what the record said before.
fn suspend_safe_stack(end: usize) -> usize {
    /// A report looks for the call before the gate's return address. There is none here.
    static NO_CALL: [u8; 8] = [0; _];
    let (_access, frame) = (keys::open(), end / 16 * 16 - 16);
    // SAFETY: the words are below the interrupted frames, on a stack that has room.
    unsafe { *(frame as *mut [usize; 2]) = [0, NO_CALL.as_ptr_range().end as usize] };
    threads::current().safe_pointer.replace(frame)
}

/// A handler may jump or unwind out, so nothing here is left to drop.
unsafe extern "C" fn run(
    signal: c_int,
    info: *mut siginfo_t,
    context: *mut ucontext_t,
    handler: usize,
    mask: u64,
    safe_end: usize,
) {
    if matches!(handler, libc::SIG_DFL | SIG_IGN) {
        return;
    }
    let safe_pointer = (safe_end != 0).then(|| suspend_safe_stack(safe_end));
    let alternate = alternate::current();
    alternate.begin_handler();
    sys::swap_signal_mask(mask);
    // SAFETY: the program registered the handler. One that takes only the signal's number ignores
    // the other two registers.
    unsafe {
        let handler: unsafe extern "C" fn(c_int, *mut siginfo_t, *mut ucontext_t) =
            mem::transmute(handler);
        handler(signal, info, context);
    }
    alternate.end_handler();
    if let Some(pointer) = safe_pointer {
        let _access = keys::open();
        threads::current().safe_pointer.set(pointer);
    }
}

/// Does what the program asked for, on the present stack.
///
/// # Safety
/// The arguments must be the kernel's.
#[inline(never)]
pub unsafe fn deliver_here(signal: c_int, info: *mut siginfo_t, context: *mut ucontext_t) {
    // SAFETY: the caller's promise.
    unsafe {
        let action = decide(signal, &*info, &mut *context);
        run(signal, info, context, action.handler, action.mask, 0);
    }
}
