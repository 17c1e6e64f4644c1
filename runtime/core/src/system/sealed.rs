//! State that is set at start-up and then becomes read-only. Foreign code and signal handlers can
//! read it without any protection key.

use super::print::fatal;
use super::sys;
use core::cell::UnsafeCell;
use core::ops::Deref;
use stockade_abi::section;

#[repr(transparent)]
pub struct Sealed<T>(UnsafeCell<T>);

// SAFETY: values change only during start-up, when there is one thread.
unsafe impl<T> Sync for Sealed<T> {}

impl<T> Sealed<T> {
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// The token shows that start-up is not over. No borrow of the old value outlives its
    /// statement during start-up.
    pub fn set(&self, value: T, _: &Startup) {
        // SAFETY: there is one thread, and the page is still writable.
        unsafe { self.0.get().write(value) };
    }
}

impl<T> Deref for Sealed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: see `Sync`.
        unsafe { &*self.0.get() }
    }
}

/// Permission to change sealed values.
pub struct Startup(());

impl Startup {
    /// # Safety
    /// The process must have one thread, and must not have called [`Startup::seal`].
    pub unsafe fn new() -> Self {
        Self(())
    }

    pub fn seal(self) {
        // SAFETY: the section has pages of its own, and `set` can no longer be called.
        if unsafe { sys::protect(sys::bounds!(section!(sealed)), libc::PROT_READ) }.is_err() {
            fatal!("cannot make the runtime's settings read-only");
        }
    }
}

macro_rules! sealed {
    ($($(#[$meta:meta])* $visibility:vis static $name:ident: $type:ty = $value:expr;)*) => {$(
        $(#[$meta])*
        #[unsafe(link_section = stockade_abi::section!(sealed))]
        $visibility static $name: $crate::system::sealed::Sealed<$type> =
            $crate::system::sealed::Sealed::new($value);
    )*};
}
pub(crate) use sealed;
