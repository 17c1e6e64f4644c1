//! `lib/stockade/verify MODULE`: exits with 1 if it objects, and with 2 if it cannot read MODULE.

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
    let bytes = fs::read(&path).map_err(|error| error.to_string());
    match bytes.and_then(|bytes| stockade_verify::verify(&bytes)) {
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
