//! Finds the policy that applies to this compilation.

use std::path::{Path, PathBuf};
use std::{env, fs};

use rustc_middle::ty::TyCtxt;
use rustc_session::output::out_filename;
use rustc_span::Symbol;
use rustc_span::def_id::LOCAL_CRATE;
use stockade_abi::variable;
use stockade_policy::{Error, FILE_NAME, Policy, locked_packages};

/// Set by the cargo front while the file exists, so that creating it makes cargo rebuild.
const PRESENCE_VARIABLE: &str = "STOCKADE_POLICY_FILE";
/// Set by `cargo stockade`. It asks for a report beside the executable, and changes nothing else.
const REPORT_VARIABLE: &str = "STOCKADE_REPORT";
/// Builds a program that compares its writes with the analysis as it runs.
const CHECKING_VARIABLE: &str = "STOCKADE_CHECK_ANALYSIS";
/// Lets a test reach with a small program the code for large ones.
const THRESHOLDS_VARIABLE: &str = "STOCKADE_THRESHOLDS";

/// Cargo runs rustc in the workspace's root for each of its members.
fn folder() -> PathBuf {
    env::current_dir().unwrap_or_default()
}

pub fn load() -> Result<Policy, Error> {
    Ok(Policy::load(&folder())?.unwrap_or_default())
}

/// The profile that `policy` exempts from isolation, if this compilation belongs to it.
pub fn exempt_profile(policy: &Policy, out_dir: Option<&Path>) -> Option<String> {
    // Cargo does not name the profile, but it writes to `<profile>/deps` or `<profile>/examples`.
    let folder = out_dir?.parent()?.file_name()?.to_str()?;
    let profile = if folder == "debug" { "dev" } else { folder };
    policy
        .unisolated_profiles
        .iter()
        .find(|name| *name == profile)
        .cloned()
}

/// Whether code may be made for `target`, which cannot be isolated. A crate of the workspace has the
/// policy in its folder, and cargo tells a dependency.
pub fn exempts_target(target: &str) -> Result<bool, Error> {
    let is_own = env::var_os("CARGO").is_none() || env::var_os("CARGO_PRIMARY_PACKAGE").is_some();
    let announced = env::var(variable!(unisolated_targets)).unwrap_or_default();
    Ok(match is_own {
        true => load()?.unisolated_targets.iter().any(|it| it == target),
        false => announced.split(' ').any(|it| it == target),
    })
}

/// Tells cargo to link again when the policy changes.
pub fn record_dependency(tcx: TyCtxt<'_>) {
    let file = folder().join(FILE_NAME);
    if file.exists() {
        tcx.sess
            .file_depinfo
            .lock()
            .insert(Symbol::intern(&file.to_string_lossy()));
    }
    record_variable(tcx, PRESENCE_VARIABLE);
}

/// Tells cargo to link again when another kind of executable is wanted.
pub fn record_modes(tcx: TyCtxt<'_>) {
    record_variable(tcx, CHECKING_VARIABLE);
    record_variable(tcx, THRESHOLDS_VARIABLE);
    // An executable that has its report also serves a build that wants none.
    if env::var_os(REPORT_VARIABLE).is_none() {
        record_variable(tcx, REPORT_VARIABLE);
    }
}

pub fn record_variable(tcx: TyCtxt<'_>, name: &str) {
    let value = env::var(name).ok().map(|value| Symbol::intern(&value));
    tcx.sess
        .env_depinfo
        .lock()
        .insert((Symbol::intern(name), value));
}

pub fn checks_analysis() -> bool {
    env::var_os(CHECKING_VARIABLE).is_some_and(|value| !value.is_empty() && value != "0")
}

/// The list that `llvm-passes/support/Thresholds.h` describes.
pub fn thresholds() -> Option<String> {
    env::var(THRESHOLDS_VARIABLE)
        .ok()
        .filter(|list| !list.is_empty())
}

/// Where the report's files go, without their extension, if a report is wanted.
pub fn report_path(tcx: TyCtxt<'_>) -> Option<String> {
    env::var_os(REPORT_VARIABLE)?;
    Some(format!("{}.stockade", output_path(tcx).display()))
}

/// The executable or library that this compilation links.
pub fn output_path(tcx: TyCtxt<'_>) -> PathBuf {
    let (outputs, name) = (tcx.output_filenames(()), tcx.crate_name(LOCAL_CRATE));
    let file = out_filename(tcx.sess, tcx.crate_types()[0], outputs, name);
    file.as_path().into()
}

/// Reports the mistakes that only the whole program reveals.
pub fn check(tcx: TyCtxt<'_>, policy: &Policy) {
    // A trusted crate may belong to another member of the workspace.
    let lock_file = fs::read_to_string(folder().join("Cargo.lock")).unwrap_or_default();
    let mut known = locked_packages(&lock_file);
    let linked = tcx.crates(()).iter().chain([&LOCAL_CRATE]);
    known.extend(linked.map(|&krate| tcx.crate_name(krate).to_string()));
    if let Err(error) = policy.check_crate_names(&known) {
        tcx.dcx().fatal(error.to_string());
    }

    let package = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    if let Some(package) = package.and_then(|package| package.canonicalize().ok())
        && package != folder()
        && package.join(FILE_NAME).exists()
    {
        let file = package.join(FILE_NAME);
        tcx.dcx().warn(format!(
            "{} is ignored: put it beside the workspace's manifest",
            file.display()
        ));
    }
}
