//! `lib/stockade/verify NAME.bc`, with `NAME.final.bc` beside it: exits with 1 if it objects, and
//! with 2 if it cannot read them.

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

fn main() -> ExitCode {
    let Ok([path]) =
        <[PathBuf; 1]>::try_from(Vec::from_iter(env::args_os().skip(1).map(PathBuf::from)))
    else {
        eprintln!("usage: verify MODULE");
        return ExitCode::from(2);
    };
    let read = |path| fs::read(path).map_err(|error| error.to_string());
    let both =
        read(path.clone()).and_then(|marked| Ok((marked, read(path.with_extension("final.bc"))?)));
    match both.and_then(|(marked, last)| stockade_verify::verify(&marked, Some(&last))) {
        Ok(verdict) => {
            print!("{verdict}");
            ExitCode::from(u8::from(!verdict.objections.is_empty()))
        }
        Err(error) => {
            eprintln!("error: {}: {error}", path.display());
            ExitCode::from(2)
        }
    }
}
