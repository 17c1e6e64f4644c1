//! The types that can cross into a domain, and how each is sent.

use super::wire::{Reader, Writer};
use super::{Fault, vectors};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::borrow::Borrow;
use std::ffi::{CStr, CString, OsStr, OsString};
use std::path::{Path, PathBuf};

/// A type that can be an argument or a result of a sandboxed function. It is implemented for all
/// that own their data and have serde's two traits.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot cross the boundary of a domain",
    label = "this is copied into or out of the sandbox",
    note = "it must own its data, and implement `serde::Serialize` and `serde::Deserialize`"
)]
pub trait Crosses: Sized + 'static {
    #[doc(hidden)]
    fn serialise(&self, writer: &mut Writer) -> Result<(), Fault>;
    #[doc(hidden)]
    fn serialise_all(values: &[Self], writer: &mut Writer) -> Result<(), Fault>;
    #[doc(hidden)]
    fn deserialise(reader: &mut Reader) -> Result<Self, Fault>;
    #[doc(hidden)]
    fn deserialise_all(reader: &mut Reader) -> Result<Vec<Self>, Fault>;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + 'static> Crosses for T {
    fn serialise(&self, writer: &mut Writer) -> Result<(), Fault> {
        writer.serialised(self)
    }
    fn serialise_all(values: &[Self], writer: &mut Writer) -> Result<(), Fault> {
        writer.serialised(values)
    }
    fn deserialise(reader: &mut Reader) -> Result<Self, Fault> {
        reader.deserialised()
    }
    fn deserialise_all(reader: &mut Reader) -> Result<Vec<Self>, Fault> {
        reader.deserialised()
    }
}

/// What a reference argument may point to.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot cross the boundary of a domain",
    label = "this is copied into the sandbox",
    note = "it must own its data, and implement `serde::Serialize` and `serde::Deserialize`"
)]
pub trait Referent {
    /// Holds the guest's copy.
    type Owned: Borrow<Self>;

    fn send(&self, writer: &mut Writer) -> Result<(), Fault>;
    fn receive(from: &mut impl Receiver) -> Result<Self::Owned, Fault>;

    /// See [`vectors::view`].
    fn as_vector(&self) -> Option<Option<&Vec<u8>>> {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<T: Crosses> Referent for T {
    type Owned = T;

    fn send(&self, writer: &mut Writer) -> Result<(), Fault> {
        self.serialise(writer)
    }

    fn receive(from: &mut impl Receiver) -> Result<T, Fault> {
        receive_argument(from)
    }

    fn as_vector(&self) -> Option<Option<&Vec<u8>>> {
        vectors::view(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Crosses> Referent for [T] {
    type Owned = Vec<T>;

    fn send(&self, writer: &mut Writer) -> Result<(), Fault> {
        T::serialise_all(self, writer)
    }

    fn receive(from: &mut impl Receiver) -> Result<Vec<T>, Fault> {
        T::deserialise_all(from.reader())
    }
}

macro_rules! borrowed_forms {
    ($($borrowed:ty => $owned:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Referent for $borrowed {
            type Owned = $owned;

            fn send(&self, writer: &mut Writer) -> Result<(), Fault> {
                writer.serialised(self)
            }

            fn receive(from: &mut impl Receiver) -> Result<$owned, Fault> {
                from.reader().deserialised()
            }
        }
    )*};
}

borrowed_forms!(str => String, CStr => CString, OsStr => OsString, Path => PathBuf);

/// The side of a call that is reading.
pub trait Receiver {
    fn reader(&mut self) -> &mut Reader;
    /// Fills an empty vector.
    fn fetch(&mut self, place: usize, length: usize, into: &mut Vec<u8>) -> Result<(), Fault>;
}

/// For the guest, which gives a vector the capacity that the caller's has.
pub fn receive_argument<T: Crosses>(from: &mut impl Receiver) -> Result<T, Fault> {
    receive_with(from, |senders| senders)
}

/// For the caller, which reserves nothing on the guest's word.
pub fn receive<T: Crosses>(from: &mut impl Receiver) -> Result<T, Fault> {
    receive_with(from, |_| 0)
}

pub fn receive_with<T: Crosses>(
    from: &mut impl Receiver,
    capacity: impl FnOnce(usize) -> usize,
) -> Result<T, Fault> {
    match vectors::is_one::<T>() {
        true => vectors::receive(from, capacity),
        false => T::deserialise(from.reader()),
    }
}

/// An argument on the caller's side, whatever its type.
pub trait Argument {
    fn write(&self, number: usize, writer: &mut Writer) -> Result<(), Fault>;

    /// What the guest may fetch.
    fn vector(&self) -> Option<&[u8]> {
        None
    }
}

/// A byte slice, which the guest borrows from the window.
pub struct Bytes<'a>(pub &'a [u8]);

impl Argument for Bytes<'_> {
    fn write(&self, _: usize, writer: &mut Writer) -> Result<(), Fault> {
        writer.bytes(self.0)
    }
}

pub struct Value<'a, T: Referent + ?Sized>(pub &'a T);

impl<T: Referent + ?Sized> Argument for Value<'_, T> {
    fn write(&self, number: usize, writer: &mut Writer) -> Result<(), Fault> {
        match self.0.as_vector() {
            Some(vector) => vectors::send(vector, number, writer).map(drop),
            None => self.0.send(writer),
        }
    }

    fn vector(&self) -> Option<&[u8]> {
        self.0.as_vector()?.map(Vec::as_slice)
    }
}
