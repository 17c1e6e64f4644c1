//! What a program can ask of Stockade beyond its automatic boundary.
//!
//! | Item | Purpose |
//! |---|---|
//! | [`sandbox!`] | runs a function in a [`Domain`], and turns a crash there into a [`Fault`] |
//! | [`Vault`] | keeps a secret unreadable except while it is in use |
//! | [`Protected`] | fails the build if a value would land in unsafe memory |
//!
//! All three also compile with stock Rust.

#![cfg_attr(not(any(feature = "std", test)), no_std)]

#[macro_use]
mod abi;
mod protected;
pub use protected::Protected;

#[cfg(all(
    feature = "std",
    not(all(
        target_arch = "x86_64",
        target_os = "linux",
        target_env = "gnu",
        not(target_feature = "crt-static")
    ))
))]
compile_error!(
    "domains and vaults need x86-64 Linux with a shared glibc; \
     for `Protected` alone, set `default-features = false`"
);

#[cfg(feature = "std")]
mod domain;
#[cfg(feature = "std")]
mod heap;
#[cfg(feature = "std")]
mod runtime;
#[cfg(feature = "std")]
mod vault;

#[cfg(feature = "std")]
#[doc(hidden)]
pub use domain::expansion as __private;
#[cfg(feature = "std")]
pub use {
    domain::{Backend, Crosses, DEFAULT_DOMAIN, Domain, Fault, FaultKind, set_backend},
    vault::{Vault, VaultAware},
};
