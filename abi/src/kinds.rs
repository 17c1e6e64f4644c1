//! The classes of memory, and the kinds of access to it.

enumeration! {
    /// Where an object lives.
    pub enum Class {
        /// Only trusted pointers write it.
        Safe = "safe",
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
    }
}
