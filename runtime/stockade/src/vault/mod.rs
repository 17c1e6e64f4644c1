//! Values that cannot be read except while they are in use.

mod allocator;
mod interpose;
mod keys;
mod slot;

pub use allocator::VaultAware;
pub(crate) use slot::serve;

use crate::heap::{self, Mode};
use slot::Slot;
use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};
use std::{fmt, mem};

/// A secret that can be read only inside [`with`](Vault::with).
///
/// The value and what it owns live in pages of their own, which are left out of core dumps and
/// zeroed when the vault is dropped. Any other access to them is a segmentation fault.
///
/// With a protection key, `with` opens the pages to the calling thread alone. Without one it
/// changes their permissions, so every thread can read them for that time: see
/// [`has_key`](Vault::has_key).
///
/// ```
/// let key = stockade::Vault::new(vec![7_u8; 32]);
/// assert_eq!(key.with(|key| key[0]), 7);
/// ```
pub struct Vault<T> {
    /// `None` only while the vault is made or dropped.
    value: Option<Box<T>>,
    slot: Slot,
}

impl<T: Clone> Vault<T> {
    /// Clones `value` into a new vault, and zeroes the heap blocks of the original. What a clone
    /// shares with its original, as an `Arc` does, stays outside.
    ///
    /// # Panics
    /// As for [`build`](Vault::build).
    pub fn new(value: T) -> Self {
        let vault = Self::build(|| black_box(&value).clone());
        wiping(|| discard(value));
        vault
    }

    /// As [`with`](Vault::with), but may change the value. If the value can own memory, it is
    /// cloned afterwards, which brings in whatever it has newly allocated.
    ///
    /// A buffer that is moved out of the value stays in the vault, where it cannot be read.
    pub fn with_mut<R>(&mut self, change: impl FnOnce(&mut T) -> R) -> R {
        let _open = self.slot.open();
        wiping(|| {
            let value = black_box(&mut self.value).as_mut().expect(PRESENT);
            // What it added before a panic must come in too.
            let result = panic::catch_unwind(AssertUnwindSafe(|| change(value)));
            if mem::needs_drop::<T>() {
                *value = self.slot.fill(|| Box::new(T::clone(black_box(value))));
            }
            result.unwrap_or_else(|payload| panic::resume_unwind(payload))
        })
    }
}

impl<T> Vault<T> {
    /// Makes the value inside a new vault, which takes all that `make` allocates.
    ///
    /// # Panics
    /// If there is no room for another vault. With stock Rust, also if the global allocator neither
    /// calls `malloc` nor is wrapped in [`VaultAware`].
    pub fn build(make: impl FnOnce() -> T) -> Self {
        let mut vault = Self {
            value: None,
            slot: Slot::new(),
        };
        let _open = vault.slot.open();
        vault.value = Some(vault.slot.fill(|| Box::new(make())));
        vault
    }

    /// As [`with`](Vault::with), for a value that changes behind a lock. All that `change` allocates
    /// lies in the vault, so nothing is cloned but its result, which comes out as ordinary memory.
    ///
    /// Clone what you store, or it stays outside. Allocate nothing for use elsewhere, as a logger
    /// would: it could not be read there.
    ///
    /// ```
    /// use std::{collections::HashMap, sync::RwLock};
    ///
    /// let sessions = stockade::Vault::build(|| RwLock::new(HashMap::new()));
    /// let user = String::from("ada");
    /// sessions.update(|table| table.write().unwrap().insert(7, user.clone()));
    /// assert_eq!(sessions.with(|table| table.read().unwrap()[&7].clone()), user);
    /// ```
    pub fn update<R: Clone>(&self, change: impl FnOnce(&T) -> R) -> R {
        self.with(|value| {
            let inside = self.slot.fill(|| change(value));
            let outside = black_box(&inside).clone();
            discard(inside);
            outside
        })
    }

    /// Opens the vault while `read` runs. Its result is ordinary memory, and so is whatever else it
    /// allocates, but the blocks that it frees are zeroed.
    pub fn with<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        let _open = self.slot.open();
        wiping(|| read(black_box(&self.value).as_ref().expect(PRESENT)))
    }

    /// Whether a protection key guards this vault, so that it opens to one thread at a time.
    pub fn has_key(&self) -> bool {
        self.slot.has_key()
    }
}

const PRESENT: &str = "a vault holds a value until it is dropped";

impl<T> Drop for Vault<T> {
    fn drop(&mut self) {
        let _open = self.slot.open();
        wiping(|| *black_box(&mut self.value) = None);
    }
}

/// Leaves the value out.
impl<T> fmt::Debug for Vault<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Vault(..)")
    }
}

/// Keeps the optimiser from shortening the life of a value's blocks, which must be freed here.
fn discard<T>(value: T) {
    drop(black_box(value));
}

fn wiping<R>(work: impl FnOnce() -> R) -> R {
    in_mode(Mode::Wiping, work)
}

/// The optimiser believes that allocation depends on nothing, and that a readable page stays so.
/// It cannot move either out of a call whose callee it does not know.
fn in_mode<R>(mode: Mode, work: impl FnOnce() -> R) -> R {
    struct Restore(Mode);

    impl Drop for Restore {
        fn drop(&mut self) {
            heap::set_mode(self.0);
        }
    }

    let (mut work, mut result) = (Some(work), None);
    let _restore = Restore(heap::set_mode(mode));
    black_box::<&mut dyn FnMut()>(&mut || result = work.take().map(|work| work()))();
    result.expect("the closure was just called")
}
