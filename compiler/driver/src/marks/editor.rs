//! Rewrites a body block by block. A mark is a call, so each one ends a block.

use std::mem;

use rustc_middle::mir::interpret::Scalar;
use rustc_middle::mir::{
    BasicBlock, BasicBlockData, Body, BorrowKind, CallSource, LocalDecl, Operand, Place, PlaceRef,
    RawPtrKind, Rvalue, SourceInfo, Statement, StatementKind, Terminator, TerminatorKind,
    UnwindAction,
};
use rustc_middle::ty::{GenericArg, Ty, TyCtxt};
use rustc_span::def_id::DefId;
use rustc_span::{Spanned, Symbol};

use super::{Kind, Label, Mark};

pub struct Editor<'a, 'tcx> {
    pub tcx: TyCtxt<'tcx>,
    pub body: &'a mut Body<'tcx>,
    /// The block that is being filled.
    pub block: BasicBlock,
    pub at: SourceInfo,
}

impl<'a, 'tcx> Editor<'a, 'tcx> {
    /// Empties `block`, and returns what was in it with an editor that refills it.
    pub fn open(
        tcx: TyCtxt<'tcx>,
        body: &'a mut Body<'tcx>,
        block: BasicBlock,
    ) -> (Self, Vec<Statement<'tcx>>, Terminator<'tcx>) {
        let data = &mut body.basic_blocks_mut()[block];
        let statements = mem::take(&mut data.statements);
        let terminator = data
            .terminator
            .take()
            .expect("every block has a terminator");
        (
            Editor {
                tcx,
                body,
                block,
                at: terminator.source_info,
            },
            statements,
            terminator,
        )
    }

    pub fn push(&mut self, statement: Statement<'tcx>) {
        self.body[self.block].statements.push(statement);
    }

    /// The same place, reached by a marked pointer to its first `depth` projections.
    pub fn through_mark(
        &mut self,
        place: Place<'tcx>,
        depth: usize,
        kind: Kind,
        label: impl Into<Label>,
    ) -> Place<'tcx> {
        let (projection, within) = place.projection.split_at(depth);
        let pointee = PlaceRef {
            local: place.local,
            projection,
        }
        .to_place(self.tcx);
        let pointer = self.evaluate(Rvalue::RawPtr(RawPtrKind::Mut, pointee));
        let marked = self
            .mark(pointer, kind, label)
            .place()
            .expect("a mark gives a local");
        self.tcx
            .mk_place_deref(marked)
            .project_deeper(within, self.tcx)
    }

    pub fn mark_all(
        &mut self,
        value: Operand<'tcx>,
        kinds: &[Kind],
        label: Symbol,
    ) -> Operand<'tcx> {
        kinds
            .iter()
            .fold(value, |value, &kind| self.mark(value, kind, label))
    }

    pub fn mark(
        &mut self,
        value: Operand<'tcx>,
        kind: Kind,
        label: impl Into<Label>,
    ) -> Operand<'tcx> {
        let label = label.into();
        let ty = value.ty(self.body, self.tcx);
        let callee = Mark { kind, ty, label }.callee(self.tcx, self.at.span);
        self.invoke(callee, [value], ty)
    }

    /// A mark that is about no value.
    pub fn note(&mut self, kind: Kind, label: impl Into<Label>) {
        let (tcx, zero) = (self.tcx, Scalar::from_u64(0));
        let nothing = Operand::const_from_scalar(tcx, tcx.types.u64, zero, self.at.span);
        self.mark(nothing, kind, label);
    }

    /// Calls a function that cannot unwind.
    pub fn call_function<const N: usize>(
        &mut self,
        function: DefId,
        generics: &[GenericArg<'tcx>],
        arguments: [Operand<'tcx>; N],
        result: Ty<'tcx>,
    ) -> Operand<'tcx> {
        let generics = generics.iter().copied();
        let callee = Operand::function_handle(self.tcx, function, generics, self.at.span);
        self.invoke(callee, arguments, result)
    }

    fn invoke<const N: usize>(
        &mut self,
        func: Operand<'tcx>,
        arguments: [Operand<'tcx>; N],
        result: Ty<'tcx>,
    ) -> Operand<'tcx> {
        let (destination, next, span) = (self.temporary(result), self.new_block(), self.at.span);
        self.end_block(TerminatorKind::Call {
            func,
            args: Box::new(arguments.map(|node| Spanned { node, span })),
            destination,
            target: Some(next),
            unwind: UnwindAction::Unreachable,
            call_source: CallSource::Misc,
            fn_span: span,
        });
        self.block = next;
        Operand::Move(destination)
    }

    pub fn evaluate(&mut self, rvalue: Rvalue<'tcx>) -> Operand<'tcx> {
        let result = self.temporary(rvalue.ty(self.body, self.tcx));
        self.assign(result, rvalue);
        Operand::Move(result)
    }

    /// Where the value of `operand` is.
    pub fn place_of(&mut self, operand: &Operand<'tcx>) -> Place<'tcx> {
        operand.place().unwrap_or_else(|| {
            let place = self.temporary(operand.ty(self.body, self.tcx));
            self.assign(place, Rvalue::Use(operand.clone()));
            place
        })
    }

    /// A shared reference to what `pointer` points to.
    pub fn reborrow(&mut self, pointer: &Operand<'tcx>) -> Operand<'tcx> {
        let target = self.tcx.mk_place_deref(self.place_of(pointer));
        let erased = self.tcx.lifetimes.re_erased;
        self.evaluate(Rvalue::Ref(erased, BorrowKind::Shared, target))
    }

    pub fn temporary(&mut self, ty: Ty<'tcx>) -> Place<'tcx> {
        self.body
            .local_decls
            .push(LocalDecl::new(ty, self.at.span))
            .into()
    }

    pub fn assign(&mut self, place: Place<'tcx>, rvalue: Rvalue<'tcx>) {
        let assignment = StatementKind::Assign(Box::new((place, rvalue)));
        self.push(Statement::new(self.at, assignment));
    }

    pub fn new_block(&mut self) -> BasicBlock {
        let is_cleanup = self.body[self.block].is_cleanup;
        self.body
            .basic_blocks_mut()
            .push(BasicBlockData::new(None, is_cleanup))
    }

    pub fn end_block(&mut self, kind: TerminatorKind<'tcx>) {
        self.body[self.block].terminator = Some(Terminator {
            source_info: self.at,
            kind,
        });
    }
}
