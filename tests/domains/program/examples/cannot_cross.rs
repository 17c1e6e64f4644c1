//! Each line with a comment must get that error.

use stockade::{Fault, sandbox};

struct Handle;

sandbox! { fn by_value(_handle: Handle) {} } //~ `Handle` cannot cross
sandbox! { fn by_reference(_handle: &Handle) {} } //~ `Handle` cannot cross
sandbox! { fn in_slice(_handles: &mut [Handle]) {} } //~ cannot cross
sandbox! { fn pointer(_bytes: *const u8) {} } //~ `*const u8` cannot cross
sandbox! { fn result() -> Result<Handle, Fault> { Ok(Handle) } } //~ `Handle` cannot cross
sandbox! { fn error() -> Result<u8, Handle> { Ok(0) } } //~ `Handle` cannot cross
sandbox! { fn optional(_bytes: Option<&[u8]>) {} } //~ this reference cannot cross
sandbox! { fn words(_words: &[&str]) {} } //~ this reference cannot cross
sandbox! { fn borrows(text: &str) -> &str { text } } //~ this reference cannot cross
sandbox! { fn for_ever(_text: &'static str) {} } //~ a `'static` reference cannot cross
sandbox! { fn cow(_text: std::borrow::Cow<'_, str>) {} } //~ a type with a lifetime cannot cross
sandbox! { fn opaque() -> impl Copy {} } //~ `impl Trait` cannot cross
sandbox! { fn generic<T>(_value: T) {} } //~ cannot be generic
sandbox! { async fn later() {} } //~ cannot be `async`

fn main() {}
