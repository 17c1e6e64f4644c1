//! The calling thread's name, as a panic message would show it.

use super::sys;
use core::cell::Cell;

/// The kernel's name for a thread is its creator's until the thread is given one.
#[thread_local]
pub static IS_NAMED: Cell<bool> = Cell::new(false);

pub struct Name([u8; 16]);

impl Name {
    pub fn as_str(&self) -> Option<&str> {
        let bytes = self.0.split(|&byte| byte == 0).next()?;
        Some(bytes.utf8_chunks().next()?.valid())
    }
}

pub fn current() -> Name {
    let mut name = [0; _];
    let is_main = sys::thread_id() == sys::process_id();
    // A library does not see its host name a thread.
    if IS_NAMED.get() || super::IS_HOSTED && !is_main {
        let arguments = [libc::PR_GET_NAME as usize, name.as_mut_ptr() as usize];
        // SAFETY: the kernel writes at most 16 bytes.
        let _ = unsafe { sys::call(libc::SYS_prctl, arguments) };
    } else if is_main {
        name[..4].copy_from_slice(b"main");
    }
    Name(name)
}
