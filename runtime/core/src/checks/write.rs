//! The cold path of a check: what to do about a write that is not in the unsafe region.

#[cfg(feature = "library")]
use crate::memory::hosted;
use crate::memory::ownership::protected_from;
use crate::memory::preparation::{PREPARED, prepare};
use crate::memory::{foreign_allocator, image};
use crate::system::layout::PAGE;
use crate::system::ranges::Span;
use crate::system::registers::{call_keeping_sse, call_preserving, restore_scratch, save_scratch};
use crate::system::report::{Protected, Site, Violation};
use core::arch::naked_asm;
use core::cell::Cell;
use stockade_abi::symbol;

/// The thread's last write to memory that the runtime knows nothing about. If that turns out to be
/// unmapped, the fault can be given a source line.
#[thread_local]
static LAST_ADMITTED: Cell<(Span, Option<&'static Site>)> = Cell::new((Span::EMPTY, None));

/// Returns if the range from `rdi` to `r11` is in the unsafe statics.
macro_rules! admit_statics {
    () => {
        ".irp offset, 16, 0
        cmp rdi, [rip + {statics} + \\offset]
        jb 2f
        cmp r11, [rip + {statics} + \\offset + 8]
        ja 2f
        ret
        2:
        .endr"
    };
}

/// Leaves the decision to Rust. Label 6 skips its quick part.
macro_rules! ask_rust {
    () => {
        concat!(
            call_keeping_sse!("{admit}"),
            "
            test r11d, r11d
            jz 6f
            ret
            6:
            lea r11, [rip + {check}]
            jmp {call_preserving}"
        )
    };
}

/// `check_slow(address, length, site)`, which keeps every register but `r11`.
#[cfg(feature = "library")]
#[unsafe(naked)]
#[unsafe(export_name = symbol!(check_slow))]
pub unsafe extern "C" fn check_slow() {
    naked_asm!(
        ".cfi_startproc",
        "mov r11, rdi",
        "add r11, rsi",
        "jc 6f",
        admit_statics!(),
        // Is the range in one page, which was admitted before?
        "dec r11",
        "xor r11, rdi",
        "shr r11, {page_bits}",
        "jnz 2f",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "mov r11, rdi",
        "shr r11, {page_bits}",
        "movzx r11d, r11w",
        "lea rax, [rip + {admitted}]",
        "mov r11, [rax + 8 * r11]",
        "pop rax",
        ".cfi_adjust_cfa_offset -8",
        "xor r11, rdi",
        "shr r11, {page_bits}",
        "jnz 2f",
        "ret",
        "2:",
        ask_rust!(),
        ".cfi_endproc",
        page_bits = const PAGE.ilog2(),
        admitted = sym hosted::admitted::PAGES,
        statics = sym image::UNSAFE_STATICS,
        admit = sym admit,
        check = sym check,
        call_preserving = sym call_preserving,
    )
}

#[cfg(not(feature = "library"))]
#[unsafe(naked)]
#[unsafe(export_name = symbol!(check_slow))]
pub unsafe extern "C" fn check_slow() {
    naked_asm!(
        ".cfi_startproc",
        // A global allocator in C is trusted, but has checks if it was built from source.
        "cmp qword ptr fs:[{in_allocator}@tpoff], {certainly}",
        "jne 2f",
        "ret",
        "2:",
        "mov r11, rdi",
        "add r11, rsi",
        "jc 6f",
        admit_statics!(),
        // Offsets of thread-locals are negative, so they compare as signed numbers.
        "push rdi",
        ".cfi_adjust_cfa_offset 8",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "sub rdi, fs:[0]",
        "sub r11, fs:[0]",
        "cmp rdi, r11",
        "jg 4f",
        "lea rax, [rip + {thread_locals} - 16]",
        "3:",
        "add rax, 16",
        "cmp qword ptr [rax], 0",
        "je 4f",
        "cmp rdi, [rax]",
        "jl 3b",
        "cmp r11, [rax + 8]",
        "jg 3b",
        ".cfi_remember_state",
        "pop rax",
        ".cfi_adjust_cfa_offset -8",
        "pop rdi",
        ".cfi_adjust_cfa_offset -8",
        "ret",
        "4:",
        ".cfi_restore_state",
        "pop rax",
        ".cfi_adjust_cfa_offset -8",
        "pop rdi",
        ".cfi_adjust_cfa_offset -8",
        ask_rust!(),
        ".cfi_endproc",
        in_allocator = sym foreign_allocator::IN_ALLOCATOR,
        certainly = const foreign_allocator::CERTAINLY,
        statics = sym image::UNSAFE_STATICS,
        thread_locals = sym image::UNSAFE_THREAD_LOCALS,
        admit = sym admit,
        check = sym check,
        call_preserving = sym call_preserving,
    )
}

/// The site tells `check_slow` that the pointer is suspect. This has a name of its own so that the
/// verifier does not take it for the check of an untrusted pointer.
#[unsafe(naked)]
#[unsafe(export_name = symbol!(check_suspect))]
unsafe extern "C" fn check_suspect() {
    naked_asm!(".cfi_startproc", "jmp {}", ".cfi_endproc", sym check_slow)
}

/// Compiled code also asks this ahead of a loop, for all that the loop may write.
#[unsafe(export_name = symbol!(admits))]
extern "C" fn admit(address: usize, length: usize, site: Option<&'static Site>) -> bool {
    let span = Span::sized(address, length);
    let is_admitted = *PREPARED && (is_near_null(span) || protected_from(span, site).is_none());
    cfg_select! {
        feature = "library" => {
            if is_admitted {
                hosted::admitted::remember(address);
            }
        }
        _ => LAST_ADMITTED.set((span, site)),
    }
    is_admitted
}

/// Such a write is left to fault, since some programs make it on purpose and handle the signal.
fn is_near_null(span: Span) -> bool {
    !span.is_empty() && span.end <= PAGE
}

pub extern "C" fn check(address: usize, length: usize, site: Option<&Site>) {
    prepare();
    let span = Span::sized(address, length);
    let hit = protected_from(span, site);
    #[cfg(feature = "library")]
    let hit = hit.filter(|_| !hosted::visits::is_in_hosts_frame(span));
    if let Some(hit) = hit.filter(|_| length != 0) {
        let violation = Violation::Write {
            address,
            length,
            hit,
            site,
        };
        let diverted = super::arena::diverted_write(address, length, site);
        diverted.unwrap_or(violation).report();
    }
}

/// The checked write that explains a fault on the unmapped `address`, if there is one.
pub fn unmapped_write(address: usize) -> Option<Violation<'static>> {
    let (span, site) = LAST_ADMITTED.get();
    // Several writes may be checked together before the first is made.
    let is_explained = span.contains(address) || address < PAGE && is_near_null(span);
    is_explained.then(|| Violation::Write {
        address: span.start,
        length: span.len(),
        hit: Protected::Unmapped,
        site,
    })
}
