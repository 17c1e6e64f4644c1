//! The policy that the executable was built with, and how the environment tightens it.

use super::sealed::sealed;
use stockade_abi::arenas::Division;
use stockade_abi::layout::DEFAULT_REGION_SIZE;
use stockade_abi::stamp::{Confinement, Ffi, Key, OnViolation, Stamp};

sealed! {
    pub static POLICY: Policy = Policy::DEFAULT;
}

#[derive(Clone, Copy)]
pub struct Policy {
    stamp: Stamp<'static>,
    pub division: Division,
    /// The size of each stack's mirror, if it is not to follow the thread's own.
    pub stack_size: Option<usize>,
    /// Refuse foreign code that cannot be confined, instead of warning.
    pub require_keys: bool,
    /// Log a violation and carry on.
    pub audit: bool,
    /// Some writes are forced into the region instead of being checked.
    pub redirects: bool,
    /// Those writes are relative to `%gs`.
    pub segue: bool,
}

impl Policy {
    pub const DEFAULT: Self = Self {
        stamp: Stamp(""),
        division: Division::new(DEFAULT_REGION_SIZE, Confinement::Check),
        stack_size: None,
        require_keys: false,
        audit: false,
        redirects: false,
        segue: false,
    };

    pub fn parse(text: &'static str) -> Self {
        let stamp = Stamp(text);
        Self {
            stamp,
            division: stamp.division(),
            stack_size: stamp.stack_size(),
            require_keys: stamp.ffi() == Ffi::Require,
            audit: stamp.on_violation() == OnViolation::Audit,
            redirects: stamp.confinement() != Confinement::Check,
            segue: stamp.confinement() == Confinement::Segue,
        }
    }

    /// Applies one `NAME=value` entry of the environment. None makes the policy weaker.
    pub fn tighten(&mut self, variable: &[u8]) {
        self.require_keys |= variable == b"STOCKADE_FFI=require";
        self.audit &= variable != b"STOCKADE_VIOLATION=abort";
    }

    /// `z`, `libz` and `libz.so.1` all name the file `libz.so.1`.
    pub fn accepts_file(&self, file: &str) -> bool {
        let stems = [Some(file), file.strip_prefix("lib")];
        let mut stems = stems.into_iter().flatten();
        stems.any(|stem| self.accepts_prefix(stem, "."))
    }

    /// Statically linked code is known by its crate or symbol: `ring` names `ring_core_sha256`.
    pub fn accepts_symbol(&self, symbol: &str) -> bool {
        self.accepts_prefix(symbol, "_")
    }

    fn accepts_prefix(&self, name: &str, separator: &str) -> bool {
        let unify = |byte| if byte == b'-' { b'_' } else { byte };
        self.stamp.values(Key::Accept).any(|accepted| {
            name.split_at_checked(accepted.len())
                .is_some_and(|(head, rest)| {
                    head.bytes().map(unify).eq(accepted.bytes().map(unify))
                        && (rest.is_empty() || rest.starts_with(separator))
                })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::layout::GIB;

    #[test]
    fn keys_are_read_and_missing_ones_keep_their_default() {
        let policy = Policy::parse("region-size=1073741824\nstack-size=0\nffi=require\nother=1\n");
        assert_eq!((policy.division.arena_size, policy.stack_size), (GIB, None));
        assert!(policy.require_keys && !policy.audit);
        assert_eq!(Policy::parse("").division.arena_size, 64 * GIB);
    }

    #[test]
    fn both_branch_free_forms_redirect_and_one_needs_the_segment() {
        let form = |text| (Policy::parse(text).redirects, Policy::parse(text).segue);
        assert_eq!(form(""), (false, false));
        assert_eq!(form("confinement=mask\n"), (true, false));
        assert_eq!(form("confinement=segue\n"), (true, true));
    }

    #[test]
    fn the_environment_tightens_and_never_loosens() {
        let mut strict = Policy::parse("ffi=require\nviolation=abort\n");
        strict.tighten(b"STOCKADE_FFI=warn");
        strict.tighten(b"STOCKADE_VIOLATION=audit");
        assert!(strict.require_keys && !strict.audit);

        let mut lax = Policy::parse("ffi=warn\nviolation=audit\n");
        assert!(!lax.require_keys && lax.audit);
        lax.tighten(b"STOCKADE_FFI=require");
        lax.tighten(b"STOCKADE_VIOLATION=abort");
        assert!(lax.require_keys && !lax.audit);
    }

    #[test]
    fn an_accepted_name_matches_whole_words_only() {
        let policy = Policy::parse("accept=z\naccept=libpng16.so.16\naccept=aws-lc\naccept=\n");
        assert!(policy.accepts_file("libz.so.1") && policy.accepts_file("libpng16.so.16"));
        assert!(!policy.accepts_file("libzstd.so.1") && !policy.accepts_file("libc.so.6"));
        assert!(policy.accepts_symbol("aws_lc_0_30_sha256") && policy.accepts_symbol("aws_lc"));
        assert!(!policy.accepts_symbol("zip_open") && !policy.accepts_symbol("_start"));
    }
}
