//! Ways for a value to travel. Each returns what it was given.
// A generated program uses only some of them.
#![allow(dead_code)]

use std::any::Any;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, LinkedList, VecDeque};
use std::ffi::{CString, c_char, c_int, c_void};
use std::hint::black_box;
use std::io::{Read, Write};
use std::mem::{self, MaybeUninit};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixDatagram;
use std::panic::{self, AssertUnwindSafe};
use std::pin::pin;
use std::rc::Rc;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::task::{Context, Poll, Waker};
use std::{future, ptr, slice, thread};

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

// The remaining routes lead through libc. Their pointers never become integers.

type Place = *mut c_void;

unsafe extern "C" {
    fn read(file: c_int, buffer: Place, length: usize) -> isize;
    fn writev(file: c_int, parts: *const Part, count: c_int) -> isize;
    fn sendmsg(socket: c_int, message: *const Message, flags: c_int) -> isize;
    fn recvmsg(socket: c_int, message: *mut Message, flags: c_int) -> isize;
    fn syscall(number: i64, ...) -> i64;
    fn tmpfile() -> Place;
    fn fwrite(buffer: Place, size: usize, count: usize, file: Place) -> usize;
    fn fread(buffer: Place, size: usize, count: usize, file: Place) -> usize;
    fn rewind(file: Place);
    fn epoll_create1(flags: c_int) -> c_int;
    fn epoll_ctl(epoll: c_int, operation: c_int, file: c_int, event: *mut Event) -> c_int;
    fn epoll_wait(epoll: c_int, events: *mut Event, count: c_int, timeout: c_int) -> c_int;
    fn memfd_create(name: *const c_char, flags: u32) -> c_int;
    fn ftruncate(file: c_int, length: i64) -> c_int;
    fn mmap(at: Place, length: usize, access: c_int, flags: c_int, file: c_int, offset: i64) -> Place;
    fn pthread_key_create(key: *mut u32, destructor: Place) -> c_int;
    fn pthread_setspecific(key: u32, value: Place) -> c_int;
    fn pthread_getspecific(key: u32) -> Place;
    fn pthread_create(id: *mut usize, options: Place, start: extern "C" fn(Place) -> Place, with: Place) -> c_int;
    fn pthread_join(id: usize, result: *mut Place) -> c_int;
    fn reallocarray(block: Place, count: usize, size: usize) -> Place;
    fn valloc(size: usize) -> Place;
    fn strdup(text: *const c_char) -> Place;
    fn insque(element: Place, after: Place);
}

#[repr(C)]
struct Part(Place, usize);
#[repr(C)]
struct Message(Place, usize, *const Part, usize, [usize; 3]);
#[repr(C, packed)]
struct Event(u32, Place);

/// `travel` moves as many bytes as it is told from its first argument to its second.
fn by_copy<T>(value: T, travel: impl FnOnce(Place, Place, usize)) -> T {
    let (mut sent, mut received) = (MaybeUninit::new(Box::new(value)), MaybeUninit::<Box<T>>::uninit());
    travel(sent.as_mut_ptr().cast(), received.as_mut_ptr().cast(), size_of::<Box<T>>());
    // SAFETY: It has the bytes of `sent`, which is never dropped.
    *unsafe { received.assume_init() }
}

pub fn by_libc_writev<T: Cargo>(value: T) -> T {
    let (reader, writer) = std::io::pipe().unwrap();
    // SAFETY: Both buffers have that length.
    by_copy(value, |from, to, length| unsafe {
        writev(writer.as_raw_fd(), &Part(from, length), 1);
        read(reader.as_raw_fd(), to, length);
    })
}

pub fn by_libc_reading_from_std<T: Cargo>(value: T) -> T {
    let (reader, mut writer) = std::io::pipe().unwrap();
    // SAFETY: Both buffers have that length.
    by_copy(value, |from, to, length| unsafe {
        writer.write_all(slice::from_raw_parts(from.cast(), length)).unwrap();
        read(reader.as_raw_fd(), to, length);
    })
}

pub fn by_libc_message<T: Cargo>(value: T) -> T {
    let (sender, receiver) = UnixDatagram::pair().unwrap();
    // SAFETY: Each header lists one buffer of that length, and nothing else.
    by_copy(value, |from, to, length| unsafe {
        let (out, back) = (Part(from, length), Part(to, length));
        sendmsg(sender.as_raw_fd(), &Message(ptr::null_mut(), 0, &out, 1, [0; 3]), 0);
        recvmsg(receiver.as_raw_fd(), &mut Message(ptr::null_mut(), 0, &back, 1, [0; 3]), 0);
    })
}

pub fn by_libc_system_call<T: Cargo>(value: T) -> T {
    let (reader, writer) = std::io::pipe().unwrap();
    // SAFETY: These are `write` and `read`, and both buffers have that length.
    by_copy(value, |from, to, length| unsafe {
        syscall(black_box(1), writer.as_raw_fd(), from, length);
        syscall(black_box(0), reader.as_raw_fd(), to, length);
    })
}

pub fn by_libc_stream<T: Cargo>(value: T) -> T {
    // SAFETY: The stream is open, and both buffers have that length.
    by_copy(value, |from, to, length| unsafe {
        let file = tmpfile();
        fwrite(from, length, 1, file);
        rewind(file);
        fread(to, length, 1, file);
    })
}

pub fn by_libc_second_view<T: Cargo>(value: T) -> T {
    // SAFETY: Both views are shared, writable and a page long.
    by_copy(value, |from, to, length| unsafe {
        let file = OwnedFd::from_raw_fd(memfd_create(c"views".as_ptr(), 0));
        ftruncate(file.as_raw_fd(), 4096);
        let producer = mmap(ptr::null_mut(), 4096, 3, 1, file.as_raw_fd(), 0);
        let consumer = mmap(ptr::null_mut(), 4096, 3, 1, file.as_raw_fd(), 0);
        producer.copy_from(from, length);
        to.copy_from(black_box(consumer), length);
    })
}

pub fn by_libc_blocks<T: Cargo>(value: T) -> T {
    let text = CString::new("long enough for a pointer").unwrap();
    // SAFETY: Each block has room for that length.
    by_copy(value, |from, to, length| unsafe {
        let (table, page, copy) = (reallocarray(ptr::null_mut(), 2, length), valloc(length), strdup(text.as_ptr()));
        table.copy_from(from, length);
        page.copy_from(reallocarray(table, 900, length), length);
        copy.copy_from(black_box(page), length);
        to.copy_from(black_box(copy), length);
    })
}

pub fn by_libc_epoll<T: Cargo>(value: T) -> T {
    let (_reader, writer) = std::io::pipe().unwrap();
    // SAFETY: The pipe is writable, so there is one event, and there is room for it.
    by_address(value, |pointer| unsafe {
        let (epoll, mut event) = (epoll_create1(0), Event(0, ptr::null_mut()));
        epoll_ctl(epoll, 1, writer.as_raw_fd(), &mut Event(4, pointer.cast()));
        epoll_wait(epoll, &mut event, 1, -1);
        event.1.cast()
    })
}

pub fn by_libc_thread_key<T: Cargo>(value: T) -> T {
    let mut key = 0;
    // SAFETY: The key is made before it is used.
    by_address(value, |pointer| unsafe {
        pthread_key_create(&mut key, ptr::null_mut());
        pthread_setspecific(key, pointer.cast());
        pthread_getspecific(key).cast()
    })
}

pub fn by_libc_thread_result<T: Cargo>(value: T) -> T {
    extern "C" fn same(pointer: Place) -> Place {
        pointer
    }
    let (mut id, mut result) = (0, ptr::null_mut());
    // SAFETY: The thread is joined once.
    by_address(value, |pointer| unsafe {
        pthread_create(&mut id, ptr::null_mut(), same, pointer.cast());
        pthread_join(id, &mut result);
        result.cast()
    })
}

/// The table of libc does not have `insque`.
pub fn by_libc_unlisted_function<T: Cargo>(value: T) -> T {
    by_address(value, |pointer| {
        let (mut first, mut second) = ([pointer.cast::<c_void>(); 3], [ptr::null_mut::<c_void>(); 3]);
        first[0] = ptr::null_mut();
        // SAFETY: Both start with two links, and the second's backward one then leads to the first.
        unsafe {
            insque(second.as_mut_ptr().cast(), first.as_mut_ptr().cast());
            second[1].cast::<Place>().add(2).read().cast()
        }
    })
}
