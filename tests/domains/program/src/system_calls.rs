//! Lists of system calls, and what a domain can do to descriptors.

use crate::{Scenarios, bugs, kind};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use stockade::{Domain, Fault, FaultKind, sandbox};

pub const ALL: Scenarios = &[("lists", lists), ("descriptors", descriptors)];

static SILENT: Domain = Domain::persistent("silent").allow(&[]);
static READER: Domain = Domain::persistent("reader").allow(&[
    libc::SYS_openat,
    libc::SYS_read,
    libc::SYS_fcntl,
    libc::SYS_close,
]);

fn act(action: &str, path: &str) -> usize {
    match action {
        "allocate" => std::hint::black_box(vec![1_u8; 40 << 20]).len(),
        "read" => File::open(path).unwrap().read(&mut [0; 16]).unwrap(),
        "remove" => fs::remove_file(path).map_or(0, |()| 1),
        "limit" => {
            let no_core_dumps = libc::rlimit {
                rlim_cur: 0,
                rlim_max: 0,
            };
            // SAFETY: the call only reads its argument.
            usize::from(unsafe { libc::setrlimit(libc::RLIMIT_CORE, &no_core_dumps) } == 0)
        }
        bug => {
            bugs::commit(bug, 0);
            0
        }
    }
}

sandbox! {
    #[domain(SILENT)]
    fn silent(action: &str, path: &str) -> Result<usize, Fault> {
        Ok(act(action, path))
    }

    #[domain(READER)]
    fn reader(action: &str, path: &str) -> Result<usize, Fault> {
        Ok(act(action, path))
    }

    fn unlisted(action: &str, path: &str) -> Result<usize, Fault> {
        Ok(act(action, path))
    }

    fn write_and_close(descriptor: i32) -> (isize, i32) {
        // SAFETY: none. The descriptor is not this code's.
        unsafe { (libc::write(descriptor, c"X".as_ptr().cast(), 1), libc::close(descriptor)) }
    }
}

fn lists() {
    let path = std::env::temp_dir().join(format!("stockade-lists-{}", std::process::id()));
    let path = path.to_str().unwrap();
    fs::write(path, "text").unwrap();

    assert_eq!(silent("allocate", path), Ok(40 << 20));
    let fault = silent("limit", path).unwrap_err();
    assert_eq!(fault.kind(), FaultKind::SystemCall);
    assert_eq!(fault.detail(), format!("number {}", libc::SYS_prlimit64));
    assert_eq!(kind(silent("abort", path)), FaultKind::Abort);
    assert_eq!(kind(silent("panic", path)), FaultKind::Panic);
    let fault = silent("read", path).unwrap_err();
    assert_eq!(fault.kind(), FaultKind::SystemCall);
    assert_eq!(fault.detail(), format!("number {}", libc::SYS_openat));

    assert_eq!(kind(reader("remove", path)), FaultKind::SystemCall);
    assert_eq!(reader("read", path), Ok(4));
    // The control: without a list, the file goes.
    assert_eq!(unlisted("remove", path), Ok(1));
    assert!(!fs::exists(path).unwrap());
}

fn descriptors() {
    let (mut from, to) = io::pipe().unwrap();
    assert_eq!(write_and_close(to.as_raw_fd()), (-1, -1));
    // The domain holds no copy of the pipe, or this would wait for ever.
    drop(to);
    assert_eq!(from.read(&mut [0]).unwrap(), 0);
}
