//! The calling thread's name, as a panic message would show it.

use crate::sys;
use core::cell::Cell;

/// The kernel's name for a thread is its creator's until the thread is given one.
#[thread_local]
pub static IS_NAMED: Cell<bool> = Cell::new(false);

pub struct Name([u8; 128]);

impl Name {
    pub fn as_str(&self) -> Option<&str> {
        let bytes = self.0.split(|&byte| byte == 0).next()?;
        Some(bytes.utf8_chunks().next()?.valid())
    }
}

/// Needs access to safe memory.
pub fn current() -> Name {
    unsafe extern "C" {
        #[linkage = "extern_weak"]
        static __stockade_thread_name: Option<unsafe extern "C" fn(*mut u8, usize) -> usize>;
    }
    let mut name = [0; _];
    // SAFETY: the symbol is absent or a function of this type, and both it and the kernel stay
    // within the buffer.
    unsafe {
        if sys::thread_id() == sys::process_id() && !IS_NAMED.get() {
            name[..4].copy_from_slice(b"main");
        } else if let Some(ask_std) = __stockade_thread_name {
            ask_std(name.as_mut_ptr(), name.len());
        } else if IS_NAMED.get() {
            let arguments = [libc::PR_GET_NAME as usize, name.as_mut_ptr() as usize];
            let _ = sys::call(libc::SYS_prctl, arguments);
        }
    }
    Name(name)
}
