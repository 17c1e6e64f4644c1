//! The cold paths of the tests of ranges and promises, and the tests that take a loop.

use super::receive::buffers;
use crate::memory::blocks;
use crate::system::report::{Site, Violation};
use libc::{iovec, msghdr};
use stockade_abi::{Enumeration, Precondition, symbol};

#[unsafe(export_name = symbol!(refuse_range))]
extern "C" fn refuse_range(address: usize, length: usize, site: Option<&Site>) {
    let violation = Violation::Overrun {
        address,
        length,
        site,
    };
    violation.report();
}

#[unsafe(export_name = symbol!(refuse_promise))]
extern "C" fn refuse_promise(number: usize, site: Option<&Site>) {
    let broken = Precondition::numbered(number).unwrap_or(Precondition::Assertion);
    Violation::Promise { broken, site }.report();
}

/// Refuses a range that leaves its heap block.
pub fn test_block(address: usize, length: usize, site: Option<&Site>) {
    if !blocks::fit(address, length) {
        refuse_range(address, length, site);
    }
}

#[unsafe(export_name = symbol!(check_sent_iovec))]
unsafe extern "C" fn check_sent_iovec(vector: *const iovec, count: usize, site: Option<&Site>) {
    // SAFETY: the caller is about to have the kernel read the same array.
    for buffer in unsafe { buffers(vector, count) } {
        test_block(buffer.iov_base as usize, buffer.iov_len, site);
    }
}

#[unsafe(export_name = symbol!(check_sent_msghdr))]
unsafe extern "C" fn check_sent_msghdr(header: *const msghdr, site: Option<&Site>) {
    if !header.is_null() {
        // SAFETY: the caller is about to have the kernel read the same header and array.
        unsafe {
            let message = header.read_unaligned();
            let count = message.msg_iovlen.min(libc::c_int::MAX as usize);
            check_sent_iovec(message.msg_iov, count, site);
        }
    }
}
