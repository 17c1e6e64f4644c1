//! `Vec<u8>` and `Option<Vec<u8>>`, whose bytes serde would visit one by one.
//!
//! Each crosses as a number and, unless that is [`ABSENT`], an item. The number is the capacity,
//! which code that lets C fill a vector relies on.

use super::Fault;
use super::arguments::Receiver;
use super::wire::{Item, Writer};
use std::any::{Any, TypeId};
use std::mem;

/// No vector has this capacity.
const ABSENT: usize = usize::MAX;

pub fn is_one<T: Any>() -> bool {
    [TypeId::of::<Vec<u8>>(), TypeId::of::<Option<Vec<u8>>>()].contains(&TypeId::of::<T>())
}

/// `None` for a value of any other type.
pub fn view(value: &dyn Any) -> Option<Option<&Vec<u8>>> {
    let optional = value.downcast_ref().map(Option::as_ref);
    optional.or(value.downcast_ref().map(Some))
}

/// As [`view`], and leaves the value empty.
pub fn take(value: &mut dyn Any) -> Option<Option<Vec<u8>>> {
    match value.downcast_mut() {
        Some(vector) => Some(Some(mem::take(vector))),
        None => value.downcast_mut().map(Option::take),
    }
}

/// Returns whether the receiver will fetch the bytes from `place`.
pub fn send(vector: Option<&Vec<u8>>, place: usize, to: &mut Writer) -> Result<bool, Fault> {
    to.number(vector.map_or(ABSENT, Vec::capacity))?;
    vector.map_or(Ok(false), |vector| to.vector(vector, place))
}

/// `capacity` is told the sender's, and says what the copy must have at least.
pub fn receive<T: Any>(
    from: &mut impl Receiver,
    capacity: impl FnOnce(usize) -> usize,
) -> Result<T, Fault> {
    let mut optional = match from.reader().number()? {
        ABSENT => None,
        senders => {
            let mut vector = Vec::with_capacity(capacity(senders));
            match from.reader().item()? {
                Item::Near(bytes) => vector.extend_from_slice(bytes.bytes()),
                Item::Far { place, length } => from.fetch(place, length, &mut vector)?,
            }
            Some(vector)
        }
    };
    let value = match (&mut optional as &mut dyn Any).downcast_mut() {
        Some(bare) => Option::take(bare),
        None => (&mut Some(optional) as &mut dyn Any)
            .downcast_mut()
            .and_then(Option::take),
    };
    value.ok_or_else(|| Fault::invalid("a missing vector"))
}
