//! Where unsafe locals live: in a mirror of the stack that their function runs on.
//!
//! A function reserves room for its unsafe locals on the machine stack, leaves that room unused,
//! and keeps them at the same place in the mirror, which is part of the unsafe region. The stack
//! pointer is thus the only state. Unwinding, `longjmp`, and a coroutine that is suspended, moved
//! to another thread or abandoned all need no help.
//!
//! The thread's safe stack has one mirror, which compiled code finds through three thread-locals.
//! A program may have two more: one for plain data in an arena of its own, and one for held locals.
//! Any other stack, such as a coroutine's, is mirrored in pieces as it is used. A frame belongs to
//! the piece in which it starts, so a piece's mirror is twice as long as the piece. Frames that are
//! larger than the smallest piece use pieces of the next power of two.

use crate::memory::preparation::prepare;
use crate::memory::space::{self, Space};
use crate::system::layout::{ADDRESS_LIMIT, KIB};
use crate::system::lock::{Locked, lock};
use crate::system::policy::POLICY;
use crate::system::print::fatal;
use crate::system::ranges::Span;
use crate::system::registers::call_preserving;
use crate::system::report::Violation;
use crate::system::sys::is_defined;
use crate::system::{keys, sys};
use core::arch::{global_asm, naked_asm};
use core::cell::Cell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Release};
use stockade_abi::{section, symbol};

#[thread_local]
#[unsafe(export_name = symbol!(stack_start))]
static STACK_START: Cell<usize> = Cell::new(0);

#[thread_local]
#[unsafe(export_name = symbol!(stack_size))]
static STACK_SIZE: Cell<usize> = Cell::new(0);

#[thread_local]
#[unsafe(export_name = symbol!(stack_mirror))]
static STACK_MIRROR: Cell<usize> = Cell::new(0);

#[thread_local]
#[unsafe(export_name = symbol!(stack_held_mirror))]
static STACK_HELD_MIRROR: Cell<usize> = Cell::new(0);

#[thread_local]
#[unsafe(export_name = symbol!(stack_data_mirror))]
static STACK_DATA_MIRROR: Cell<usize> = Cell::new(0);

/// Makes `mirror` serve the part of the calling thread's stack that lies just below `stack_end`.
/// The others are the starts of mirrors of the same length. It stands in for those that are absent.
pub fn assign(stack_end: usize, mirror: Span, [data, held]: [Option<usize>; 2]) {
    STACK_DATA_MIRROR.set(data.unwrap_or(mirror.start));
    STACK_HELD_MIRROR.set(held.unwrap_or(mirror.start));
    STACK_START.set(stack_end - mirror.len());
    STACK_MIRROR.set(mirror.start);
    STACK_SIZE.set(mirror.len());
}

/// Keeps a short overflow of the first frame away from whatever is mapped next.
pub const SLACK: usize = 64 * KIB;
/// Where the mirrors of plain data and of held locals are.
pub const FURTHER_SPACES: [Space; 2] = [Space::LOCALS_DATA, Space::HELD_LOCALS];

/// For each of the [`FURTHER_SPACES`], whether the program has such locals.
pub fn further_wanted() -> [bool; 2] {
    let has_data = is_defined!(symbol!(has_data_slots)) && POLICY.division.has_arenas();
    [has_data, is_defined!(symbol!(has_held_slots))]
}

const SMALLEST_PIECE_BITS: u32 = 16;
const TABLE_BITS: u32 = 16;

/// Each entry is 0, or one more than a block's offset in the region, counted in smallest pieces.
type Table = [AtomicU32; 1 << TABLE_BITS];

unsafe extern "C" {
    /// Leads to the tables that lead to the mirrors. Code that has no right to safe memory needs
    /// them too, so they are unsafe memory, and nothing that they say is believed outside the region.
    #[link_name = "stockade_mirror_root"]
    safe static ROOT: Table;
}

// A Rust static would make the whole section take space in the file.
global_asm!(
    concat!(".pushsection ", section!(unsafe_bss), r#", "awR", @nobits"#),
    ".balign 8
    .globl stockade_mirror_root
    .hidden stockade_mirror_root
    stockade_mirror_root: .zero {size}
    .popsection",
    size = const size_of::<Table>(),
);

#[derive(Clone, Copy)]
struct Piece {
    start: usize,
    bits: u32,
}

impl Piece {
    fn around(address: usize, bits: u32) -> Self {
        let start = address >> bits << bits;
        Self { start, bits }
    }

    fn bits_for(frame_size: usize) -> u32 {
        let bits = frame_size.next_power_of_two().ilog2();
        bits.max(SMALLEST_PIECE_BITS)
    }

    /// Its indices in the root and in a second table. The leading bit keeps the sizes apart.
    fn indices(self) -> [usize; 2] {
        let key = ((ADDRESS_LIMIT | self.start) >> self.bits) as u32;
        [key >> TABLE_BITS, key % (1 << TABLE_BITS)].map(|index| index as usize)
    }

    fn mirror_size(self) -> usize {
        2 << self.bits
    }

    fn next(self) -> Self {
        Self::around(self.start + (1 << self.bits), self.bits)
    }

    fn next_table(self) -> Self {
        let reach = 1 << (self.bits + TABLE_BITS);
        Self::around((self.start + 1).next_multiple_of(reach), self.bits)
    }
}

fn block_at(entry: &AtomicU32, size: usize) -> Option<Span> {
    let offset = (entry.load(Acquire).checked_sub(1)? as usize) << SMALLEST_PIECE_BITS;
    let block = Span::sized(space::region().start + offset, size);
    if !space::region().covers(block) {
        Violation::Other("a corrupted table led unsafe locals out of the region").abort();
    }
    Some(block)
}

fn ensure_block(entry: &AtomicU32, size: usize, locked: &Locked) -> Span {
    block_at(entry, size).unwrap_or_else(|| {
        let block = Space::LOCALS.allocate(size, 1 << SMALLEST_PIECE_BITS, locked);
        // SAFETY: the block was just allocated, and nobody has seen it.
        let commit =
            |block: &Span| unsafe { Space::LOCALS.commit(*block, sys::READ_WRITE) }.is_ok();
        let Some(block) = block.filter(commit) else {
            fatal!("no room for unsafe locals: raise `region-size` in stockade.toml");
        };
        let offset = (block.start - space::region().start) >> SMALLEST_PIECE_BITS;
        entry.store(offset as u32 + 1, Release);
        block
    })
}

fn as_table(block: Span) -> &'static Table {
    // SAFETY: the block is aligned and in the region, and any contents are valid entries.
    unsafe { &*(block.start as *const Table) }
}

/// `find_mirror(place, size) -> address`, which keeps every register but `rax` and `r11`. The size
/// is not 0. Coroutines come here for each frame, so the search is done without saving much.
#[unsafe(naked)]
#[unsafe(export_name = symbol!(find_mirror))]
unsafe extern "C" fn find_mirror() {
    naked_asm!(
        ".cfi_startproc",
        "push rcx",
        ".cfi_adjust_cfa_offset 8",
        "lea rcx, [rsi - 1]",
        "or rcx, (1 << {piece_bits}) - 1",
        "bsr rcx, rcx",
        "inc ecx",
        "mov r11, rdi",
        "bts r11, {leading_bit}",
        "shr r11, cl",
        "mov eax, r11d",
        "shr eax, {table_bits}",
        "shl eax, 2",
        "add rax, [rip + {root}@GOTPCREL]",
        "mov eax, [rax]",
        "sub rax, 1",
        "jb 2f",
        "shl rax, {piece_bits}",
        "add rax, [rip + {region_base}]",
        "and r11d, (1 << {table_bits}) - 1",
        "mov eax, [rax + 4 * r11]",
        "sub rax, 1",
        "jb 2f",
        "shl rax, {piece_bits}",
        "mov r11, rdi",
        "shr r11, cl",
        "shl r11, cl",
        "sub rax, r11",
        "add rax, rdi",
        "lea r11, [rax + rsi]",
        "cmp r11, [rip + {region_size}]",
        "ja 2f",
        "add rax, [rip + {region_base}]",
        "jmp 3f",
        "2:",
        "lea r11, [rip + {make}]",
        "call {call_preserving}",
        "mov rax, r11",
        "3:",
        "pop rcx",
        ".cfi_adjust_cfa_offset -8",
        "ret",
        ".cfi_endproc",
        piece_bits = const SMALLEST_PIECE_BITS,
        table_bits = const TABLE_BITS,
        leading_bit = const ADDRESS_LIMIT.ilog2(),
        root = sym ROOT,
        region_base = sym space::REGION_BASE,
        region_size = sym space::REGION_SIZE,
        make = sym make,
        call_preserving = sym call_preserving,
    )
}

/// The unsafe heap may be the caller, so this must not allocate.
extern "C" fn make(place: usize, size: usize) -> usize {
    prepare();
    // A guest can write nothing but its own memory, which is where any stack of its making lies.
    if keys::in_domain() {
        return place;
    }
    let piece = Piece::around(place, Piece::bits_for(size));
    let ([first, second], locked) = (piece.indices(), lock());
    let table = as_table(ensure_block(&ROOT[first], size_of::<Table>(), &locked));
    ensure_block(&table[second], piece.mirror_size(), &locked).start + (place - piece.start)
}

/// Returns the memory of whatever mirrors `unmapped`. The addresses stay for the next stack there.
pub fn discard(unmapped: Span) {
    if unmapped.end > ADDRESS_LIMIT {
        return;
    }
    for bits in SMALLEST_PIECE_BITS..=Piece::bits_for(unmapped.len()) {
        let mut piece = Piece::around(unmapped.start, bits);
        while piece.start < unmapped.end {
            let [first, second] = piece.indices();
            let Some(table) = block_at(&ROOT[first], size_of::<Table>()).map(as_table) else {
                piece = piece.next_table();
                continue;
            };
            if let Some(mirror) = block_at(&table[second], piece.mirror_size()) {
                let mirrored = |address: usize| mirror.start + address.saturating_sub(piece.start);
                let dead = Span::new(
                    mirrored(unmapped.start),
                    mirrored(unmapped.end).min(mirror.end),
                );
                // SAFETY: the frames that were kept there were on the stack that is going away.
                let _ = unsafe { sys::advise(dead, libc::MADV_DONTNEED) };
            }
            piece = piece.next();
        }
    }
}
