//! [`Protected`] turns "this value stays in safe memory" into something that the build checks.
//!
//! With any compiler but Stockade's, the wrapper works and demands nothing.

use core::fmt;
use core::ops::{Deref, DerefMut};

/// A value that must stay out of reach of unsafe and foreign code.
///
/// Stockade fails the build if the object that holds the value, or anything that this object
/// points to, would be placed in unsafe memory. The error names the line that exposes it.
///
/// ```
/// use stockade::Protected;
///
/// let mut key = Protected::new(vec![7_u8; 32]);
/// key[0] = 1;
/// assert_eq!(key.len(), 32);
/// assert_eq!(format!("{key:?}"), "Protected(..)");
/// ```
#[repr(transparent)]
pub struct Protected<T: ?Sized>(T);

// A value moves, so the demand is repeated wherever it is seen. Each method is inlined so that
// the error can name its caller's line.
impl<T> Protected<T> {
    #[inline(always)]
    pub const fn new(value: T) -> Self {
        let protected = Protected(value);
        protected.demand();
        protected
    }

    /// Ends the demand on the value itself. It still holds for the buffers that the value owns.
    #[inline(always)]
    pub fn into_inner(self) -> T {
        self.demand();
        self.0
    }
}

impl<T: ?Sized> Protected<T> {
    #[inline(always)]
    const fn demand(&self) {
        let is_plain = align_of_val(self) < align_of::<usize>();
        protect(
            (&raw const *self).cast(),
            if is_plain { size_of_val(self) } else { 0 },
        );
    }
}

impl<T: ?Sized> Deref for Protected<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.demand();
        &self.0
    }
}

impl<T: ?Sized> DerefMut for Protected<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.demand();
        &mut self.0
    }
}

impl<T> From<T> for Protected<T> {
    #[inline(always)]
    fn from(value: T) -> Self {
        Protected::new(value)
    }
}

impl<T: Default> Default for Protected<T> {
    #[inline(always)]
    fn default() -> Self {
        Protected::new(T::default())
    }
}

impl<T: Clone> Clone for Protected<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Protected::new(T::clone(self))
    }
}

/// Leaves the value out, since it is often a secret.
impl<T: ?Sized> fmt::Debug for Protected<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Protected(..)")
    }
}

/// The analysis knows this function by the start of its symbol. With an empty body, the optimiser
/// would remove the calls before the analysis sees them.
// SAFETY: the prefix is Stockade's own, and the version keeps two copies of this crate apart.
#[unsafe(export_name = concat!(symbol!(protect_prefix), env!("CARGO_PKG_VERSION")))]
#[inline(never)]
const fn protect(value: *const (), size_if_plain: usize) {
    core::hint::black_box((value, size_if_plain));
}

#[cfg(test)]
mod tests {
    use super::Protected;

    #[test]
    fn can_be_a_static() {
        static KEY: Protected<[u8; 2]> = Protected::new([1, 2]);
        assert_eq!(*KEY, [1, 2]);
    }

    #[test]
    fn can_be_unsized() {
        let key: &Protected<[u8]> = &Protected::new([1, 2, 3]);
        assert_eq!(key.len(), 3);
    }

    #[test]
    fn a_clone_is_a_value_of_its_own() {
        let first = Protected::from(1);
        let mut second = first.clone();
        *second += 1;
        assert_eq!((first.into_inner(), second.into_inner()), (1, 2));
    }
}
