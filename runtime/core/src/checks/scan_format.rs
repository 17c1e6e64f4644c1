//! Splits a scanf format into conversions, as glibc does.

use core::num::NonZero;

const WIDE_CHARACTER: usize = size_of::<libc::wchar_t>();

/// What a conversion writes through its argument.
#[derive(Clone, Copy, PartialEq)]
pub enum Store {
    /// It takes no argument.
    Nothing,
    Bytes(usize),
    /// As many characters of this size as match, and a NUL.
    Text {
        unit: usize,
    },
}

/// The text up to the end of a conversion, without the argument's position.
pub struct Piece<'a> {
    pub literal: &'a [u8],
    pub conversion: Option<Conversion<'a>>,
}

pub struct Conversion<'a> {
    /// Counted from 1, if the format gives it.
    pub position: Option<NonZero<usize>>,
    pub flags_and_width: &'a [u8],
    pub width: Option<NonZero<usize>>,
    pub modifier: &'a [u8],
    /// With the set, for `[`.
    pub letter: &'a [u8],
    pub store: Store,
}

#[derive(Clone)]
pub struct Pieces<'a> {
    rest: &'a [u8],
    /// Whether `%as` allocates, as it did before C99 took the letter.
    a_allocates: bool,
}

/// A modifier, by the size of the integer that it asks for where it has one.
#[derive(Clone, Copy, PartialEq)]
enum Modifier {
    Narrow(usize),
    Long,
    LongLong,
    Allocate,
}

impl<'a> Pieces<'a> {
    pub fn new(format: &'a [u8], a_allocates: bool) -> Self {
        Self {
            rest: format,
            a_allocates,
        }
    }

    fn take(&mut self, length: usize) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(length.min(self.rest.len()));
        taken
    }

    fn take_while(&mut self, accept: impl Fn(&u8) -> bool) -> &'a [u8] {
        self.take(self.rest.iter().take_while(|byte| accept(byte)).count())
    }

    /// What has been taken since the rest was `start`.
    fn since(&self, start: &'a [u8]) -> &'a [u8] {
        &start[..start.len() - self.rest.len()]
    }

    /// glibc takes a number that is 0, or too large for an `int`, for none.
    fn number(&mut self) -> Option<NonZero<usize>> {
        let mut digits = self.take_while(u8::is_ascii_digit).iter();
        let add = |sum: i32, digit: &u8| sum.checked_mul(10)?.checked_add((digit - b'0').into());
        NonZero::new(digits.try_fold(0, add)? as usize)
    }

    fn modifier(&mut self) -> Modifier {
        let (length, modifier) = match self.rest {
            [b'h', b'h', ..] => (2, Modifier::Narrow(1)),
            [b'h', ..] => (1, Modifier::Narrow(2)),
            [b'l', b'l', ..] => (2, Modifier::LongLong),
            [b'L' | b'q', ..] => (1, Modifier::LongLong),
            [b'l' | b'j' | b't' | b'z', ..] => (1, Modifier::Long),
            [b'm', b'l', ..] => (2, Modifier::Allocate),
            [b'm', ..] => (1, Modifier::Allocate),
            [b'a', b's' | b'S' | b'[', ..] if self.a_allocates => (1, Modifier::Allocate),
            [b'w', ..] => return self.bit_width(),
            _ => (0, Modifier::Narrow(4)),
        };
        self.take(length);
        modifier
    }

    /// C23's `wN` and `wfN`. glibc stops at one that it does not know.
    fn bit_width(&mut self) -> Modifier {
        let is_fast = self.rest.starts_with(b"wf");
        self.take(1 + usize::from(is_fast));
        match self.number().map_or(0, NonZero::get) {
            8 => Modifier::Narrow(1),
            bits @ (16 | 32) if !is_fast => Modifier::Narrow(bits / 8),
            _ => Modifier::LongLong,
        }
    }

    /// Takes the rest of `%[`, in which a `]` that comes first is a member.
    fn set(&mut self) {
        for optional in [b"^", b"]"] {
            self.take(usize::from(self.rest.starts_with(optional)));
        }
        self.take_while(|&byte| byte != b']');
        self.take(1);
    }

    fn conversion(&mut self) -> Conversion<'a> {
        let mut start = self.rest;
        let number = self.number();
        let has_digits = start.len() > self.rest.len();
        let (mut position, mut width, mut is_suppressed) = (None, number, false);
        if !has_digits || self.rest.starts_with(b"$") {
            self.take(usize::from(has_digits));
            (position, start) = (number, self.rest);
            is_suppressed = self
                .take_while(|byte| b"*'I".contains(byte))
                .contains(&b'*');
            width = self.number();
        }
        let flags_and_width = self.since(start);

        let start = self.rest;
        let kind = self.modifier();
        let modifier = self.since(start);

        let start = self.rest;
        let letter = self.take(1).first().copied().unwrap_or(0);
        if letter == b'[' {
            self.set();
        }
        let letter_and_set = self.since(start);
        let store = store(letter, kind, modifier == b"ml", width);
        if store.is_none() {
            self.rest = &[];
        }
        Conversion {
            position,
            flags_and_width,
            width,
            modifier,
            letter: letter_and_set,
            store: store.filter(|_| !is_suppressed).unwrap_or(Store::Nothing),
        }
    }
}

/// `None` for a letter at which glibc stops.
fn store(
    letter: u8,
    modifier: Modifier,
    allocates_wide: bool,
    width: Option<NonZero<usize>>,
) -> Option<Store> {
    let is_long = allocates_wide || matches!(modifier, Modifier::Long | Modifier::LongLong);
    let unit = if is_long || letter.is_ascii_uppercase() {
        WIDE_CHARACTER
    } else {
        1
    };
    Some(Store::Bytes(match letter {
        b'%' => return Some(Store::Nothing),
        b'c' | b'C' | b's' | b'S' | b'[' if modifier == Modifier::Allocate => size_of::<usize>(),
        b's' | b'S' | b'[' => return Some(Store::Text { unit }),
        b'c' | b'C' => unit * width.map_or(1, NonZero::get),
        b'p' => size_of::<usize>(),
        b'b' | b'd' | b'i' | b'n' | b'o' | b'u' | b'x' | b'X' => match modifier {
            Modifier::Narrow(size) => size,
            _ if is_long => 8,
            _ => 4,
        },
        b'a' | b'A' | b'e'..=b'g' | b'E'..=b'G' => match modifier {
            Modifier::LongLong => 16,
            _ if is_long => 8,
            _ => 4,
        },
        _ => return None,
    }))
}

impl<'a> Iterator for Pieces<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        if self.rest.is_empty() {
            return None;
        }
        let literal = self.take_while(|&byte| byte != b'%');
        let conversion = (!self.take(1).is_empty()).then(|| self.conversion());
        Some(Piece {
            literal,
            conversion,
        })
    }
}
