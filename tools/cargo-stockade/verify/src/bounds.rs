//! Looks for a promise, a range or an offset that rustc has marked and that has no test.
//!
//! The marked module still has the marks, each just after its test.

use stockade_abi::blocks::LONGEST_UNTESTED;
use stockade_abi::marks::Mark;
use stockade_abi::{marker, symbol};

use crate::effects::{Extent, Write};
use crate::ir::{Call, Function, Id, Kind, Module};

/// The test that ends the way into a block.
struct Guard<'a> {
    condition: Id,
    /// What is called if the condition is false.
    refusal: &'a Call,
}

fn guard<'a>(module: &'a Module, function: &Function, block: usize) -> Option<Guard<'a>> {
    let predecessors = &function.blocks[block].predecessors;
    let (condition, [_, cold]) = predecessors.iter().find_map(|&from| {
        let branch = function.blocks[from].branch;
        branch.filter(|(_, [passed, _])| *passed == block)
    })?;
    // The refusal returns in audit mode.
    let refusal = module.call(*function.blocks[cold].instructions.first()?)?;
    (predecessors.iter().filter(|&&from| from != cold).count() == 1)
        .then_some(Guard { condition, refusal })
}

/// The length for which the way into `block` tests the range at `start`.
fn tested_length(module: &Module, function: &Function, block: usize, start: Id) -> Option<Id> {
    let guard = guard(module, function, block)?;
    let test = module.call(guard.condition)?;
    (module.callee_name(test) == marker!(fits_block)
        && module.callee_name(guard.refusal) == symbol!(refuse_range)
        && test.arguments[0] == start)
        .then(|| test.arguments[1])
}

fn is_short(bytes: Option<i64>) -> bool {
    bytes.is_some_and(|bytes| bytes as u64 <= LONGEST_UNTESTED as u64)
}

/// Whether `length` is `count` elements of `size` bytes, or else the largest number.
fn is_product(module: &Module, length: Id, count: Id, size: Id) -> bool {
    let operands = |id| match *module.kind(id) {
        Kind::Extract { from, field: 0 } => module.call(from).map(|call| &call.arguments[..]),
        _ => None,
    };
    match module.kind(length) {
        _ if module.integer(size) == Some(1) => length == count,
        Kind::Merge(either) => either.last().and_then(|&it| operands(it)) == Some(&[count, size]),
        _ => false,
    }
}

/// Some crates store a number as such a pointer, which has no arena to leave.
fn starts_at_null(module: &Module, pointer: Id) -> bool {
    let earlier = |&id: &Id| match module.kind(id) {
        Kind::Offset { base, .. } => Some(*base),
        Kind::Call(call) => Mark::of(module.callee_name(call)).and(call.arguments.first().copied()),
        _ => None,
    };
    std::iter::successors(Some(pointer), earlier)
        .take(module.values.len())
        .any(|id| matches!(module.kind(id), Kind::Constant { is_null: true }))
}

/// Whether the call in `block` is a mark that needs a test, and then whether it has that.
pub fn judge_mark(
    module: &Module,
    function: &Function,
    block: usize,
    call: &Call,
) -> Option<Result<(), &'static str>> {
    let (is_tested, what) = match (Mark::of(module.callee_name(call))?, &call.arguments[..]) {
        (Mark::Requires, &[holds, _]) => {
            let guard = guard(module, function, block).filter(|it| it.condition == holds);
            let refusal = guard.map(|it| module.callee_name(it.refusal));
            (refusal == Some(symbol!(refuse_promise)), "a promise")
        }
        (Mark::Spans, &[count, start, size, ..]) => {
            let known = module.integer(count).zip(module.integer(size));
            let bytes = known.and_then(|(count, size)| count.checked_mul(size));
            if is_short(bytes) || module.integer(count) == Some(1) {
                return None;
            }
            let length = tested_length(module, function, block, start);
            let is_tested = length.is_some_and(|it| is_product(module, it, count, size));
            (is_tested, "the length of a copy or a slice")
        }
        (Mark::Indexed, &[result]) => {
            let is_computed =
                matches!(*module.kind(result), Kind::Offset { is_exact, .. } if !is_exact);
            if !is_computed || starts_at_null(module, result) {
                return None;
            }
            let refusal = guard(module, function, block).map(|it| it.refusal);
            let is_tested = refusal.is_some_and(|it| {
                module.callee_name(it) == symbol!(check_arena) && it.arguments[1] == result
            });
            (is_tested, "an offset")
        }
        _ => return None,
    };
    Some(if is_tested { Ok(()) } else { Err(what) })
}

/// Whether `function` tests the range that libc is to write, if its length is a plain count.
pub fn tests_libc_write(module: &Module, function: &Function, write: &Write) -> bool {
    let Extent::Counted(count) = write.extent else {
        return true;
    };
    let is_count = |length| {
        length == count || matches!(*module.kind(length), Kind::Widened(it) if it == count)
    };
    is_short(module.integer(count))
        || (0..function.blocks.len())
            .filter_map(|block| tested_length(module, function, block, write.to))
            .any(is_count)
}
