//! Tests what the caller of one of std's unsafe functions has promised, where that is cheap.
//!
//! The call itself stays, for a crate that turns out to be trusted and for audit mode.

use rustc_middle::mir::{BinOp, CastKind, Const, ConstOperand, Operand, Rvalue, UnOp};
use rustc_middle::ty::fast_reject::SimplifiedType;
use rustc_middle::ty::{self, GenericArg, Ty, TypeVisitableExt, TypingEnv};
use rustc_span::def_id::DefId;
use rustc_span::{Symbol, sym};
use stockade_abi::Precondition;

use super::Kind;
use super::editor::Editor;
use super::unsafe_calls::Effects;

const NONE_OR_OK: u128 = 0;
const SOME_OR_ERR: u128 = 1;

impl<'tcx> Editor<'_, 'tcx> {
    /// Tests a call of the unsafe function `name`, and takes from its `effects` the marks that the
    /// test makes needless.
    pub fn test_precondition(
        &mut self,
        name: &str,
        arguments: &[Operand<'tcx>],
        result: Ty<'tcx>,
        effects: &mut Effects,
        author: Symbol,
    ) {
        let Some((holds, precondition)) = self.precondition(name, arguments, result) else {
            return;
        };
        self.mark(holds, Kind::Requires(precondition), author);
        // Whether a range of text starts and ends between characters is not tested.
        let gives_text = result.walk().any(|part| part == self.tcx.types.str_.into());
        match precondition {
            Precondition::Index if gives_text => {}
            Precondition::Index | Precondition::Variant => *effects = Effects::default(),
            Precondition::Capacity if name == "set_len" => {
                effects.arguments = vec![(0, Kind::Resized)];
                self.note_unwritten(&arguments[0], author);
            }
            _ => {}
        }
    }

    /// No test shows that the new elements were written. If not, they show what the block held before.
    fn note_unwritten(&mut self, vector: &Operand<'tcx>, author: Symbol) -> Option<()> {
        let ty::Adt(_, generics) = vector.ty(self.body, self.tcx).builtin_deref(true)?.kind()
        else {
            return None;
        };
        let pointer = Ty::new_imm_ptr(self.tcx, generics.type_at(0));
        let start = self.ask_vector(vector, "as_ptr", pointer)?;
        self.mark(start, Kind::Unwritten, author);
        Some(())
    }

    /// Tests that the vector or slice at `bytes` holds UTF-8.
    pub fn test_text(&mut self, bytes: &Operand<'tcx>, author: Symbol) -> Option<()> {
        let tcx = self.tcx;
        let from_utf8 = tcx.get_diagnostic_item(sym::str_from_utf8)?;
        let signature = tcx.fn_sig(from_utf8).instantiate_identity();
        let signature = tcx.instantiate_bound_regions_with_erased(signature);
        let slice = (self.ask_vector(bytes, "as_slice", signature.inputs()[0]))
            .unwrap_or_else(|| self.reborrow(bytes));
        let text = self.call_function(from_utf8, &[], [slice], signature.output());
        let holds = self.is_variant(&text, NONE_OR_OK);
        self.mark(holds, Kind::Requires(Precondition::Text), author);
        Some(())
    }

    fn precondition(
        &mut self,
        name: &str,
        arguments: &[Operand<'tcx>],
        result: Ty<'tcx>,
    ) -> Option<(Operand<'tcx>, Precondition)> {
        let types = &self.tcx.types;
        Some(match (name, arguments) {
            ("get_unchecked" | "get_unchecked_mut", [slice, index]) => {
                let found = result.builtin_deref(true)?;
                (self.is_in_bounds(slice, index, found)?, Precondition::Index)
            }
            ("split_at_unchecked" | "split_at_mut_unchecked", [slice, middle]) => {
                let slice = self.as_slice(slice)?;
                let length = self.evaluate(Rvalue::UnaryOp(UnOp::PtrMetadata, slice));
                (self.binary(BinOp::Le, middle, &length), Precondition::Index)
            }
            ("unwrap_unchecked" | "unwrap_err_unchecked", [value]) => {
                let of = value.ty(self.body, self.tcx).ty_adt_def()?.did();
                let wants_ok =
                    self.tcx.is_diagnostic_item(sym::Result, of) && !name.contains("err");
                let wanted = if wants_ok { NONE_OR_OK } else { SOME_OR_ERR };
                (self.is_variant(value, wanted), Precondition::Variant)
            }
            ("unreachable_unchecked", []) => {
                (self.number(types.bool, 0), Precondition::Unreachable)
            }
            ("assert_unchecked", [claim]) => (claim.clone(), Precondition::Assertion),
            ("new_unchecked", [value]) => (self.is_not_zero(value, result)?, Precondition::NonZero),
            ("from_u32_unchecked", [code]) => (self.is_character(code), Precondition::Character),
            ("set_len", [vector, length]) => {
                let capacity = self.ask_vector(vector, "capacity", types.usize)?;
                (
                    self.binary(BinOp::Le, length, &capacity),
                    Precondition::Capacity,
                )
            }
            ("from_raw_parts", [_, length, capacity]) => (
                self.binary(BinOp::Le, length, capacity),
                Precondition::Capacity,
            ),
            _ => return None,
        })
    }

    /// A shared reference to the elements of a slice, or to the bytes of a `str`.
    fn as_slice(&mut self, reference: &Operand<'tcx>) -> Option<Operand<'tcx>> {
        let tcx = self.tcx;
        let &ty::Ref(region, target, _) = reference.ty(self.body, tcx).kind() else {
            return None;
        };
        let shared = self.reborrow(reference);
        let bytes = Ty::new_imm_ref(tcx, region, Ty::new_slice(tcx, tcx.types.u8));
        match target.kind() {
            ty::Slice(_) => Some(shared),
            ty::Str => Some(self.evaluate(Rvalue::Cast(CastKind::Transmute, shared, bytes))),
            _ => None,
        }
    }

    /// Asks `get`, which knows every kind of index. That index selects a `found`.
    fn is_in_bounds(
        &mut self,
        reference: &Operand<'tcx>,
        index: &Operand<'tcx>,
        found: Ty<'tcx>,
    ) -> Option<Operand<'tcx>> {
        let tcx = self.tcx;
        let (index_ty, whole) = (index.ty(self.body, tcx), reference.ty(self.body, tcx));
        let is_text = whole.builtin_deref(true)?.is_str();
        // Nothing says that a generic index of text also serves for bytes.
        if is_text && index_ty.has_param() {
            return None;
        }
        let slice = self.as_slice(reference)?;
        let elements = slice.ty(self.body, tcx).builtin_deref(true)?;
        let get = self.method(tcx.incoherent_impls(SimplifiedType::Slice), "get")?;
        let found = if is_text { elements } else { found };
        let option = Ty::new_option(tcx, Ty::new_imm_ref(tcx, tcx.lifetimes.re_erased, found));
        let generics = [elements.sequence_element_type(tcx), index_ty].map(GenericArg::from);
        let answer = self.call_function(get, &generics, [slice, index.clone()], option);
        Some(self.is_variant(&answer, SOME_OR_ERR))
    }

    /// Calls a method of the `Vec` at `pointer`, if there is one.
    pub fn ask_vector(
        &mut self,
        pointer: &Operand<'tcx>,
        method: &str,
        result: Ty<'tcx>,
    ) -> Option<Operand<'tcx>> {
        let tcx = self.tcx;
        let &ty::Adt(vector, generics) = pointer.ty(self.body, tcx).builtin_deref(true)?.kind()
        else {
            return None;
        };
        if !tcx.is_diagnostic_item(sym::Vec, vector.did()) {
            return None;
        }
        let method = self.method(tcx.inherent_impls(vector.did()), method)?;
        let shared = self.reborrow(pointer);
        Some(self.call_function(method, generics, [shared], result))
    }

    fn method(&self, impls: &[DefId], name: &str) -> Option<DefId> {
        let name = Symbol::intern(name);
        let mut items = (impls.iter()).flat_map(|&it| {
            self.tcx
                .associated_items(it)
                .filter_by_name_unhygienic(name)
        });
        items.next().map(|item| item.def_id)
    }

    fn is_variant(&mut self, value: &Operand<'tcx>, wanted: u128) -> Operand<'tcx> {
        let place = self.place_of(value);
        let actual = self.evaluate(Rvalue::Discriminant(place));
        let wanted = self.number(actual.ty(self.body, self.tcx), wanted);
        self.binary(BinOp::Eq, &actual, &wanted)
    }

    /// `None` unless `made` is a `NonZero` or a `NonNull`.
    fn is_not_zero(&mut self, value: &Operand<'tcx>, made: Ty<'tcx>) -> Option<Operand<'tcx>> {
        let (tcx, ty) = (self.tcx, value.ty(self.body, self.tcx));
        let made = tcx.get_diagnostic_name(made.ty_adt_def()?.did())?;
        // Constant evaluation cannot compare a pointer, so that is left to the mark.
        if made == sym::NonNull {
            let thin = Ty::new_imm_ptr(tcx, tcx.types.unit);
            return Some(self.evaluate(Rvalue::Cast(CastKind::PtrToPtr, value.clone(), thin)));
        }
        (made == sym::NonZero && ty.is_integral()).then(|| {
            let zero = self.number(ty, 0);
            self.binary(BinOp::Ne, value, &zero)
        })
    }

    /// Moves the surrogates to the start of the numbers, and then off their end.
    fn is_character(&mut self, code: &Operand<'tcx>) -> Operand<'tcx> {
        const SURROGATES: std::ops::Range<u128> = 0xD800..0xE000;
        let count = SURROGATES.end - SURROGATES.start;
        let steps = [
            (BinOp::BitXor, SURROGATES.start),
            (BinOp::Sub, count),
            (BinOp::Le, u128::from(char::MAX) - count),
        ];
        steps
            .into_iter()
            .fold(code.clone(), |value, (operation, number)| {
                let number = self.number(self.tcx.types.u32, number);
                self.binary(operation, &value, &number)
            })
    }

    fn binary(&mut self, operation: BinOp, a: &Operand<'tcx>, b: &Operand<'tcx>) -> Operand<'tcx> {
        let operands = Box::new((a.to_copy(), b.to_copy()));
        self.evaluate(Rvalue::BinaryOp(operation, operands))
    }

    fn number(&self, ty: Ty<'tcx>, bits: u128) -> Operand<'tcx> {
        Operand::Constant(Box::new(ConstOperand {
            span: self.at.span,
            user_ty: None,
            const_: Const::from_bits(self.tcx, bits, TypingEnv::fully_monomorphized(), ty),
        }))
    }
}
