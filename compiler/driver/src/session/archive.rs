//! A `staticlib` carries its runtime into a link that may hold other isolated libraries, or be an
//! isolated executable. So the runtime's symbols and sections get names of their own.

use std::path::PathBuf;
use std::process::Command;
use std::{fs, io};

use rustc_hir::attrs::NativeLibKind;
use rustc_middle::ty::TyCtxt;
use rustc_session::config::{CrateType, Options};
use rustc_session::search_paths::{PathKind, SearchPath};
use rustc_session::utils::NativeLib;
use rustc_span::def_id::LOCAL_CRATE;

use crate::{policy, toolchain};

pub fn bundle_runtime(opts: &mut Options) {
    let folder = toolchain::file(toolchain::LIBRARY_FOLDER);
    opts.search_paths
        .push(SearchPath::new(PathKind::Native, folder));
    opts.libs.push(NativeLib {
        name: toolchain::LIBRARY_RUNTIME.into(),
        new_name: None,
        kind: NativeLibKind::Static {
            bundle: None,
            whole_archive: None,
            export_symbols: None,
        },
        verbatim: Some(true),
    });
}

pub struct Archive {
    path: PathBuf,
    objcopy: PathBuf,
    /// Differs between any two crates.
    suffix: String,
}

impl Archive {
    pub fn of(tcx: TyCtxt<'_>) -> Option<Archive> {
        (tcx.crate_types() == [CrateType::StaticLib]).then(|| Archive {
            path: policy::output_path(tcx),
            objcopy: tcx
                .sess
                .target_tlib_path
                .dir
                .with_file_name("bin/rust-objcopy"),
            suffix: format!("{:016x}", tcx.stable_crate_id(LOCAL_CRATE).as_u64()),
        })
    }

    pub fn make_private(self) -> io::Result<()> {
        let renames = toolchain::file(toolchain::LIBRARY_FOLDER).join("renames");
        let options = fs::read_to_string(renames)?.replace("{}", &self.suffix);
        let output = Command::new(self.objcopy)
            .args(options.lines())
            .arg(&self.path)
            .env("LD_LIBRARY_PATH", toolchain::file(".."))
            .output()?;
        if output.status.success() {
            return Ok(());
        }
        // Its runtime would clash with any other.
        fs::remove_file(self.path)?;
        Err(io::Error::other(String::from_utf8_lossy(&output.stderr)))
    }
}
