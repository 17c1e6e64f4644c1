//! The expansion of `stockade::sandbox!`.

mod parameter;
mod refusals;

use parameter::Parameter;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Error, FnArg, Ident, ItemFn, Path, Result, ReturnType, Signature};

/// Takes the path of the `stockade` crate, and then the functions.
#[proc_macro]
pub fn sandbox(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let expand_all = |input: ParseStream| {
        let krate: TokenTree = input.parse()?;
        let mut expanded = TokenStream::new();
        while !input.is_empty() {
            expanded.extend(expand(&krate, input.parse()?)?);
        }
        Ok(expanded)
    };
    expand_all
        .parse(input)
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

/// A name that the function's own code cannot see.
fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

fn take_domain(function: &mut ItemFn) -> Result<Option<Path>> {
    let position = function
        .attrs
        .iter()
        .position(|it| it.path().is_ident("domain"));
    position
        .map(|position| function.attrs.remove(position).parse_args())
        .transpose()
}

fn expand(krate: &TokenTree, mut function: ItemFn) -> Result<TokenStream> {
    refusals::check_signature(&function.sig)?;
    let domain = take_domain(&mut function)?;
    let domain = domain.map_or_else(|| quote!(#krate::DEFAULT_DOMAIN), |path| quote!(#path));
    let ItemFn {
        attrs,
        vis,
        sig,
        block,
        ..
    } = function;
    let parameters: Vec<Parameter> = (sig.inputs.iter().enumerate())
        .map(|(number, input)| Parameter::new(number, input, &sig.ident))
        .collect::<Result<_>>()?;

    // The outer function has plain names for patterns. The inner one keeps the function's name, so
    // that recursion stays in the domain, and is safe to call, as the outer one's caller promised.
    let mut outer = sig.clone();
    for (input, parameter) in outer.inputs.iter_mut().zip(&parameters) {
        if let FnArg::Typed(typed) = input {
            let name = &parameter.name;
            *typed.pat = syn::parse_quote!(#name);
        }
    }
    let Signature {
        ident,
        generics,
        inputs,
        output,
        ..
    } = &sig;
    let where_clause = &generics.where_clause;
    let body = match sig.safety {
        syn::Safety::Unsafe(_) => quote!({ #[allow(unused_unsafe)] unsafe { #block } }),
        _ => quote!(#block),
    };

    let (result_type, at_result) = match output {
        ReturnType::Default => (quote!(()), ident.span()),
        ReturnType::Type(_, result) => (quote!(#result), result.span()),
    };
    let [serving, reply, result, fault] = ["serving", "reply", "result", "fault"].map(local);
    let probe = quote!(__stockade::Probe::<#result_type>(::core::marker::PhantomData));
    let style = quote_spanned!(at_result=> (&&&&#probe).style());
    let send_result = quote_spanned!(at_result=> #style.send(#result, #serving));
    let receive_result = quote_spanned!(at_result=> #style.receive(#reply));

    let each =
        |part: fn(&Parameter) -> TokenStream| parameters.iter().map(part).collect::<Vec<_>>();
    let names: Vec<_> = parameters.iter().map(|it| &it.name).collect();
    let (outgoing, incoming, lent) = (
        each(Parameter::outgoing),
        each(Parameter::incoming),
        each(Parameter::lent),
    );
    let (sent_back, committed) = (each(Parameter::sent_back), each(Parameter::committed));
    let (received, staged) = (each(Parameter::received_back), each(Parameter::staged));

    Ok(quote! {
        #(#attrs)*
        #vis #outer {
            use #krate::__private as __stockade;
            use __stockade::{ChooseBranching as _, ChooseErased as _};
            use __stockade::{ChooseFallible as _, ChooseIo as _, ChoosePlain as _};

            fn #ident #generics (#inputs) #output #where_clause #body

            static __STOCKADE_FUNCTION: __stockade::Function =
                __stockade::Function::new(&#domain, |#serving| {
                    #(#incoming)*
                    let #result = #ident(#(#lent),*);
                    #(#sent_back)*
                    #send_result
                });
            #[used]
            #[unsafe(link_section = ".init_array.00100")]
            static __STOCKADE_CONSTRUCTOR: extern "C" fn() = {
                extern "C" fn register() {
                    __STOCKADE_FUNCTION.register();
                }
                register
            };
            #[used]
            #[unsafe(link_section = ".init_array")]
            static __STOCKADE_INTERCEPT: __stockade::Constructor = __stockade::intercept;

            if __STOCKADE_FUNCTION.is_local() {
                return #ident(#(#names),*);
            }
            let #fault = match __STOCKADE_FUNCTION.call(&[#(#outgoing),*]) {
                ::core::result::Result::Err(#fault) => #fault,
                ::core::result::Result::Ok(mut #reply) => {
                    match #reply.validate(|#reply| {
                        ::core::result::Result::Ok((#(#received,)* #receive_result?,))
                    }) {
                        ::core::result::Result::Err(#fault) => #fault,
                        ::core::result::Result::Ok((#(#staged,)* #result,)) => {
                            #(#committed)*
                            #reply.accept();
                            return #result;
                        }
                    }
                }
            };
            #style.fail(#fault)
        }
    })
}
