//! How a function's result crosses back, and what becomes of a fault.
//!
//! That depends on traits which the result may or may not have. The expansion calls `style` on
//! `&&&&Probe`, and method lookup takes the first of these that applies, one `&` at a time.

use super::arguments::{Crosses, receive};
use super::call::Reply;
use super::guest::Serving;
use super::{Fault, FaultKind};
use std::marker::PhantomData;
use std::{error, fmt, io};

pub struct Probe<R>(pub PhantomData<R>);

/// A `Result` whose error crosses, and can stand for a fault.
pub struct Fallible;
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

impl From<AnyError> for io::Error {
    fn from(error: AnyError) -> Self {
        match error {}
    }
}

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
        let returned = |message| Fault::new(FaultKind::Returned, message).within(from.domain());
        Ok(result.map_err(|message| returned(message).into()))
    }

    pub fn fail<T, E: From<Fault>>(self, fault: Fault) -> Result<T, E> {
        Fallible.fail(fault)
    }
}
