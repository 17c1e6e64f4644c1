//! The pages of one vault. All slots lie in one range, so a block's address tells its vault.

use super::{in_mode, keys};
use crate::heap::{self, DECLINED, Heap, Mode, Pages, Request};
use crate::runtime;
use std::cell::Cell;
use std::ffi::c_int;
use std::hint::black_box;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::{io, thread};

const SLOTS: usize = 1024;
const SLOT_SIZE: usize = 4 << 20;
/// The heap's own state comes first, so that it is as well guarded as its blocks.
const HEAP_STATE: usize = size_of::<Mutex<Heap>>().next_multiple_of(PAGE);
const PAGE: usize = 4096;
const READ_WRITE: c_int = libc::PROT_READ | libc::PROT_WRITE;

static SPACE: AtomicPtr<u8> = AtomicPtr::new(null_mut());
static STATES: [State; SLOTS] = [const { State::new() }; SLOTS];

struct State {
    is_taken: AtomicBool,
    /// 0 if page permissions stand in for a key.
    key: AtomicI32,
    /// How many openings keep those permissions lifted.
    openings: Mutex<usize>,
}

impl State {
    const fn new() -> Self {
        Self {
            is_taken: AtomicBool::new(false),
            key: AtomicI32::new(0),
            openings: Mutex::new(0),
        }
    }
}

thread_local! {
    /// The slot that this thread is cloning a value into, and whether it was panicking already.
    static FILLING: Cell<Option<(Index, bool)>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
struct Index(usize);

impl Index {
    fn of(block: *const u8) -> Option<Self> {
        let space = SPACE.load(Acquire);
        let index = block.addr().wrapping_sub(space.addr()) / SLOT_SIZE;
        (!space.is_null() && index < SLOTS).then_some(Self(index))
    }

    fn start(self) -> *mut u8 {
        SPACE.load(Acquire).wrapping_add(self.0 * SLOT_SIZE)
    }

    fn key(self) -> c_int {
        STATES[self.0].key.load(Relaxed)
    }

    fn open(self) -> Open {
        match self.key() {
            0 => {
                self.count_openings(1);
                Open(Opened::Pages(self))
            }
            key => Open(Opened::Key(keys::set_open(keys::open_keys() | 1 << key))),
        }
    }

    fn count_openings(self, change: isize) {
        let mut openings = lock(&STATES[self.0].openings);
        let before = *openings;
        *openings = before.wrapping_add_signed(change);
        match (before, *openings) {
            (0, _) => self.protect(READ_WRITE, None),
            (_, 0) => self.protect(libc::PROT_NONE, None),
            _ => {}
        }
    }

    /// The last page stays inaccessible, between this slot and the next.
    fn protect(self, access: c_int, key: Option<c_int>) {
        let (start, size) = (self.start(), SLOT_SIZE - PAGE);
        // SAFETY: the pages are this slot's, and nothing borrows from them while it is closed.
        let result = unsafe {
            match key {
                Some(key) => runtime::vault_protect(start, size, access, key),
                None => libc::mprotect(start.cast(), size, access),
            }
        };
        assert!(
            result == 0,
            "cannot protect a vault: {}",
            io::Error::last_os_error()
        );
    }

    fn heap(self, _: &Open) -> MutexGuard<'_, Heap> {
        // SAFETY: `Slot::new` put the heap there, and it stays as long as any of its blocks.
        lock(unsafe { &*black_box(self.start()).cast() })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Access to a slot, until it is dropped.
pub struct Open(Opened);

enum Opened {
    /// With the keys that were open before.
    Key(u16),
    Pages(Index),
}

impl Drop for Open {
    fn drop(&mut self) {
        match self.0 {
            Opened::Key(before) => drop(keys::set_open(before)),
            Opened::Pages(index) => index.count_openings(-1),
        }
    }
}

/// Returns how many slots there are.
fn reserve_space() -> usize {
    heap::install_handler();
    let (mut start, mut size) = (runtime::vault_space(), runtime::vault_space_size());
    if start.is_null() {
        size = SLOTS * SLOT_SIZE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new mapping replaces nothing.
        let mapped = unsafe { libc::mmap(null_mut(), size, libc::PROT_NONE, flags, -1, 0) };
        let error = io::Error::last_os_error();
        assert!(
            mapped != libc::MAP_FAILED,
            "cannot reserve address space for vaults: {error}"
        );
        start = mapped.cast();
    }
    // SAFETY: the advice changes no contents.
    let result = unsafe { libc::madvise(start.cast(), size, libc::MADV_DONTDUMP) };
    assert!(result == 0, "cannot keep vaults out of core dumps");
    SPACE.store(start, Release);
    SLOTS.min(size / SLOT_SIZE)
}

pub struct Slot(Index);

impl Slot {
    pub fn new() -> Self {
        static COUNT: OnceLock<usize> = OnceLock::new();
        let count = *COUNT.get_or_init(reserve_space);
        let free = (0..count).find(|&index| !STATES[index].is_taken.swap(true, Acquire));
        let index = Index(free.unwrap_or_else(|| panic!("there is room for only {count} vaults")));
        let key = keys::acquire();
        STATES[index.0].key.store(key.unwrap_or(0), Relaxed);
        if key.is_some() {
            index.protect(READ_WRITE, key);
        }

        let _open = index.open();
        let heap = Heap::new(Pages::Within {
            next: Cell::new(index.start().wrapping_add(HEAP_STATE)),
            end: index.start().wrapping_add(SLOT_SIZE - PAGE),
        });
        // SAFETY: the slot is open, unused and aligned to a page.
        unsafe { index.start().cast::<Mutex<Heap>>().write(Mutex::new(heap)) };
        Self(index)
    }

    pub fn has_key(&self) -> bool {
        self.0.key() != 0
    }

    pub fn open(&self) -> Open {
        self.0.open()
    }

    /// The slot must be open.
    pub fn clone_in<T: Clone>(&self, value: &T) -> Box<T> {
        let outer = FILLING.replace(Some((self.0, thread::panicking())));
        let (clone, probe) = in_mode(Mode::Diverted, || {
            let clone = Box::new(black_box(value).clone());
            (clone, black_box(Box::new(0_u8)))
        });
        FILLING.set(outer);
        assert!(
            contains(&raw const *probe),
            "a vault needs a global allocator that calls `malloc`, as the default one does"
        );
        clone
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let index = self.0;
        {
            let open = index.open();
            let heap = index.heap(&open);
            // A block that was moved out of the value may still be freed, so the slot must stay.
            if !heap.is_empty() {
                return;
            }
            let used = HEAP_STATE + heap.size();
            drop(heap);
            // SAFETY: the slot is open, and nothing refers to it any more.
            unsafe {
                libc::explicit_bzero(index.start().cast(), used);
                libc::madvise(index.start().cast(), used, libc::MADV_DONTNEED);
            }
        }
        if self.has_key() {
            index.protect(libc::PROT_NONE, Some(0));
            keys::release(index.key());
        }
        STATES[index.0].is_taken.store(false, Release);
    }
}

pub fn contains(block: *const u8) -> bool {
    Index::of(block).is_some()
}

/// # Safety
/// Unless it is to allocate, `block` must be a live block of a vault.
pub unsafe fn serve(request: Request, block: *mut u8, size: usize, align: usize) -> *mut u8 {
    let index = match request {
        // What a panic allocates must be readable by whoever catches it.
        Request::Allocate => FILLING
            .get()
            .filter(|&(_, was_panicking)| was_panicking || !thread::panicking())
            .map(|(index, _)| index),
        _ => Index::of(block),
    };
    index.map_or(DECLINED, |index| {
        let open = index.open();
        // SAFETY: the caller's promise, and the address says that the block is this heap's.
        unsafe { index.heap(&open).serve(request, block, size, align) }
    })
}
