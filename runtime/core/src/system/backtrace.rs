//! The backtrace of a violation. It allocates nothing, since the heap may be what failed.

use super::executable::{self, BIAS, IMAGE};
use super::library::CodeAddress;
use super::print::{c_text, print};
use super::ranges::Span;
use super::sys::{self, bounds};
use core::cell::Cell;
use core::ffi::CStr;
use libc::{Elf64_Ehdr, Elf64_Shdr, Elf64_Sym};
use stockade_abi::section;

const SHT_SYMTAB: u32 = 2;
const STT_FUNC: u8 = 2;

pub fn print_if_wanted() {
    /// Printing may run checked code, which may itself be stopped.
    #[thread_local]
    static PRINTING: Cell<bool> = Cell::new(false);

    // SAFETY: `getenv` returns null or a C string.
    let wanted = unsafe { c_text(libc::getenv(c"RUST_BACKTRACE".as_ptr())) };
    if matches!(wanted, None | Some("0")) {
        return print(format_args!(
            "note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace"
        ));
    }
    if PRINTING.replace(true) {
        return;
    }
    print_frames();
    PRINTING.set(false);
}

fn print_frames() {
    let mut frames = [0usize; 100];
    // SAFETY: the length is the array's.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr().cast(), frames.len() as i32) };
    let executable = Executable::map();
    let runtime = bounds!(section!(runtime_text));
    let frames = frames.iter().take(count as usize);
    print(format_args!("stack backtrace:"));
    for (index, &frame) in frames.filter(|&&at| !runtime.contains(at)).enumerate() {
        // A return address may lie just past the function that made the call.
        let call = CodeAddress(frame - 1);
        match executable.as_ref().and_then(|file| file.function(call.0)) {
            Some(symbol) => {
                let name = rustc_demangle::demangle(symbol);
                print(format_args!("{index:4}: {name:#}\n             at {call}"));
            }
            None => print(format_args!("{index:4}: {call}")),
        }
    }
}

/// The executable's file, for its symbol table, which the loader does not map.
struct Executable(Span);

impl Executable {
    fn map() -> Option<Self> {
        let path = match executable::is_main_program() {
            true => c"/proc/self/exe".as_ptr(),
            false => CodeAddress(IMAGE.start).lookup()?.dli_fname,
        };
        let flags = libc::O_RDONLY | libc::O_CLOEXEC;
        let (read, private) = (libc::PROT_READ as usize, libc::MAP_PRIVATE as usize);
        // SAFETY: the descriptor and the mapping are new, and nobody else sees them.
        unsafe {
            let file = sys::call(libc::SYS_open, [path as usize, flags as usize]).ok()?;
            let size = sys::call(libc::SYS_lseek, [file, 0, libc::SEEK_END as usize]).unwrap_or(0);
            let start = sys::call(libc::SYS_mmap, [0, size, read, private, file, 0]);
            let _ = sys::call(libc::SYS_close, [file]);
            Some(Self(Span::sized(start.ok()?, size)))
        }
    }

    /// `T` is a byte or one of ELF's structures, for which any contents are valid.
    fn table<T>(&self, offset: u64, bytes: u64) -> Option<&[T]> {
        let span = Span::sized(self.0.start.saturating_add(offset as usize), bytes as usize);
        let fits = self.0.covers(span) && span.start.is_multiple_of(align_of::<T>());
        // SAFETY: the span is aligned, and mapped for as long as `self` lives.
        fits.then(|| unsafe { sys::entries(span) })
    }

    fn function(&self, address: usize) -> Option<&str> {
        let address = IMAGE.contains(address).then(|| (address - *BIAS) as u64)?;
        let header: &Elf64_Ehdr = self.table(0, size_of::<Elf64_Ehdr>() as u64)?.first()?;
        let size = u64::from(header.e_shnum) * u64::from(header.e_shentsize);
        let sections: &[Elf64_Shdr] = self.table(header.e_shoff, size)?;
        let symbols = sections.iter().find(|it| it.sh_type == SHT_SYMTAB)?;
        let names = sections.get(symbols.sh_link as usize)?;
        let names: &[u8] = self.table(names.sh_offset, names.sh_size)?;
        let symbols: &[Elf64_Sym] = self.table(symbols.sh_offset, symbols.sh_size)?;
        let symbol = symbols.iter().find(|it| {
            it.st_info & 0xf == STT_FUNC && address.wrapping_sub(it.st_value) < it.st_size
        })?;
        let name = CStr::from_bytes_until_nul(names.get(symbol.st_name as usize..)?);
        name.ok()?.to_str().ok()
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: nothing borrows from the mapping any more.
        let _ = unsafe { sys::call(libc::SYS_munmap, [self.0.start, self.0.len()]) };
    }
}
