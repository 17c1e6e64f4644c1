//! Where the loader has put the executable, or the shared library that this runtime is part of.

use super::layout::PAGE;
use super::ranges::Span;
use super::sealed::{Startup, sealed};
use libc::{Elf64_Ehdr, Elf64_Phdr};

sealed! {
    pub static IMAGE: Span = Span::EMPTY;
    /// What the loader added to the addresses in the file.
    pub static BIAS: usize = 0;
}

unsafe extern "C" {
    safe static __ehdr_start: Elf64_Ehdr;
}

pub fn locate(startup: &Startup) {
    let start = &raw const __ehdr_start as usize;
    let loaded = || headers_of_type(libc::PT_LOAD);
    let linked_at = loaded().next().map_or(0, |header| header.p_vaddr);
    BIAS.set(start - linked_at as usize, startup);
    let end = loaded().map(|header| segment(header).end).max();
    let end = end.unwrap_or(start).next_multiple_of(PAGE);
    IMAGE.set(Span::new(start, end), startup);
}

pub fn is_main_program() -> bool {
    // SAFETY: always sound.
    !super::IS_HOSTED || IMAGE.contains(unsafe { libc::getauxval(libc::AT_PHDR) } as usize)
}

pub fn headers_of_type(kind: u32) -> impl Iterator<Item = &'static Elf64_Phdr> {
    // SAFETY: the linker maps the ELF header and the program headers that it points to.
    let headers = unsafe { program_headers(&__ehdr_start) };
    headers.iter().filter(move |header| header.p_type == kind)
}

pub fn segment(header: &Elf64_Phdr) -> Span {
    Span::sized(*BIAS + header.p_vaddr as usize, header.p_memsz as usize)
}

/// # Safety
/// The header must be that of a loaded object.
pub unsafe fn program_headers(file: &Elf64_Ehdr) -> &[Elf64_Phdr] {
    let table = core::ptr::from_ref(file) as usize + file.e_phoff as usize;
    // SAFETY: linkers put the table in the same segment.
    unsafe { core::slice::from_raw_parts(table as *const _, file.e_phnum.into()) }
}
