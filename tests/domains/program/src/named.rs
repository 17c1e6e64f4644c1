//! State, and calls from one domain into another.

use crate::calls::pattern;
use crate::{Scenarios, bugs, c, kind};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};
use stockade::{Domain, Fault, FaultKind, sandbox};

pub const ALL: Scenarios = &[
    ("state", state),
    ("nesting", nesting),
    ("destructors", destructors),
    ("short-threads", short_threads),
    ("cycles", cycles),
    ("side-by-side", side_by_side),
    ("fork", fork),
];

static FIRST: Domain = Domain::persistent("first");
static SECOND: Domain = Domain::persistent("second");
static FRESH: Domain = Domain::transient("fresh");
static PAIR: Domain = Domain::persistent("pair").instances(2);

/// Counts in a Rust thread-local that owns memory, and in one of C's.
fn count() -> usize {
    thread_local!(static TEXT: RefCell<String> = RefCell::default());
    TEXT.with_borrow_mut(|text| text.push('x'));
    let count = TEXT.with_borrow(String::len);
    assert_eq!(c::count_locally() as usize, count);
    count
}

sandbox! {
    #[domain(FIRST)]
    fn first(bug: &str) -> Result<usize, Fault> {
        bugs::commit(bug, 0);
        Ok(count())
    }

    #[domain(SECOND)]
    fn second(bug: &str) -> Result<usize, Fault> {
        bugs::commit(bug, 0);
        Ok(count())
    }

    #[domain(FRESH)]
    fn fresh() -> usize {
        count()
    }
}

fn state() {
    assert_eq!(count(), 1);
    assert_eq!(
        (first("none"), first("none"), second("none")),
        (Ok(1), Ok(2), Ok(1))
    );
    assert_eq!(thread::spawn(|| first("none")).join().unwrap(), Ok(3));
    assert_eq!([fresh(), fresh()], [1, 1]);

    assert_eq!(first("abort").unwrap_err().domain(), "first");
    assert_eq!((first("none"), second("none")), (Ok(1), Ok(2)));
    SECOND.discard();
    assert_eq!((first("none"), second("none")), (Ok(2), Ok(1)));
    assert_eq!(count(), 2);
}

sandbox! {
    #[domain(FIRST)]
    fn outer(inner_bug: &str, own_bug: &str) -> Result<(usize, Result<usize, Fault>), Fault> {
        let inner = second(inner_bug);
        bugs::commit(own_bug, 0);
        Ok((first("none")?, inner))
    }

    #[domain(FIRST)]
    fn pass_on(slice: &mut [u8], vector: &mut Vec<u8>) -> Result<usize, Fault> {
        Ok(pass_further(slice, vector)? + pass_further(slice, vector)?)
    }

    #[domain(SECOND)]
    fn pass_further(slice: &mut [u8], vector: &mut Vec<u8>) -> Result<usize, Fault> {
        append(slice, vector)
    }

    #[domain(FRESH)]
    fn append(slice: &mut [u8], vector: &mut Vec<u8>) -> Result<usize, Fault> {
        vector.extend(&*slice);
        slice.fill(1);
        Ok(slice.len())
    }
}

fn nesting() {
    // Whoever calls, there is one `second`.
    assert_eq!(second("none"), Ok(1));
    assert_eq!(outer("none", "none"), Ok((1, Ok(2))));

    let (own_count, inner) = outer("abort", "none").unwrap();
    assert_eq!(
        (own_count, inner.as_ref().unwrap_err().domain()),
        (2, "second")
    );
    assert_eq!(kind(inner), FaultKind::Abort);

    assert_eq!(outer("none", "abort").unwrap_err().domain(), "first");
    assert_eq!(outer("none", "none"), Ok((1, Ok(2))));

    let (mut slice, mut vector) = (pattern(9000, 0), pattern(9000, 1));
    assert_eq!(pass_on(&mut slice, &mut vector), Ok(18000));
    assert!(vector == [pattern(9000, 1), pattern(9000, 0), vec![1; 9000]].concat());
    assert!(slice == [1; 9000]);
}

/// Calls into a domain when it is dropped.
#[derive(Serialize, Deserialize)]
struct Handle;

impl Drop for Handle {
    fn drop(&mut self) {
        second("none").unwrap();
    }
}

sandbox! {
    #[domain(FIRST)]
    fn describe(_handle: &Handle) -> String {
        "a handle".into()
    }

    #[domain(SECOND)]
    fn touch(_handle: &mut Handle) {}
}

fn destructors() {
    let mut handle = Handle;
    // The domain drops its copy after it has written the result.
    assert_eq!(describe(&handle), "a handle");
    // The domain drops its copy, and the caller the old value.
    touch(&mut handle);
    assert_eq!(second("none"), Ok(4));
}

/// An instance outlives the thread that started it, and serves one that is ending.
fn short_threads() {
    thread_local!(static LAST_WORDS: Handle = const { Handle });
    for round in 0..20 {
        let thread = thread::spawn(|| LAST_WORDS.with(|_| second("none")));
        assert_eq!(thread.join().unwrap(), Ok(2 * round + 1));
    }
}

const WHILE: Duration = Duration::from_millis(500);

sandbox! {
    #[domain(FIRST)]
    fn there_and_back() -> Result<usize, Fault> {
        second_then_first(Duration::ZERO)
    }

    #[domain(FIRST)]
    fn first_then_second(pause: Duration) -> Result<usize, Fault> {
        thread::sleep(pause);
        second("none")
    }

    #[domain(SECOND)]
    fn second_then_first(pause: Duration) -> Result<usize, Fault> {
        thread::sleep(pause);
        first("none")
    }

    #[domain(PAIR)]
    fn pause(duration: Duration) {
        thread::sleep(duration);
    }
}

fn at_once<T: Send>(work: [fn() -> T; 2]) -> [T; 2] {
    let start = Barrier::new(2);
    thread::scope(|scope| {
        let run = |work: fn() -> T| {
            start.wait();
            work()
        };
        work.map(|work| scope.spawn(move || run(work)))
            .map(|thread| thread.join().unwrap())
    })
}

fn cycles() {
    assert_eq!(kind(there_and_back()), FaultKind::Deadlock);
    let results = at_once([|| first_then_second(WHILE), || second_then_first(WHILE)]);
    let kinds: Vec<_> = results
        .into_iter()
        .filter_map(Result::err)
        .map(|it| it.kind())
        .collect();
    assert_eq!(kinds, [FaultKind::Deadlock]);
}

fn side_by_side() {
    fn timed() -> Duration {
        let start = Instant::now();
        pause(2 * WHILE);
        start.elapsed()
    }
    at_once([|| pause(WHILE); 2]);
    assert!(
        at_once([timed; 2])
            .iter()
            .all(|&elapsed| elapsed < 4 * WHILE - WHILE / 5)
    );
}

fn fork() {
    assert_eq!(first("none"), Ok(1));
    let mut status = -1;
    // SAFETY: there is one thread, and the child ends without returning.
    unsafe {
        if libc::fork() == 0 {
            let is_own = first("none") == Ok(1) && kind(first("exit")) == FaultKind::Exit;
            libc::_exit(if is_own { 0 } else { 1 });
        }
        while libc::waitpid(-1, &mut status, 0) < 0 {}
    }
    assert_eq!((status, first("none")), (0, Ok(2)));
}
