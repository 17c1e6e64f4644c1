//! Messages of two numbers and at most one descriptor. Only one is ever on its way in each
//! direction, so it is sent and received whole.

use super::{check, span};
use std::ffi::c_int;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::{io, ptr};

/// A control message that carries one descriptor.
#[repr(C)]
struct Rights {
    header: libc::cmsghdr,
    descriptor: c_int,
}

impl Rights {
    fn new(descriptor: c_int) -> Self {
        let header = libc::cmsghdr {
            cmsg_len: size_of::<libc::cmsghdr>() + size_of::<c_int>(),
            cmsg_level: libc::SOL_SOCKET,
            cmsg_type: libc::SCM_RIGHTS,
        };
        Self { header, descriptor }
    }
}

fn envelope(data: &mut libc::iovec, rights: Option<&mut Rights>) -> libc::msghdr {
    libc::msghdr {
        msg_name: ptr::null_mut(),
        msg_namelen: 0,
        msg_iov: data,
        msg_iovlen: 1,
        msg_controllen: rights.as_ref().map_or(0, |_| size_of::<Rights>()),
        msg_control: rights.map_or(ptr::null_mut(), |rights| ptr::from_mut(rights).cast()),
        msg_flags: 0,
    }
}

pub fn send(socket: &UnixStream, words: [i64; 2], file: Option<BorrowedFd>) -> io::Result<()> {
    let mut data = span(words.as_ptr().cast(), size_of_val(&words));
    let mut rights = file.map(|file| Rights::new(file.as_raw_fd()));
    let message = envelope(&mut data, rights.as_mut());
    // SAFETY: the message points to live locals.
    check(unsafe { libc::sendmsg(socket.as_raw_fd(), &message, libc::MSG_NOSIGNAL) } as i64)
        .map(drop)
}

/// `None` if the other end is closed.
pub fn receive(socket: &UnixStream) -> io::Result<Option<([i64; 2], Option<OwnedFd>)>> {
    let (mut words, mut rights) = ([0_i64; 2], Rights::new(-1));
    let mut data = span(words.as_mut_ptr().cast(), size_of_val(&words));
    let mut message = envelope(&mut data, Some(&mut rights));
    // SAFETY: the message points to live locals, and a descriptor that arrives has no other owner.
    unsafe {
        let length =
            check(libc::recvmsg(socket.as_raw_fd(), &mut message, libc::MSG_CMSG_CLOEXEC) as i64)?;
        let file = (rights.descriptor >= 0).then(|| OwnedFd::from_raw_fd(rights.descriptor));
        Ok((length > 0).then_some((words, file)))
    }
}
