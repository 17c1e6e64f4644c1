//! Vets a `DIR`, which lies where untrusted code can overwrite it, before libc follows it.

use super::check;
use crate::system::report::Site;
use stockade_abi::symbol;

/// The start of glibc's `struct __dirstream`.
#[repr(C)]
struct Directory {
    descriptor_and_lock: [i32; 2],
    /// How many bytes the kernel may put after the header.
    allocation: usize,
    /// How many it did. `readdir_r` can clear an inode number that starts anywhere among them.
    size: usize,
}

const HEADER_SIZE: usize = 48;

#[unsafe(export_name = symbol!(check_directory))]
unsafe extern "C" fn check_directory(directory: *const Directory, site: Option<&Site>) {
    if directory.is_null() {
        return;
    }
    check(directory as usize, HEADER_SIZE, site);
    // SAFETY: the caller is about to have libc read the same record.
    let Directory {
        allocation, size, ..
    } = unsafe { directory.read_unaligned() };
    let entries = allocation.max(size.saturating_add(size_of::<libc::ino_t>()));
    check(
        directory as usize,
        entries.saturating_add(HEADER_SIZE),
        site,
    );
}
