//! The toolchain's `rustc`: the patched compiler with its hooks filled in.

#![feature(rustc_private)]

extern crate rustc_abi;
extern crate rustc_codegen_ssa;
extern crate rustc_driver;
extern crate rustc_hir;
extern crate rustc_interface;
extern crate rustc_middle;
extern crate rustc_mir_transform;
extern crate rustc_session;
extern crate rustc_span;
extern crate rustc_target;

mod attributes;
mod crash;
mod hooks;
mod marks;
mod plugin;
mod policy;
mod session;
mod toolchain;

use std::ffi::c_void;
use std::process::ExitCode;

use rustc_session::EarlyDiagCtxt;
use rustc_session::config::ErrorOutputType;

/// Links in mimalloc, which replaces `malloc` for rustc and LLVM. With glibc's they spend a sixth
/// of their time allocating.
#[used]
static ALLOCATOR: unsafe extern "C" fn(usize) -> *mut c_void = libmimalloc_sys::mi_malloc;

/// Each phase frees what the next one needs again, and the kernel would have to clear those pages.
fn keep_freed_pages() {
    // SAFETY: no other thread exists yet, and -1 is the documented value for "never".
    unsafe { libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_purge_delay, -1) };
}

fn main() -> ExitCode {
    keep_freed_pages();
    let early = EarlyDiagCtxt::new(ErrorOutputType::default());
    rustc_driver::init_rustc_env_logger(&early);
    rustc_driver::install_ice_hook("the Stockade project's issue tracker", |_| ());
    rustc_driver::install_ctrlc_handler();
    crash::explain_crashes();

    rustc_driver::catch_with_exit_code(|| {
        let args = rustc_driver::args::raw_args(&early);
        let mut session = session::Stockade::default();
        rustc_driver::run_compiler(&args, &mut session);
        // Cargo and sccache key their caches on this output.
        if asks_verbose_version(&args) {
            println!("stockade: {}", toolchain::build_id());
        }
        session.finish()
    })
}

fn asks_verbose_version(args: &[String]) -> bool {
    let has = |names: &[&str]| args.iter().any(|arg| names.contains(&arg.as_str()));
    has(&["-vV", "-Vv"]) || has(&["-V", "--version"]) && has(&["-v", "--verbose"])
}
