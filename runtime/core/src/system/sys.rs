//! System calls made directly, since the runtime replaces many of libc's wrappers.

use super::layout::PAGE;
use super::ranges::Span;
use core::arch::asm;
use core::ffi::{c_int, c_long};
use stockade_abi::section;

/// A system call's result, or its error number.
pub type Outcome = Result<usize, c_int>;

pub const READ_WRITE: c_int = libc::PROT_READ | libc::PROT_WRITE;

/// Leaves errno alone.
///
/// # Safety
/// The call must be sound with these arguments.
pub unsafe fn call<const N: usize>(number: c_long, given: [usize; N]) -> Outcome {
    let argument = |index| given.get(index).copied().unwrap_or(0usize);
    let result: isize;
    // SAFETY: this is the kernel's calling convention, and the caller vouches for the effect.
    unsafe {
        asm!(
            "syscall",
            inlateout("rax") number as isize => result,
            in("rdi") argument(0), in("rsi") argument(1), in("rdx") argument(2),
            in("r10") argument(3), in("r8") argument(4), in("r9") argument(5),
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    match result {
        -4095..0 => Err(-result as c_int),
        _ => Ok(result as usize),
    }
}

pub fn set_errno(error: c_int) {
    // SAFETY: libc returns the calling thread's errno.
    unsafe { *libc::__errno_location() = error };
}

/// Converts to libc's convention: -1 and errno.
pub fn to_libc(outcome: Outcome) -> isize {
    outcome.inspect_err(|&e| set_errno(e)).unwrap_or(usize::MAX) as isize
}

/// The pages that the kernel takes an address and a length to mean.
pub fn pages(address: usize, length: usize) -> Span {
    let rounded = length.checked_next_multiple_of(PAGE);
    Span::sized(address, rounded.unwrap_or(usize::MAX))
}

/// # Safety
/// Nothing may rely on access that `protection` takes away.
pub unsafe fn protect(span: Span, protection: c_int) -> Outcome {
    let arguments = [span.start, span.len(), protection as usize];
    // SAFETY: the caller's promise.
    unsafe { call(libc::SYS_mprotect, arguments) }
}

/// Private memory, at `span` or with `span` as a hint.
///
/// # Safety
/// With `MAP_FIXED`, nothing may use `span` any more.
pub unsafe fn map_anonymous(span: Span, protection: c_int, flags: c_int) -> Outcome {
    let flags = (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | flags) as usize;
    let arguments = [span.start, span.len(), protection as usize, flags, !0, 0];
    // SAFETY: the caller's promise.
    unsafe { call(libc::SYS_mmap, arguments) }
}

/// # Safety
/// Nothing may use `span` any more.
pub unsafe fn unmap(span: Span) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe { call(libc::SYS_munmap, [span.start, span.len()]) }
}

/// Whether the kernel would grant such a mapping.
pub fn probe_mapping(size: usize, protection: c_int, flags: c_int) -> Result<(), c_int> {
    // SAFETY: nothing is replaced, and nobody else knows of the mapping.
    unsafe {
        let start = map_anonymous(Span::new(0, size), protection, flags & !libc::MAP_FIXED)?;
        unmap(Span::sized(start, size)).map(drop)
    }
}

/// The size of main memory and swap.
pub fn total_memory() -> usize {
    // SAFETY: all zeros is a valid value, which the kernel fills in.
    unsafe {
        let mut system: libc::sysinfo = core::mem::zeroed();
        let _ = call(libc::SYS_sysinfo, [&raw mut system as usize]);
        (system.totalram + system.totalswap) as usize * system.mem_unit as usize
    }
}

/// # Safety
/// Nothing may rely on contents that `advice` discards.
pub unsafe fn advise(span: Span, advice: c_int) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe { call(libc::SYS_madvise, [span.start, span.len(), advice as usize]) }
}

/// Whether any page of `span` is in memory.
pub fn is_touched(span: Span) -> bool {
    const PAGES: usize = 16;
    (span.start..span.end).step_by(PAGES * PAGE).any(|start| {
        let (mut resident, length) = ([0_u8; PAGES], (span.end - start).min(PAGES * PAGE));
        let arguments = [start, length, resident.as_mut_ptr() as usize];
        // SAFETY: the kernel writes one byte for each page.
        let _ = unsafe { call(libc::SYS_mincore, arguments) };
        resident.iter().any(|page| page & 1 != 0)
    })
}

pub fn is_mapped(address: usize) -> bool {
    let page = pages(address & !(PAGE - 1), 1);
    // SAFETY: without flags this only looks the page up.
    unsafe { call(libc::SYS_msync, [page.start, page.len(), 0]) }.is_ok()
}

pub fn process_id() -> usize {
    // SAFETY: the call has no effect.
    unsafe { call(libc::SYS_getpid, []) }.unwrap_or(0)
}

pub fn thread_id() -> usize {
    // SAFETY: the call has no effect.
    unsafe { call(libc::SYS_gettid, []) }.unwrap_or(0)
}

/// Whether this process has a thread with that identifier.
pub fn has_thread(id: usize) -> bool {
    is_thread_of(process_id(), id)
}

pub fn is_thread_of(process: usize, id: usize) -> bool {
    // SAFETY: signal 0 is not delivered.
    let probe = unsafe { call(libc::SYS_tgkill, [process, id, 0]) };
    !matches!(probe, Err(libc::ESRCH | libc::EINVAL))
}

/// The address of the thread's control block. The executable's thread-locals end there.
pub fn thread_pointer() -> usize {
    let pointer;
    // SAFETY: the ABI keeps the block's own address in its first word.
    unsafe { asm!("mov {}, fs:[0]", out(reg) pointer, options(nostack, readonly, pure)) };
    pointer
}

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: this only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nostack, nomem)) };
    pointer
}

/// The soft limit on a resource, if there is one.
pub fn limit(resource: libc::__rlimit_resource_t) -> Option<usize> {
    let mut limits = [usize::MAX; 2];
    let arguments = [0, resource as usize, 0, limits.as_mut_ptr() as usize];
    // SAFETY: the kernel writes two words.
    let _ = unsafe { call(libc::SYS_prlimit64, arguments) };
    Some(limits[0]).filter(|&soft| soft != usize::MAX)
}

pub fn random() -> usize {
    let mut value = 0usize;
    let arguments = [&raw mut value as usize, 8, libc::GRND_NONBLOCK as usize];
    // SAFETY: the kernel writes one word, and every x86-64 CPU has a time-stamp counter.
    unsafe {
        match call(libc::SYS_getrandom, arguments) {
            Ok(_) => value,
            // Early in boot there is no entropy yet, but the stack's address has some.
            Err(_) => (stack_pointer() / PAGE) ^ core::arch::x86_64::_rdtsc() as usize,
        }
    }
}

/// Replaces the thread's signal mask and returns the old one.
pub fn swap_signal_mask(mask: u64) -> u64 {
    change_signal_mask(libc::SIG_SETMASK, mask)
}

/// Returns the old mask.
pub fn change_signal_mask(how: c_int, mask: u64) -> u64 {
    let mut old = 0u64;
    let (new_at, old_at) = (&raw const mask as usize, &raw mut old as usize);
    let arguments = [how as usize, new_at, old_at, 8];
    // SAFETY: both sets are one word long.
    let _ = unsafe { call(libc::SYS_rt_sigprocmask, arguments) };
    old
}

pub fn raise(signal: c_int) {
    // SAFETY: any thread can be sent a signal at any time.
    let _ = unsafe {
        call(
            libc::SYS_tgkill,
            [process_id(), thread_id(), signal as usize],
        )
    };
}

pub fn write_stderr(mut bytes: &[u8]) {
    while !bytes.is_empty() {
        // SAFETY: the kernel reads the slice.
        match unsafe { call(libc::SYS_write, [2, bytes.as_ptr() as usize, bytes.len()]) } {
            Ok(written @ 1..) => bytes = &bytes[written..],
            Err(libc::EINTR) => {}
            _ => return,
        }
    }
}

/// The addresses of an output section, from the symbols that every linker defines for it.
macro_rules! bounds {
    ($name:expr) => {{
        unsafe extern "C" {
            #[link_name = concat!("__start_", $name)]
            static START: [u8; 0];
            #[link_name = concat!("__stop_", $name)]
            static STOP: [u8; 0];
        }
        $crate::system::ranges::Span::new(&raw const START as usize, &raw const STOP as usize)
    }};
}
pub(crate) use bounds;

/// Whether the passes have defined a symbol.
macro_rules! is_defined {
    ($name:expr) => {{
        unsafe extern "C" {
            #[linkage = "extern_weak"]
            #[link_name = $name]
            safe static ADDRESS: Option<&'static u8>;
        }
        ADDRESS.is_some()
    }};
}
pub(crate) use is_defined;

/// The contents of a range, such as a section that the passes fill with `T`s.
///
/// # Safety
/// `span` must hold nothing else, and not change during `'a`.
pub unsafe fn entries<'a, T>(span: Span) -> &'a [T] {
    // SAFETY: the caller's promise.
    unsafe { core::slice::from_raw_parts(span.start as *const T, span.len() / size_of::<T>()) }
}

macro_rules! empty_section {
    ($name:expr, $flags:literal) => {
        concat!(
            ".pushsection ",
            $name,
            ", ",
            $flags,
            "\n.balign 8\n.popsection"
        )
    };
}

// The linker defines a section's symbols only if something puts the section in the executable.
core::arch::global_asm!(
    empty_section!(section!(unsafe_data), r#""awR", @progbits"#),
    empty_section!(section!(safe_data), r#""awR", @progbits"#),
    empty_section!(section!(unsafe_tls), r#""awR", @progbits"#),
    empty_section!(section!(safe_tls), r#""awR", @progbits"#),
    empty_section!(section!(held_tls), r#""awR", @progbits"#),
    empty_section!(section!(gated), r#""awR", @progbits"#),
    empty_section!(section!(placed), r#""awR", @progbits"#),
    empty_section!(section!(unsafe_bss), r#""awR", @nobits"#),
    empty_section!(section!(safe_bss), r#""awR", @nobits"#),
    empty_section!(section!(confined_text), r#""axR", @progbits"#),
);
