//! Marks the places where unsafe code takes pointers for plain bytes, or plain bytes for pointers.
//!
//! The analysis takes a number to carry no pointer, so bytes that travel through a channel, a file
//! or an encoding would lose theirs. One mark exposes the pointers on the way out, and another
//! makes them unknown on the way back.

use std::collections::BTreeMap;

use rustc_middle::mir::visit::{
    MutatingUseContext as Mutating, NonMutatingUseContext as NonMutating, PlaceContext, Visitor,
};
use rustc_middle::mir::{
    BasicBlock, Body, CastKind, Local, Location, Operand, Place, RawPtrKind, Rvalue, SourceInfo,
    Terminator, TerminatorKind,
};
use rustc_middle::ty::{self, Ty, TyCtxt};
use rustc_span::Symbol;

use super::codegen::pointee;
use super::derivations::{Derivations, Origin};
use super::editor::Editor;
use super::{Kind, author, is_sysroot};

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
    Both,
}

impl Access {
    fn allowed_by(pointer: Ty<'_>) -> Self {
        match pointer.is_mutable_ptr() {
            true => Self::Both,
            false => Self::Read,
        }
    }

    /// What std's unsafe function `name` does through its argument `index`.
    fn by_std(name: &str, index: usize, pointer: Ty<'_>) -> Option<Self> {
        let is_source = (index == 0) != name.starts_with("copy_from");
        match name {
            _ if name.starts_with("copy") && is_source => Some(Self::Read),
            _ if name.starts_with("copy") => Some(Self::Write),
            _ if index > 0 => None,
            "read" | "read_unaligned" | "read_volatile" => Some(Self::Read),
            "write" | "write_unaligned" | "write_volatile" => Some(Self::Write),
            "from_raw_parts" | "from_raw_parts_mut" => Some(Self::allowed_by(pointer)),
            _ => None,
        }
    }

    /// The marks for this access to a value through a view of its bytes, or the other way round.
    fn kinds(self, is_of_bytes: bool) -> &'static [Kind] {
        match (self, is_of_bytes) {
            (Self::Both, _) => &[Kind::ToBytes, Kind::FromBytes],
            (Self::Read, true) | (Self::Write, false) => &[Kind::ToBytes],
            (Self::Write, true) | (Self::Read, false) => &[Kind::FromBytes],
        }
    }
}

/// The number type of which `ty` is one or a row, whether or not they are initialised.
fn number_in<'tcx>(tcx: TyCtxt<'tcx>, ty: Ty<'tcx>) -> Option<Ty<'tcx>> {
    match *ty.kind() {
        ty::Array(element, _) | ty::Slice(element) => number_in(tcx, element),
        ty::Adt(adt, args) if Some(adt.did()) == tcx.lang_items().maybe_uninit() => {
            number_in(tcx, args.type_at(0))
        }
        _ => ty.is_integral().then_some(ty),
    }
}

struct Conversion<'tcx> {
    statement: usize,
    at: SourceInfo,
    memory: Place<'tcx>,
    /// The type that has the pointers. Code generation drops the mark if it turns out to have none.
    typed: Ty<'tcx>,
    kind: Kind,
    author: Symbol,
}

pub fn mark_conversions<'tcx>(tcx: TyCtxt<'tcx>, body: &mut Body<'tcx>) {
    let mut survey = Survey {
        tcx,
        body,
        derivations: None,
        found: BTreeMap::new(),
    };
    survey.visit_body(body);
    for (block, conversions) in survey.found {
        let (mut editor, statements, terminator) = Editor::open(tcx, body, block);
        let mut statements = statements.into_iter().enumerate().peekable();
        for each in conversions {
            while let Some((_, earlier)) = statements.next_if(|it| it.0 < each.statement) {
                editor.push(earlier);
            }
            editor.at = each.at;
            let address = editor.evaluate(Rvalue::RawPtr(RawPtrKind::Const, each.memory));
            let to = Ty::new_imm_ptr(tcx, each.typed);
            let typed = editor.evaluate(Rvalue::Cast(CastKind::PtrToPtr, address, to));
            editor.mark(typed, each.kind, each.author);
        }
        statements.for_each(|(_, later)| editor.push(later));
        editor.at = terminator.source_info;
        editor.end_block(terminator.kind);
    }
}

struct Survey<'a, 'tcx> {
    tcx: TyCtxt<'tcx>,
    body: &'a Body<'tcx>,
    /// Made when first needed, which is never in safe code.
    derivations: Option<Derivations>,
    found: BTreeMap<BasicBlock, Vec<Conversion<'tcx>>>,
}

impl<'tcx> Survey<'_, 'tcx> {
    fn is_plain(&self, ty: Ty<'tcx>) -> bool {
        number_in(self.tcx, ty).is_some()
    }

    fn note(&mut self, memory: Place<'tcx>, typed: Ty<'tcx>, kinds: &[Kind], location: Location) {
        let at = *self.body.source_info(location);
        let typed = typed.builtin_index().unwrap_or(typed);
        if let Some(author) = author::of(self.tcx, at.span)
            && typed.is_sized(self.tcx, self.body.typing_env(self.tcx))
        {
            let conversion = |&kind| Conversion {
                statement: location.statement_index,
                at,
                memory,
                typed,
                kind,
                author,
            };
            let in_block = self.found.entry(location.block).or_default();
            in_block.extend(kinds.iter().map(conversion));
        }
    }

    /// `is_unaligned` says that the bytes are not expected to be a value that was stored in place.
    fn access(&mut self, pointer: Local, access: Access, is_unaligned: bool, location: Location) {
        let (tcx, body) = (self.tcx, self.body);
        let derivations = self
            .derivations
            .get_or_insert_with(|| Derivations::of(tcx, body));
        let (chain, origin) = derivations.trace(pointer);
        let mut types = chain
            .iter()
            .filter_map(|&it| pointee(tcx, body.local_decls[it].ty));
        let (Some(seen_as), memory) = (types.next(), tcx.mk_place_deref(pointer.into())) else {
            return;
        };
        if self.is_plain(seen_as) {
            if let Some(typed) = types.rfind(|&ty| !self.is_plain(ty)) {
                self.note(memory, typed, access.kinds(true), location);
            }
            return;
        }
        // An allocator's fresh bytes are cast like this too, and never travel as numbers.
        let is_buffer = origin == Origin::Storage || origin == Origin::Parameter && is_unaligned;
        let element = types.next_back().and_then(|ty| number_in(tcx, ty));
        if is_buffer && element.is_some_and(|ty| ty == tcx.types.u8 || ty == tcx.types.i8) {
            self.note(memory, seen_as, access.kinds(false), location);
        }
    }

    fn transmute(&mut self, input: Place<'tcx>, to: Ty<'tcx>, location: Location) {
        let from = input.ty(self.body, self.tcx).ty;
        let is_data_pointer = |ty: Ty<'tcx>| ty.is_ref() || ty.is_raw_ptr();
        if let Some(viewed) = to
            .builtin_deref(true)
            .filter(|_| is_data_pointer(to) && is_data_pointer(from))
        {
            let input = self.tcx.mk_place_deref(input);
            return self.convert(input, viewed, Access::allowed_by(to), location);
        }
        // One word becomes an address or a pointer, which have marks of their own.
        let is_word = |ty: Ty<'tcx>| ty.is_integral() && ty.primitive_size(self.tcx).bytes() <= 8;
        if !is_word(from) && !is_word(to) {
            self.convert(input, to, Access::Read, location);
        }
    }

    fn convert(&mut self, memory: Place<'tcx>, to: Ty<'tcx>, access: Access, location: Location) {
        let from = memory.ty(self.body, self.tcx).ty;
        match (self.is_plain(from), self.is_plain(to)) {
            (false, true) => self.note(memory, from, access.kinds(true), location),
            (true, false) => self.note(memory, to, access.kinds(false), location),
            _ => {}
        }
    }

    /// Reading one field of a union that has a row of numbers beside something else.
    fn union_fields(&mut self, place: Place<'tcx>, location: Location) {
        for (base, field) in place.iter_projections() {
            let whole = base.ty(self.body, self.tcx);
            if let ty::Adt(adt, args) = whole.ty.kind()
                && adt.is_union()
            {
                let is_row = |ty: Ty<'tcx>| ty.is_array() && self.is_plain(ty);
                if adt.all_fields().any(|it| is_row(it.ty(self.tcx, args))) {
                    let read = whole.projection_ty(self.tcx, field).ty;
                    let kinds = Access::Read.kinds(self.is_plain(read));
                    self.note(base.to_place(self.tcx), whole.ty, kinds, location);
                }
            }
        }
    }
}

impl<'tcx> Visitor<'tcx> for Survey<'_, 'tcx> {
    fn visit_place(&mut self, place: &Place<'tcx>, context: PlaceContext, location: Location) {
        let access = match context {
            PlaceContext::NonMutatingUse(
                NonMutating::Copy | NonMutating::Move | NonMutating::SharedBorrow,
            ) => Access::Read,
            PlaceContext::MutatingUse(Mutating::Store | Mutating::Call) => Access::Write,
            PlaceContext::MutatingUse(Mutating::Borrow) => Access::Both,
            _ => return,
        };
        if place.is_indirect_first_projection()
            && self.body.local_decls[place.local].ty.is_raw_ptr()
        {
            self.access(place.local, access, false, location);
        }
        if access != Access::Write {
            self.union_fields(*place, location);
        }
    }

    fn visit_terminator(&mut self, terminator: &Terminator<'tcx>, location: Location) {
        self.super_terminator(terminator, location);
        let tcx = self.tcx;
        let TerminatorKind::Call {
            func,
            args,
            destination,
            ..
        } = &terminator.kind
        else {
            return;
        };
        // What foreign code is given, the analysis follows by other means.
        let Some((callee, _)) = func.const_fn_def().filter(|&(callee, _)| {
            !tcx.is_foreign_item(callee) && tcx.fn_sig(callee).skip_binder().safety().is_unsafe()
        }) else {
            return;
        };
        let std_name = tcx
            .opt_item_name(callee)
            .filter(|_| is_sysroot(tcx, callee.krate));
        let std_name = std_name.as_ref().map(Symbol::as_str);
        let result = destination.ty(self.body, tcx).ty;
        for (index, argument) in args.iter().enumerate() {
            let Some(place) = Operand::place(&argument.node) else {
                continue;
            };
            let ty = place.ty(self.body, tcx).ty;
            let access = match std_name {
                Some("transmute") => return self.transmute(place, result, location),
                Some("transmute_copy") => {
                    return self.transmute(tcx.mk_place_deref(place), result, location);
                }
                Some(name) => Access::by_std(name, index, ty),
                None => Some(Access::allowed_by(ty)),
            };
            if let (Some(access), Some(pointer), true) = (access, place.as_local(), ty.is_raw_ptr())
            {
                let is_unaligned = std_name.is_some_and(|name| name.ends_with("_unaligned"));
                self.access(pointer, access, is_unaligned, location);
            }
        }
    }
}
