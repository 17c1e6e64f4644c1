//! How a function's result crosses back, and what becomes of a fault.
//!
//! That depends on traits which the result may or may not have. The expansion calls `style` on
//! `&&&&Probe`, and method lookup takes the first of these that applies, one `&` at a time.

use super::arguments::{Crosses, receive};
use super::call::Reply;
use super::guest::Serving;
use super::{Fault, FaultKind};
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;
use std::{error, fmt, io};

pub struct Probe<R>(pub PhantomData<R>);

/// A `Result` whose error crosses, and can stand for a fault.
pub struct Fallible;
/// An `io::Result`.
pub struct Io;
/// A `Result` whose error can hold any other, such as `Box<dyn Error>`.
pub struct Erased;
/// Any other `Result`.
pub struct Branching;
pub struct Plain;

/// Only an error type that accepts every error can be made from this one.
#[derive(Debug)]
pub enum AnyError {}

impl fmt::Display for AnyError {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}

impl error::Error for AnyError {}

macro_rules! choices {
    ($($choice:ident: $style:ident for [$($generics:tt)*] $probe:ty;)*) => {$(
        pub trait $choice {
            fn style(&self) -> $style {
                $style
            }
        }

        impl<$($generics)*> $choice for $probe {}
    )*};
}

choices! {
    ChooseFallible: Fallible for [T, E: From<Fault> + Crosses] &&&Probe<Result<T, E>>;
    ChooseIo: Io for [T] &&&Probe<io::Result<T>>;
    ChooseErased: Erased for [T, E: From<Fault> + From<AnyError>] &&Probe<Result<T, E>>;
    ChooseBranching: Branching for [T, E] &Probe<Result<T, E>>;
    ChoosePlain: Plain for [R] Probe<R>;
}

impl Plain {
    pub fn send<R: Crosses>(self, result: R, to: &mut Serving) -> Result<(), Fault> {
        to.send(result)
    }

    pub fn receive<R: Crosses>(self, from: &mut Reply) -> Result<R, Fault> {
        receive(from)
    }

    #[track_caller]
    pub fn fail<R>(self, fault: Fault) -> R {
        panic!("{fault}")
    }
}

impl Branching {
    pub fn send<T: Crosses, E: Crosses>(
        self,
        result: Result<T, E>,
        to: &mut Serving,
    ) -> Result<(), Fault> {
        to.send(result.is_ok())?;
        match result {
            Ok(value) => to.send(value),
            Err(error) => to.send(error),
        }
    }

    pub fn receive<T: Crosses, E: Crosses>(self, from: &mut Reply) -> Result<Result<T, E>, Fault> {
        match receive(from)? {
            true => receive(from).map(Ok),
            false => receive(from).map(Err),
        }
    }

    #[track_caller]
    pub fn fail<R>(self, fault: Fault) -> R {
        Plain.fail(fault)
    }
}

impl Fallible {
    pub fn send<T: Crosses, E: Crosses>(
        self,
        result: Result<T, E>,
        to: &mut Serving,
    ) -> Result<(), Fault> {
        Branching.send(result, to)
    }

    pub fn receive<T: Crosses, E: Crosses>(self, from: &mut Reply) -> Result<Result<T, E>, Fault> {
        Branching.receive(from)
    }

    pub fn fail<T, E: From<Fault>>(self, fault: Fault) -> Result<T, E> {
        Err(fault.into())
    }
}

fn returned(message: String, from: &Reply) -> Fault {
    Fault::new(FaultKind::Returned, message).within(from.domain())
}

#[derive(Serialize, Deserialize)]
enum IoError {
    System(i32),
    /// With a position in [`error_kinds`].
    Other(Option<usize>, String),
}

/// std has no list of them, but most belong to an error number.
fn error_kinds() -> impl Iterator<Item = io::ErrorKind> {
    use io::ErrorKind::{InvalidData, UnexpectedEof, WriteZero};
    let numbered = (1..=libc::EHWPOISON).map(|number| io::Error::from_raw_os_error(number).kind());
    numbered.chain([InvalidData, UnexpectedEof, WriteZero])
}

impl Io {
    pub fn send<T: Crosses>(self, result: io::Result<T>, to: &mut Serving) -> Result<(), Fault> {
        let crossing = |error: io::Error| match error.raw_os_error() {
            Some(number) => IoError::System(number),
            None => {
                let kind = error_kinds().position(|kind| kind == error.kind());
                IoError::Other(kind, format!("{error:#}"))
            }
        };
        Branching.send(result.map_err(crossing), to)
    }

    pub fn receive<T: Crosses>(self, from: &mut Reply) -> Result<io::Result<T>, Fault> {
        Ok(Branching.receive(from)?.map_err(|error| match error {
            IoError::System(number) => io::Error::from_raw_os_error(number),
            IoError::Other(kind, message) => {
                let kind = kind.and_then(|position| error_kinds().nth(position));
                io::Error::new(
                    kind.unwrap_or(io::ErrorKind::Other),
                    returned(message, from),
                )
            }
        }))
    }

    pub fn fail<T>(self, fault: Fault) -> io::Result<T> {
        Fallible.fail(fault)
    }
}

impl Erased {
    pub fn send<T: Crosses, E: fmt::Display>(
        self,
        result: Result<T, E>,
        to: &mut Serving,
    ) -> Result<(), Fault> {
        Branching.send(result.map_err(|error| format!("{error:#}")), to)
    }

    pub fn receive<T: Crosses, E: From<Fault>>(
        self,
        from: &mut Reply,
    ) -> Result<Result<T, E>, Fault> {
        let result: Result<T, String> = Branching.receive(from)?;
        Ok(result.map_err(|message| returned(message, from).into()))
    }

    pub fn fail<T, E: From<Fault>>(self, fault: Fault) -> Result<T, E> {
        Fallible.fail(fault)
    }
}
