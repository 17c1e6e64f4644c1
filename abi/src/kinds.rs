//! The classes of memory, and the kinds of access to it.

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
    }
}

/// Added to the number of a site's [`Access`] if its pointer is suspect rather than untrusted.
pub const SUSPECT_ACCESS: u32 = 1 << 8;
