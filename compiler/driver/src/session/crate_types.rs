//! What a compilation will produce, known before rustc's options are fixed.

extern crate rustc_parse;

use std::fs;

use rustc_interface::interface::Config;
use rustc_parse::lexer::StripTokens;
use rustc_session::config::{CrateType, Input, parse_crate_types_from_list};
use rustc_session::parse::ParseSess;
use rustc_span::{FileName, sym};

pub fn expected(config: &Config) -> Vec<CrateType> {
    let opts = &config.opts;
    let named = match &opts.crate_types {
        _ if opts.test => Vec::new(),
        given if given.is_empty() => in_attributes(config).unwrap_or_default(),
        given => given.clone(),
    };
    if named.is_empty() {
        vec![CrateType::Executable]
    } else {
        named
    }
}

/// Those of `#![crate_type]`. Mistakes in the source are left for the real parse to report.
fn in_attributes(config: &Config) -> Option<Vec<CrateType>> {
    let source = match &config.input {
        Input::File(path) if path.is_file() => fs::read_to_string(path).ok()?,
        // A pipe can be read only once.
        Input::File(_) => return None,
        Input::Str { input, .. } => input.clone(),
    };
    let names = rustc_span::create_session_if_not_set_then(config.opts.edition, |_| {
        rustc_driver::catch_fatal_errors(|| attribute_values(source)).ok()?
    })?;
    parse_crate_types_from_list(names).ok()
}

fn attribute_values(source: String) -> Option<Vec<String>> {
    let session = ParseSess::new();
    session.dcx().make_silent();
    let name = FileName::anon_source_code(&source);
    let strip = StripTokens::ShebangAndFrontmatter;
    let attributes = rustc_parse::new_parser_from_source_str(&session, name, source, strip)
        .and_then(|mut parser| parser.parse_inner_attributes().map_err(|error| vec![error]))
        .map_err(|errors| errors.into_iter().for_each(|error| error.cancel()))
        .ok()?;
    let types = attributes.iter().filter(|it| it.has_name(sym::crate_type));
    types.map(|it| Some(it.value_str()?.to_string())).collect()
}
