//! The two functions by which the driver talks to the LLVM plugin.

use std::ffi::{CString, c_char, c_void};
use std::path::PathBuf;
use std::sync::OnceLock;

use libloading::Library;

use crate::toolchain;

type Configure = unsafe extern "C" fn(*const c_char, *const c_char);
type Finish = unsafe extern "C" fn(*mut c_void);

static LOADED: OnceLock<(Library, Finish)> = OnceLock::new();

pub fn path() -> PathBuf {
    toolchain::file("passes.so")
}

/// Loads the plugin and gives it its options, which `llvm-passes/support/Options.h` lists.
pub fn configure(options: &[(&str, String)]) -> Result<(), Box<dyn std::error::Error>> {
    // SAFETY: the plugin is part of this toolchain and defines both functions with these types.
    // The library is kept for as long as `finish` is, and `configure` copies its arguments.
    unsafe {
        let library = Library::new(path())?;
        let configure = *library.get::<Configure>(b"stockade_set_option")?;
        let finish = *library.get::<Finish>(b"stockade_before_machine_code")?;
        for (key, value) in options {
            configure(
                CString::new(*key)?.as_ptr(),
                CString::new(value.as_str())?.as_ptr(),
            );
        }
        LOADED.get_or_init(|| (library, finish));
    }
    Ok(())
}

/// Removes the marks from a module that is not isolated.
///
/// # Safety
/// `module` must be an LLVM module that nothing else uses during the call.
pub unsafe fn before_machine_code(module: *mut c_void) {
    let (_, finish) = LOADED
        .get()
        .expect("the plugin is configured before code generation");
    // SAFETY: the caller's promise is the function's only requirement.
    unsafe { finish(module) }
}
