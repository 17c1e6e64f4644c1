//! Finds the *container* of a raw pointer: the slice or vector from which the same body took it.
//!
//! If a container lies in one block, so does a range within it. Two comparisons show that when the
//! program runs, so a pointer that has left its container only loses the gain.

use std::collections::HashMap;

use rustc_middle::mir::{
    BasicBlock, Body, CastKind, Local, LocalDecl, Operand, Place, RawPtrKind, Rvalue,
    TerminatorKind,
};
use rustc_middle::ty::{self, Ty, TyCtxt};
use rustc_session::config::OptLevel;
use rustc_span::sym;
use stockade_abi::blocks::LONGEST_UNTESTED;

use super::definitions::{Definitions, StdCall, local_of};
use super::editor::Editor;
use super::proofs::{Proof, Proofs, is_slice};
use super::{author, ranges};

/// std's methods that make one pointer from another.
const DERIVATIONS: [&str; 6] = ["add", "sub", "offset", "cast", "cast_mut", "cast_const"];

/// A container's *extent* is a raw slice of all its elements, the spare ones of a vector too. It
/// is kept in a local from when the pointer is taken.
#[derive(Default)]
pub struct Containers {
    /// By the block whose call takes the pointer.
    kept: HashMap<BasicBlock, Local>,
    /// By the block whose call is given the pointer, and the index of that argument.
    used: HashMap<(BasicBlock, usize), Local>,
}

impl Containers {
    /// Declares the locals for the extents. Without the optimiser they would be no gain.
    pub fn find<'tcx>(tcx: TyCtxt<'tcx>, body: &mut Body<'tcx>, proofs: &Proofs) -> Self {
        let mut containers = Self::default();
        if tcx.sess.opts.optimize == OptLevel::No {
            return containers;
        }
        for (argument, source, element) in sources(tcx, body, proofs) {
            let extent = Ty::new_imm_ptr(tcx, Ty::new_slice(tcx, element));
            let declare = || body.local_decls.push(LocalDecl::new(extent, body.span));
            let local = *containers.kept.entry(source).or_insert_with(declare);
            containers.used.insert(argument, local);
        }
        containers
    }

    pub fn kept_by(&self, block: BasicBlock) -> Option<Local> {
        self.kept.get(&block).copied()
    }

    pub fn of_argument(&self, block: BasicBlock, index: usize) -> Option<Local> {
        self.used.get(&(block, index)).copied()
    }
}

/// Each argument that starts a range in a container, where it was taken, and the container's element.
fn sources<'tcx>(
    tcx: TyCtxt<'tcx>,
    body: &Body<'tcx>,
    proofs: &Proofs,
) -> Vec<((BasicBlock, usize), BasicBlock, Ty<'tcx>)> {
    let mut starts = Vec::new();
    for (block, data) in body.basic_blocks.iter_enumerated() {
        if let TerminatorKind::Call { func, args, .. } = &data.terminator().kind
            && let Some((callee, _)) = func.const_fn_def()
            && let Some(name) = author::std_name(tcx, callee)
        {
            let pointers = args.iter().take(ranges::accesses(name.as_str()).len());
            let tested = pointers
                .enumerate()
                .filter(|&(index, _)| !proofs.has(block, Proof::WholeSlice(index)));
            starts
                .extend(tested.filter_map(|(index, it)| Some((block, index, local_of(&it.node)?))));
        }
    }
    if starts.is_empty() {
        return Vec::new();
    }
    let search = Search {
        tcx,
        body,
        definitions: Definitions::of(tcx, body),
    };
    let with_source = |(block, index, start)| {
        let source = search.source(start)?;
        let element = search.element(source.argument)?;
        let counted = search.target(start)?;
        let is_as_large = search
            .size(counted)
            .is_some_and(|it| search.size(element) == Some(it));
        (counted == element || is_as_large).then_some(((block, index), source.block, element))
    };
    starts.into_iter().filter_map(with_source).collect()
}

struct Search<'a, 'tcx> {
    tcx: TyCtxt<'tcx>,
    body: &'a Body<'tcx>,
    definitions: Definitions<'a, 'tcx>,
}

impl<'tcx> Search<'_, 'tcx> {
    fn target(&self, pointer: Local) -> Option<Ty<'tcx>> {
        self.body.local_decls[pointer].ty.builtin_deref(true)
    }

    fn size(&self, ty: Ty<'tcx>) -> Option<u64> {
        let query = self.body.typing_env(self.tcx).as_query_input(ty);
        Some(self.tcx.layout_of(query).ok()?.size.bytes())
    }

    /// The call of `as_ptr` or `as_mut_ptr` from whose result `pointer` is computed.
    fn source(&self, mut pointer: Local) -> Option<StdCall> {
        for _ in 0..self.body.local_decls.len() {
            pointer = match self.definitions.value(pointer) {
                Some((_, Rvalue::Use(from) | Rvalue::Cast(_, from, _))) => local_of(from)?,
                _ => match self.definitions.std_call(pointer)? {
                    call if DERIVATIONS.contains(&call.name.as_str()) => call.argument,
                    call if ["as_ptr", "as_mut_ptr"].contains(&call.name.as_str()) => {
                        return Some(call);
                    }
                    _ => return None,
                },
            };
        }
        None
    }

    /// The type of the elements, if `reference` is to a container. Most shared slices are none: one
    /// that unsafe code has made of plain data gets no mark, so a false one would look trusted.
    fn element(&self, reference: Local) -> Option<Ty<'tcx>> {
        let &ty::Ref(_, target, mutability) = self.body.local_decls[reference].ty.kind() else {
            return None;
        };
        match target.kind() {
            ty::Adt(vector, generics) if self.tcx.is_diagnostic_item(sym::Vec, vector.did()) => {
                Some(generics.type_at(0))
            }
            _ if is_slice(target) && (mutability.is_mut() || self.is_short_array(reference)) => {
                Some(target.sequence_element_type(self.tcx))
            }
            _ => None,
        }
    }

    fn is_short_array(&self, slice: Local) -> bool {
        let origin = self.definitions.value(self.definitions.original(slice));
        let Some((_, Rvalue::Cast(CastKind::PointerCoercion(..), array, _))) = origin else {
            return false;
        };
        let array = array.ty(self.body, self.tcx).builtin_deref(true);
        let size = array.and_then(|it| self.size(it));
        size.is_some_and(|it| it <= LONGEST_UNTESTED as u64)
    }
}

impl<'tcx> Editor<'_, 'tcx> {
    /// Sets `extent` to that of the container at `reference`.
    pub fn keep_extent(&mut self, reference: &Operand<'tcx>, extent: Local) {
        let (tcx, ty) = (self.tcx, self.body.local_decls[extent].ty);
        let slice = ty.builtin_deref(true).expect("an extent is a pointer");
        let element = slice.sequence_element_type(tcx);
        let start = self.ask_vector(reference, "as_ptr", Ty::new_imm_ptr(tcx, element));
        let whole = match start.zip(self.ask_vector(reference, "capacity", tcx.types.usize)) {
            Some((start, capacity)) => self.raw_slice(&start, element, &capacity),
            None => {
                let elements = tcx.mk_place_deref(self.place_of(reference));
                self.evaluate(Rvalue::RawPtr(RawPtrKind::Const, elements))
            }
        };
        // That of a `str` becomes one of bytes.
        self.assign(
            Place::from(extent),
            Rvalue::Cast(CastKind::PtrToPtr, whole, ty),
        );
    }
}
