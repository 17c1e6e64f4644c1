//! The classes of memory, the kinds of access to it, and the promises that are tested.

enumeration! {
    /// Where an object lives.
    pub enum Class {
        /// Only trusted pointers write it.
        Safe = "safe",
        /// Suspect pointers may write it too: those that were loaded from memory which is not safe,
        /// or through a pointer which is not trusted.
        Held = "held",
        /// Untrusted pointers and foreign code may write it.
        Unsafe = "unsafe",
    }
}

enumeration! {
    /// What a checked site does. The passes store the number, and a violation shows the name.
    pub enum Access {
        Write = "write",
        Atomic = "atomic update",
        Copy = "copy or fill",
        Free = "free",
        Libc = "write by libc or the kernel",
        /// A call through a pointer.
        Call = "call",
        Read = "read",
        /// Making a slice or a vector from a pointer and a length.
        Slice = "slice",
        /// Adding an offset to a pointer.
        Index = "indexing",
    }
}

enumeration! {
    /// What the caller of an unsafe function has promised. A violation shows the name.
    pub enum Precondition {
        Index = "an unchecked index or range is out of bounds",
        Variant = "an unchecked unwrap has met the other variant",
        Assertion = "an unchecked assertion is false",
        Unreachable = "unreachable code was reached",
        NonZero = "a value that must not be zero or null is",
        Character = "a number that must be a character is none",
        Capacity = "a length is greater than its capacity",
        Text = "a string was left with bytes that are not UTF-8",
        Wipe = "a volatile write leaves the slice that it was given",
    }
}

/// Added to the number of a site's [`Access`] if its pointer is suspect rather than untrusted.
pub const SUSPECT_ACCESS: u32 = 1 << 8;
/// Added as well if the site is entitled to write the arena `protected`.
pub const ENTITLED_ACCESS: u32 = 1 << 9;
