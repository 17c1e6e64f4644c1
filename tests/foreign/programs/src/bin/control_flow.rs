//! `control_flow NAME` runs one correct use of the gates and prints "ok".

use std::hint::black_box;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::thread;

type Callback = extern "C-unwind" fn(i64) -> i64;
type Many = extern "C-unwind" fn(i64, i64, i64, i64, i64, i64, i64, Wide, f64) -> i64;

#[repr(C, align(64))]
struct Wide([i64; 12]);

#[link(name = "control")]
unsafe extern "C-unwind" {
    safe fn call(f: Callback, value: i64) -> i64;
    safe fn catch_value(f: Callback, value: i64) -> i64;
    safe fn throw_value(value: i32) -> !;
    safe fn interrupt(f: Callback) -> i32;
    safe fn tick(handler: extern "C" fn(i32), microseconds: i64);
    safe fn barrier_page() -> *mut u8;
    safe fn call_on_own_stack(f: Callback) -> i64;
    safe fn end_thread(value: i64) -> !;
    safe fn call_on_thread(f: Callback, value: i64) -> i64;
    safe fn call_in_child(f: Callback) -> i64;
    safe fn pass_on(
        f: Many,
        a: i64,
        b: i64,
        c: i64,
        d: i64,
        e: i64,
        g: i64,
        h: i64,
        block: Wide,
        last: f64,
    ) -> i64;
    safe fn fill_local(fill: unsafe extern "C" fn(*mut i64)) -> i64;
    safe fn recurse(depth: i64) -> i64;
}

#[link(name = "control")]
unsafe extern "win64" {
    safe fn windows_digits(a: i64, b: i64, c: i64, d: i64, e: i64) -> i64;
}

#[link(name = "exceptions")]
unsafe extern "C-unwind" {
    safe fn throw_number(number: i64) -> !;
    safe fn catch_number(body: Callback, value: i64) -> i64;
}

static COUNT: AtomicI64 = AtomicI64::new(0);

struct Counted;

impl Drop for Counted {
    fn drop(&mut self) {
        COUNT.fetch_add(1, SeqCst);
    }
}

extern "C-unwind" fn allocate(value: i64) -> i64 {
    black_box(vec![value; 10]).iter().sum()
}

/// Uses both of Rust's stacks at each level, so that a leak of either soon shows.
extern "C-unwind" fn descend_and_jump(depth: i64) -> i64 {
    let mut buffer = [0u8; 1024];
    // SAFETY: the index is in bounds.
    unsafe { black_box(buffer.as_mut_ptr()).add(depth as usize).write(1) };
    match depth {
        0 => throw_value(7),
        _ => call(descend_and_jump, depth - 1) + i64::from(black_box(&buffer)[0]),
    }
}

fn longjmp_over_callbacks() {
    extern "C-unwind" fn nested(depth: i64) -> i64 {
        catch_value(descend_and_jump, depth) + 1
    }
    for _ in 0..20_000 {
        assert_eq!(catch_value(descend_and_jump, 3), 7);
        assert_eq!(catch_value(nested, 2), 8);
    }
}

fn longjmp_from_handler() {
    extern "C-unwind" fn spin(_: i64) -> i64 {
        loop {
            COUNT.fetch_add(1, SeqCst);
        }
    }
    for _ in 0..20 {
        assert_eq!(interrupt(spin), 14);
        assert_eq!(call(allocate, 2), 20);
    }
}

fn signals_during_gates() {
    extern "C" fn handler(_: i32) {
        extern "C-unwind" fn count(step: i64) -> i64 {
            COUNT.fetch_add(step, SeqCst)
        }
        call(count, 1);
    }
    extern "C-unwind" fn nest(depth: i64) -> i64 {
        if depth == 0 {
            0
        } else {
            call(nest, depth - 1) + depth
        }
    }
    tick(handler, 1000);
    while COUNT.load(SeqCst) < 500 {
        assert_eq!(nest(10), 55);
    }
    tick(handler, 0);
}

fn exception_through_rust() {
    extern "C-unwind" fn descend(depth: i64) -> i64 {
        let _counted = Counted;
        if depth == 0 {
            throw_number(9)
        } else {
            call(descend, depth - 1)
        }
    }
    for _ in 0..100 {
        assert_eq!(catch_number(descend, 2), -9);
    }
    assert_eq!(COUNT.load(SeqCst), 300);
}

fn thread_exit_through_rust() {
    extern "C-unwind" fn descend(depth: i64) -> i64 {
        if depth == 0 {
            end_thread(5)
        } else {
            call(descend, depth - 1)
        }
    }
    assert_eq!(call_on_thread(descend, 2), 5);
}

fn coroutine() {
    extern "C-unwind" fn body(value: i64) -> i64 {
        call(allocate, value) + 1
    }
    assert_eq!(call_on_own_stack(body), 201);
}

fn fault_handler() {
    let page = barrier_page();
    // SAFETY: the library's handler makes the page writable.
    unsafe {
        page.write_volatile(3);
        assert_eq!(page.read_volatile(), 3);
    }
}

fn arguments() {
    extern "C-unwind" fn sum(
        a: i64,
        b: i64,
        c: i64,
        d: i64,
        e: i64,
        g: i64,
        h: i64,
        block: Wide,
        last: f64,
    ) -> i64 {
        let digits = [a, b, c, d, e, g, h, block.0[0], block.0[11], last as i64];
        digits.iter().fold(0, |number, digit| number * 10 + digit)
    }
    unsafe extern "C" fn fill(local: *mut i64) {
        // SAFETY: the library passes its own variable.
        unsafe { local.write(11) };
    }
    let block = Wide([8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 9]);
    assert_eq!(pass_on(sum, 1, 2, 3, 4, 5, 6, 7, block, 1.0), 1_234_567_891);
    assert_eq!(windows_digits(1, 2, 3, 4, 5), 12345);
    assert_eq!(fill_local(fill), 11);
}

fn fork_beside_threads() {
    extern "C-unwind" fn child(_: i64) -> i64 {
        call_on_thread(allocate, 4)
    }
    let busy = thread::spawn(|| {
        while COUNT.load(SeqCst) == 0 {
            call_on_thread(allocate, 1);
        }
    });
    for _ in 0..30 {
        assert_eq!(call_in_child(child), 40);
    }
    COUNT.store(1, SeqCst);
    busy.join().unwrap();
}

fn stacks_are_released() {
    let mappings = || {
        std::fs::read_to_string("/proc/self/maps")
            .unwrap()
            .lines()
            .count()
    };
    let churn = || {
        let spawn = |index: usize| {
            let builder = thread::Builder::new().stack_size((64 + index) << 12);
            builder.spawn(|| call_on_thread(allocate, 1)).unwrap()
        };
        let threads: Vec<_> = (0..40).map(spawn).collect();
        assert!(
            threads
                .into_iter()
                .all(|thread| thread.join().unwrap() == 10)
        );
    };
    churn();
    let before = mappings();
    (0..15).for_each(|_| churn());
    assert!(mappings() < before + 200, "{before} {}", mappings());
}

/// libc has every other thread repeat the call, in a signal handler.
fn credentials() {
    unsafe extern "C" {
        safe fn getgid() -> u32;
        safe fn setgid(id: u32) -> i32;
        fn setgroups(count: usize, groups: *const u32) -> i32;
    }
    let busy = thread::spawn(|| while COUNT.swap(1, SeqCst) != 2 {});
    while COUNT.load(SeqCst) == 0 {
        thread::yield_now();
    }
    assert_eq!(setgid(getgid()), 0);
    let groups = black_box(vec![getgid()]);
    // SAFETY: the count is the vector's. Only root succeeds.
    println!("{}", unsafe { setgroups(groups.len(), groups.as_ptr()) });
    COUNT.store(2, SeqCst);
    busy.join().unwrap();
}

fn main() {
    match foreign::argument(1).as_str() {
        "longjmp-over-callbacks" => longjmp_over_callbacks(),
        "longjmp-from-handler" => longjmp_from_handler(),
        "signals-during-gates" => signals_during_gates(),
        "exception-through-rust" => exception_through_rust(),
        "thread-exit-through-rust" => thread_exit_through_rust(),
        "coroutine" => coroutine(),
        "fault-handler" => fault_handler(),
        "arguments" => arguments(),
        "fork-beside-threads" => fork_beside_threads(),
        "stacks-are-released" => stacks_are_released(),
        "credentials" => credentials(),
        "overflow" => drop(thread::spawn(|| recurse(0)).join()),
        other => panic!("unknown name {other}"),
    }
    println!("ok");
}
