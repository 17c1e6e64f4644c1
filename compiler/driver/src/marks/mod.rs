//! Marks: how unsafety travels from the crate that wrote it to LLVM.
//!
//! In MIR a mark is a call of the `black_box` intrinsic with two more generic arguments, its kind
//! and its label. That needs no change to MIR's encoding, so the released std can be used; every
//! MIR pass must keep it; and constant evaluation takes it for the identity. Code generation, which
//! knows the types, turns it into calls that `llvm-passes/marks` expands.

mod author;
mod bytes;
mod codegen;
mod containers;
mod definitions;
mod derivations;
mod editor;
mod fields;
mod insert;
mod lending;
mod pointers;
mod preconditions;
mod proofs;
mod ranges;
mod unsafe_calls;

use std::sync::OnceLock;

use rustc_middle::mir::{Body, Operand};
use rustc_middle::ty::{self, Instance, Ty, TyCtxt};
use rustc_span::def_id::DefId;
use rustc_span::{Span, Symbol};
use stockade_abi::{Access, Enumeration, Precondition};

pub use author::is_sysroot;
pub use codegen::calls_for;
use fields::FieldId;
pub use insert::insert;

/// Adds the marks that depend on the types of one instance.
pub fn mark_instance<'tcx>(
    tcx: TyCtxt<'tcx>,
    instance: Instance<'tcx>,
    body: &'tcx Body<'tcx>,
) -> &'tcx Body<'tcx> {
    lending::mark_borrows(tcx, instance, fields::mark_fields(tcx, instance, body))
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The value is a pointer that untrusted code writes through.
    Pointer,
    /// The pointers in the value are untrusted.
    Value,
    /// The pointers in what the value points to are untrusted.
    Contents,
    /// As `Contents`, for any number of elements.
    Elements,
    /// As `Contents`, for a value that an assignment drops.
    Dropped,
    /// As `Contents`, for a vector whose length is set, if its elements have pointers.
    Resized,
    /// The value is a raw slice that must lie in one heap block, or an array of that and of the
    /// extent of its container.
    Spans(Access),
    /// The value is a `bool` that must be true, or a pointer that must not be null.
    Requires(Precondition),
    /// The value is a mutable reference that lasts until the function returns.
    Borrowed,
    /// The value is a pointer that was computed from another.
    Indexed,
    /// The value points to a buffer whose unwritten bytes may be read.
    Unwritten,
    /// The value is about to be called, and may be foreign code.
    Foreign,
    /// The value is an integer made from a pointer.
    Address,
    /// The value is a pointer made from an integer.
    FromAddress,
    /// The pointers in what the value points to are read as plain numbers.
    ToBytes,
    /// Plain numbers are read as the pointers in what the value points to.
    FromBytes,
    /// The value points to a variable that a coroutine keeps.
    Saved,
    /// The value points to what an `Arc` or an `Rc` shares.
    Shared,
    /// What an `Arc` or an `Rc` shares is also reached without a `Shared` mark.
    Recast,
    /// The value points to one field of a struct, which may be the workspace's own.
    Lent { is_own: bool },
    /// The program may get from a field of the struct to the whole.
    Enclosing,
}

impl Kind {
    /// In the order of their numbers.
    fn all() -> impl Iterator<Item = Kind> {
        let plain = [
            Kind::Pointer,
            Kind::Value,
            Kind::Contents,
            Kind::Elements,
            Kind::Dropped,
            Kind::Resized,
            Kind::Borrowed,
            Kind::Indexed,
            Kind::Unwritten,
            Kind::Foreign,
            Kind::Address,
            Kind::FromAddress,
            Kind::ToBytes,
            Kind::FromBytes,
            Kind::Saved,
            Kind::Shared,
            Kind::Recast,
            Kind::Lent { is_own: false },
            Kind::Lent { is_own: true },
            Kind::Enclosing,
        ];
        let spans = Access::ALL.iter().copied().map(Kind::Spans);
        let requires = Precondition::ALL.iter().copied().map(Kind::Requires);
        plain.into_iter().chain(spans).chain(requires)
    }
}

#[derive(Clone, Copy)]
enum Label {
    /// The crate in which the operation was written. Whether the user trusts it is only known, and
    /// only matters, when an executable is linked.
    Author(Symbol),
    /// For the kinds from `Saved` on.
    Field(FieldId),
}

impl From<Symbol> for Label {
    fn from(author: Symbol) -> Self {
        Label::Author(author)
    }
}

impl From<FieldId> for Label {
    fn from(field: FieldId) -> Self {
        Label::Field(field)
    }
}

impl Label {
    fn to_const(self, tcx: TyCtxt<'_>) -> ty::Const<'_> {
        match self {
            Label::Author(author) => ty::Const::new_value(
                tcx,
                ty::ValTree::from_raw_bytes(tcx, author.as_str().as_bytes()),
                Ty::new_imm_ref(tcx, tcx.lifetimes.re_erased, tcx.types.str_),
            ),
            Label::Field(FieldId(number)) => ty::Const::from_target_usize(tcx, number),
        }
    }

    fn from_const<'tcx>(tcx: TyCtxt<'tcx>, label: ty::Const<'tcx>) -> Option<Self> {
        let value = label.to_value();
        if let Some(number) = value.try_to_target_usize(tcx) {
            return Some(FieldId(number).into());
        }
        let author = str::from_utf8(value.try_to_raw_bytes(tcx)?).ok()?;
        Some(Symbol::intern(author).into())
    }
}

#[derive(Clone, Copy)]
struct Mark<'tcx> {
    kind: Kind,
    ty: Ty<'tcx>,
    label: Label,
}

impl<'tcx> Mark<'tcx> {
    fn callee(self, tcx: TyCtxt<'tcx>, span: Span) -> Operand<'tcx> {
        let number = Kind::all().take_while(|&kind| kind != self.kind).count();
        let kind = ty::Const::from_target_usize(tcx, number as u64);
        let label = self.label.to_const(tcx);
        let black_box = black_box(tcx).expect("a body is marked only if core is present");
        Operand::function_handle(
            tcx,
            black_box,
            [self.ty.into(), kind.into(), label.into()],
            span,
        )
    }

    fn of_instance(tcx: TyCtxt<'tcx>, instance: Instance<'tcx>) -> Option<Self> {
        let [ty, kind, label] = instance.args.as_slice() else {
            return None;
        };
        let kind = Kind::all().nth(kind.as_const()?.try_to_target_usize(tcx)? as usize)?;
        Some(Mark {
            kind,
            ty: ty.as_type()?,
            label: Label::from_const(tcx, label.as_const()?)?,
        })
    }
}

fn black_box(tcx: TyCtxt<'_>) -> Option<DefId> {
    static FOUND: OnceLock<Option<DefId>> = OnceLock::new();
    *FOUND.get_or_init(|| {
        let core = tcx
            .lang_items()
            .sized_trait()
            .filter(|id| !id.is_local())?
            .krate
            .as_def_id();
        ["intrinsics", "black_box"]
            .into_iter()
            .try_fold(core, |module, name| {
                let mut children = tcx.module_children(module).iter();
                children
                    .find(|child| child.ident.as_str() == name)?
                    .res
                    .opt_def_id()
            })
    })
}
