//! What a thread must do once before it can enter a domain.

use super::{signals, switch};
use crate::system::{keys, sys};
use crate::threads;
use core::cell::Cell;
use core::ffi::CStr;

const PR_SET_SYSCALL_USER_DISPATCH: usize = 59;
const DISPATCH_OFF: usize = 0;
const DISPATCH_ON: usize = 1;
const HWCAP2_FSGSBASE: u64 = 0b10;

#[thread_local]
static IS_PREPARED: Cell<bool> = Cell::new(false);

/// The kernel reads this at each system call with the thread's rights, so it must be on key 0.
#[thread_local]
static SELECTOR: Cell<u8> = Cell::new(switch::ALLOW_CALLS);

pub fn is_supported() -> bool {
    // SAFETY: always sound.
    let has_instructions = unsafe { libc::getauxval(libc::AT_HWCAP2) } & HWCAP2_FSGSBASE != 0;
    // Turning it off shows whether the kernel knows it.
    let knows_dispatch = || {
        forget_preparation();
        // SAFETY: the thread is not in a domain, and will prepare again before it is.
        unsafe {
            sys::call(
                libc::SYS_prctl,
                [PR_SET_SYSCALL_USER_DISPATCH, DISPATCH_OFF],
            )
        }
        .is_ok()
    };
    keys::available() && has_instructions && knows_dispatch()
}

/// For a thread whose signal stack has changed, and for the child of a `fork`.
pub extern "C" fn forget_preparation() {
    IS_PREPARED.set(false);
}

/// Returns the thread's selector.
pub fn prepare() -> Result<*mut u8, &'static str> {
    if !IS_PREPARED.get() {
        prepare_once()?;
        IS_PREPARED.set(true);
    }
    if let Some(key) = signals::stack_key() {
        keys::grant(key);
    }
    Ok(SELECTOR.as_ptr())
}

#[cold]
fn prepare_once() -> Result<(), &'static str> {
    let thread = threads::current();
    if thread.signal_stack().is_empty() {
        return Err("this thread was not started by pthread_create");
    }
    threads::install_signal_stack(thread);
    signals::prepare_thread(thread.signal_stack())
        .map_err(|_| "its signal stack cannot be keyed")?;
    leave_restartable_sequences();
    let exempt = switch::return_from_signal as *const () as usize;
    let selector = SELECTOR.as_ptr() as usize;
    let arguments = [
        PR_SET_SYSCALL_USER_DISPATCH,
        DISPATCH_ON,
        exempt,
        switch::EXEMPT_SIZE,
        selector,
    ];
    // SAFETY: the selector lasts as long as the thread, and allows all calls outside a domain.
    let outcome = unsafe { sys::call(libc::SYS_prctl, arguments) };
    outcome
        .map(drop)
        .map_err(|_| "its system calls cannot be trapped")
}

/// The kernel updates glibc's area for them whenever it reschedules the thread, and kills a thread
/// that cannot write it. glibc copes without.
fn leave_restartable_sequences() {
    const SMALLEST_AREA: usize = 32;
    const UNREGISTER: usize = 1;
    const SIGNATURE: usize = 0x5305_3053;
    // SAFETY: the name is a C string.
    let find = |name: &CStr| unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    // SAFETY: glibc has had these variables since it began to register an area. The call fails
    // harmlessly if there is none.
    unsafe {
        if let Some(&offset) = find(c"__rseq_offset").cast::<isize>().as_ref()
            && let Some(&size) = find(c"__rseq_size").cast::<u32>().as_ref()
        {
            let area = sys::thread_pointer().wrapping_add_signed(offset);
            let size = SMALLEST_AREA.max(size as usize);
            let _ = sys::call(libc::SYS_rseq, [area, size, UNREGISTER, SIGNATURE]);
        }
    }
}
