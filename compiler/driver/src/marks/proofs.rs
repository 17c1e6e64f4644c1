//! Finds the unsafe calls that need no mark or test, because of where their arguments come from.
//!
//! Most of these are the ways in which a crate wipes a secret, which must not expose it.

use std::collections::HashSet;

use rustc_hir as hir;
use rustc_hir::intravisit::{self, Visitor};
use rustc_middle::mir::{BasicBlock, Body, CastKind, Local, Operand, Rvalue, TerminatorKind};
use rustc_middle::ty::{Ty, TyCtxt};
use rustc_span::def_id::{DefId, LocalDefId};
use rustc_span::{Ident, Spanned};

use super::author::{is_sysroot, std_name};
use super::definitions::{Definitions, local_of};

/// What is known of the call that ends a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Proof {
    /// This argument is the start of a slice, and the last one is that slice's length.
    WholeSlice(usize),
    /// It writes one value through a reference that is still good.
    WriteToReference,
    /// It makes a raw pointer from a mutable parameter, in a function that wipes.
    PointsIntoParameter,
    /// It gives out a string's bytes, which go only to a call that `BorrowsText`.
    LendsText,
    /// It takes nothing but those bytes and returns nothing, so they can be tested afterwards.
    BorrowsText,
}

#[derive(Default)]
pub struct Proofs {
    calls: HashSet<(BasicBlock, Proof)>,
    /// Raw slices that are references, perhaps cast to bytes or text.
    sound_slices: HashSet<Local>,
}

impl Proofs {
    pub fn find<'tcx>(tcx: TyCtxt<'tcx>, body: &Body<'tcx>) -> Self {
        let calls = body
            .basic_blocks
            .iter_enumerated()
            .filter_map(|(block, data)| {
                let TerminatorKind::Call {
                    func,
                    args,
                    destination,
                    ..
                } = &data.terminator().kind
                else {
                    return None;
                };
                let returns_nothing = destination.ty(body, tcx).ty.is_unit();
                Some((block, func.const_fn_def()?.0, &args[..], returns_nothing))
            });
        let calls: Vec<_> = calls.collect();
        let mut search = Search {
            tcx,
            body,
            definitions: Definitions::of(tcx, body),
            found: Self::default(),
        };
        // A pointer that is returned could outlive the parameter.
        let wipes = body.return_ty().is_unit() && calls.iter().any(|call| may_wipe(tcx, call.1));
        for (block, callee, arguments, returns_nothing) in calls {
            match std_name(tcx, callee) {
                Some(name) => search.std_call(block, name.as_str(), arguments, wipes),
                None if returns_nothing => search.borrowed_text(block, arguments),
                None => {}
            }
        }
        let sound = body
            .local_decls
            .indices()
            .filter(|&it| search.is_sound_slice(it));
        search.found.sound_slices = sound.collect();
        search.found
    }

    pub fn has(&self, block: BasicBlock, proof: Proof) -> bool {
        self.calls.contains(&(block, proof))
    }

    pub fn is_sound_slice(&self, pointer: Local) -> bool {
        self.sound_slices.contains(&pointer)
    }
}

pub fn is_slice(ty: Ty<'_>) -> bool {
    ty.is_slice() || ty.is_str()
}

struct Search<'a, 'tcx> {
    tcx: TyCtxt<'tcx>,
    body: &'a Body<'tcx>,
    definitions: Definitions<'a, 'tcx>,
    found: Proofs,
}

impl<'tcx> Search<'_, 'tcx> {
    fn std_call(
        &mut self,
        block: BasicBlock,
        name: &str,
        arguments: &[Spanned<Operand<'tcx>>],
        wipes: bool,
    ) {
        let locals: Vec<_> = arguments.iter().map(|it| local_of(&it.node)).collect();
        let proof = match (name, &locals[..]) {
            ("write_volatile", &[Some(pointer), _]) if self.is_good_reference(pointer, block) => {
                Proof::WriteToReference
            }
            ("as_mut_ptr" | "from_mut", &[Some(reference)])
                if wipes
                    && self.definitions.is_into_parameter(reference)
                    && (name == "from_mut" || self.target(reference).is_some_and(is_slice)) =>
            {
                Proof::PointsIntoParameter
            }
            (_, &[ref pointers @ .., Some(count)]) => {
                let slice = self.slice_behind(count, &["len"]);
                for (index, pointer) in pointers.iter().enumerate() {
                    let whole =
                        pointer.and_then(|it| self.slice_behind(it, &["as_ptr", "as_mut_ptr"]));
                    if slice.is_some() && whole == slice {
                        self.found.calls.insert((block, Proof::WholeSlice(index)));
                    }
                }
                return;
            }
            _ => return,
        };
        self.found.calls.insert((block, proof));
    }

    fn target(&self, pointer: Local) -> Option<Ty<'tcx>> {
        self.body.local_decls[pointer].ty.builtin_deref(true)
    }

    /// The slice from which one of the `methods` has given `value`.
    fn slice_behind(&self, value: Local, methods: &[&str]) -> Option<Local> {
        let call = self
            .definitions
            .std_call(self.definitions.original(value))?;
        let is_reference = self.body.local_decls[call.argument].ty.is_ref();
        let slice = self.definitions.original(call.argument);
        let is_fixed = slice != call.argument;
        (methods.contains(&call.name.as_str())
            && is_reference
            && is_fixed
            && is_slice(self.target(call.argument)?))
        .then_some(slice)
    }

    /// Only a call or a drop can free anything, and each ends a block.
    fn is_good_reference(&self, pointer: Local, used_in: BasicBlock) -> bool {
        let Some((block, Rvalue::RawPtr(_, place))) = self.definitions.value(pointer) else {
            return false;
        };
        let reference = self.definitions.reborrowed(place);
        reference.is_some_and(|it| block == used_in || self.definitions.is_into_parameter(it))
    }

    fn borrowed_text(&mut self, block: BasicBlock, arguments: &[Spanned<Operand<'tcx>>]) {
        if let [only] = arguments
            && let Some(bytes) = local_of(&only.node)
            && let copies = self.definitions.copies(bytes)
            && copies.iter().all(|&it| self.definitions.is_read_once(it))
            && let Some(lender) = copies.last().and_then(|&it| self.definitions.std_call(it))
            && ["as_mut_vec", "as_bytes_mut"].contains(&lender.name.as_str())
        {
            let pair = [
                (lender.block, Proof::LendsText),
                (block, Proof::BorrowsText),
            ];
            self.found.calls.extend(pair);
        }
    }

    fn is_sound_slice(&self, pointer: Local) -> bool {
        let Some(target) = self.target(pointer).filter(|&it| is_slice(it)) else {
            return false;
        };
        let value = |local| Some(self.definitions.value(self.definitions.original(local))?.1);
        let uncast = match value(pointer) {
            // A cast keeps the count, and no element is smaller than a byte.
            Some(Rvalue::Cast(CastKind::PtrToPtr, from, _))
                if target.sequence_element_type(self.tcx) == self.tcx.types.u8 =>
            {
                local_of(from).and_then(value)
            }
            other => other,
        };
        matches!(uncast, Some(Rvalue::RawPtr(_, place)) if self.definitions.reborrowed(place).is_some())
    }
}

fn is_wipe(name: &str) -> bool {
    ["write_volatile", "write_bytes"].contains(&name)
}

/// Only a hint, which keeps the marks for it out of most functions.
fn may_wipe(tcx: TyCtxt<'_>, callee: DefId) -> bool {
    match callee.as_local() {
        Some(own) => names_a_wipe(tcx, own),
        None => {
            is_sysroot(tcx, callee.krate)
                && (tcx.opt_item_name(callee)).is_some_and(|name| is_wipe(name.as_str()))
        }
    }
}

/// Goes by the source, since asking for another function's types could lead back to this one.
fn names_a_wipe(tcx: TyCtxt<'_>, function: LocalDefId) -> bool {
    struct Names(bool);
    impl Visitor<'_> for Names {
        fn visit_ident(&mut self, name: Ident) {
            self.0 |= is_wipe(name.as_str());
        }
    }
    let node = tcx.hir_node_by_def_id(function);
    let is_unsafe = |signature: &hir::FnSig<'_>| signature.header.is_unsafe();
    let mut names = Names(false);
    if node.fn_sig().is_some_and(is_unsafe)
        && let Some(body) = node.body_id()
    {
        intravisit::walk_body(&mut names, tcx.hir_body(body));
    }
    names.0
}
