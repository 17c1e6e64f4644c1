//! Correct unsafe code that must leave its object out of reach of a wild write.

use std::hint::black_box;
use std::ptr;

use secrecy::{ExposeSecret, SecretBox, SecretString};
use zeroize::Zeroizing;

use crate::{PATTERN, SIZE, Scenarios, address};

/// Takes the owner, so that it is dropped here like any other.
fn is_hit<T>(owner: T, bytes: fn(&T) -> &[u8]) -> bool {
    let target = address(bytes(&owner));
    // SAFETY: None; this is the bug.
    unsafe { *ptr::with_exposed_provenance_mut::<u8>(target) = b'!' };
    bytes(black_box(&owner))[0] == b'!'
}

/// Each caller gets an allocation of its own.
#[inline(always)]
fn key() -> Vec<u8> {
    black_box(vec![PATTERN; SIZE])
}

struct WipedByReferences(Vec<u8>);

impl Drop for WipedByReferences {
    fn drop(&mut self) {
        for byte in &mut self.0 {
            // SAFETY: it is a reference.
            unsafe { ptr::write_volatile(byte, 0) };
        }
    }
}

struct WipedByPointer([u8; SIZE]);

unsafe fn set_all(start: *mut u8, count: usize) {
    for index in 0..count {
        // SAFETY: the caller has that many bytes.
        unsafe { start.add(index).write_volatile(0) };
    }
}

impl Drop for WipedByPointer {
    fn drop(&mut self) {
        // SAFETY: the array has that many bytes.
        unsafe { set_all(self.0.as_mut_ptr(), SIZE) };
    }
}

pub const ALL: Scenarios = &[
    ("zeroizing_array", || {
        is_hit(Box::new(Zeroizing::new([PATTERN; SIZE])), |it| &it[..])
    }),
    ("zeroizing_local", || {
        is_hit(Zeroizing::new([PATTERN; SIZE]), |it| &it[..])
    }),
    ("zeroizing_vector", || {
        is_hit(Zeroizing::new(key()), |it| it)
    }),
    ("zeroizing_string", || {
        is_hit(Zeroizing::new(black_box("hunter2").to_owned()), |it| {
            it.as_bytes()
        })
    }),
    ("secret_box", || {
        is_hit(SecretBox::new(Box::new(key())), |it| it.expose_secret())
    }),
    ("secret_string", || {
        is_hit(SecretString::from(black_box("hunter2")), |it| {
            it.expose_secret().as_bytes()
        })
    }),
    ("wiped_by_references", || {
        is_hit(WipedByReferences(key()), |it| &it.0)
    }),
    ("wiped_by_pointer", || {
        is_hit(Box::new(WipedByPointer([PATTERN; SIZE])), |it| &it.0)
    }),
    ("tested_operations", || {
        let (mut bytes, index) = (key(), black_box(3));
        // SAFETY: the indices are in bounds.
        unsafe {
            *bytes.get_unchecked_mut(index) = 1;
            bytes.split_at_mut_unchecked(index).1.fill(2);
            *bytes.get_mut(index).unwrap_unchecked() = 3;
        }
        is_hit(bytes, |it| it)
    }),
    ("resized", || {
        let mut bytes = key();
        // SAFETY: that many are written.
        unsafe { bytes.set_len(black_box(3)) };
        bytes.push(4);
        is_hit(bytes, |it| it)
    }),
];
