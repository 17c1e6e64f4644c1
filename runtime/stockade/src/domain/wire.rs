//! The format of arguments and results: a row of items, each of which stands for some bytes.

use super::decoding::decode;
use super::mailbox::Window;
use super::{Fault, FaultKind};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A vector above this size goes straight from one heap to the other. For a smaller one, two copies
/// through the window cost less than arranging that.
pub const LARGEST_INLINE_VECTOR: usize = 4096;

/// Suits any vector instruction that C may use on the bytes.
const ALIGNMENT: usize = 32;
const WORD: usize = size_of::<usize>();

const FOLLOWING: usize = 1;
const EARLIER: usize = 2;
const FAR: usize = 3;

pub enum Item {
    Near(Window),
    /// Still in the sender's memory. `place` is an argument's number or a guest's address.
    Far {
        place: usize,
        length: usize,
    },
}

pub struct Writer {
    window: Window,
    end: usize,
    is_direct: bool,
}

impl Writer {
    pub fn new(window: Window, start: usize, is_direct: bool) -> Self {
        Self {
            window,
            end: start,
            is_direct,
        }
    }

    pub fn end(&self) -> usize {
        self.end
    }

    /// Copies items that another writer has made.
    pub fn items(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        let Some(mut room) = self.window.part(self.end, bytes.len()) else {
            let (needed, size) = (self.end.saturating_add(bytes.len()), self.window.size());
            let detail = format_args!("{needed} bytes do not fit in {size}");
            return Err(Fault::new(FaultKind::TooLarge, detail));
        };
        room.bytes_mut().copy_from_slice(bytes);
        self.end += bytes.len().next_multiple_of(ALIGNMENT);
        Ok(())
    }

    fn head(&mut self, words: [usize; 3]) -> Result<(), Fault> {
        self.items(words.map(usize::to_ne_bytes).as_flattened())
    }

    pub fn number(&mut self, number: usize) -> Result<(), Fault> {
        self.items(&number.to_ne_bytes())
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        self.head([FOLLOWING, 0, bytes.len()])?;
        self.items(bytes)
    }

    /// Refers to bytes that are in the window already.
    pub fn in_place(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        self.head([EARLIER, self.window.offset_of(bytes), bytes.len()])
    }

    /// Returns whether the receiver will fetch the bytes from `place`.
    pub fn vector(&mut self, bytes: &[u8], place: usize) -> Result<bool, Fault> {
        match self.is_direct && bytes.len() > LARGEST_INLINE_VECTOR {
            true => self.head([FAR, place, bytes.len()]).map(|()| true),
            false => self.bytes(bytes).map(|()| false),
        }
    }

    pub fn serialised<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        self.bytes(&postcard::to_allocvec(value).map_err(Fault::invalid)?)
    }
}

pub struct Reader {
    window: Window,
    position: usize,
}

impl Reader {
    pub fn new(window: Window, start: usize, end: usize) -> Result<Self, Fault> {
        Ok(Self {
            window: within(window.part(0, end))?,
            position: start,
        })
    }

    pub fn window(&self) -> Window {
        self.window
    }

    fn take(&mut self, length: usize) -> Result<Window, Fault> {
        let part = within(self.window.part(self.position, length))?;
        self.position += length.next_multiple_of(ALIGNMENT);
        Ok(part)
    }

    pub fn number(&mut self) -> Result<usize, Fault> {
        let mut word = [0; WORD];
        word.copy_from_slice(self.take(WORD)?.bytes());
        Ok(usize::from_ne_bytes(word))
    }

    pub fn item(&mut self) -> Result<Item, Fault> {
        let mut words = [[0; WORD]; 3];
        words
            .as_flattened_mut()
            .copy_from_slice(self.take(3 * WORD)?.bytes());
        match words.map(usize::from_ne_bytes) {
            [FOLLOWING, _, length] => self.take(length).map(Item::Near),
            [EARLIER, offset, length] => within(self.window.part(offset, length)).map(Item::Near),
            [FAR, place, length] => Ok(Item::Far { place, length }),
            _ => Err(Fault::invalid("an unknown item")),
        }
    }

    pub fn near(&mut self) -> Result<Window, Fault> {
        match self.item()? {
            Item::Near(bytes) => Ok(bytes),
            Item::Far { .. } => Err(Fault::invalid("a vector in place of another value")),
        }
    }

    pub fn deserialised<T: DeserializeOwned>(&mut self) -> Result<T, Fault> {
        // Otherwise a helper could change a string between its validation and its use.
        let copy = self.near()?.bytes().to_vec();
        decode(&copy)
    }
}

pub fn within(part: Option<Window>) -> Result<Window, Fault> {
    part.ok_or_else(|| Fault::invalid("a range outside the buffer"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(write: impl FnOnce(&mut Writer) -> Result<(), Fault>) -> Reader {
        let window = Window::leaked(256);
        let mut writer = Writer::new(window, 0, false);
        write(&mut writer).unwrap();
        Reader::new(window, 0, writer.end()).unwrap()
    }

    fn is_invalid<T>(result: Result<T, Fault>) -> bool {
        result.is_err_and(|fault| fault.kind() == FaultKind::InvalidValue)
    }

    #[test]
    fn items_come_back_in_order() {
        let mut reader = written(|writer| writer.bytes(b"raw").and(writer.serialised(&(7, "x"))));
        assert_eq!(reader.near().unwrap().bytes(), b"raw");
        assert_eq!(reader.deserialised(), Ok((7, String::from("x"))));
        assert!(is_invalid(reader.item()));
    }

    #[test]
    fn no_range_leaves_the_message() {
        let heads = [
            [FOLLOWING, 0, 1],
            [FOLLOWING, 0, usize::MAX],
            [EARLIER, 32, 1],
            [EARLIER, usize::MAX, 2],
            [0, 0, 0],
        ];
        for head in heads {
            assert!(
                is_invalid(written(|writer| writer.head(head)).item()),
                "{head:?}"
            );
        }
        assert!(is_invalid(Reader::new(Window::leaked(64), 0, 65)));
    }

    #[test]
    fn bytes_that_are_no_value_of_the_type_are_refused() {
        let holding = |bytes: &[u8]| written(|writer| writer.bytes(bytes));
        assert!(is_invalid(holding(&[2]).deserialised::<bool>()));
        assert!(is_invalid(holding(&[1, 0]).deserialised::<bool>()));
        assert!(is_invalid(holding(&[1, 0xff]).deserialised::<String>()));
        assert!(is_invalid(
            holding(&[0]).deserialised::<std::num::NonZeroU8>()
        ));
        assert!(is_invalid(
            holding(&[0xff, 0xff, 0x7f]).deserialised::<Vec<u64>>()
        ));
    }

    #[test]
    fn a_full_window_is_an_error() {
        let fault = Writer::new(Window::leaked(64), 0, false).bytes(&[0; 33]);
        assert_eq!(fault.unwrap_err().kind(), FaultKind::TooLarge);
    }
}
