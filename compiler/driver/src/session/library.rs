//! Decides whether a `cdylib` or `staticlib` is isolated. A `dylib` never is: it builds with a
//! warning, or not at all if its author has asked for protection.

use std::path::Path;
use std::{env, fs};

use rustc_middle::mir::TerminatorKind;
use rustc_middle::mono::MonoItem;
use rustc_middle::ty::{Instance, TyCtxt};
use rustc_session::config::{CrateType, Options};
use rustc_span::def_id::{CrateNum, LOCAL_CRATE};
use stockade_policy::{Error, FILE_NAME, Policy};

use crate::marks::is_sysroot;
use crate::policy;

/// How the symbol of the function that every use of `Protected` calls starts.
const PROTECT_SYMBOL: &str = stockade_abi::symbol!(protect_prefix);
/// Set by the cargo front. It changes with the packages that the user asks for.
const SELECTION_VARIABLE: &str = "STOCKADE_SELECTION";

pub fn is_isolable(kind: &CrateType) -> bool {
    matches!(kind, CrateType::Cdylib | CrateType::StaticLib)
}

pub fn is_native(kind: &CrateType) -> bool {
    is_isolable(kind) || *kind == CrateType::Dylib
}

pub struct Library {
    pub policy: Policy,
    /// The policy turns isolation off for this profile.
    exempt: bool,
    /// Cargo wants the rlib for another package, and builds every type that this one lists.
    by_product: bool,
}

impl Library {
    pub fn new(opts: &Options, out_dir: Option<&Path>) -> Result<Library, Error> {
        let by_product = opts.crate_types.contains(&CrateType::Rlib)
            && env::var("CARGO_CRATE_NAME").is_ok_and(|name| Some(name) == opts.crate_name)
            && env::var_os("CARGO_PRIMARY_PACKAGE").is_none();
        let policy = match policy::load() {
            // The file may be one that a published package happens to hold.
            Err(_) if by_product => Default::default(),
            loaded => loaded?,
        };
        Ok(Library {
            exempt: policy::exempt_profile(&policy, out_dir).is_some(),
            policy,
            by_product,
        })
    }

    /// Whether the types that can be isolated are. Nobody uses a by-product, so it is spared the
    /// slow link.
    pub fn is_isolated(&self) -> bool {
        !self.exempt && !self.by_product
    }

    /// Tells cargo to build again whenever the verdict might change.
    pub fn record_dependencies(&self, tcx: TyCtxt<'_>) {
        policy::record_dependency(tcx);
        if self.is_isolated() {
            policy::record_modes(tcx);
        }
        // Cargo caps the lints of a package from a registry, which is hardly ever asked for itself.
        if self.by_product && tcx.sess.opts.lint_cap.is_none() {
            policy::record_variable(tcx, SELECTION_VARIABLE);
        }
    }

    pub fn check(&self, tcx: TyCtxt<'_>) {
        let name = tcx.crate_name(LOCAL_CRATE);
        for kind in tcx.crate_types().iter().filter(|kind| is_native(kind)) {
            match self.refusal(tcx) {
                Some((cause, remedy)) => tcx.dcx().fatal(format!(
                    "{cause}, but the {kind} of `{name}` cannot be isolated: \
                     build an rlib, a cdylib or a staticlib instead, or {remedy}"
                )),
                None => {
                    let reason = self.reason(kind);
                    (tcx.dcx()).warn(format!("the {kind} of `{name}` is not isolated: {reason}"));
                }
            }
        }
    }

    fn reason(&self, kind: &CrateType) -> &'static str {
        match (is_isolable(kind), self.exempt) {
            (false, _) => "other Rust code is linked against its internals",
            (true, true) => "stockade.toml turns isolation off for this profile",
            (true, false) => "cargo made it only beside the rlib that another package needs",
        }
    }

    /// Who asked for protection, and how to withdraw that.
    fn refusal(&self, tcx: TyCtxt<'_>) -> Option<(String, &'static str)> {
        if !self.is_isolated() {
            return None;
        }
        if let Some(setting) = self.policy.demand() {
            return Some((format!("{FILE_NAME} sets {setting}"), "remove that setting"));
        }
        let user = tcx.crate_name(user_of_protected(tcx)?);
        let remedy = "set `isolate = false` for this profile in stockade.toml";
        Some((format!("`{user}` uses `Protected`"), remedy))
    }
}

fn is_stockade_crate(tcx: TyCtxt<'_>, krate: CrateNum) -> bool {
    tcx.crate_name(krate).as_str() == "stockade"
}

fn has_stockade_crate(tcx: TyCtxt<'_>) -> bool {
    let mut crates = tcx.crates(()).iter();
    crates.any(|&krate| is_stockade_crate(tcx, krate))
}

/// A crate whose generated code uses `Protected`. Generic code counts where it is instantiated.
fn user_of_protected(tcx: TyCtxt<'_>) -> Option<CrateNum> {
    if !has_stockade_crate(tcx) {
        return None;
    }
    let units = tcx.collect_and_partition_mono_items(()).codegen_units;
    let mut items = units.iter().flat_map(|unit| unit.items().keys());
    if items.any(|item| matches!(item, MonoItem::Fn(function) if calls_protect(tcx, *function))) {
        return Some(LOCAL_CRATE);
    }
    let mut crates = tcx.crates(()).iter().copied();
    crates.find(|&krate| {
        !is_sysroot(tcx, krate) && !is_stockade_crate(tcx, krate) && imports_protect(tcx, krate)
    })
}

fn calls_protect<'tcx>(tcx: TyCtxt<'tcx>, function: Instance<'tcx>) -> bool {
    let mut blocks = tcx.instance_mir(function.def).basic_blocks.iter();
    blocks.any(|block| {
        if let TerminatorKind::Call { func, .. } = &block.terminator().kind
            && let Some((callee, _)) = func.const_fn_def()
            && is_stockade_crate(tcx, callee.krate)
            && let Some(symbol) = tcx.codegen_fn_attrs(callee).symbol_name
        {
            symbol.as_str().starts_with(PROTECT_SYMBOL)
        } else {
            false
        }
    })
}

/// A dependency's finished functions have no MIR. Its symbol tables hold the name as plain text,
/// in machine code and in bitcode.
fn imports_protect(tcx: TyCtxt<'_>, krate: CrateNum) -> bool {
    let Some(rlib) = &tcx.used_crate_source(krate).rlib else {
        return false;
    };
    match fs::read(rlib) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).contains(PROTECT_SYMBOL),
        Err(error) => tcx
            .dcx()
            .fatal(format!("cannot read {}: {error}", rlib.display())),
    }
}
