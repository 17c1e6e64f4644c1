//! The records behind a `FILE` in glibc. Programs inline parts of them, so their layout is stable.

use core::ffi::{c_int, c_void};
use libc::FILE;

const UNBUFFERED: c_int = 0x2;
const NO_READS: c_int = 0x4;
pub const NO_WRITES: c_int = 0x8;
pub const LINKED: c_int = 0x80;
pub const IN_BACKUP: c_int = 0x100;
const LINE_BUFFERED: c_int = 0x200;

pub const LOCK_SIZE: usize = 16;
/// What a stream that can never be wide has for its wide data.
pub const NO_WIDE_DATA: usize = usize::MAX;

/// The pointers into a stream's buffer, for bytes or for wide characters.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Areas {
    pub read_next: usize,
    pub read_end: usize,
    pub read_base: usize,
    pub write_base: usize,
    pub write_next: usize,
    pub write_end: usize,
    pub buffer_base: usize,
    pub buffer_end: usize,
    /// What `ungetc` pushed back. It changes places with the read area under [`IN_BACKUP`].
    pub save_base: usize,
    pub backup_base: usize,
    pub save_end: usize,
}

/// `struct _IO_FILE_plus`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct File {
    pub flags: c_int,
    pub areas: Areas,
    pub markers: usize,
    pub chain: usize,
    descriptor_and_more_flags: [c_int; 2],
    old_offset: i64,
    column_and_table_offset: [u8; 3],
    /// The buffer of an unbuffered stream.
    pub short_buffer: u8,
    pub lock: usize,
    offset: i64,
    pub converters: usize,
    pub wide_data: usize,
    kept_until_exit: [usize; 2],
    /// The pointer to this stream in the list of all, from glibc 2.40. Uninitialised before.
    pub link: usize,
    /// Positive for a wide stream.
    pub orientation: c_int,
    unused: [u8; 20],
    pub table: usize,
}

/// `struct _IO_wide_data`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct WideData {
    pub areas: Areas,
    states: [u64; 2],
    pub converters: [Converter; 2],
    pub short_buffer: libc::wchar_t,
    /// glibc vets a stream's own table before it calls through it, but not this one.
    pub table: usize,
}

/// `_IO_iconv_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Converter {
    /// It starts with a library's handle, and has a count of users if that is not null.
    pub step: usize,
    output: [usize; 2],
    pub flags: c_int,
    state: [c_int; 7],
}

pub const LAST_STEP: c_int = 1;
pub const STEP_SIZE: usize = 104;

const _: () = assert!(size_of::<File>() == 224 && size_of::<WideData>() == 232);

/// What follows the `File` of `open_memstream` and `open_wmemstream`.
#[repr(C)]
pub struct MemoryTail {
    unused: [usize; 2],
    /// Where the buffer's address and its size are reported.
    pub results: [usize; 2],
}

/// What follows the `File` of `popen`.
#[repr(C)]
pub struct ProcessTail {
    process: libc::pid_t,
    pub next: usize,
}

/// What follows the `File` of `fopencookie` and `fmemopen`.
#[repr(C)]
pub struct CookieTail {
    pub cookie: usize,
    /// To read, write, seek and close, each mangled with the thread's pointer guard.
    functions: [usize; 4],
}

/// The cookie of `fmemopen`.
#[repr(C)]
pub struct MemoryCookie {
    pub buffer: usize,
    owned_and_appending: [c_int; 2],
    pub size: usize,
    pub position: usize,
    pub length: usize,
}

/// `struct _IO_jump_t`.
#[repr(C)]
struct Table {
    zeros: [usize; 2],
    functions: [usize; 19],
}

const FINISH: usize = 0;
const OVERFLOW: usize = 1;
const TAKE: usize = 3;
const SET_BUFFER: usize = 9;
const READ: usize = 12;
const CLOSE: usize = 15;

unsafe extern "C" {
    pub static stdin: *mut FILE;
    pub static stdout: *mut FILE;
    static _IO_2_1_stdin_: File;
    safe static _IO_file_jumps: Table;
    safe static _IO_wfile_jumps: Table;
    fn _IO_str_overflow();
    pub safe fn _IO_list_lock();
    pub fn _IO_list_unlock();
    pub safe fn _IO_iter_begin() -> *mut FILE;
    pub fn ftrylockfile(file: *mut FILE) -> c_int;
    pub fn funlockfile(file: *mut FILE);
    pub safe fn __chk_fail() -> !;
}

/// An address among libc's variables, which include the standard streams' records.
pub fn variables() -> usize {
    &raw const _IO_2_1_stdin_ as usize
}

/// Whether this glibc uses [`File::link`].
pub fn is_doubly_linked() -> bool {
    // SAFETY: the record is a static of libc, and so this field is 0 if it is unused.
    unsafe { (&raw const _IO_2_1_stdin_.link).read_volatile() != 0 }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    File,
    /// Opened with the mode `m`. Its buffer is a mapping of the file, or may become one.
    Mapped,
    Process,
    Cookie,
    Memory,
    /// One that printf makes on its stack, and shows only to a handler that the program registered.
    Internal,
}

/// The kind of stream that has this table and whether it is wide, if the table is one of glibc's.
///
/// Only two of the tables have names, so the others are told by the functions that they share.
#[inline]
pub fn classify(table: usize) -> Option<(Kind, bool)> {
    /// The tables lie together, and take a few KiB.
    const NEAR: usize = 8 * 1024;
    let (file, wide_file) = (&_IO_file_jumps, &_IO_wfile_jumps);
    let address = |table: &Table| core::ptr::from_ref(table) as usize;
    if table == address(file) || table == address(wide_file) {
        return Some((Kind::File, table == address(wide_file)));
    }
    if table.abs_diff(address(file)) > NEAR || !table.is_multiple_of(align_of::<Table>()) {
        return None;
    }
    // SAFETY: this is within libc's image.
    let Table { zeros, functions } = unsafe { &*(table as *const Table) };
    let as_in = |other: &Table, slot: usize| functions[slot] == other.functions[slot];
    let is_wide = as_in(wide_file, TAKE);
    let kind = match () {
        () if *zeros != [0; 2] || functions[OVERFLOW] == 0 => return None,
        () if functions.contains(&0) => Kind::Internal,
        () if !as_in(file, FINISH) => {
            let grows = is_wide || functions[OVERFLOW] == _IO_str_overflow as *const () as usize;
            if grows { Kind::Memory } else { Kind::Internal }
        }
        () if !as_in(file, READ) => Kind::Cookie,
        () if !as_in(file, SET_BUFFER) => Kind::Mapped,
        () if !as_in(file, CLOSE) => Kind::Process,
        () => Kind::File,
    };
    Some((kind, is_wide))
}

impl File {
    /// Whether it is a stream of bytes on a descriptor.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.table == &raw const _IO_file_jumps as usize && self.orientation <= 0
    }

    /// A stream turns out to be a terminal, and so line-buffered, only as it gets its buffer.
    #[inline]
    pub fn may_flush_stdout(&self) -> bool {
        let is_prompt = self.flags & (LINE_BUFFERED | UNBUFFERED) != 0;
        self.flags & NO_READS == 0 && (is_prompt || self.areas.buffer_base == 0)
    }
}

impl WideData {
    /// Whether it is as `fopen` left it.
    #[inline]
    pub fn is_unused(&self) -> bool {
        // SAFETY: the areas are nothing but pointers.
        let pointers: [usize; 11] = unsafe { core::mem::transmute(self.areas) };
        self.table == &raw const _IO_wfile_jumps as usize
            && pointers.into_iter().fold(0, |all, pointer| all | pointer) == 0
    }
}

impl CookieTail {
    /// Whether the cookie is a [`MemoryCookie`]. Its functions have no names, but lie beside
    /// `fmemopen`.
    pub fn is_of_fmemopen(&self) -> bool {
        const NEAR: usize = 4 * 1024;
        const POINTER_GUARD: usize = 0x30;
        // SAFETY: the ABI keeps the guard there, in the thread's control block.
        let guard =
            unsafe { *((crate::system::sys::thread_pointer() + POINTER_GUARD) as *const usize) };
        let fmemopen = libc::fmemopen as *const c_void as usize;
        let is_near =
            |mangled: &usize| (mangled.rotate_right(17) ^ guard).abs_diff(fmemopen) < NEAR;
        self.functions.iter().any(is_near)
    }
}
