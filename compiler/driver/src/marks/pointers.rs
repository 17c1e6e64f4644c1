//! Finds the pointers in a type through which trusted code might write, or call.

use std::collections::{BTreeMap, BTreeSet};

use rustc_abi::{FieldsShape, Variants};
use rustc_middle::ty::layout::{LayoutCx, TyAndLayout};
use rustc_middle::ty::{self, Ty, TyCtxt, TypingEnv};
use rustc_span::Symbol;

use super::codegen::layout_of;
use super::fields::{FieldId, saved_id};

/// A longer array is described by its first element and a stride.
const LONGEST_LISTED_ARRAY: u64 = 16;

/// A pointer at `offset`, and at every multiple of `stride` from there unless that is zero.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub offset: u64,
    pub stride: u64,
}

#[derive(Default)]
pub struct Pointers {
    pub direct: BTreeSet<Position>,
    /// Those that nothing writes through, but that lead to a call or to further pointers.
    pub leading: BTreeSet<Position>,
    /// Those in each variable that a coroutine keeps.
    pub saved: BTreeMap<FieldId, Variable>,
}

pub struct Variable {
    pub size: u64,
    pub pointers: BTreeSet<Position>,
}

/// False if no instance of the generic `ty` can have a pointer that [`find`] would list.
pub fn may_have_any(ty: Ty<'_>) -> bool {
    match ty.kind() {
        ty::Array(element, _) | ty::Slice(element) => may_have_any(*element),
        ty::Tuple(fields) => fields.iter().any(may_have_any),
        ty::FnPtr(..) => true,
        _ => !(ty.is_scalar() || ty.is_never() || ty.is_str()),
    }
}

/// Whether a value of type `layout` can hold a pointer of any kind.
pub fn has_any<'tcx>(tcx: TyCtxt<'tcx>, layout: TyAndLayout<'tcx>) -> bool {
    let cx = LayoutCx::new(tcx, TypingEnv::fully_monomorphized());
    let in_fields = |layout: TyAndLayout<'tcx>| {
        let distinct = match layout.fields {
            FieldsShape::Array { .. } => 1,
            _ => layout.fields.count(),
        };
        (0..distinct).any(|index| has_any(tcx, layout.field(&cx, index)))
    };
    match &layout.variants {
        _ if layout.size < tcx.data_layout.pointer_size() => false,
        _ if layout.ty.is_any_ptr() => true,
        Variants::Multiple { variants, .. } => {
            let mut each = variants.indices().map(|it| layout.for_variant(&cx, it));
            each.any(in_fields)
        }
        _ => in_fields(layout),
    }
}

/// The pointers in a value of type `layout` that repeats at `stride`, as `author` sees them.
pub fn find<'tcx>(
    tcx: TyCtxt<'tcx>,
    layout: TyAndLayout<'tcx>,
    stride: u64,
    author: Symbol,
) -> Pointers {
    let cx = LayoutCx::new(tcx, TypingEnv::fully_monomorphized());
    let mut search = Search {
        tcx,
        cx,
        author,
        found: Pointers::default(),
    };
    search.value(layout, Position { offset: 0, stride }, false);
    search.found
}

/// The stride of something that repeats at both `a` and `b`.
fn common_stride(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_stride(b, a % b) }
}

struct Search<'tcx> {
    tcx: TyCtxt<'tcx>,
    cx: LayoutCx<'tcx>,
    author: Symbol,
    found: Pointers,
}

impl<'tcx> Search<'tcx> {
    /// A raw pointer counts only if it is `hidden` in another crate's type, as a vector's is. The
    /// author's own raw pointers are marked wherever they are used.
    fn value(&mut self, layout: TyAndLayout<'tcx>, at: Position, hidden: bool) {
        if layout.is_sized() && layout.size.bytes() < 8
            || !may_have_any(layout.ty) && !layout.ty.is_raw_ptr()
        {
            return;
        }
        self.leading(layout.ty, at, hidden);
        let writable = match *layout.ty.kind() {
            ty::RawPtr(..) => hidden,
            ty::Ref(_, pointee, mutability) => {
                mutability.is_mut() || !pointee.is_freeze(self.tcx, self.cx.typing_env)
            }
            ty::Dynamic(..) | ty::Foreign(_) => false,
            _ => return self.aggregate(layout, at, hidden),
        };
        if writable {
            self.found.direct.insert(at);
        }
    }

    fn leading(&mut self, ty: Ty<'tcx>, at: Position, hidden: bool) {
        let (tcx, env) = (self.tcx, self.cx.typing_env);
        let mut add = |words: u64| {
            let offset = at.offset + words * tcx.data_layout.pointer_size().bytes();
            // A mark takes each of them in turn, so of a long array only the first.
            self.found.leading.insert(Position { offset, stride: 0 });
        };
        match *ty.kind() {
            ty::FnPtr(..) => add(0),
            ty::RawPtr(..) if !hidden => {}
            ty::Ref(_, pointee, _) | ty::RawPtr(pointee, _) => {
                let is_object = tcx.struct_tail_for_codegen(pointee, env).is_trait();
                let contents = match *pointee.kind() {
                    ty::Slice(element) => element,
                    _ => pointee,
                };
                if is_object || layout_of(tcx, contents).is_some_and(|it| has_any(tcx, it)) {
                    add(0);
                }
                if is_object {
                    add(1);
                }
            }
            _ => {}
        }
    }

    fn aggregate(&mut self, layout: TyAndLayout<'tcx>, at: Position, hidden: bool) {
        if let FieldsShape::Array { stride, count } = layout.fields {
            let (element, stride) = (layout.field(&self.cx, 0), stride.bytes());
            if layout.is_unsized() || count > LONGEST_LISTED_ARRAY {
                return self.value(
                    element,
                    Position {
                        stride: common_stride(at.stride, stride),
                        ..at
                    },
                    hidden,
                );
            }
            for index in 0..count {
                self.value(
                    element,
                    Position {
                        offset: at.offset + index * stride,
                        ..at
                    },
                    hidden,
                );
            }
            return;
        }
        self.fields(layout, at, hidden);
        if let Variants::Multiple { variants, .. } = &layout.variants {
            for variant in variants.indices() {
                self.fields(layout.for_variant(&self.cx, variant), at, hidden);
            }
        }
    }

    fn fields(&mut self, layout: TyAndLayout<'tcx>, at: Position, hidden: bool) {
        let tag = match layout.variants {
            Variants::Multiple { tag_field, .. } => Some(tag_field.as_usize()),
            _ => None,
        };
        for index in (0..layout.fields.count()).filter(|&index| Some(index) != tag) {
            if layout.ty.is_coroutine() {
                self.saved_variable(layout, index);
                continue;
            }
            let offset = at.offset + layout.fields.offset(index).bytes();
            let hidden = self.hides(layout.ty).unwrap_or(hidden);
            self.value(
                layout.field(&self.cx, index),
                Position { offset, ..at },
                hidden,
            );
        }
    }

    fn saved_variable(&mut self, state: TyAndLayout<'tcx>, index: usize) {
        let id = saved_id(self.tcx, state, index);
        if !self.found.saved.contains_key(&id) {
            let field = state.field(&self.cx, index);
            let outer = std::mem::take(&mut self.found.direct);
            let leading = std::mem::take(&mut self.found.leading);
            self.value(field, Position::default(), false);
            let pointers = std::mem::replace(&mut self.found.direct, outer);
            self.found.leading = leading;
            let size = field.size.bytes();
            self.found.saved.insert(id, Variable { size, pointers });
        }
    }

    /// Whether `ty` hides its raw pointers from the author, or `None` if it only wraps a value.
    fn hides(&self, ty: Ty<'tcx>) -> Option<bool> {
        let adt = ty.ty_adt_def()?;
        let is_parameter = |field: &ty::FieldDef| {
            matches!(
                self.tcx.type_of(field.did).skip_binder().kind(),
                ty::Param(_)
            )
        };
        let krate = adt.did().krate;
        let wraps = adt.repr().transparent() && super::is_sysroot(self.tcx, krate)
            || adt.all_fields().all(is_parameter);
        (!wraps).then(|| self.tcx.crate_name(krate) != self.author)
    }
}
