//! The functions by which the driver talks to the LLVM plugin.

use std::ffi::{CString, c_char, c_void};
use std::path::PathBuf;
use std::sync::OnceLock;

use libloading::Library;

use crate::toolchain;

type Configure = unsafe extern "C" fn(*const c_char, *const c_char);
type AddModule = unsafe extern "C" fn(*const u8, usize);
type Link = unsafe extern "C" fn(*mut c_void, *const *const c_char, usize) -> bool;
type Finish = unsafe extern "C" fn(*mut c_void);

struct Plugin {
    add_module: AddModule,
    link: Link,
    finish: Finish,
    _library: Library,
}

static LOADED: OnceLock<Plugin> = OnceLock::new();
/// The address of the module into which the plugin has linked the program.
static WHOLE_PROGRAM: OnceLock<usize> = OnceLock::new();

pub fn path() -> PathBuf {
    toolchain::file("passes.so")
}

/// Loads the plugin and gives it its options, which `llvm-passes/support/Options.h` lists.
pub fn configure(options: &[(&str, String)]) -> Result<(), Box<dyn std::error::Error>> {
    // SAFETY: the plugin is part of this toolchain and defines the functions with these types.
    // The library is kept for as long as they are, and `configure` copies its arguments.
    unsafe {
        let library = Library::new(path())?;
        let configure = *library.get::<Configure>(b"stockade_set_option")?;
        for (key, value) in options {
            configure(
                CString::new(*key)?.as_ptr(),
                CString::new(value.as_str())?.as_ptr(),
            );
        }
        let plugin = Plugin {
            add_module: *library.get(b"stockade_add_module")?,
            link: *library.get(b"stockade_link")?,
            finish: *library.get(b"stockade_before_machine_code")?,
            _library: library,
        };
        LOADED.get_or_init(|| plugin);
    }
    Ok(())
}

fn loaded() -> &'static Plugin {
    LOADED
        .get()
        .expect("the plugin is configured before code generation")
}

/// Links what an isolated program uses into `base`. Returns false for any other program.
///
/// # Safety
/// `base` must be an LLVM module that nothing else uses during the call, and `exported` C strings.
pub unsafe fn link_modules(
    base: *mut c_void,
    others: &[&[u8]],
    exported: &[*const c_char],
) -> bool {
    // SAFETY: the caller's promise. `link` is the last to read the bitcode.
    let is_linked = unsafe {
        for bitcode in others {
            (loaded().add_module)(bitcode.as_ptr(), bitcode.len());
        }
        (loaded().link)(base, exported.as_ptr(), exported.len())
    };
    if is_linked {
        WHOLE_PROGRAM.get_or_init(|| base.addr());
    }
    is_linked
}

pub fn is_whole_program(module: *const c_void) -> bool {
    WHOLE_PROGRAM.get() == Some(&module.addr())
}

/// Removes the marks from a module that is not isolated.
///
/// # Safety
/// `module` must be an LLVM module that nothing else uses during the call.
pub unsafe fn before_machine_code(module: *mut c_void) {
    // SAFETY: the caller's promise is the function's only requirement.
    unsafe { (loaded().finish)(module) }
}
