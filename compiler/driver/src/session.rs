//! Decides whether a compilation is isolated, and sets rustc's options to match.

mod archive;
mod crate_types;
mod library;
mod prepared_std;
mod split;

use std::env;
use std::process::ExitCode;

use rustc_driver::{Callbacks, Compilation};
use rustc_interface::interface::{Compiler, Config};
use rustc_middle::middle::dependency_format::Linkage;
use rustc_middle::ty::TyCtxt;
use rustc_session::EarlyDiagCtxt;
use rustc_session::config::{
    CrateType, DebugInfo, LinkerPluginLto, LtoCli, Options, OutputType, PrintKind, Strip,
};
use rustc_span::def_id::LOCAL_CRATE;
use stockade_abi::stamp::Stamp;
use stockade_abi::{Enumeration, variable};
use stockade_policy::{FILE_NAME, Policy, TARGET};

use self::archive::Archive;
use self::library::Library;
use self::split::Remainder;
use crate::{hooks, plugin, policy, toolchain};

#[derive(Default)]
enum Product {
    /// An rlib, a build script, or a run that links nothing.
    #[default]
    Other,
    Isolated(Policy),
    /// An executable in the named profile, which the policy exempts.
    Exempt(String),
    /// A library that is not isolated, or whose isolated types are left to further compilations.
    NativeLibrary(Library),
    /// Anything for a target that cannot be isolated, which is compiled as by stock Rust.
    OtherTarget,
}

#[derive(Default)]
pub struct Stockade {
    product: Product,
    /// Line tables were turned on only so that a violation can name its line.
    drop_debug_info: bool,
    remainder: Remainder,
    archive: Option<Archive>,
}

impl Stockade {
    /// What is left to do once rustc has succeeded.
    pub fn finish(self) -> ExitCode {
        let early = EarlyDiagCtxt::new(self.remainder.error_format);
        let finished = self.archive.map_or(Ok(()), Archive::make_private);
        match finished.and_then(|()| self.remainder.compile()) {
            Ok(status) => status,
            Err(error) => early.early_fatal(format!("cannot finish the library: {error}")),
        }
    }
}

impl Callbacks for Stockade {
    fn config(&mut self, config: &mut Config) {
        let early = EarlyDiagCtxt::new(config.opts.error_format);
        let mut types = crate_types::expected(config);
        let opts = &mut config.opts;
        opts.trimmed_def_paths = true;
        let target = opts.target_triple.tuple();
        if target != TARGET {
            let is_exempt = || {
                policy::exempts_target(target)
                    .unwrap_or_else(|error| early.early_fatal(error.to_string()))
            };
            if makes_code(opts) && !is_exempt() {
                early.early_fatal(format!(
                    "Stockade isolates programs for {TARGET} only, not {target}. To build without \
                     isolation, set `isolate = false` under `[target.{target}]` in stockade.toml"
                ));
            }
            self.product = Product::OtherTarget;
            return;
        }
        hooks::install();
        if links_program(opts, &types) {
            let policy =
                policy::load().unwrap_or_else(|error| early.early_fatal(error.to_string()));
            self.product = match policy::exempt_profile(&policy, config.output_dir.as_deref()) {
                Some(profile) => Product::Exempt(profile),
                None => Product::Isolated(policy),
            };
        } else if links(opts) && types.iter().any(library::is_native) {
            let library = Library::new(opts, config.output_dir.as_deref())
                .unwrap_or_else(|error| early.early_fatal(error.to_string()));
            self.remainder = split::divide(opts, &mut types, library.is_isolated());
            self.product = match library.is_isolated() && types.iter().all(library::is_isolable) {
                true => Product::Isolated(library.policy),
                false => Product::NativeLibrary(library),
            };
        }

        let isolated = matches!(self.product, Product::Isolated(_));
        if opts.debuginfo == DebugInfo::None {
            opts.debuginfo = DebugInfo::LineTablesOnly;
            self.drop_debug_info = !isolated || opts.cg.strip != Strip::None;
        }
        // The passes tell std's lines from the user's by their paths under `/rustc`.
        opts.unstable_opts.translate_remapped_path_to_local_path = false;
        opts.unstable_opts
            .llvm_plugins
            .push(plugin::path().display().to_string());
        // It would let an unchecked index vouch for a later, checked use of it.
        opts.unstable_opts
            .mir_enable_passes
            .push(("SsaRangePropagation".into(), false));
        opts.cg.no_prepopulate_passes = false;
        opts.cg.embed_bitcode = true;
        // For a library this stops at the pipeline that precedes LTO.
        if isolated || types == [CrateType::Rlib] {
            opts.cg.lto = LtoCli::Fat;
        }
        if isolated {
            opts.cg.prefer_dynamic = false;
            opts.cg.linker_plugin_lto = LinkerPluginLto::Disabled;
            match types[0] {
                CrateType::StaticLib => archive::bundle_runtime(opts),
                CrateType::Cdylib => opts.cg.link_args.extend(toolchain::library_link_args()),
                _ => opts.cg.link_args.extend(toolchain::link_args()),
            }
            // LLVM's index of addresses is wrong where units share a section, as all do here, and
            // gdb believes it. Without it, debuggers read each unit's own ranges.
            opts.unstable_opts.no_generate_arange_section = true;
            config.override_queries = Some(prepared_std::withhold_crates);
        }
    }

    fn after_expansion(&mut self, _: &Compiler, tcx: TyCtxt<'_>) -> Compilation {
        match &self.product {
            Product::Other => {}
            Product::OtherTarget => policy::record_variable(tcx, variable!(unisolated_targets)),
            Product::NativeLibrary(library) => library.record_dependencies(tcx),
            Product::Isolated(_) | Product::Exempt(_) => {
                policy::record_dependency(tcx);
                policy::record_modes(tcx);
            }
        }
        Compilation::Continue
    }

    fn after_analysis(&mut self, _: &Compiler, tcx: TyCtxt<'_>) -> Compilation {
        if !tcx.sess.opts.output_types.should_codegen() {
            return Compilation::Continue;
        }
        let mut options = vec![("drop-debug-info", self.drop_debug_info.to_string())];
        match &self.product {
            Product::Isolated(policy) => {
                check_isolable(tcx, policy);
                self.archive = Archive::of(tcx);
                policy::check(tcx, policy);
                options.extend(isolation_options(tcx, policy));
            }
            Product::Exempt(profile) => tcx.dcx().warn(format!(
                "`{}` is not isolated: stockade.toml turns isolation off for the `{profile}` profile",
                tcx.crate_name(LOCAL_CRATE)
            )),
            Product::NativeLibrary(library) => library.check(tcx),
            Product::OtherTarget => {
                if tcx.crate_types().iter().any(|&kind| kind != CrateType::Rlib) {
                    tcx.dcx().warn(format!(
                        "`{}` is not isolated: stockade.toml turns isolation off for {}",
                        tcx.crate_name(LOCAL_CRATE),
                        tcx.sess.opts.target_triple.tuple()
                    ));
                }
                return Compilation::Continue;
            }
            Product::Other => {}
        }
        if let Err(error) = plugin::configure(&options) {
            tcx.dcx()
                .fatal(format!("cannot load Stockade's passes: {error}"));
        }
        Compilation::Continue
    }
}

fn makes_code(opts: &Options) -> bool {
    // Every other request ends the compilation.
    let of_the_link = [PrintKind::LinkArgs, PrintKind::NativeStaticLibs];
    opts.prints.iter().all(|it| of_the_link.contains(&it.kind))
        && opts.output_types.should_codegen()
}

fn links(opts: &Options) -> bool {
    makes_code(opts) && opts.output_types.contains_key(&OutputType::Exe)
}

fn links_program(opts: &Options, types: &[CrateType]) -> bool {
    // Cargo gives a binary of any name `CARGO_BIN_NAME`, and a build script none.
    let build_script = opts
        .crate_name
        .as_ref()
        .is_some_and(|name| name.starts_with("build_script_"))
        && env::var_os("CARGO_BIN_NAME").is_none()
        && !opts.test;
    types.contains(&CrateType::Executable) && !build_script && links(opts)
}

fn check_isolable(tcx: TyCtxt<'_>, policy: &Policy) {
    let &[kind] = tcx.crate_types() else {
        tcx.dcx()
            .fatal("Stockade needs an executable built alone, with no other crate type");
    };
    if let Some(setting) = policy
        .demand_on_process()
        .filter(|_| library::is_isolable(&kind))
    {
        tcx.dcx().fatal(format!(
            "{FILE_NAME} sets {setting}, which the {kind} of `{}` cannot have, since its host owns \
             the process: remove that setting",
            tcx.crate_name(LOCAL_CRATE)
        ));
    }
    let linkages = &tcx.dependency_formats(())[&kind];
    let mut dynamic = linkages
        .iter_enumerated()
        .filter(|(_, linkage)| **linkage == Linkage::Dynamic);
    if let Some((krate, _)) = dynamic.next_back() {
        let name = tcx.crate_name(krate);
        tcx.dcx().fatal(format!("cannot isolate a program that links the Rust dylib `{name}`: build that crate as an rlib"));
    }
    if tcx.sess.crt_static(Some(kind)) {
        tcx.dcx().fatal("cannot isolate a program built with crt-static: the runtime hooks the shared C library");
    }
}

fn isolation_options(tcx: TyCtxt<'_>, policy: &Policy) -> Vec<(&'static str, String)> {
    let is_library = tcx.crate_types() != [CrateType::Executable];
    let stamp = policy.stamp(&toolchain::build_id(), is_library);
    let division = Stamp(&stamp).division();
    let mut options = vec![
        ("stamp", stamp),
        ("region-size", division.region_size().to_string()),
        ("confinement", policy.confinement.name().to_string()),
        ("aborts", (!policy.audit).to_string()),
        ("library", is_library.to_string()),
        ("program", tcx.crate_name(LOCAL_CRATE).to_string()),
        ("solver", toolchain::file("solver").display().to_string()),
        ("min-safe-percent", policy.min_safe_percent.to_string()),
        ("check-analysis", policy::checks_analysis().to_string()),
    ];
    if division.has_arenas() {
        options.push(("slot-size", division.slot_size.to_string()));
    }
    options.extend(prepared_std::module(tcx).map(|path| ("std", path.display().to_string())));
    options.extend(policy::report_path(tcx).map(|path| ("report", path)));
    options.extend(policy::thresholds().map(|list| ("thresholds", list)));
    options.extend(policy.budget.map(|steps| ("budget", steps.to_string())));
    options.extend(
        policy
            .trusted
            .iter()
            .map(|trusted| ("trusted", trusted.name.clone())),
    );
    options
}
