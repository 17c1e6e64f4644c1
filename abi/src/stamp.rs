//! The stamp: the policy that an isolated executable carries, as `key=value` lines and then a NUL.
//!
//! Released executables hold stamps, so a key never changes its meaning. A reader skips the keys
//! that it does not know, and an absent key has its default.

use core::fmt;

use crate::Enumeration;
use crate::arenas::Division;
use crate::layout::DEFAULT_REGION_SIZE;

enumeration! {
    pub enum Key {
        /// In bytes. A divided region has this much for each arena.
        RegionSize = "region-size",
        /// In bytes. 0 follows each thread's own stack.
        StackSize = "stack-size",
        Ffi = "ffi",
        Violation = "violation",
        Confinement = "confinement",
        /// `true` in a `cdylib` or a `staticlib`.
        Library = "library",
        /// Once for each library that may run unconfined.
        Accept = "accept",
        /// Once for each trusted crate.
        Trusted = "trusted",
        /// The build ID.
        Toolchain = "toolchain",
    }
}

enumeration! {
    /// What keeps a write through an untrusted pointer in the unsafe region.
    pub enum Confinement {
        /// A test, which reports a stray write.
        Check = "check",
        /// Replacing the address's high bits, which redirects a stray write.
        Mask = "mask",
        /// The same, by addressing relative to `%gs`.
        Segue = "segue",
    }
}

enumeration! {
    /// What happens where foreign code cannot be confined.
    pub enum Ffi {
        Warn = "warn",
        Require = "require",
    }
}

enumeration! {
    pub enum OnViolation {
        Abort = "abort",
        /// Log it and carry on.
        Audit = "audit",
    }
}

pub fn write_line(out: &mut impl fmt::Write, key: Key, value: impl fmt::Display) -> fmt::Result {
    writeln!(out, "{}={value}", key.name())
}

/// The lines of a stamp. Reading allocates nothing, since the runtime does it before it has a heap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp<'a>(pub &'a str);

impl<'a> Stamp<'a> {
    /// Reads the section of an executable. `None` if it is damaged.
    pub fn from_section(bytes: &'a [u8]) -> Option<Self> {
        let stamp = Stamp(str::from_utf8(bytes).ok()?.split_once('\0')?.0);
        let is_whole = stamp.0.lines().all(|line| line.contains('='))
            && stamp.size(Key::RegionSize).is_some()
            && (stamp.values(Key::StackSize)).all(|size| size.parse::<usize>().is_ok())
            && stamp.value(Key::Violation).is_some();
        is_whole.then_some(stamp)
    }

    pub fn values(self, key: Key) -> impl Iterator<Item = &'a str> {
        let value = move |line: &'a str| line.strip_prefix(key.name())?.strip_prefix('=');
        self.0.lines().filter_map(value).filter(|it| !it.is_empty())
    }

    pub fn value(self, key: Key) -> Option<&'a str> {
        self.values(key).last()
    }

    pub fn region_size(self) -> usize {
        self.size(Key::RegionSize).unwrap_or(DEFAULT_REGION_SIZE)
    }

    pub fn division(self) -> Division {
        let whole = Division::new(self.region_size(), self.confinement());
        match self.is_library() {
            true => whole.for_library(),
            false => whole,
        }
    }

    /// `None` follows each thread's own stack.
    pub fn stack_size(self) -> Option<usize> {
        self.size(Key::StackSize)
    }

    pub fn ffi(self) -> Ffi {
        self.choice(Key::Ffi).unwrap_or(Ffi::Warn)
    }

    pub fn on_violation(self) -> OnViolation {
        self.choice(Key::Violation).unwrap_or(OnViolation::Abort)
    }

    pub fn confinement(self) -> Confinement {
        self.choice(Key::Confinement).unwrap_or(Confinement::Check)
    }

    pub fn is_library(self) -> bool {
        self.value(Key::Library) == Some("true")
    }

    fn size(self, key: Key) -> Option<usize> {
        self.value(key)?.parse().ok().filter(|&bytes| bytes != 0)
    }

    fn choice<T: Enumeration>(self, key: Key) -> Option<T> {
        T::named(self.value(key)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_released_stamp_opens_whole() {
        let section = b"region-size=4294967296\nstack-size=1048576\nffi=require\nviolation=audit\n\
                        confinement=segue\naccept=z\ntrusted=a\ntrusted=b\ntoolchain=f00d\n\0";
        let stamp = Stamp::from_section(section).unwrap();
        assert_eq!(stamp.region_size(), 4 << 30);
        assert_eq!(stamp.stack_size(), Some(1 << 20));
        assert_eq!(stamp.ffi(), Ffi::Require);
        assert_eq!(stamp.on_violation(), OnViolation::Audit);
        assert_eq!(stamp.confinement(), Confinement::Segue);
        assert!(stamp.values(Key::Accept).eq(["z"]));
        assert!(stamp.values(Key::Trusted).eq(["a", "b"]));
        assert_eq!(stamp.value(Key::Toolchain), Some("f00d"));
    }

    #[test]
    fn absent_keys_have_defaults_and_unknown_ones_are_skipped() {
        let stamp = Stamp("stack-size=0\nffi-later=require\naccept=\n");
        assert_eq!(stamp.region_size(), DEFAULT_REGION_SIZE);
        assert_eq!(stamp.stack_size(), None);
        assert_eq!(stamp.ffi(), Ffi::Warn);
        assert_eq!(stamp.on_violation(), OnViolation::Abort);
        assert_eq!(stamp.confinement(), Confinement::Check);
        assert!(!stamp.is_library());
        assert_eq!(stamp.value(Key::Accept), None);
    }

    #[test]
    fn a_damaged_stamp_is_no_stamp() {
        let damaged: [&[u8]; 6] = [
            b"\0",
            b"region-size=1\nviolation=abort\n",
            b"region-size=x\nviolation=abort\n\0",
            b"region-size=1\nstack-size=x\nviolation=abort\n\0",
            b"region-size=1\nviolation=abort\nstray\n\0",
            b"\xff\0",
        ];
        assert_eq!(damaged.map(Stamp::from_section), [None; 6]);
    }
}
