//! Decides whether every path to a write passes a check that covers it.

use std::collections::HashSet;

use stockade_abi::{marker, symbol};

use crate::effects::{Extent, Write};
use crate::flow::Doubt;
use crate::ir::{Function, Id, Kind, Module};
use crate::rules::pointer;

/// `value` as another value plus a constant, with wrapping arithmetic.
fn exactly(module: &Module, mut value: Id) -> (Id, i64) {
    let mut offset = 0_i64;
    for _ in 0..module.values.len() {
        match *module.kind(value) {
            Kind::Offset {
                base,
                bytes,
                is_exact: true,
            } => {
                (value, offset) = (base, offset.wrapping_add(bytes));
            }
            Kind::Cast(same) => value = same,
            _ => break,
        }
    }
    (value, offset)
}

fn covers(module: &Module, instruction: Id, write: &Write, doubt: Doubt) -> bool {
    let Some(check) = module.call(instruction) else {
        return false;
    };
    // The wider checks serve only a suspect pointer.
    let name = match (module.callee_name(check), doubt) {
        (marker!(check_suspect) | marker!(check_entitled), Doubt::Suspect) => marker!(check),
        (symbol!(check_suspect_free) | symbol!(check_entitled_free), Doubt::Suspect) => {
            symbol!(check_free)
        }
        (name, _) => name,
    };
    let (address, length) = match (name, &check.arguments[..], write.extent) {
        (symbol!(check_free), &[block, _], Extent::Block) => {
            return exactly(module, block) == exactly(module, write.to);
        }
        (marker!(check), &[address, length, _], _) => (address, length),
        // Its result is the address in the region that takes the write's place.
        (marker!(redirect), &[_, length], _) => (instruction, length),
        _ => return false,
    };
    let ((checked, start), (written, offset)) =
        (exactly(module, address), exactly(module, write.to));
    let skipped = offset.wrapping_sub(start) as u64;
    match write.extent {
        Extent::Bytes(bytes) => {
            let ends = skipped.checked_add(bytes).zip(module.integer(length));
            checked == written && ends.is_some_and(|(needed, given)| needed <= given as u64)
        }
        Extent::Counted(count) => {
            let is_count =
                length == count || matches!(*module.kind(length), Kind::Widened(it) if it == count);
            checked == written && skipped == 0 && is_count
        }
        Extent::Unknown => pointer(module, address).node == pointer(module, write.to).node,
        Extent::Block => false,
    }
}

/// Whether the edge between two blocks is taken only if the write's pointer is null.
fn implies_null(
    module: &Module,
    function: &Function,
    from: usize,
    to: usize,
    write: &Write,
) -> bool {
    let Some((condition, targets)) = function.blocks[from].branch else {
        return false;
    };
    let &Kind::NullTest { pointer, is_null } = module.kind(condition) else {
        return false;
    };
    exactly(module, pointer) == exactly(module, write.to) && targets[usize::from(is_null)] != to
}

/// The write is instruction number `index` of block number `block`.
///
/// A check from an earlier turn of a loop cannot satisfy this: the first turn has a path from the
/// entry on which the pointer's new value was never checked.
pub fn is_checked(
    module: &Module,
    function: &Function,
    block: usize,
    index: usize,
    write: &Write,
    doubt: Doubt,
) -> bool {
    let mut seen = HashSet::new();
    let mut pending = vec![(block, index)];
    while let Some((block, end)) = pending.pop() {
        let before = &function.blocks[block].instructions[..end];
        if before
            .iter()
            .rev()
            .any(|&instruction| covers(module, instruction, write, doubt))
        {
            continue;
        }
        if block == 0 {
            return false;
        }
        for &from in &function.blocks[block].predecessors {
            let is_harmless =
                write.may_be_null && implies_null(module, function, from, block, write);
            if !is_harmless && seen.insert(from) {
                pending.push((from, function.blocks[from].instructions.len()));
            }
        }
    }
    true
}

/// Whether the call that follows `before` in its block has its target checked there.
pub fn is_target_checked(module: &Module, before: &[Id], target: Id) -> bool {
    before
        .iter()
        .filter_map(|&it| module.call(it))
        .any(|check| {
            module.callee_name(check) == marker!(check_call)
                && exactly(module, check.arguments[0]) == exactly(module, target)
        })
}
