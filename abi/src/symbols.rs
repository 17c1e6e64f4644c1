//! The symbols by which compiled code and the runtime find each other. docs/internals.md has their
//! contracts. The `stockade` crate also compiles this file, so it holds nothing but the list.

names! {
    macro symbol, const SYMBOLS, prefix "__stockade_";

    /// How every name starts.
    prefix = "",
    /// Followed by the name of a function of libc: the version that allocates safe memory.
    safe_prefix = "safe_",
    /// The same for held memory.
    held_prefix = "held_",
    /// Followed by an arena's number, `_`, and `alloc`, `alloc_zeroed` or a function of libc.
    arena_prefix = "arena",
    /// Followed by the name of a function of libc: its stand-in.
    stand_in_prefix = "checked_",
    /// Followed by the name of a function of libc: the definition that a vault's hook passes on to.
    next_prefix = "next_",
    /// How each check starts.
    check_prefix = "check_",
    /// Followed by the crate's version: what `Protected` calls with each value.
    protect_prefix = "protect_",

    // Defined by the passes.
    policy = "policy",
    foreign_allocator = "foreign_allocator",
    has_held_slots = "has_held_slots",
    has_data_slots = "has_data_slots",
    /// Followed by the number of an arena in which the program allocates.
    uses_arena_prefix = "uses_arena",
    uses_held_heap = "uses_held_heap",
    heap_records = "heap_records",
    /// A library's host may still have blocks of its heaps when it is unloaded.
    lends_own_blocks = "lends_own_blocks",

    // Each build of the runtime defines one of these, and the passes ask the linker for one.
    runtime_plain = "runtime_plain",
    runtime_with_domains = "runtime_with_domains",
    runtime_library = "runtime_library",

    // Comments around assembly that serves only programs without the runtime.
    fallback_begin = "fallback_begin",
    fallback_end = "fallback_end",

    // Checks.
    region_base = "region_base",
    region_size = "region_size",
    suspect_range_size = "suspect_range_size",
    entitled_range_size = "entitled_range_size",
    slot_size = "slot_size",
    check_slow = "check_slow",
    admits = "admits",
    check_heap = "check_heap",
    check_arena = "check_arena",
    keep_in_arena = "keep_in_arena",
    check_free = "check_free",
    check_suspect = "check_suspect",
    check_suspect_free = "check_suspect_free",
    check_entitled_free = "check_entitled_free",
    check_call = "check_call",
    check_iovec = "check_iovec",
    check_msghdr = "check_msghdr",
    check_stream = "check_stream",
    check_directory = "check_directory",
    check_sent_iovec = "check_sent_iovec",
    check_sent_msghdr = "check_sent_msghdr",
    block_table = "block_table",
    fits_exactly = "fits_exactly",
    refuse_range = "refuse_range",
    refuse_promise = "refuse_promise",
    refuse_heap_call = "refuse_heap_call",
    libc_site = "libc_site",

    // Memory.
    safe_malloc = "safe_malloc",
    safe_mmap = "safe_mmap",
    free = "free",
    realloc = "realloc",
    munmap = "munmap",
    mremap = "mremap",
    mprotect = "mprotect",
    madvise = "madvise",
    unsafe_alloc = "unsafe_alloc",
    unsafe_alloc_zeroed = "unsafe_alloc_zeroed",
    held_alloc = "held_alloc",
    held_alloc_zeroed = "held_alloc_zeroed",
    held_realloc = "held_realloc",
    stack_start = "stack_start",
    stack_size = "stack_size",
    stack_mirror = "stack_mirror",
    stack_data_mirror = "stack_data_mirror",
    stack_held_mirror = "stack_held_mirror",
    find_mirror = "find_mirror",
    lend_signal_stack = "lend_signal_stack",

    // Foreign code.
    gate = "gate",
    lean_gate = "lean_gate",
    callback = "callback",
    caller_stack_address = "caller_stack_address",
    in_allocator = "in_allocator",
    raw_syscall = "raw_syscall",
    pthread_getattr_np = "pthread_getattr_np",

    /// std's backtraces call this: see runtime/std.
    find_symbol = "find_symbol",

    // The checking mode.
    observe_object = "observe_object",
    observed_object = "observed_object",
    observe_write = "observe_write",
    observe_exit = "observe_exit",

    // Domains and vaults. The start of these names tells the passes that a program has any.
    domain_prefix = "domain_",
    vault_prefix = "vault_",
    domain_key = "domain_key",
    domain_release_key = "domain_release_key",
    domain_create = "domain_create",
    domain_destroy = "domain_destroy",
    domain_resume = "domain_resume",
    domain_yield = "domain_yield",
    domain_buffer = "domain_buffer",
    domain_owns = "domain_owns",
    domain_is_pristine = "domain_is_pristine",
    domain_baton_request = "domain_baton_request",
    domain_report_to = "domain_report_to",
    domain_set_heap_handler = "domain_set_heap_handler",
    domain_set_heap_mode = "domain_set_heap_mode",
    domain_heap_mode = "domain_heap_mode",
    domain_alloc = "domain_alloc",
    domain_wipe = "domain_wipe",
    vault_space = "vault_space",
    vault_space_size = "vault_space_size",
    vault_key = "vault_key",
    vault_protect = "vault_protect",
    vault_set_rights = "vault_set_rights",
}
