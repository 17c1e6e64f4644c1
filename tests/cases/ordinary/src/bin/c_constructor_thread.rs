//! A library constructor starts a thread before `main`. Later the thread calls Rust, which
//! allocates, and then it ends with `pthread_exit`.
use std::os::unix::process::CommandExt;
use std::{env, ffi::c_void, process::Command};

type Callback = unsafe extern "C" fn(*mut c_void, i64) -> i64;

extern "C" {
    fn run_on_early_thread(f: Callback, data: *mut c_void) -> i64;
}

unsafe extern "C" fn job(data: *mut c_void, value: i64) -> i64 {
    (*data.cast::<Vec<String>>()).push(format!("job {value}"));
    value * 3
}

fn main() {
    if env::var_os("START_EARLY_THREAD").is_none() {
        let error = Command::new(env::current_exe().unwrap())
            .env("START_EARLY_THREAD", "1")
            .exec();
        panic!("cannot restart: {error}");
    }
    let mut log = vec![String::from("main")];
    assert_eq!(
        // SAFETY: `job` expects this vector, and the call waits for it.
        unsafe { run_on_early_thread(job, (&raw mut log).cast()) },
        42
    );
    assert_eq!(log, ["main", "job 14"]);
    println!("ok");
}
