//! [`sandbox!`](crate::sandbox), and what its expansion names. None of the latter is stable.

pub use super::arguments::{Bytes, Value, receive_argument};
pub use super::function::Function;
pub use super::process::{Constructor, intercept};
pub use super::results::{
    ChooseBranching, ChooseErased, ChooseFallible, ChooseIo, ChoosePlain, Probe,
};
pub use stockade_macros::sandbox;

/// Runs each function that it encloses in a [`Domain`](crate::Domain), where it cannot write its
/// caller's memory.
///
/// Arguments are copied in. Results and `&mut` arguments are validated and copied back, all or
/// none. After a fault the function returns `Err` if its error type has `From<Fault>`, and panics
/// otherwise.
///
/// ```
/// use stockade::{Fault, FaultKind};
///
/// stockade::sandbox! {
///     /// Copies `input`, and cannot cope with an empty one.
///     pub fn decode(input: &[u8], out: &mut Vec<u8>) -> Result<usize, Fault> {
///         out.extend(input);
///         if input.is_empty() {
///             std::process::abort();
///         }
///         Ok(input.len())
///     }
/// }
///
/// let mut out = Vec::new();
/// assert_eq!(decode(b"", &mut out).unwrap_err().kind(), FaultKind::Abort);
/// assert_eq!(decode(b"ok", &mut out), Ok(2));
/// assert_eq!(out, b"ok");
/// ```
///
/// The attribute `#[domain(PATH)]` names a static `Domain` in place of the default one.
#[macro_export]
macro_rules! sandbox {
    ($($functions:tt)*) => {
        $crate::__private::sandbox! { $crate $($functions)* }
    };
}
