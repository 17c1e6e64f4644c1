//! The operating system as each copy of mimalloc sees it: one space, and nothing outside it.
//!
//! The held and unsafe heaps' arguments come from metadata that a bug can rewrite, so all are checked.

use super::mimalloc::{self, ARENA_EAGER_COMMIT, WITH_OVERCOMMIT, for_rust_arenas};
use super::preparation::prepare;
use super::space::{Space, slot_of, zone_of};
use super::{blocks, reservation};
use crate::system::keys;
use crate::system::layout::{KIB, MIB};
use crate::system::lock::{Locked, lock};
use crate::system::ranges::Span;
use crate::system::report::Violation;
use crate::system::sys::{self, Outcome, to_libc};
use core::ffi::{c_int, c_long, c_void};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use stockade_abi::{Class, symbol};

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
    let copy = match space.class() {
        Class::Safe => return,
        Class::Held => &mimalloc::BY_ZONE[zone_of(mapped.start)],
        Class::Unsafe => &mimalloc::UNSAFE[slot_of(mapped.start)],
    };
    if !reservation::is_given_up() {
        (copy.set_option)(ARENA_EAGER_COMMIT, WITH_OVERCOMMIT);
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

macro_rules! system {
    ($space:expr, $prefix:expr) => {
        const _: () = {
            #[unsafe(export_name = concat!($prefix, "mmap"))]
            unsafe extern "C" fn mmap(
                at: usize,
                length: usize,
                access: c_int,
                flags: c_int,
            ) -> isize {
                // SAFETY: the heap follows the contract of `mmap`.
                to_libc(unsafe { map($space, at, length, access, flags) })
            }

            #[unsafe(export_name = concat!($prefix, "munmap"))]
            unsafe extern "C" fn munmap(at: usize, length: usize) -> c_int {
                let span = own_pages($space, at, length);
                blocks::forget(span);
                // SAFETY: the heap is done with its pages.
                unsafe { $space.release(span, &lock()) };
                0
            }

            #[unsafe(export_name = concat!($prefix, "mprotect"))]
            unsafe extern "C" fn mprotect(at: usize, length: usize, access: c_int) -> c_int {
                let span = own_pages($space, at, length);
                // SAFETY: the pages are the heap's.
                to_libc(unsafe { commit($space, span, access, &lock()) }) as c_int
            }

            #[unsafe(export_name = concat!($prefix, "madvise"))]
            unsafe extern "C" fn madvise(at: usize, length: usize, advice: c_int) -> c_int {
                // SAFETY: the pages are the heap's.
                to_libc(unsafe { sys::advise(own_pages($space, at, length), advice) }) as c_int
            }

            #[unsafe(export_name = concat!($prefix, "syscall"))]
            unsafe extern "C" fn syscall(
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
            extern "C" fn describe_blocks(start: usize, size: usize, count: usize) -> bool {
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

system!(Space::SAFE, "safe_");
system!(Space::HELD, concat!(symbol!(held_heap), "_"));
system!(Space::INDEXED, concat!(symbol!(arena_prefix), "11_"));
system!(Space::PROTECTED, concat!(symbol!(arena_prefix), "12_"));
macro_rules! arena_system {
    ($number:literal) => {
        system!(
            Space::arena($number),
            concat!(symbol!(arena_prefix), $number, "_")
        );
    };
}
arena_system!(0);
for_rust_arenas!(arena_system);

/// For a heap whose memory has the protection key.
macro_rules! keyed_handlers {
    ($prefix:expr) => {
        #[cfg(not(feature = "library"))]
        const _: () = {
            /// The heap's thread destructor and its three fork handlers. libc calls them without access
            /// to safe memory, so it is given [`with_access`] instead.
            static HANDLERS: [AtomicUsize; 4] = [const { AtomicUsize::new(0) }; _];

            unsafe extern "C" fn with_access<const INDEX: usize>(argument: *mut c_void) {
                let _access = keys::open();
                // SAFETY: the handler was stored before this function was registered, and one without a
                // parameter ignores the register.
                unsafe {
                    let handler: unsafe extern "C" fn(*mut c_void) =
                        core::mem::transmute(HANDLERS[INDEX].load(Relaxed));
                    handler(argument);
                }
            }

            #[unsafe(export_name = concat!($prefix, "pthread_key_create"))]
            unsafe extern "C" fn key_create(
                key: *mut libc::pthread_key_t,
                destructor: usize,
            ) -> c_int {
                let wrapper = (destructor != 0).then(|| {
                    HANDLERS[0].store(destructor, Relaxed);
                    with_access::<0> as _
                });
                // SAFETY: the heap passes a valid pointer, and has only one key with a destructor.
                unsafe { libc::pthread_key_create(key, wrapper) }
            }

            #[unsafe(export_name = concat!($prefix, "pthread_atfork"))]
            unsafe extern "C" fn atfork(prepare: usize, parent: usize, child: usize) -> c_int {
                unsafe extern "C" fn run<const INDEX: usize>() {
                    // SAFETY: a fork handler takes no argument.
                    unsafe { with_access::<INDEX>(core::ptr::null_mut()) }
                }
                for (slot, handler) in HANDLERS[1..].iter().zip([prepare, parent, child]) {
                    slot.store(handler, Relaxed);
                }
                // SAFETY: all three handlers are stored.
                unsafe { libc::pthread_atfork(Some(run::<1>), Some(run::<2>), Some(run::<3>)) }
            }
        };
    };
}

keyed_handlers!("safe_");
keyed_handlers!(concat!(symbol!(held_heap), "_"));
keyed_handlers!(concat!(symbol!(arena_prefix), "11_"));
keyed_handlers!(concat!(symbol!(arena_prefix), "12_"));
