//! Runs the dependency's bug inside the compiler.

use proc_macro::TokenStream;

#[proc_macro]
pub fn secret_survives(_: TokenStream) -> TokenStream {
    app::secret_survives(true).to_string().parse().unwrap()
}
