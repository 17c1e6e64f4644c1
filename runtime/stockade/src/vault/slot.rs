//! The pages of one vault. All slots lie in one range, so a block's address tells its vault.
//!
//! A vault starts with one slot. When that is full it adds runs of neighbouring slots.

use super::{in_mode, keys};
use crate::heap::{self, DECLINED, Heap, Mode, Pages, Request};
use crate::runtime;
use std::cell::Cell;
use std::ffi::c_int;
use std::hint::black_box;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicUsize};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::{io, iter, thread};

const SLOTS: usize = 1024;
const SLOT_SIZE: usize = 4 << 20;
/// The heap's own state comes first, so that it is as well guarded as its blocks.
const HEAP_STATE: usize = size_of::<Mutex<Heap>>().next_multiple_of(PAGE);
const PAGE: usize = 4096;
/// More than the heap needs beside a block, to round it up and to keep track of it.
const HEAP_SLACK: usize = 256 << 10;
const READ_WRITE: c_int = libc::PROT_READ | libc::PROT_WRITE;

static SPACE: AtomicPtr<u8> = AtomicPtr::new(null_mut());
static COUNT: OnceLock<usize> = OnceLock::new();
static STATES: [State; SLOTS] = [const { State::new() }; SLOTS];

struct State {
    is_taken: AtomicBool,
    /// The first slot of its vault, which has the key and the openings.
    owner: AtomicUsize,
    /// In the first slot of a run: its slots, and the vault's next run or [`SLOTS`].
    length: AtomicUsize,
    next_run: AtomicUsize,
    /// 0 if page permissions stand in for a key.
    key: AtomicI32,
    /// How many openings keep those permissions lifted.
    openings: Mutex<usize>,
}

impl State {
    const fn new() -> Self {
        Self {
            is_taken: AtomicBool::new(false),
            owner: AtomicUsize::new(0),
            length: AtomicUsize::new(0),
            next_run: AtomicUsize::new(0),
            key: AtomicI32::new(0),
            openings: Mutex::new(0),
        }
    }
}

thread_local! {
    /// The slot that this thread is allocating in, and whether it was panicking already.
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

    /// Takes a run for the vault that starts at `owner`, or for a new one.
    fn take(length: usize, owner: Option<Self>) -> Option<Self> {
        let last = COUNT.get()?.checked_sub(length)?;
        let first = (0..=last).find(|&first| {
            let run = &STATES[first..first + length];
            let taken = (run.iter().take_while(|it| !it.is_taken.swap(true, Acquire))).count();
            if taken < length {
                release(&run[..taken]);
            }
            taken == length
        })?;
        for state in &STATES[first..first + length] {
            state.owner.store(owner.map_or(first, |it| it.0), Relaxed);
        }
        let next = owner.map_or(SLOTS, |it| STATES[it.0].next_run.swap(first, Relaxed));
        STATES[first].length.store(length, Relaxed);
        STATES[first].next_run.store(next, Relaxed);
        Some(Self(first))
    }

    fn owner(self) -> Self {
        Self(STATES[self.0].owner.load(Relaxed))
    }

    /// Each link is read before its run is handed out, so that the run may be released.
    fn runs(self) -> impl Iterator<Item = Self> {
        iter::successors(Some(self), |run| {
            let next = STATES[run.0].next_run.load(Relaxed);
            (next < SLOTS).then_some(Self(next))
        })
    }

    fn states(self) -> &'static [State] {
        &STATES[self.0..][..STATES[self.0].length.load(Relaxed)]
    }

    /// The last page of a run stays inaccessible, between it and the next.
    fn size(self) -> usize {
        self.states().len() * SLOT_SIZE - PAGE
    }

    /// Adds a run with room for a block. The vault must be open, and its heap locked.
    fn grow(self, size: usize) -> Option<Range<*mut u8>> {
        let run = Self::take(
            size.checked_add(HEAP_SLACK)?.div_ceil(SLOT_SIZE),
            Some(self),
        )?;
        run.protect(READ_WRITE, Some(self.key()).filter(|&key| key != 0));
        Some(run.start()..run.start().wrapping_add(run.size()))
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
        let access = match (before, *openings) {
            (0, _) => READ_WRITE,
            (_, 0) => libc::PROT_NONE,
            _ => return,
        };
        self.runs().for_each(|run| run.protect(access, None));
    }

    fn protect(self, access: c_int, key: Option<c_int>) {
        let (start, size) = (self.start(), self.size());
        // SAFETY: the pages are this run's, and nothing borrows from them while it is closed.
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

fn release(states: &[State]) {
    for state in states {
        state.is_taken.store(false, Release);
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
        let count = *COUNT.get_or_init(reserve_space);
        let index = Index::take(1, None);
        let index = index.unwrap_or_else(|| panic!("there is room for only {count} vaults"));
        let key = keys::acquire();
        STATES[index.0].key.store(key.unwrap_or(0), Relaxed);
        if key.is_some() {
            index.protect(READ_WRITE, key);
        }

        let _open = index.open();
        let heap = Heap::new(Pages::Within {
            next: Cell::new(index.start().wrapping_add(HEAP_STATE)),
            end: Cell::new(index.start().wrapping_add(index.size())),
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

    /// Runs `work` so that what it allocates lies in this slot, which must be open.
    pub fn fill<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Restore(Option<(Index, bool)>);

        impl Drop for Restore {
            fn drop(&mut self) {
                FILLING.set(self.0);
            }
        }

        let _restore = Restore(FILLING.replace(Some((self.0, thread::panicking()))));
        in_mode(Mode::Diverted, || {
            assert!(
                contains(&raw const *black_box(Box::new(0_u8))),
                "a vault needs a global allocator that calls `malloc`, as the default one does, \
                 or one that is wrapped in `stockade::VaultAware`"
            );
            work()
        })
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
            let used = index.size().min(HEAP_STATE + heap.size());
            drop(heap);
            // SAFETY: the vault is open, and nothing refers to it any more.
            unsafe {
                // Each block was zeroed when it was freed, but the heap's state was not.
                libc::explicit_bzero(index.start().cast(), used);
                for run in index.runs() {
                    libc::madvise(run.start().cast(), run.size(), libc::MADV_DONTNEED);
                }
            }
        }
        if self.has_key() {
            (index.runs()).for_each(|run| run.protect(libc::PROT_NONE, Some(0)));
            keys::release(index.key());
        }
        index.runs().for_each(|run| release(run.states()));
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
        _ => Index::of(block).map(Index::owner),
    };
    index.map_or(DECLINED, |index| {
        let open = index.open();
        let mut heap = index.heap(&open);
        // SAFETY: the caller's promise, and the address says that the block is this heap's. A
        // request that fails leaves the block alone.
        let attempt = |heap: &mut Heap| unsafe { heap.serve(request, block, size, align) };
        let answer = attempt(&mut heap);
        if answer.is_null()
            && matches!(request, Request::Allocate | Request::Resize)
            && let Some(range) = index.grow(size.saturating_add(align.saturating_mul(2)))
        {
            heap.continue_in(range);
            return attempt(&mut heap);
        }
        answer
    })
}
