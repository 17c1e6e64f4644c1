//! The sections of an isolated executable that more than one part knows.

names! {
    macro section, const SECTIONS, prefix "";

    /// The policy. Released executables have it, so the name is fixed.
    stamp = ".stockade",
    /// The same in a `staticlib`, so that its host does not pass for isolated.
    archived_stamp = ".stockade.library",
    /// Rust and confined C, to which the gate jumps directly.
    confined_text = "stockade_text",
    /// The runtime's code, and the thunks by which compiled code calls it.
    runtime_text = "stockade_runtime",
    unsafe_data = "stockade_data",
    unsafe_bss = "stockade_bss",
    /// For each unsafe thread-local: a function that returns its address, and its size.
    unsafe_tls = "stockade_tls",
    /// The same for each held thread-local.
    held_tls = "stockade_held_tls",
    /// The same for each safe one, but only in a library, which may share their block with its host.
    safe_tls = "stockade_safe_tls",
    /// The runtime pads these four to a page, so it must follow the program on the link line.
    held_data = "stockade_held_data",
    held_bss = "stockade_held_bss",
    safe_data = "stockade_safe_data",
    safe_bss = "stockade_safe_bss",
    /// What the runtime makes read-only once it has started.
    sealed = "stockade_sealed",
    /// For each safe static that has a section of its own: its address and its size.
    placed = "stockade_placed",
    /// For each gated call: its target or 0, the library's name, its stub and its site.
    gated = "stockade_gated",
}
