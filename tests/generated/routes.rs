//! Ways for a value to travel. Each returns what it was given.
// A generated program uses only some of them.
#![allow(dead_code)]

use std::any::Any;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, LinkedList, VecDeque};
use std::hint::black_box;
use std::io::{Read, Write};
use std::mem::{self, MaybeUninit};
use std::panic::{self, AssertUnwindSafe};
use std::pin::pin;
use std::rc::Rc;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::task::{Context, Poll, Waker};
use std::{future, ptr, thread};

pub trait Cargo: Send + 'static {}
impl<T: Send + 'static> Cargo for T {}

pub fn by_vec<T: Cargo>(value: T) -> T {
    let mut items: Vec<Option<T>> = (0..black_box(5)).map(|_| None).collect();
    items.insert(black_box(2), Some(value));
    items.extend((0..black_box(40)).map(|_| None));
    items.rotate_left(black_box(1));
    items.into_iter().flatten().next().unwrap()
}

pub fn by_sorting<T: Cargo>(value: T) -> T {
    let mut items: Vec<(u8, Option<T>)> = (1..black_box(50)).map(|n| (n, None)).collect();
    items.push((0, Some(value)));
    items.sort_by_key(|item| item.0);
    items.swap_remove(0).1.unwrap()
}

pub fn by_deque<T: Cargo>(value: T) -> T {
    let mut queue = VecDeque::from([Some(value)]);
    (0..black_box(9)).for_each(|_| queue.push_front(None));
    queue.pop_back().flatten().unwrap()
}

pub fn by_list<T: Cargo>(value: T) -> T {
    black_box(LinkedList::from([value])).pop_front().unwrap()
}

pub fn by_hash_map<T: Cargo>(value: T) -> T {
    let mut map = HashMap::from([(0, Some(value))]);
    map.extend((1..black_box(30)).map(|key| (key, None)));
    map.remove(&0).flatten().unwrap()
}

pub fn by_tree_map<T: Cargo>(value: T) -> T {
    let mut map = BTreeMap::from([(20, Some(value))]);
    map.extend((21..black_box(60)).map(|key| (key, None)));
    map.pop_first().unwrap().1.unwrap()
}

pub fn by_closure<T: Cargo>(value: T) -> T {
    let give: Box<dyn FnOnce() -> T> = Box::new(move || value);
    black_box(give)()
}

pub fn by_function_pointer<T: Cargo>(value: T) -> T {
    let choices: [fn(T) -> T; 2] = [by_list, |same| same];
    black_box(choices)[black_box(1)](value)
}

pub fn by_any<T: Cargo>(value: T) -> T {
    let erased: Box<dyn Any> = Box::new(value);
    *black_box(erased).downcast().unwrap()
}

pub fn by_shared_trait_object<T: Cargo>(value: T) -> T {
    trait Source<T> {
        fn give(&self) -> T;
    }
    impl<T> Source<T> for RefCell<Option<T>> {
        fn give(&self) -> T {
            self.take().unwrap()
        }
    }
    let boxed: Box<dyn Source<T>> = Box::new(RefCell::new(Some(value)));
    black_box(Rc::<dyn Source<T>>::from(boxed)).give()
}

pub fn by_mutex<T: Cargo>(value: T) -> T {
    let shared = Arc::new(Mutex::new(None));
    *black_box(Arc::clone(&shared)).lock().unwrap() = Some(value);
    Arc::into_inner(shared).unwrap().into_inner().unwrap().unwrap()
}

pub fn by_unsized_arc<T: Cargo>(value: T) -> T {
    let erased: Arc<dyn Any + Send + Sync> = Arc::new(Mutex::new(Some(value)));
    let cell: &Mutex<Option<T>> = black_box(&*erased).downcast_ref().unwrap();
    cell.lock().unwrap().take().unwrap()
}

pub fn by_once_lock<T: Cargo>(value: T) -> T {
    let cell = OnceLock::new();
    cell.get_or_init(|| value);
    black_box(cell).into_inner().unwrap()
}

pub fn by_enum<T: Cargo>(value: T) -> T {
    enum Mixed<T> {
        Narrow(u8, u16, u32, f64),
        Bytes([u8; 11]),
        Wide(u8, T),
    }
    #[inline(never)]
    fn pass<T>(mixed: Mixed<T>) -> Result<Mixed<T>, u16> {
        match mixed {
            Mixed::Narrow(a, b, c, d) => Ok(Mixed::Narrow(a + 1, b + 1, c + 1, d + 1.0)),
            Mixed::Bytes(bytes) => Err(bytes[3].into()),
            other => Ok(other),
        }
    }
    let Ok(Mixed::Wide(_, value)) = pass(black_box(Mixed::Wide(1, value))) else { panic!() };
    value
}

pub fn by_swap<T: Cargo>(value: T) -> T {
    let (mut left, mut right) = (([7u64; 9], Some(value)), ([0; 9], None));
    mem::swap(black_box(&mut left), black_box(&mut right));
    right.1.unwrap()
}

pub fn by_thread<T: Cargo>(value: T) -> T {
    thread::spawn(move || value).join().unwrap()
}

pub fn by_channel<T: Cargo>(value: T) -> T {
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| drop(scope.spawn(move || sender.send(value).is_ok())));
    receiver.recv().unwrap()
}

pub fn by_thread_local<T: Cargo>(value: T) -> T {
    thread_local!(static HELD: RefCell<Vec<Box<dyn Any>>> = RefCell::default());
    HELD.with_borrow_mut(|held| held.push(Box::new(value)));
    *HELD.with_borrow_mut(Vec::pop).unwrap().downcast().unwrap()
}

pub fn by_unwinding<T: Cargo>(value: T) -> T {
    let thrown = panic::catch_unwind(AssertUnwindSafe(|| panic::resume_unwind(Box::new(value))));
    *thrown.unwrap_err().downcast().unwrap()
}

pub fn by_future<T: Cargo>(value: T) -> T {
    async fn hold<T>(value: T) -> T {
        let mut waited = false;
        let wait = |_: &mut Context| if mem::replace(&mut waited, true) { Poll::Ready(()) } else { Poll::Pending };
        future::poll_fn(wait).await;
        value
    }
    let mut task = pin!(black_box(async move { hold(Box::pin(hold(value)).await).await }));
    loop {
        if let Poll::Ready(value) = task.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return value;
        }
    }
}

pub fn by_bytes<T: Cargo>(value: T) -> T {
    let value = MaybeUninit::new(value);
    let mut bytes = vec![MaybeUninit::<u8>::uninit(); black_box(size_of::<T>()) + 3];
    // SAFETY: The buffer has room for the value after three bytes, and it is read back once.
    unsafe {
        ptr::copy(value.as_ptr().cast(), bytes.as_mut_ptr().add(3), black_box(size_of::<T>()));
        black_box(bytes.clone()).as_ptr().add(3).cast::<T>().read_unaligned()
    }
}

/// Boxes the value, and unboxes it from the address that `travel` returns.
fn by_address<T>(value: T, travel: impl FnOnce(*mut T) -> *mut T) -> T {
    // SAFETY: Each caller's `travel` gives back the address that it got.
    *unsafe { Box::from_raw(travel(Box::into_raw(Box::new(value)))) }
}

pub fn by_scrambled_integer<T: Cargo>(value: T) -> T {
    by_address(value, |pointer| {
        let scrambled = black_box(vec![(pointer as usize ^ 0x5555).rotate_left(13)]);
        (scrambled[0].rotate_right(13) ^ 0x5555) as *mut T
    })
}

pub fn by_atomic_integer<T: Cargo>(value: T) -> T {
    static SLOT: AtomicUsize = AtomicUsize::new(0);
    by_address(value, |pointer| {
        SLOT.fetch_or(pointer as usize | 1, SeqCst);
        (SLOT.swap(0, SeqCst) & !1) as *mut T
    })
}

pub fn by_atomic_pointer<T: Cargo>(value: T) -> T {
    by_address(value, |pointer| {
        let slot = AtomicPtr::new(ptr::null_mut());
        black_box(&slot).compare_exchange(ptr::null_mut(), pointer.map_addr(|n| n | 1), SeqCst, SeqCst).unwrap();
        slot.fetch_and(!1, SeqCst).map_addr(|n| n & !1)
    })
}

pub fn by_pipe<T: Cargo>(value: T) -> T {
    by_address(value, |pointer| {
        let (mut reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(&pointer.expose_provenance().to_le_bytes()).unwrap();
        let mut bytes = [0; 8];
        reader.read_exact(&mut bytes).unwrap();
        ptr::with_exposed_provenance_mut(usize::from_le_bytes(bytes))
    })
}
