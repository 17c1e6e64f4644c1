//! Finds and names the loaded objects.

use super::dynamic::Dynamic;
use super::executable::{BIAS, IMAGE, program_headers};
use super::print::c_text;
use super::ranges::Span;
use core::ffi::{c_char, c_int, c_void};
use core::fmt::{self, Display, Formatter};
use libc::{Dl_info, Elf64_Ehdr, Elf64_Phdr, dl_phdr_info};

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Shown as the object, the offset in it and, if it exports one there, the function.
#[derive(Clone, Copy)]
pub struct CodeAddress(pub usize);

impl CodeAddress {
    pub fn lookup(self) -> Option<Dl_info> {
        // SAFETY: all zeros is a valid value, and any address may be asked about.
        unsafe {
            let mut info = core::mem::zeroed();
            (libc::dladdr(self.0 as _, &mut info) != 0).then_some(info)
        }
    }
}

impl Display for CodeAddress {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Some(info) = self.lookup() else {
            return write!(f, "code at {:#x}", self.0);
        };
        // SAFETY: the loader gives null or C strings.
        let (path, function) = unsafe { (c_text(info.dli_fname), c_text(info.dli_sname)) };
        // An executable that is not position-independent is known by its absolute addresses.
        let is_ours = IMAGE.contains(self.0);
        let offset = self.0
            - if is_ours {
                *BIAS
            } else {
                info.dli_fbase as usize
            };
        write!(f, "{}+{offset:#x}", file_name(path.unwrap_or("?")))?;
        function.map_or(Ok(()), |function| write!(f, " ({function})"))
    }
}

pub struct Library<'a> {
    /// Empty for the executable.
    pub path: &'a str,
    pub bias: usize,
    /// How many objects the process has ever unloaded.
    pub unloads: usize,
    headers: &'a [Elf64_Phdr],
    module: usize,
    own_block: usize,
}

pub struct ThreadLocals<'a> {
    /// The library's number in each thread's table of blocks.
    pub module: usize,
    /// The calling thread's block, or 0 if it has none yet.
    pub block: usize,
    /// The initial values. The rest are zero.
    pub image: &'a [u8],
}

impl Library<'_> {
    fn span(&self, header: &Elf64_Phdr) -> Span {
        Span::sized(self.bias + header.p_vaddr as usize, header.p_memsz as usize)
    }

    /// Empty if there is none of that type.
    pub fn segment(&self, kind: u32) -> Span {
        let header = self.headers.iter().find(|it| it.p_type == kind);
        header.map_or(Span::EMPTY, |header| self.span(header))
    }

    /// The loaded segments that have a permission.
    pub fn loaded(&self, flag: u32) -> impl Iterator<Item = Span> {
        let has = move |it: &&Elf64_Phdr| it.p_type == libc::PT_LOAD && it.p_flags & flag != 0;
        self.headers.iter().filter(has).map(|it| self.span(it))
    }

    /// What the loader gave the segment, for `mprotect`.
    pub fn protection_at(&self, address: usize) -> c_int {
        let given = |flag, protection| match self.loaded(flag).any(|it| it.contains(address)) {
            true => protection,
            false => 0,
        };
        libc::PROT_READ | given(libc::PF_W, libc::PROT_WRITE) | given(libc::PF_X, libc::PROT_EXEC)
    }

    pub fn dynamic(&self) -> Dynamic<'_> {
        // SAFETY: the loader's lock keeps the library loaded.
        unsafe { Dynamic::new(self.segment(libc::PT_DYNAMIC), self.bias) }
    }

    pub fn stem(&self) -> &str {
        stem(self.path)
    }

    pub fn is_loader(&self) -> bool {
        // SAFETY: always sound.
        self.bias == unsafe { libc::getauxval(libc::AT_BASE) } as usize
    }

    pub fn thread_locals(&self) -> Option<ThreadLocals<'_>> {
        let header = self.headers.iter().find(|it| it.p_type == libc::PT_TLS)?;
        let image = Span::sized(
            self.bias + header.p_vaddr as usize,
            header.p_filesz as usize,
        );
        Some(ThreadLocals {
            module: self.module,
            block: self.own_block,
            // SAFETY: the loader keeps the image mapped.
            image: unsafe { crate::system::sys::entries(image) },
        })
    }

    /// The code that can be read, extended to whole pages, since all of a page can be executed.
    pub fn code(&self) -> impl Iterator<Item = Span> {
        const CODE: u32 = libc::PF_R | libc::PF_X;
        let is_code = |h: &&Elf64_Phdr| h.p_type == libc::PT_LOAD && h.p_flags & CODE == CODE;
        self.headers.iter().filter(is_code).map(|header| {
            let start = self.bias + header.p_vaddr as usize;
            let slack = start % crate::system::layout::PAGE;
            crate::system::sys::pages(start - slack, header.p_filesz as usize + slack)
        })
    }

    pub fn is_system(&self) -> bool {
        is_system(self.path)
    }
}

fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or(path)
}

/// Whether a Rust program without any foreign code would have loaded it too.
pub fn is_system(path: &str) -> bool {
    const STEMS: [&str; 9] = [
        "libc",
        "libdl",
        "libgcc_s",
        "libm",
        "libpthread",
        "librt",
        "libutil",
        "ld-linux-x86-64",
        "linux-vdso",
    ];
    STEMS.contains(&stem(path))
}

/// The loader's lock is held meanwhile, so only one thread at a time is in `visit`.
pub fn for_each(mut visit: &mut dyn FnMut(&Library)) {
    unsafe extern "C" fn call(info: *mut dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader describes a loaded object, and passes on the pointer given below.
        unsafe {
            let info = &*info;
            (*visit.cast::<&mut dyn FnMut(&Library)>())(&Library {
                path: c_text(info.dlpi_name).unwrap_or(""),
                bias: info.dlpi_addr as usize,
                unloads: info.dlpi_subs as usize,
                headers: core::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
                module: info.dlpi_tls_modid,
                own_block: info.dlpi_tls_data as usize,
            });
        }
        0
    }
    // SAFETY: `call` takes its last argument to be `visit`.
    unsafe { libc::dl_iterate_phdr(Some(call), (&raw mut visit).cast()) };
}

/// The start of the loader's `struct link_map`.
#[repr(C)]
struct LinkMap {
    bias: usize,
    path: *const c_char,
    dynamic: usize,
    next: Option<&'static LinkMap>,
}

/// The loader's `struct r_debug_extended`.
#[repr(C)]
struct Namespace {
    version: c_int,
    first: Option<&'static LinkMap>,
    for_debuggers: [usize; 3],
    /// Only there from version 2.
    next: *const Namespace,
}

/// As [`for_each`], and also for the namespaces of `dlmopen`, which the loader leaves out.
pub fn for_each_anywhere(visit: &mut dyn FnMut(&Library)) {
    unsafe extern "C" {
        static mut _r_debug: Namespace;
    }
    for_each(&mut |library| {
        visit(library);
        let mut namespace = &raw const _r_debug;
        // SAFETY: the loader's lock keeps the lists and their libraries as they are. A library that
        // was linked for address 0, as all are, has its header where it was loaded.
        unsafe {
            while library.path.is_empty()
                && (*namespace).version >= 2
                && !(*namespace).next.is_null()
            {
                namespace = (*namespace).next;
                let maps = core::iter::successors((*namespace).first, |map| map.next);
                for map in maps.filter(|map| map.bias != 0) {
                    visit(&Library {
                        path: c_text(map.path).unwrap_or(""),
                        bias: map.bias,
                        headers: program_headers(&*(map.bias as *const Elf64_Ehdr)),
                        module: 0,
                        own_block: 0,
                        ..*library
                    });
                }
            }
        }
    });
}
