//! What this crate and the toolchain must agree on. The files beside this one are links into the
//! repository's `abi/src`. A dependency on that crate would change every user's lock file.

/// As in `abi/src/tables.rs`, but the macro stays private.
macro_rules! names {
    (
        macro $macro:ident, const $table:ident, prefix $prefix:literal;
        $($(#[$doc:meta])* $key:ident = $text:literal,)*
    ) => {
        macro_rules! $macro {
            $(($key) => { concat!($prefix, $text) };)*
        }
    };
}

#[cfg(feature = "std")]
pub mod domain;
#[cfg(feature = "std")]
pub mod fault;
#[cfg(feature = "std")]
pub mod heap;
#[macro_use]
mod symbols;
