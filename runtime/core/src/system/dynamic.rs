//! Reads the dynamic section of a loaded object, and the tables that it points to.

use super::ranges::Span;
use super::sys;
use core::ffi::CStr;
use libc::{Elf64_Rela, Elf64_Sym};

const DT_NULL: usize = 0;
const DT_PLTRELSZ: usize = 2;
const DT_PLTGOT: usize = 3;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_STRSZ: usize = 10;
const DT_JMPREL: usize = 23;
const DT_INIT_ARRAY: usize = 25;
const DT_FINI_ARRAY: usize = 26;
const DT_INIT_ARRAYSZ: usize = 27;
const DT_FINI_ARRAYSZ: usize = 28;
const DT_GNU_HASH: usize = 0x6fff_fef5;

const WORD: usize = size_of::<usize>();

#[derive(Clone, Copy)]
pub struct Dynamic<'a> {
    /// Each is a tag and a value.
    entries: &'a [[usize; 2]],
    bias: usize,
}

/// The index of the symbols that an object defines.
struct GnuHash<'a> {
    first_symbol: usize,
    buckets: &'a [u32],
}

impl GnuHash<'_> {
    /// The numbers of the symbols in a bucket.
    fn chain(&self, bucket: u32) -> core::ops::Range<usize> {
        let (start, links) = (bucket as usize, self.buckets.as_ptr_range().end);
        if start < self.first_symbol.max(1) {
            return 0..0;
        }
        // SAFETY: the links follow the buckets, and each chain's last one is odd.
        let is_last = |&symbol: &usize| unsafe { *links.add(symbol - self.first_symbol) } & 1 != 0;
        start..(start..).find(is_last).map_or(start, |last| last + 1)
    }
}

impl<'a> Dynamic<'a> {
    /// # Safety
    /// `section` must be empty, or the dynamic section of an object that stays loaded during `'a`.
    pub unsafe fn new(section: Span, bias: usize) -> Self {
        let entries = match section.is_empty() {
            true => &[],
            // SAFETY: the caller's promise.
            false => unsafe { sys::entries(section) },
        };
        Self { entries, bias }
    }

    fn value(self, tag: usize) -> Option<usize> {
        let mut entries = self.entries.iter().take_while(|entry| entry[0] != DT_NULL);
        entries.find(|entry| entry[0] == tag).map(|entry| entry[1])
    }

    /// The loader relocates some entries in place, unless the section is read-only.
    fn address(self, tag: usize) -> Option<usize> {
        let value = self.value(tag)?;
        Some(value + if value < self.bias { self.bias } else { 0 })
    }

    fn table(self, tag: usize, size: usize) -> Span {
        let start = self.address(tag);
        start.map_or(Span::EMPTY, |start| Span::sized(start, size))
    }

    fn sized_table(self, tag: usize, size_tag: usize) -> Span {
        self.table(tag, self.value(size_tag).unwrap_or(0))
    }

    fn contents<T>(self, table: Span) -> &'a [T] {
        match table.is_empty() {
            true => &[],
            // SAFETY: the callers name the type that the table has in ELF.
            false => unsafe { sys::entries(table) },
        }
    }

    /// The part of the GOT that lazy binding leaves writable.
    pub fn lazy_got(self) -> Span {
        const LOADERS_SLOTS: usize = 3;
        let calls = self.value(DT_PLTRELSZ).unwrap_or(0) / size_of::<Elf64_Rela>();
        self.table(DT_PLTGOT, (LOADERS_SLOTS + calls) * WORD)
    }

    /// The slots of the rest of the GOT, which no entry describes as a whole.
    pub fn got_slots(self) -> impl Iterator<Item = Span> + 'a {
        // R_X86_64_GLOB_DAT, and the three kinds for thread-locals.
        const KINDS: [u32; 4] = [6, 16, 17, 18];
        let all: &[Elf64_Rela] = self.contents(self.sized_table(DT_RELA, DT_RELASZ));
        let slots = all.iter().filter(|it| KINDS.contains(&(it.r_info as u32)));
        slots.map(move |it| Span::sized(self.bias + it.r_offset as usize, WORD))
    }

    /// What the loader still reads or writes after it has relocated the object.
    pub fn tables(self) -> [Span; 6] {
        [
            self.lazy_got(),
            self.symbol_table(),
            self.sized_table(DT_STRTAB, DT_STRSZ),
            self.sized_table(DT_JMPREL, DT_PLTRELSZ),
            self.sized_table(DT_INIT_ARRAY, DT_INIT_ARRAYSZ),
            self.sized_table(DT_FINI_ARRAY, DT_FINI_ARRAYSZ),
        ]
    }

    fn gnu_hash(self) -> Option<GnuHash<'a>> {
        const HEADER: usize = 16;
        let header = self.table(DT_GNU_HASH, HEADER);
        let &[buckets, first_symbol, filter_words, _] = self.contents::<u32>(header) else {
            return None;
        };
        let start = header.end + filter_words as usize * WORD;
        Some(GnuHash {
            first_symbol: first_symbol as usize,
            buckets: self.contents(Span::sized(start, buckets as usize * size_of::<u32>())),
        })
    }

    fn symbol_count(self) -> usize {
        if let &[_, count] = self.contents::<u32>(self.table(DT_HASH, 8)) {
            return count as usize;
        }
        let last_chain = |hash: GnuHash| Some(hash.chain(*hash.buckets.iter().max()?).end);
        self.gnu_hash().and_then(last_chain).unwrap_or(0)
    }

    pub fn symbol_table(self) -> Span {
        self.table(DT_SYMTAB, self.symbol_count() * size_of::<Elf64_Sym>())
    }

    pub fn symbols(self) -> &'a [Elf64_Sym] {
        self.contents(self.symbol_table())
    }

    pub fn name(self, symbol: &Elf64_Sym) -> &'a [u8] {
        let names: &[u8] = self.contents(self.sized_table(DT_STRTAB, DT_STRSZ));
        let rest = names.get(symbol.st_name as usize..).unwrap_or_default();
        CStr::from_bytes_until_nul(rest).map_or(&[], CStr::to_bytes)
    }

    /// Every version of the symbol whose name is `prefix` and `name`, if the object defines it.
    pub fn definitions(self, prefix: &[u8], name: &[u8]) -> impl Iterator<Item = *mut Elf64_Sym> {
        let mix = |hash: u32, &byte: &u8| hash.wrapping_mul(33).wrapping_add(byte.into());
        let key = prefix.iter().chain(name).fold(5381, mix) as usize;
        let candidates = match self.gnu_hash().filter(|hash| !hash.buckets.is_empty()) {
            Some(hash) => hash.chain(hash.buckets[key % hash.buckets.len()]),
            None => 0..self.symbol_count(),
        };
        let table = self.address(DT_SYMTAB).unwrap_or(0) as *mut Elf64_Sym;
        let symbols = candidates.map(move |index| table.wrapping_add(index));
        symbols.filter(move |&symbol| {
            // SAFETY: the index comes from the object's own tables.
            let symbol = unsafe { &*symbol };
            symbol.st_shndx != 0 && self.name(symbol).strip_prefix(prefix) == Some(name)
        })
    }

    pub fn defines(self, name: &[u8]) -> bool {
        self.definitions(b"", name).next().is_some()
    }
}
