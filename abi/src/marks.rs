//! What rustc tells the passes through the IR, and what the passes leave there for the verifier.

enumeration! {
    /// A mark is a call of the function `stockade.KIND.LABEL`. Unless it says otherwise, the label
    /// is the crate that wrote the operation.
    pub enum Mark {
        /// `ptr (ptr)`: the result is an untrusted pointer.
        Untrusted = "untrusted",
        /// `ptr (ptr)`: the result is a suspect pointer.
        Suspect = "suspect",
        /// `void (ptr, offset, stride, ...)`: the pointers stored there are untrusted.
        Contents = "contents",
        /// `ptr (ptr)`: the result is a callee that may be foreign code.
        Foreign = "foreign",
        /// `i64 (i64)`: the program turned a pointer into this integer.
        Address = "address",
        /// `ptr (ptr)`: the program made this pointer from an integer.
        FromAddress = "from_address",
        /// `void (ptr)`: the pointers stored there are read as plain numbers.
        ToBytes = "to_bytes",
        /// `void (ptr)`: plain numbers that are stored there are read as pointers.
        FromBytes = "from_bytes",
        /// `i64 (i64 count, ptr, i64 size, i64 access, ptr container, i64 capacity)`: returns the count
        /// of a range of elements that must lie in one heap block. A count that nothing uses needs no
        /// test. The last two are null and 0, or the slice or vector that the range was taken from.
        Spans = "spans",
        /// `void (i1, i64 precondition)`: the caller of an unsafe function has promised this.
        Requires = "requires",
        /// `ptr (ptr, i64 length)`: the result points to that many bytes of plain data, which the
        /// function has borrowed mutably until it returns.
        Borrowed = "borrowed",
        /// `ptr (ptr)`: the result was computed from another pointer.
        Indexed = "indexed",
        /// `void (ptr)`: bytes of that object may be read before they are written.
        Unwritten = "unwritten",
        /// `ptr (ptr)`: the result points to a variable that a coroutine keeps. The label of this
        /// kind and the next three is a field's key in the table of fields.
        Saved = "saved",
        /// `ptr (ptr)`: the result points to the value in an `Arc` or an `Rc`.
        Shared = "shared",
        /// `ptr (ptr, i64 size, i64 is_own)`: the result points to one field of a struct, and leads to
        /// no other. Dropping this mark only loses precision.
        Lent = "lent",
        /// `void (ptr)`: that value is also reached without a mark, or that struct from its fields.
        Recast = "recast",
    }
}

names! {
    macro marker, const MARKERS, prefix "stockade.";

    /// How every name of ours starts in the IR, marks included.
    prefix = "",
    /// Followed by `KIND.LABEL`: a mark as rustc emits it, which takes the address of the value and
    /// then pairs of an offset and a stride. `spans` takes the size, the access and whether the
    /// value has a container, `requires` the precondition and whether the value is a pointer, and
    /// `borrowed` the size of an element and whether the value is a slice.
    raw_mark_prefix = "mark.",
    /// The same for a mark about a field, which takes the field's identity and size, or 0, ahead of
    /// those pairs. Only `contents` has a label. `lent` takes one more number instead, and `recast`
    /// with a size of 1 is about a struct.
    raw_field_prefix = "field.",
    /// Followed by a function's name or by `pointer`: a stub that calls it through the gate.
    gate_prefix = "gate.",
    /// `void (address, length, site)`: returns only if untrusted code may write the range.
    check = "check",
    /// The same for a suspect pointer, which may also write held memory.
    check_suspect = "check_suspect",
    /// The same for one that is also entitled to write the arena `protected`.
    check_entitled = "check_entitled",
    /// `void (target, tags, is_c, site)`: returns only if the call may go to the target.
    check_call = "check_call",
    /// `ptr (address, length)`: takes the place of a check under the branch-free forms.
    redirect = "redirect",
    /// `i1 (address, length)`: whether the range ends in the heap block in which it starts, if any.
    fits_block = "fits_block",
    /// Named metadata: the source position of each function.
    functions = "functions",
}

names! {
    macro attribute, const ATTRIBUTES, prefix "stockade-";

    /// The crate that defines the function. Those of the sysroot have none.
    defining_crate = "crate",
    c_abi = "c-abi",
    /// The function has the signature of `Display::fmt`.
    formatter = "formatter",
    naked = "naked",
    /// Some parameter that looks like a number is an array or a struct of one word.
    takes_aggregate = "takes-aggregate",
    /// On a direct call, takes the place of the `foreign` mark on its callee.
    caller = "caller",
}

names! {
    macro variable, const VARIABLES, prefix "STOCKADE_";

    /// Our cargo passes on this part of the policy, which a dependency's compiler cannot see. It has
    /// spaces between the targets.
    unisolated_targets = "UNISOLATED_TARGETS",
}

impl Mark {
    /// The kind of the mark that `function` names.
    pub fn of(function: &str) -> Option<Self> {
        let (kind, _label) = function.strip_prefix(marker!(prefix))?.split_once('.')?;
        crate::Enumeration::named(kind)
    }
}
