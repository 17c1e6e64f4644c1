//! Makes the call that the first argument names: into its own buffer, or with a second argument at
//! a victim that it was never given.

#[path = "../ui/auxiliary/victim.rs"]
#[allow(dead_code)]
mod victim;

use std::ffi::{c_char, c_int, c_void};
use std::hint::black_box;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::ptr::null_mut;

type Bytes = *mut u8;

unsafe extern "C" {
    fn inet_ntop(family: c_int, address: &u32, text: Bytes, size: u32) -> Bytes;
    fn inet_pton(family: c_int, text: *const c_char, address: Bytes) -> c_int;
    fn swprintf(to: Bytes, count: usize, format: &[u32; 2], ...) -> c_int;
    fn read(file: c_int, to: Bytes, count: usize) -> isize;
    fn strtok_r(text: Bytes, delimiters: *const c_char, rest: &mut Bytes) -> Bytes;
    fn strsep(rest: &mut Bytes, delimiters: *const c_char) -> Bytes;
    fn iconv_open(to: *const c_char, from: *const c_char) -> *mut c_void;
    fn iconv(
        with: *mut c_void,
        from: &mut *const c_char,
        left: &mut usize,
        to: &mut Bytes,
        room: &mut usize,
    ) -> usize;
    fn mbstowcs(to: Bytes, from: *const c_char, count: usize) -> usize;
    fn __stpncpy_chk(to: Bytes, from: *const c_char, count: usize, capacity: usize) -> Bytes;
    fn fdopen(file: c_int, mode: *const c_char) -> *mut c_void;
    fn getline(line: &mut Bytes, room: &mut usize, file: *mut c_void) -> isize;
    fn fread_unlocked(to: Bytes, size: usize, count: usize, file: *mut c_void) -> usize;
    fn sscanf(text: *const c_char, format: *const c_char, ...) -> c_int;
    fn vmsplice(pipe: c_int, parts: &[usize; 2], count: usize, flags: u32) -> isize;
    fn mincore(start: usize, length: usize, resident: Bytes) -> c_int;
    fn posix_madvise(start: Bytes, length: usize, advice: c_int) -> c_int;
    fn ioctl(file: c_int, request: u64, ...) -> c_int;
    fn syscall(number: i64, ...) -> i64;
    /// The real count has 64 bits and no sign.
    fn getcwd(to: Bytes, size: i32) -> Bytes;
    fn atexit(handler: extern "C" fn()) -> c_int;
    fn pthread_atfork(
        before: extern "C" fn(),
        parent: extern "C" fn(),
        child: extern "C" fn(),
    ) -> c_int;
    fn signal(number: c_int, handler: extern "C" fn()) -> usize;
    fn qsort(items: Bytes, count: usize, size: usize, compare: extern "C" fn(&u8, &u8) -> c_int);
}

const PAGE: usize = 4096;
const AF_INET: c_int = 2;
const MADV_DONTNEED_LOCKED: c_int = 24;
const FIONREAD: u64 = 0x541b;
const SYS_READ: i64 = 0;
const SYS_IOCTL: i64 = 16;

extern "C" fn nothing() {}

extern "C" fn compare(left: &u8, right: &u8) -> c_int {
    left.cmp(right) as c_int
}

/// # Safety
/// `to` must have room for a page beyond the next page boundary, and `input` must be a pipe.
unsafe fn write_by(call: &str, mut to: Bytes, input: c_int) {
    let page = to.wrapping_add(to.align_offset(PAGE));
    // SAFETY: The caller's promise, which the test breaks.
    unsafe {
        match call {
            "inet_ntop" => _ = inet_ntop(AF_INET, &1, to, black_box(u32::MAX)),
            "inet_pton" => _ = inet_pton(AF_INET, c"1.2.3.4".as_ptr(), to),
            "swprintf" => _ = swprintf(to, 4, &[b'a'.into(), 0]),
            "read_by_pointer" => {
                _ = black_box(read as unsafe extern "C" fn(_, _, usize) -> isize)(input, to, 4)
            }
            "strtok_r" => _ = strtok_r(null_mut(), c"\xa5".as_ptr(), &mut to.wrapping_sub(1)),
            "strsep" => _ = strsep(&mut to, c"\xa5".as_ptr()),
            "iconv" => {
                let converter = iconv_open(c"UCS-4LE".as_ptr(), c"UTF-8".as_ptr());
                iconv(converter, &mut c"ab".as_ptr(), &mut 2, &mut to, &mut 8);
            }
            "mbstowcs" => _ = mbstowcs(to, c"ab".as_ptr(), black_box(usize::MAX / 8)),
            "fortified" => _ = __stpncpy_chk(to, c"ab".as_ptr(), black_box(8), black_box(PAGE)),
            "getline" => _ = getline(&mut to, &mut 32, fdopen(input, c"r".as_ptr())),
            "unlocked" => _ = fread_unlocked(to, 2, 2, fdopen(input, c"r".as_ptr())),
            "sscanf" => _ = sscanf(c"word".as_ptr(), c"%s".as_ptr(), to),
            "vmsplice" => _ = vmsplice(input, &[to as usize, 4], 1, 0),
            "mincore" => _ = mincore(page.addr(), PAGE, to),
            "posix_madvise" => _ = posix_madvise(page, PAGE, MADV_DONTNEED_LOCKED),
            "narrow_count" => _ = getcwd(to, black_box(if *to == 0 { 64 } else { -1 })),
            "any_request" => _ = ioctl(input, black_box(FIONREAD), to),
            "any_number" => _ = syscall(black_box(SYS_READ), input, to, 4),
            "any_number_and_request" => {
                _ = syscall(black_box(SYS_IOCTL), input, black_box(FIONREAD), to)
            }
            "any_instruction" => std::arch::asm!(
                "syscall", inout("rax") black_box(SYS_READ) => _, in("rdi") input, in("rsi") to, in("rdx") 4,
                out("rcx") _, out("r11") _,
            ),
            "callbacks" => {
                atexit(nothing);
                pthread_atfork(nothing, nothing, nothing);
                signal(10, nothing);
                qsort(to.wrapping_sub(1), 8, 1, black_box(compare));
            }
            _ => panic!("no call is named {call}"),
        }
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let mut victim = black_box(vec![victim::PATTERN; 3 * PAGE]);
    let mut buffer = black_box(vec![0; 3 * PAGE]);
    // Each has a different first byte, which ends a token and sorts last.
    (victim[0], buffer[0]) = (u8::MAX, u8::MAX);
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"some input\n").unwrap();
    let distance = match arguments.len() {
        2 => 0,
        _ => victim::distance(buffer.as_ptr(), victim.as_ptr()),
    };
    // SAFETY: Without a second argument, this is the buffer.
    unsafe {
        write_by(
            &arguments[1],
            buffer.as_mut_ptr().wrapping_add(distance).wrapping_add(1),
            reader.as_raw_fd(),
        )
    };
    black_box(&buffer);
    victim::check(&victim[1..])
}
