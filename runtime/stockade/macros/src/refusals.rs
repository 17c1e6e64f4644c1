//! The signatures for which the compiler's own errors would point into the expansion.

use syn::spanned::Spanned;
use syn::{
    Error, GenericArgument, GenericParam, PathArguments, Result, ReturnType, Signature, Type,
};

pub fn check_signature(signature: &Signature) -> Result<()> {
    let mut generics = signature.generics.params.iter();
    let generic = generics.find(|it| !matches!(it, GenericParam::Lifetime(_)));
    let problems = [
        (signature.constness.map(|it| it.span()), "`const`"),
        (signature.asyncness.map(|it| it.span()), "`async`"),
        (signature.variadic.as_ref().map(Spanned::span), "variadic"),
        (generic.map(Spanned::span), "generic"),
    ];
    if let Some((span, what)) = (problems.into_iter()).find_map(|(span, what)| Some((span?, what)))
    {
        let message = format!("a sandboxed function cannot be {what}");
        return Err(Error::new(span, message));
    }
    match &signature.output {
        ReturnType::Default => Ok(()),
        ReturnType::Type(_, result) => check_owned(result),
    }
}

pub fn cannot_cross(what: &Type, subject: &str, advice: &str) -> Error {
    let message = format!("{subject} cannot cross the boundary of a domain: {advice}");
    Error::new_spanned(what, message)
}

/// For a type of which the other side gets a copy.
pub fn check_owned(written: &Type) -> Result<()> {
    const OWN_IT: &str = "only a whole parameter may borrow, so use a type that owns its data";
    match written {
        Type::Reference(_) => Err(cannot_cross(written, "this reference", OWN_IT)),
        Type::ImplTrait(_) => Err(cannot_cross(written, "`impl Trait`", "name the type")),
        Type::Array(it) => check_owned(&it.elem),
        Type::Group(it) => check_owned(&it.elem),
        Type::Paren(it) => check_owned(&it.elem),
        Type::Slice(it) => check_owned(&it.elem),
        Type::Tuple(it) => it.elems.iter().try_for_each(check_owned),
        Type::Path(it) => (it.path.segments.iter())
            .filter_map(|segment| match &segment.arguments {
                PathArguments::AngleBracketed(list) => Some(&list.args),
                _ => None,
            })
            .flatten()
            .try_for_each(|argument| match argument {
                GenericArgument::Type(inner) => check_owned(inner),
                GenericArgument::Lifetime(it) if it.ident != "static" => {
                    Err(cannot_cross(written, "a type with a lifetime", OWN_IT))
                }
                _ => Ok(()),
            }),
        _ => Ok(()),
    }
}
