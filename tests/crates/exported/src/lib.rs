//! A dependency that is also built as a library for C.

// SAFETY: No other symbol has this name.
#[unsafe(no_mangle)]
pub extern "C" fn exported_secret_survives(aimed: bool) -> bool {
    app::secret_survives(aimed)
}
