//! The UI tests: one behaviour per file, in a folder that names how the program must end.
//! `./x.py test ui` runs this.

mod diagnostics;
mod execute;

use std::path::{Path, PathBuf};
use std::{env, process};

use ui_test::color_eyre::Result;
use ui_test::spanned::Spanned;
use ui_test::status_emitter::Text;
use ui_test::{Args, CommandBuilder, Config};

/// Makes this program compile and run one test, standing in for ui_test's compiler.
const EXECUTE: &str = "--execute";

const ABORTED: i32 = 134;

/// Each folder, with the exit status of its programs and whether they report a violation.
const FOLDERS: [(&str, i32, bool); 5] = [
    ("pass", 0, false),
    ("contained", 0, false),
    ("fail", ABORTED, true),
    ("panic", 101, false),
    ("abort", ABORTED, false),
];

fn path_from_env(name: &str) -> PathBuf {
    env::var_os(name)
        .unwrap_or_else(|| panic!("{name} is not set; use `./x.py test ui`"))
        .into()
}

fn config(folder: &str, status: i32, violates: bool, args: &Args) -> Result<Config> {
    let mut program = CommandBuilder::cmd(env::current_exe()?);
    program.args.push(EXECUTE.into());
    program.envs.push(("RUST_BACKTRACE".into(), None));
    let mut config = Config {
        host: Some("x86_64-unknown-linux-gnu".into()),
        root_dir: folder.into(),
        out_dir: path_from_env("UI_OUTPUT"),
        program,
        bless_command: Some("./x.py test ui --bless".into()),
        diagnostic_extractor: diagnostics::extract,
        ..Config::dummy()
    };
    config.comment_defaults.base().exit_status = Spanned::dummy(status).into();
    config.comment_defaults.base().require_annotations = Spanned::dummy(violates).into();
    config.stderr_filter("0x[0-9a-f]+", "$$ADDRESS");
    config.stderr_filter(r"(thread '[^']*') \(\d+\)", "$1 ($$ID)");
    config.stderr_filter(r"\S*library/(\S+\.rs)(:\d+)+", "$$STD/$1");
    config.with_args(args);
    Ok(config)
}

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let [mode, test, flags @ ..] = arguments.as_slice()
        && mode == EXECUTE
    {
        process::exit(execute::with_control(Path::new(test), flags)?);
    }
    execute::build_auxiliary_crates()?;
    let args = Args::test()?;
    let configs = FOLDERS
        .into_iter()
        .map(|(folder, status, violates)| config(folder, status, violates, &args))
        .collect::<Result<_>>()?;
    ui_test::run_tests_generic(
        configs,
        ui_test::default_file_filter,
        |_, _| {},
        Text::verbose(),
    )
}
