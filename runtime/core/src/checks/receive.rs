//! The calls in which the kernel finds its buffers through headers and vectors.
//!
//! `readv` has its vector copied before anything is written, so a check beforehand is enough.
//! `recvmmsg` reads each header only after it has written the message before, and `recvmsg` reads the
//! room for the sender's address again after the data. Those two are given private copies.

use super::bounds::test_block;
use super::{check, scratch, take_site};
use crate::system::report::Site;
use crate::system::sys::{self, Outcome};
use core::ffi::{c_int, c_uint};
use core::slice::from_raw_parts_mut;
use libc::{iovec, mmsghdr, msghdr, timespec};
use stockade_abi::symbol;

/// The kernel refuses a longer vector before it writes anything.
const MAX_IOVECS: usize = libc::UIO_MAXIOV as usize;

/// Enough for batches of 64 messages with one buffer each.
const HEADERS_ON_STACK: usize = 64 * size_of::<mmsghdr>();
const IOVECS_ON_STACK: usize = 64 * size_of::<iovec>();

#[unsafe(export_name = symbol!(check_iovec))]
unsafe extern "C" fn check_iovec(vector: *const iovec, count: usize, site: Option<&Site>) {
    // SAFETY: the caller is about to have the kernel read the same array.
    for buffer in unsafe { buffers(vector, count) } {
        check(buffer.iov_base as usize, buffer.iov_len, site);
        test_block(buffer.iov_base as usize, buffer.iov_len, site);
    }
}

/// # Safety
/// The entries that the kernel would follow must be there.
pub unsafe fn buffers(vector: *const iovec, count: usize) -> impl Iterator<Item = iovec> {
    // The kernel takes the count as an `int`.
    let used = 0..used_length(vector, count as c_int as usize);
    // SAFETY: the caller's promise.
    used.map(move |index| unsafe { vector.add(index).read_unaligned() })
}

/// How many entries of a vector the kernel will follow.
fn used_length(vector: *const iovec, count: usize) -> usize {
    if vector.is_null() || count > MAX_IOVECS {
        0
    } else {
        count
    }
}

#[unsafe(export_name = symbol!(check_msghdr))]
unsafe extern "C" fn check_msghdr(header: *const msghdr, site: Option<&Site>) {
    if header.is_null() {
        return;
    }
    // SAFETY: the caller is about to have the kernel read the same header.
    let message = unsafe { header.read_unaligned() };
    let longest_name = size_of::<libc::sockaddr_storage>();
    let name = (
        message.msg_name,
        longest_name.min(message.msg_namelen as usize),
    );
    for (buffer, length) in [name, (message.msg_control, message.msg_controllen)] {
        if !buffer.is_null() {
            check(buffer as usize, length, site);
        }
    }
    let count = used_length(message.msg_iov, message.msg_iovlen);
    // SAFETY: as above.
    unsafe { check_iovec(message.msg_iov, count, site) };
}

/// Points `copies` at private vectors, checks their buffers, and calls `receive`.
unsafe fn with_private_vectors(
    copies: &mut [mmsghdr],
    site: Option<&Site>,
    receive: &dyn Fn(*mut mmsghdr) -> Outcome,
) -> Outcome {
    let length = |copy: &mmsghdr| used_length(copy.msg_hdr.msg_iov, copy.msg_hdr.msg_iovlen);
    let size = copies.iter().map(length).sum::<usize>() * size_of::<iovec>();
    // SAFETY: the scratch has room for all the vectors, which the kernel would have read.
    let outcome = scratch::with_bytes::<IOVECS_ON_STACK, _>(size, |mut next| unsafe {
        for copy in &mut *copies {
            let size = length(copy) * size_of::<iovec>();
            if size != 0 {
                next.copy_from_nonoverlapping(copy.msg_hdr.msg_iov.cast(), size);
                copy.msg_hdr.msg_iov = next.cast();
                next = next.add(size);
            }
            check_msghdr(&copy.msg_hdr, site);
        }
        receive(copies.as_mut_ptr())
    });
    outcome.unwrap_or(Err(libc::ENOMEM))
}

/// Writes the fields that the kernel writes.
unsafe fn copy_back(copy: &msghdr, header: *mut msghdr) {
    // SAFETY: the caller has checked the header.
    unsafe {
        if !copy.msg_name.is_null() {
            (&raw mut (*header).msg_namelen).write_unaligned(copy.msg_namelen);
        }
        (&raw mut (*header).msg_controllen).write_unaligned(copy.msg_controllen);
        (&raw mut (*header).msg_flags).write_unaligned(copy.msg_flags);
    }
}

/// `recvmmsg`, of which `receive` makes the call itself with the headers that it is given.
///
/// # Safety
/// As for the system call.
#[inline(never)]
pub unsafe fn many(
    headers: *mut mmsghdr,
    count: c_uint,
    timeout: *mut timespec,
    site: Option<&Site>,
    receive: &dyn Fn(*mut mmsghdr) -> Outcome,
) -> Outcome {
    if !timeout.is_null() {
        check(timeout as usize, size_of::<timespec>(), site);
    }
    if headers.is_null() {
        return receive(headers);
    }
    let size = count as usize * size_of::<mmsghdr>();
    check(headers as usize, size, site);
    // SAFETY: the scratch has room for the headers, which were just checked.
    let outcome = scratch::with_bytes::<HEADERS_ON_STACK, _>(size, |bytes| unsafe {
        bytes.copy_from_nonoverlapping(headers.cast(), size);
        let copies = from_raw_parts_mut(bytes.cast::<mmsghdr>(), count as usize);
        let received = with_private_vectors(copies, site, receive)?;
        for (index, copy) in copies.iter().enumerate().take(received) {
            let header = headers.add(index);
            copy_back(&copy.msg_hdr, &raw mut (*header).msg_hdr);
            (&raw mut (*header).msg_len).write_unaligned(copy.msg_len);
        }
        Ok(received)
    });
    outcome.unwrap_or(Err(libc::ENOMEM))
}

fn from_libc(result: isize) -> Outcome {
    // SAFETY: libc returns the calling thread's errno.
    usize::try_from(result).map_err(|_| unsafe { *libc::__errno_location() })
}

#[unsafe(export_name = concat!(symbol!(stand_in_prefix), "recvmmsg"))]
unsafe extern "C" fn checked_recvmmsg(
    socket: c_int,
    headers: *mut mmsghdr,
    count: c_uint,
    flags: c_int,
    timeout: *mut timespec,
) -> c_int {
    // SAFETY: the caller follows the contract of the libc function.
    let outcome = unsafe {
        many(headers, count, timeout, take_site(), &|copies| {
            from_libc(libc::recvmmsg(socket, copies, count, flags, timeout) as isize)
        })
    };
    sys::to_libc(outcome) as c_int
}

#[unsafe(export_name = concat!(symbol!(stand_in_prefix), "recvmsg"))]
unsafe extern "C" fn checked_recvmsg(socket: c_int, header: *mut msghdr, flags: c_int) -> isize {
    let site = take_site();
    // SAFETY: the caller follows the contract of the libc function, and the header is checked.
    unsafe {
        if header.is_null() {
            return libc::recvmsg(socket, header, flags);
        }
        check(header as usize, size_of::<msghdr>(), site);
        let mut copy = [mmsghdr {
            msg_hdr: header.read_unaligned(),
            msg_len: 0,
        }];
        let outcome = with_private_vectors(&mut copy, site, &|copy| {
            from_libc(libc::recvmsg(socket, &raw mut (*copy).msg_hdr, flags))
        });
        sys::to_libc(outcome.inspect(|_| copy_back(&copy[0].msg_hdr, header)))
    }
}
