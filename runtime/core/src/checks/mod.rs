//! The checks that compiled code calls: of its own writes, and of those that libc and the kernel
//! make for it.
//!
//! Where the arguments alone do not show what a function will write, compiled code calls a stand-in,
//! `__stockade_checked_NAME`, which checks and then does the work. `pthread_cancel` unwinds through
//! stand-ins without running destructors, so they hold nothing that needs one while libc runs.

mod arena;
mod arguments;
mod bounds;
pub mod call;
mod counts;
mod directory;
mod free;
mod libio;
mod observe;
mod print;
mod read;
pub mod receive;
mod scan;
mod scan_format;
pub mod scratch;
mod stream;
mod write;

pub use write::{check, unmapped_write};

use crate::system::report::Site;
use core::cell::Cell;
use stockade_abi::symbol;

/// Compiled code sets this just before it calls a stand-in.
#[thread_local]
#[unsafe(export_name = symbol!(libc_site))]
static LIBC_SITE: Cell<Option<&'static Site>> = Cell::new(None);

/// Taken, so that a later call through a pointer is not blamed on the same line.
fn take_site() -> Option<&'static Site> {
    LIBC_SITE.take()
}
