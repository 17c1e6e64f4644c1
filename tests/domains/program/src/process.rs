//! What only the process back end does.

use crate::load::family;
use crate::{Scenarios, bugs, c, kind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};
use stockade::{Backend, Domain, Fault, FaultKind, sandbox};

pub const ALL: Scenarios = &[
    ("statics", statics),
    ("own-threads", own_threads),
    ("output", output),
    ("long-calls", long_calls),
    ("shared-cpu", shared_cpu),
    ("killed", killed),
    ("orphans", orphans),
    ("keys-unavailable", keys_unavailable),
];

static COUNT: AtomicU32 = AtomicU32::new(0);
static KEYED: Domain = Domain::persistent("keyed").backend(Backend::Keys);

sandbox! {
    fn count(then_panic: bool) -> Result<(u32, i32), Fault> {
        assert!(!then_panic, "bad \u{1b}input");
        Ok((COUNT.fetch_add(1, Relaxed) + 1, c::count_globally()))
    }

    #[domain(KEYED)]
    fn keyed() -> Result<(), Fault> {
        Ok(())
    }
}

fn statics() {
    COUNT.store(10, Relaxed);
    assert_eq!((count(false), count(false)), (Ok((1, 1)), Ok((2, 2))));
    assert_eq!(
        count(true).unwrap_err().to_string(),
        "domain `default` panicked: bad  input"
    );
    assert_eq!((count(false), COUNT.load(Relaxed)), (Ok((1, 1)), 10));
}

sandbox! {
    fn count_on_thread() -> Result<(u32, i32), Fault> {
        thread::spawn(|| count(false)).join().unwrap()
    }

    fn print() {
        print!("from Rust, ");
    }

    fn put() {
        // SAFETY: it is a C string.
        unsafe { libc::puts(c"from C".as_ptr()) };
    }

    /// Returns how many calls the instance has had.
    fn work(duration: Duration, bug: &str) -> Result<u32, Fault> {
        let start = Instant::now();
        while start.elapsed() < duration {}
        bugs::commit(bug, 0);
        Ok(COUNT.fetch_add(1, Relaxed) + 1)
    }

    /// From now on a signal keeps interrupting whatever the helper waits in.
    fn start_ticking(restarts: bool) {
        extern "C" fn ignore(_: i32) {}
        let period = libc::timeval { tv_sec: 0, tv_usec: 2000 };
        let timer = libc::itimerval { it_interval: period, it_value: period };
        // SAFETY: zeros are a valid action, and the handler does nothing.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = ignore as *const () as usize;
            action.sa_flags = if restarts { libc::SA_RESTART } else { 0 };
            libc::sigaction(libc::SIGALRM, &action, std::ptr::null_mut());
            libc::setitimer(libc::ITIMER_REAL, &timer, std::ptr::null_mut());
        }
    }
}

/// A thread that a domain starts is in that domain.
fn own_threads() {
    assert_eq!((count(false), count_on_thread()), (Ok((1, 1)), Ok((2, 2))));
}

fn output() {
    print();
    put();
}

/// Short and long calls wait in different ways. Neither a change between them, nor a signal, nor a
/// fault may lose a turn.
fn long_calls() {
    const LONG: Duration = Duration::from_micros(100);
    for (restarts, bug) in [
        (None, "abort"),
        (Some(false), "exit"),
        (Some(true), "panic"),
    ] {
        if let Some(restarts) = restarts {
            start_ticking(restarts);
        }
        for round in 1..=200 {
            let duration = if round % 20 < 16 {
                Duration::ZERO
            } else {
                LONG
            };
            assert_eq!(work(duration, "none"), Ok(round));
            if round % 7 == 0 {
                thread::sleep(Duration::from_millis(3));
            }
        }
        assert_eq!(
            work(LONG, bug).map_err(|it| format!("{:?}", it.kind()).to_lowercase()),
            Err(bug.into())
        );
    }
}

sandbox! {
    fn cpu_of_long_call() -> i32 {
        let first = cpu();
        work(Duration::from_micros(100), "none").unwrap();
        first
    }
}

fn cpu() -> i32 {
    // SAFETY: always sound.
    unsafe { libc::sched_getcpu() }
}

/// Prints how many of 100 long calls start on their caller's CPU.
fn shared_cpu() {
    println!(
        "{}",
        (0..100).filter(|_| cpu() == cpu_of_long_call()).count()
    );
}

/// First the helper, and then the process that forks helpers.
fn killed() {
    for generation in [2, 1] {
        assert_eq!(count(false), Ok((1, 1)));
        // SAFETY: the process is this one's descendant.
        unsafe { libc::kill(family()[generation] as i32, libc::SIGKILL) };
        thread::sleep(Duration::from_millis(100));
        assert_eq!(kind(count(false)), FaultKind::Crash);
    }
    assert_eq!(count(false), Ok((1, 1)));
}

/// Prints its descendants, and dies without warning.
fn orphans() {
    count(false).unwrap();
    family()[1..].iter().for_each(|id| println!("{id}"));
    // SAFETY: always sound.
    unsafe { libc::raise(libc::SIGKILL) };
}

fn keys_unavailable() {
    assert_eq!(kind(keyed()), FaultKind::Unavailable);
    count(false).unwrap();
    assert_eq!(
        stockade::DEFAULT_DOMAIN.last_backend(),
        Some(Backend::Process)
    );
}
