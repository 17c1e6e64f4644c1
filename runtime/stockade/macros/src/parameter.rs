//! What each step of a call does with one parameter.

use crate::local;
use crate::refusals::{cannot_cross, check_owned};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, FnArg, Ident, Pat, Result, Type};

#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Owned,
    Shared,
    Mutable,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Bytes,
    Slice,
    Other,
}

pub struct Parameter {
    /// In the caller's function.
    pub name: Ident,
    /// For its copy on either side.
    copy: Ident,
    passing: Passing,
    shape: Shape,
    /// The type without its reference.
    referent: Type,
}

/// Looks through parentheses, and through the grouping that another macro leaves around a type.
fn bare(written: &Type) -> &Type {
    match written {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(parenthesised) => bare(&parenthesised.elem),
        other => other,
    }
}

impl Parameter {
    pub fn new(number: usize, input: &FnArg, function: &Ident) -> Result<Self> {
        let FnArg::Typed(typed) = input else {
            return Err(Error::new(
                input.span(),
                "a sandboxed function cannot be a method",
            ));
        };
        let (passing, referent) = match bare(&typed.ty) {
            Type::Reference(it) if it.lifetime.as_ref().is_some_and(|it| it.ident == "static") => {
                let advice = "its copy lasts only for the call";
                return Err(cannot_cross(&typed.ty, "a `'static` reference", advice));
            }
            Type::Reference(it) if it.mutability.is_some() => (Passing::Mutable, bare(&it.elem)),
            Type::Reference(it) => (Passing::Shared, bare(&it.elem)),
            Type::ImplTrait(it) => {
                return Err(Error::new(
                    it.span(),
                    "a sandboxed function cannot be generic",
                ));
            }
            other => (Passing::Owned, other),
        };
        check_owned(referent)?;
        let shape = match referent {
            Type::Slice(slice) => match bare(&slice.elem) {
                Type::Path(element) if element.path.is_ident("u8") => Shape::Bytes,
                _ => Shape::Slice,
            },
            _ => Shape::Other,
        };
        // Documentation shows the name, so the author's is kept, unless the inner function would
        // hide it.
        let name = match &*typed.pat {
            Pat::Ident(binding) if binding.ident != *function => binding.ident.clone(),
            _ => local(&format!("argument_{number}")),
        };
        Ok(Self {
            name,
            copy: local(&format!("copy_{number}")),
            passing,
            shape,
            referent: referent.clone(),
        })
    }

    /// The caller's expression for what is sent.
    pub fn outgoing(&self) -> TokenStream {
        let Self { name, referent, .. } = self;
        match (self.shape, self.passing) {
            (Shape::Bytes, _) => quote!(&__stockade::Bytes(&*#name)),
            (_, Passing::Owned) => quote!(&__stockade::Value::<#referent>(&#name)),
            _ => quote!(&__stockade::Value::<#referent>(&*#name)),
        }
    }

    /// The guest's statement that receives it.
    pub fn incoming(&self) -> TokenStream {
        let (Self { copy, referent, .. }, serving) = (self, local("serving"));
        let mutability = (self.passing == Passing::Mutable).then(|| quote!(mut));
        let value = match (self.shape, self.passing) {
            (Shape::Bytes, _) => quote!(#serving.bytes()),
            (Shape::Slice, _) => quote!(#serving.elements()),
            (_, Passing::Shared) => quote!(#serving.referent::<#referent>()),
            _ => quote!(__stockade::receive_argument::<#referent>(#serving)),
        };
        quote!(let #mutability #copy = #value?;)
    }

    /// The guest's expression for the argument.
    pub fn lent(&self) -> TokenStream {
        let copy = &self.copy;
        match (self.shape, self.passing) {
            (_, Passing::Owned) => quote!(#copy),
            (Shape::Bytes, Passing::Shared) => quote!(#copy.bytes()),
            (Shape::Bytes, Passing::Mutable) => quote!(#copy.bytes_mut()),
            (_, Passing::Shared) => quote!(&#copy),
            (_, Passing::Mutable) => quote!(&mut #copy),
        }
    }

    /// The guest's statement that sends its new value.
    pub fn sent_back(&self) -> TokenStream {
        let (copy, serving) = (&self.copy, local("serving"));
        let at = self.referent.span();
        match (self.passing, self.shape) {
            (Passing::Mutable, Shape::Bytes) => quote!(#serving.send_in_place(#copy)?;),
            (Passing::Mutable, Shape::Slice) => {
                quote_spanned!(at=> #serving.send_elements(#copy)?;)
            }
            (Passing::Mutable, Shape::Other) => quote_spanned!(at=> #serving.send(#copy)?;),
            _ => quote!(),
        }
    }

    /// The caller's expression that validates the new value.
    pub fn received_back(&self) -> TokenStream {
        let (Self { name, referent, .. }, reply) = (self, local("reply"));
        match (self.passing, self.shape) {
            (Passing::Mutable, Shape::Bytes) => quote!(#reply.bytes_for(#name)?),
            (Passing::Mutable, Shape::Slice) => quote!(#reply.elements_for(#name)?),
            (Passing::Mutable, Shape::Other) => quote!(#reply.value_for::<#referent>(#name)?),
            _ => quote!(()),
        }
    }

    /// The pattern that holds it until all values have been validated.
    pub fn staged(&self) -> TokenStream {
        let copy = &self.copy;
        match (self.passing, self.shape) {
            (Passing::Mutable, Shape::Bytes) => quote!(#copy),
            (Passing::Mutable, _) => quote!(mut #copy),
            _ => quote!(()),
        }
    }

    /// The caller's statement that stores it. The old value is dropped once the domain is free,
    /// since its destructor may call there.
    pub fn committed(&self) -> TokenStream {
        let Self { name, copy, .. } = self;
        match (self.passing, self.shape) {
            (Passing::Mutable, Shape::Bytes) => quote!(#name.copy_from_slice(#copy.bytes());),
            (Passing::Mutable, Shape::Slice) => quote!(#name.swap_with_slice(&mut #copy);),
            (Passing::Mutable, Shape::Other) => quote!(::core::mem::swap(#name, &mut #copy);),
            _ => quote!(),
        }
    }
}
