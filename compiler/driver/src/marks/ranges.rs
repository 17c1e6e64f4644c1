//! Marks the copies, fills and slices whose length untrusted code has chosen.

use rustc_middle::mir::{
    AggregateKind, CastKind, Local, Mutability, Operand, Place, ProjectionElem, Rvalue, UnOp,
};
use rustc_middle::ty::Ty;
use rustc_span::Symbol;
use stockade_abi::Access;

use super::Kind;
use super::codegen::pointee;
use super::editor::Editor;
use super::insert::Facts;
use super::proofs::{Proof, is_slice};

/// What std's unsafe function `name` does with each leading argument, for as many elements as its
/// `usize` says.
pub fn accesses(name: &str) -> &'static [Access] {
    match name.trim_end_matches("_nonoverlapping") {
        "copy" | "copy_to" => &[Access::Read, Access::Copy],
        "copy_from" => &[Access::Copy, Access::Read],
        "swap" => &[Access::Copy, Access::Copy],
        "write_bytes" => &[Access::Copy],
        "from_raw_parts" | "from_raw_parts_mut" | "from_raw_parts_in" => &[Access::Slice],
        _ => &[],
    }
}

impl<'tcx> Editor<'_, 'tcx> {
    /// Sends the count of a call through a mark for each pointer that needs a test.
    pub fn mark_ranges(
        &mut self,
        name: &str,
        arguments: &mut [&mut Operand<'tcx>],
        facts: Facts<'_>,
        author: Symbol,
    ) {
        let types: Vec<_> = (arguments.iter().map(|it| it.ty(self.body, self.tcx))).collect();
        if let ("from_raw" | "as_ref" | "as_mut", [whole]) = (name, &mut *arguments) {
            if pointee(self.tcx, types[0]).is_some_and(is_slice) && !types[0].is_ref() {
                **whole = self.mark(whole.clone(), Kind::Spans(Access::Slice), author);
            }
            return;
        }
        // Of a vector's length and capacity, the program may use either alone.
        let counts = (0..types.len()).filter(|&index| types[index].is_usize());
        for count in counts {
            for (index, &access) in accesses(name).iter().enumerate() {
                let element = pointee(self.tcx, types[index]);
                if let Some(element) = element.filter(|_| !facts.has(Proof::WholeSlice(index))) {
                    let range = self.raw_slice(arguments[index], element, arguments[count]);
                    let marked = self.mark_range(range, facts.container(index), access, author);
                    *arguments[count] = self.evaluate(Rvalue::UnaryOp(UnOp::PtrMetadata, marked));
                }
            }
        }
    }

    fn mark_range(
        &mut self,
        range: Operand<'tcx>,
        container: Option<Local>,
        access: Access,
        author: Symbol,
    ) -> Operand<'tcx> {
        let Some(extent) = container else {
            return self.mark(range, Kind::Spans(access), author);
        };
        let ty = range.ty(self.body, self.tcx);
        let extent = Rvalue::Cast(CastKind::PtrToPtr, Operand::Copy(extent.into()), ty);
        let both = [range, self.evaluate(extent)].into_iter().collect();
        let both = self.evaluate(Rvalue::Aggregate(Box::new(AggregateKind::Array(ty)), both));
        let marked = self.mark(both, Kind::Spans(access), author);
        let first = ProjectionElem::ConstantIndex {
            offset: 0,
            min_length: 2,
            from_end: false,
        };
        Operand::Copy(self.place_of(&marked).project_deeper(&[first], self.tcx))
    }

    pub fn raw_slice(
        &mut self,
        start: &Operand<'tcx>,
        element: Ty<'tcx>,
        count: &Operand<'tcx>,
    ) -> Operand<'tcx> {
        let thin = Ty::new_imm_ptr(self.tcx, element);
        let start = self.evaluate(Rvalue::Cast(CastKind::Transmute, start.to_copy(), thin));
        let kind = AggregateKind::RawPtr(Ty::new_slice(self.tcx, element), Mutability::Not);
        let parts = [start, count.to_copy()].into_iter().collect();
        self.evaluate(Rvalue::Aggregate(Box::new(kind), parts))
    }

    /// If `borrowed` is all that a raw slice points to, the same place by way of a mark.
    pub fn mark_raw_slice(&mut self, borrowed: Place<'tcx>, author: Symbol) -> Option<Place<'tcx>> {
        let (pointer, ProjectionElem::Deref) = borrowed.as_ref().last_projection()? else {
            return None;
        };
        let is_raw = pointer.ty(self.body, self.tcx).ty.is_raw_ptr();
        if !is_raw || !is_slice(borrowed.ty(self.body, self.tcx).ty) {
            return None;
        }
        let pointer = Operand::Copy(pointer.to_place(self.tcx));
        let marked = self.mark(pointer, Kind::Spans(Access::Slice), author);
        Some(self.tcx.mk_place_deref(marked.place()?))
    }
}
