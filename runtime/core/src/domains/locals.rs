//! A guest's own thread-locals, errno among them, in glibc's layout.
//!
//! ```text
//! | module table | snapshot | variables | control block |
//!                                       ^ thread pointer
//! ```

use crate::system::layout::{MIB, PAGE};
use crate::system::ranges::Span;
use crate::system::{library, sys};
use core::cell::Cell;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The loader's blocks for modules that were there at start lie this near the thread pointer.
const STATIC_REACH: usize = 64 * MIB;
/// So that the loader need not grow the table for a module that is opened later.
const SPARE_MODULES: usize = 64;

/// Words of the control block, as the ABI and the compilers fix them.
const SELF: [usize; 2] = [0, 2];
const MODULE_TABLE: usize = 1;
/// Whether there are other threads, the stack canary and the pointer guard.
const INHERITED: [usize; 3] = [3, 5, 6];

/// A module's variables, and what to free. The first two entries hold the length and the version.
type ModuleEntry = [usize; 2];
const UNALLOCATED: ModuleEntry = [usize::MAX, 0];

#[thread_local]
static HAS_SNAPSHOT: Cell<bool> = Cell::new(false);

pub struct Shape {
    variables: usize,
    modules: usize,
}

fn distance_of(block: usize) -> Option<usize> {
    let distance = sys::thread_pointer().checked_sub(block)?;
    (distance <= STATIC_REACH).then_some(distance)
}

impl Shape {
    pub fn measure() -> Self {
        let (mut variables, mut modules) = (0, 0);
        library::for_each(&mut |library| {
            if let Some(locals) = library.thread_locals() {
                variables = variables.max(distance_of(locals.block).unwrap_or(0));
                modules = modules.max(locals.module);
            }
        });
        Self {
            variables,
            modules: modules + SPARE_MODULES,
        }
    }

    pub fn size(&self) -> usize {
        let table = (self.modules + 2) * size_of::<ModuleEntry>();
        (table + 2 * self.variables).next_multiple_of(PAGE) + PAGE
    }

    /// Gives each variable its initial value, and returns the thread pointer.
    ///
    /// # Safety
    /// `span` must be zeroed memory of [`Shape::size`] bytes.
    pub unsafe fn fill(&self, span: Span) -> usize {
        let pointer = span.end - PAGE;
        let (control, own) = (pointer as *mut usize, sys::thread_pointer() as *const usize);
        let entries = span.start as *mut ModuleEntry;
        // SAFETY: all writes are within `span`, and the reads are of this thread's own tables.
        unsafe {
            let table = core::slice::from_raw_parts_mut(entries, self.modules + 2);
            table.fill(UNALLOCATED);
            table[0] = [self.modules, 0];
            table[1] = [*(*own.add(MODULE_TABLE) as *const usize), 0];
            library::for_each(&mut |library| {
                if let Some(locals) = library.thread_locals()
                    && let Some(distance) = distance_of(locals.block)
                    && (locals.image.len()..=self.variables).contains(&distance)
                    && let Some(entry) = table.get_mut(locals.module + 1)
                {
                    *entry = [pointer - distance, 0];
                    (entry[0] as *mut u8).copy_from(locals.image.as_ptr(), locals.image.len());
                }
            });
            SELF.into_iter()
                .for_each(|word| *control.add(word) = pointer);
            INHERITED
                .into_iter()
                .for_each(|word| *control.add(word) = *own.add(word));
            *control.add(MODULE_TABLE) = entries.add(1) as usize;
            *control.byte_add(PAGE).sub(1) = self.variables;
            // libc's locks tell their owner by this number.
            if let Some(offset) = thread_id_offset() {
                *control.byte_add(offset).cast() = sys::thread_id() as u32;
            }
        }
        pointer
    }
}

/// glibc describes the field for debuggers, as its bits, its count and its offset.
fn thread_id_offset() -> Option<usize> {
    static OFFSET: AtomicUsize = AtomicUsize::new(0);
    if OFFSET.load(Relaxed) == 0 {
        // SAFETY: the symbol is absent or such a description.
        let field = unsafe {
            let name = c"_thread_db_pthread_tid";
            libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr())
                .cast::<[u32; 3]>()
                .as_ref()
        };
        OFFSET.store(field.map_or(PAGE, |field| field[2] as usize), Relaxed);
    }
    Some(OFFSET.load(Relaxed)).filter(|&offset| offset < PAGE / 2)
}

/// Does in a new guest what libc does in a new thread.
pub fn start() {
    const GLOBAL_LOCALE: libc::locale_t = usize::MAX as _;
    // SAFETY: this points the thread's own character tables at the process's.
    unsafe { libc::uselocale(GLOBAL_LOCALE) };
}

/// Whether the variables are as they were at the first call of this. It clears errno.
///
/// # Safety
/// `span` must hold the calling guest's thread-locals.
pub unsafe fn are_unchanged(span: Span) -> bool {
    sys::set_errno(0);
    let is_first = !HAS_SNAPSHOT.replace(true);
    // SAFETY: `fill` left the size in the last word, and room for a snapshot. A guest that has
    // changed that word can only harm itself.
    unsafe {
        let size = *(span.end as *const usize).sub(1);
        let variables = (span.end - PAGE - size) as *mut u8;
        let snapshot = variables.sub(size);
        // The compiler does not know that the thread-locals above are in this range.
        core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::SeqCst);
        if is_first {
            snapshot.copy_from(variables, size);
        }
        libc::memcmp(snapshot.cast(), variables.cast(), size) == 0
    }
}
