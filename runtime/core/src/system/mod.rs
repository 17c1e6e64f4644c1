//! The kernel, the CPU and the loader as the runtime sees them, and how it speaks to the user.
//! Nothing here allocates, or replaces a part of libc.

mod backtrace;
pub mod dynamic;
pub mod executable;
pub mod guest;
pub mod instructions;
pub mod keys;
pub mod layout;
pub mod library;
pub mod lock;
pub mod policy;
pub mod print;
pub mod ranges;
pub mod registers;
pub mod report;
pub mod sealed;
#[cfg(test)]
mod seeded;
pub mod sys;
#[cfg(feature = "library")]
pub mod thread_keys;
pub mod thread_name;
pub mod valgrind;

/// This build is part of a library, whose host owns the process.
pub const IS_HOSTED: bool = cfg!(feature = "library");
