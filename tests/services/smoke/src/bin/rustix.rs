//! rustix makes its system calls in assembly, and finds the vDSO by itself.

use std::ptr;

use rustix::event::epoll;
use rustix::fs::{self, Dir, MemfdFlags, Mode, OFlags};
use rustix::mm::{self, MapFlags, ProtFlags};
use rustix::time::{ClockId, clock_gettime};
use rustix::{io, pipe, process, system};

fn main() -> io::Result<()> {
    let (reader, writer) = pipe::pipe()?;
    let poller = epoll::create(epoll::CreateFlags::CLOEXEC)?;
    let token = epoll::EventData::new_u64(7);
    epoll::add(&poller, &reader, token, epoll::EventFlags::IN)?;
    io::write(&writer, b"through a pipe")?;
    let mut events = Vec::with_capacity(4);
    epoll::wait(&poller, rustix::buffer::spare_capacity(&mut events), None)?;
    let mut text = [0; 32];
    let length = io::read(&reader, &mut text)?;
    println!(
        "{} {:?}",
        events[0].data.u64(),
        str::from_utf8(&text[..length])
    );

    let file = fs::memfd_create("page", MemfdFlags::CLOEXEC)?;
    fs::ftruncate(&file, 4096)?;
    let access = ProtFlags::READ | ProtFlags::WRITE;
    // SAFETY: the page is a fresh mapping, and is not used once it is unmapped.
    unsafe {
        let page = mm::mmap(ptr::null_mut(), 4096, access, MapFlags::SHARED, &file, 0)?;
        page.cast::<u8>().write_bytes(b'x', 4096);
        mm::munmap(page, 4096)?;
    }
    io::pread(&file, &mut text, 100)?;
    println!("{} {:?}", fs::fstat(&file)?.st_size, str::from_utf8(&text));

    let root = Dir::new(fs::open("/", OFlags::DIRECTORY, Mode::empty())?)?;
    println!(
        "{}",
        root.flatten().any(|entry| entry.file_name() == c"proc")
    );
    let times = [ClockId::Monotonic; 2].map(clock_gettime);
    let is_own_id = process::getpid().as_raw_nonzero().get() as u32 == std::process::id();
    println!(
        "{} {is_own_id} {:?}",
        times[0] <= times[1],
        system::uname().sysname()
    );
    Ok(())
}
