//! The operating system as each heap sees it: one space, and nothing outside it.
//!
//! The held and unsafe heaps' arguments come from metadata that a bug can rewrite, so all are checked.

use super::mimalloc::{self, ARENA_EAGER_COMMIT, Checked, Mimalloc, WITH_OVERCOMMIT};
use super::preparation::prepare;
use super::space::{Space, slot_of, zone_of};
use super::{blocks, reservation};
use crate::system::layout::{KIB, MIB};
use crate::system::lock::{Locked, lock};
use crate::system::ranges::Span;
use crate::system::report::Violation;
use crate::system::sys::{self, Outcome, to_libc};
use core::ffi::{c_int, c_long};
use stockade_abi::Class;

/// The alignments that mimalloc wants. It would otherwise map again and trim.
pub const ARENA_ALIGNMENT: usize = 32 * MIB;
const SLICE_ALIGNMENT: usize = 64 * KIB;

fn own_pages(space: Space, address: usize, length: usize) -> Span {
    let span = sys::pages(address, length);
    if !space.bounds().covers(span) {
        Violation::Other("corrupted metadata led a heap out of its address range").abort();
    }
    span
}

unsafe fn map(space: Space, at: usize, length: usize, protection: c_int, flags: c_int) -> Outcome {
    prepare();
    if flags & libc::MAP_FIXED != 0 {
        let span = own_pages(space, at, length);
        let _locked = lock();
        // SAFETY: the heap is replacing its own pages.
        return unsafe { space.clear(span).and(space.commit(span, protection)) }.map(|_| at);
    }
    let size = sys::pages(0, length).len();
    let align = if size < ARENA_ALIGNMENT {
        SLICE_ALIGNMENT
    } else {
        ARENA_ALIGNMENT
    };
    let span = map_fresh(space, size, align, protection)?;
    if protection == libc::PROT_NONE && size >= ARENA_ALIGNMENT {
        commit_later_mappings_at_once(space, span);
    }
    Ok(span.start)
}

/// A system call for each page would slow a large heap down. See `heap::start`.
fn commit_later_mappings_at_once(space: Space, mapped: Span) {
    let heap = match space.class() {
        Class::Safe => return,
        Class::Held => mimalloc::BY_ZONE[zone_of(mapped.start)],
        Class::Unsafe => mimalloc::BY_SLOT[slot_of(mapped.start)],
    };
    if !reservation::is_given_up() {
        Mimalloc::Checked(heap).set_option(ARENA_EAGER_COMMIT, WITH_OVERCOMMIT);
    }
}

/// Pages without access are only set aside, so that no limit counts them.
pub fn map_fresh(
    space: Space,
    size: usize,
    align: usize,
    protection: c_int,
) -> Result<Span, c_int> {
    prepare();
    let locked = lock();
    let span = space.allocate(size, align, &locked).ok_or(libc::ENOMEM)?;
    if protection != libc::PROT_NONE {
        // SAFETY: the span was just allocated, and nobody has seen it.
        unsafe {
            let committed = commit(space, span, protection, &locked);
            committed.inspect_err(|_| space.release(span, &locked))?;
        }
    }
    Ok(span)
}

/// The spaces are exempt from the kernel's overcommit rule, for the sake of stacks. glibc's heap is
/// not, and the rule refuses a mapping that is larger than all memory.
unsafe fn commit(space: Space, span: Span, protection: c_int, _: &Locked) -> Outcome {
    if span.len() > ARENA_ALIGNMENT && span.len() > sys::total_memory() {
        sys::probe_mapping(span.len(), protection, 0)?;
    }
    // SAFETY: the caller has allocated the span.
    unsafe { space.commit(span, protection) }
}

unsafe fn system_call(space: Space, number: c_long, arguments: [usize; 5]) -> Outcome {
    match number {
        // A large block grows by moving its pages to a block that the heap has already mapped.
        libc::SYS_mremap => {
            let [from, old_length, new_length, flags, to] = arguments;
            let required = (libc::MREMAP_FIXED | libc::MREMAP_DONTUNMAP) as usize;
            if flags & required != required {
                return Err(libc::EINVAL);
            }
            own_pages(space, from, old_length);
            own_pages(space, to, new_length);
        }
        libc::SYS_getrandom => {}
        // The rest look for huge pages and NUMA nodes, which costs start-up time.
        _ => return Err(libc::ENOSYS),
    }
    // SAFETY: the heap moves its own pages, or fills its own buffer.
    unsafe { sys::call(number, arguments) }
}

/// `$heap` names the first parameter, which only the checked heaps pass.
macro_rules! system {
    ($prefix:literal, $space:expr $(, $heap:ident)?) => {
        const _: () = {
            #[unsafe(export_name = concat!($prefix, "mmap"))]
            unsafe extern "C" fn mmap($($heap: Checked,)?
                at: usize,
                length: usize,
                access: c_int,
                flags: c_int,
            ) -> isize {
                // SAFETY: the heap follows the contract of `mmap`.
                to_libc(unsafe { map($space, at, length, access, flags) })
            }

            #[unsafe(export_name = concat!($prefix, "munmap"))]
            unsafe extern "C" fn munmap($($heap: Checked,)? at: usize, length: usize) -> c_int {
                let span = own_pages($space, at, length);
                blocks::forget(span);
                // SAFETY: the heap is done with its pages.
                unsafe { $space.release(span, &lock()) };
                0
            }

            #[unsafe(export_name = concat!($prefix, "mprotect"))]
            unsafe extern "C" fn mprotect($($heap: Checked,)? at: usize, length: usize, access: c_int) -> c_int {
                let span = own_pages($space, at, length);
                // SAFETY: the pages are the heap's.
                to_libc(unsafe { commit($space, span, access, &lock()) }) as c_int
            }

            #[unsafe(export_name = concat!($prefix, "madvise"))]
            unsafe extern "C" fn madvise($($heap: Checked,)? at: usize, length: usize, advice: c_int) -> c_int {
                // SAFETY: the pages are the heap's.
                to_libc(unsafe { sys::advise(own_pages($space, at, length), advice) }) as c_int
            }

            #[unsafe(export_name = concat!($prefix, "syscall"))]
            unsafe extern "C" fn syscall($($heap: Checked,)?
                number: c_long,
                a: usize,
                b: usize,
                c: usize,
                d: usize,
                e: usize,
            ) -> isize {
                // SAFETY: the heap follows the contract of the call.
                to_libc(unsafe { system_call($space, number, [a, b, c, d, e]) })
            }

            /// runtime/core/mimalloc adds the calls of this.
            #[unsafe(export_name = concat!($prefix, "describe_blocks"))]
            extern "C" fn describe_blocks($($heap: Checked,)? start: usize, size: usize, count: usize) -> bool {
                let page = Span::sized(start, size.saturating_mul(count));
                own_pages($space, page.start, page.len());
                blocks::describe(page, size)
            }

            /// mimalloc would name its mappings and turn huge pages off for the whole process.
            #[unsafe(export_name = concat!($prefix, "prctl"))]
            extern "C" fn prctl() -> c_int {
                to_libc(Err(libc::EINVAL)) as c_int
            }
        };
    };
}

system!("safe_", Space::SAFE);
system!("checked_", heap.space(), heap);
