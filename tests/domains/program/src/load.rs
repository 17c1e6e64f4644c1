//! Many faults, many threads and many signals.

use crate::calls::pattern;
use crate::{Scenarios, bugs, c, kind};
use std::cell::Cell;
use std::fs::{self, File};
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{mem, thread};
use stockade::{Domain, Fault, FaultKind, sandbox};

pub const ALL: Scenarios = &[
    ("ten-thousand-faults", ten_thousand_faults),
    ("one-and-seven", one_and_seven),
    ("fairness", fairness),
    ("signals", signals),
];

sandbox! {
    fn leak_and_commit(leaks: bool, bug: &str, address: usize) -> Result<(), Fault> {
        if leaks {
            mem::forget(black_box(vec![1_u8; 16 << 10]));
            mem::forget(File::open("/dev/null").unwrap());
        }
        bugs::commit(bug, address);
        Ok(())
    }
}

/// This process and its descendants.
pub fn family() -> Vec<u32> {
    let parent_of = |id: &u32| -> Option<u32> {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        stat.rsplit(')').next()?.split(' ').nth(2)?.parse().ok()
    };
    let entries = fs::read_dir("/proc").unwrap();
    let all: Vec<u32> = entries
        .filter_map(|it| it.ok()?.file_name().to_str()?.parse().ok())
        .collect();
    let mut family = vec![std::process::id()];
    for _generation in 0..2 {
        let is_new = |id: &&u32| {
            !family.contains(id) && parent_of(id).is_some_and(|it| family.contains(&it))
        };
        family.extend(all.iter().filter(is_new).collect::<Vec<_>>());
    }
    family
}

#[derive(Debug, Default)]
struct Usage {
    processes: usize,
    descriptors: usize,
    mappings: usize,
    kibibytes: usize,
}

fn usage() -> Usage {
    let mut usage = Usage::default();
    for id in family() {
        let read = |name| fs::read_to_string(format!("/proc/{id}/{name}")).unwrap();
        let rollup = read("smaps_rollup");
        let anonymous = rollup
            .lines()
            .find_map(|line| line.strip_prefix("Anonymous:"));
        usage.processes += 1;
        usage.descriptors += fs::read_dir(format!("/proc/{id}/fd")).unwrap().count();
        usage.mappings += read("maps").lines().count();
        usage.kibibytes += anonymous
            .unwrap()
            .trim_end_matches("kB")
            .trim()
            .parse::<usize>()
            .unwrap();
    }
    usage
}

/// Over minutes the kernel rounds sparsely used memory up to huge pages, which would look like a
/// leak. Helpers inherit the setting.
fn refuse_huge_pages() {
    // SAFETY: the call takes no pointer.
    let status = unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, 1_u64, 0_u64, 0_u64, 0_u64) };
    assert_eq!(status, 0);
}

fn ten_thousand_faults() {
    refuse_huge_pages();
    let victim = Box::new(0_u8);
    let address = c::address_of(&*victim);
    let fault = |count| {
        let bugs = ["c-write", "abort", "null-read", "trap", "panic"];
        for (round, bug) in (0..count).zip(bugs.into_iter().cycle()) {
            assert!(leak_and_commit(round % 11 == 0, bug, address).is_err());
        }
    };
    fault(100);
    usage();
    let before = usage();
    fault(10_000);
    let after = usage();
    println!("{before:?}\n{after:?}");
    assert_eq!(
        (after.processes, after.descriptors),
        (before.processes, before.descriptors)
    );
    assert_eq!(after.mappings, before.mappings);
    // The allocator's own drift. A leak of 16 bytes for each fault would be more.
    assert!(after.kibibytes <= before.kibibytes + 128);
    assert_eq!(
        (*black_box(victim), leak_and_commit(true, "none", 0)),
        (0, Ok(()))
    );
}

static POOLED: Domain = Domain::persistent("pooled").instances(8);

fn work(bug: &str, input: &[u8], out: &mut Vec<u8>) -> Result<usize, Fault> {
    out.extend(input.iter().rev());
    bugs::commit(bug, 0);
    Ok(input.iter().map(|&byte| usize::from(byte)).sum())
}

sandbox! {
    fn in_turns(bug: &str, input: &[u8], out: &mut Vec<u8>) -> Result<usize, Fault> {
        work(bug, input, out)
    }

    #[domain(POOLED)]
    fn side_by_side(bug: &str, input: &[u8], out: &mut Vec<u8>) -> Result<usize, Fault> {
        work(bug, input, out)
    }
}

/// All eight threads use the same domain. Each side goes on until the other has done its share.
fn one_and_seven() {
    for call in [in_turns, side_by_side] {
        let (faults, busy) = (AtomicUsize::new(0), AtomicUsize::new(7));
        thread::scope(|scope| {
            scope.spawn(|| {
                for bug in ["c-write", "abort", "trap"].into_iter().cycle() {
                    assert!(call(bug, b"input", &mut Vec::new()).is_err());
                    if faults.fetch_add(1, Relaxed) >= 50 && busy.load(Relaxed) == 0 {
                        break;
                    }
                }
            });
            for seed in 0..7 {
                let (faults, busy) = (&faults, &busy);
                scope.spawn(move || {
                    let mut round = 0;
                    while round < 100 || faults.load(Relaxed) < 50 {
                        let input = pattern(round * 97 % 9000, seed);
                        let (mut out, mut expected) = (Vec::new(), Vec::new());
                        let is_right =
                            call("none", &input, &mut out) == work("none", &input, &mut expected);
                        if !is_right || out != expected {
                            eprintln!("a wrong answer in round {round}");
                            std::process::exit(1);
                        }
                        round += 1;
                        thread::yield_now();
                    }
                    busy.fetch_sub(1, Relaxed);
                });
            }
        });
    }
}

sandbox! {
    /// Returns how many calls came before.
    fn occupy(duration: Duration) -> usize {
        thread_local!(static CALLS: Cell<usize> = const { Cell::new(0) });
        thread::sleep(duration);
        CALLS.replace(CALLS.get() + 1)
    }
}

/// A thread that calls without a pause does not shut another out.
fn fairness() {
    const CALL: Duration = Duration::from_millis(20);
    let is_done = AtomicBool::new(false);
    occupy(Duration::ZERO);
    let last = thread::scope(|scope| {
        scope.spawn(|| (0..200).any(|_| occupy(CALL) >= 200 || is_done.load(Relaxed)));
        let turns = (0..20).map(|_| {
            thread::sleep(CALL / 4);
            occupy(Duration::ZERO)
        });
        let last = turns.fold(0, usize::max);
        is_done.store(true, Relaxed);
        last
    });
    // Taking turns makes it 40.
    assert!(last < 60, "{last}");
}

thread_local! {
    static SIGNALS: Cell<usize> = const { Cell::new(0) };
}

extern "C" fn on_signal(_: i32) {
    SIGNALS.set(SIGNALS.get() + 1);
    // SAFETY: always sound. In a domain's name this call would be a fault.
    unsafe { libc::getppid() };
}

static SPINNER: Domain = Domain::persistent("spinner").allow(&[]);

sandbox! {
    #[domain(SPINNER)]
    fn spin(duration: Duration, bug: &str) -> Result<usize, Fault> {
        let start = Instant::now();
        while start.elapsed() < duration {
            c::count_locally();
        }
        bugs::commit(bug, 0);
        Ok(SIGNALS.get())
    }
}

/// Handlers from before and after the first domain run as the caller, and so does glibc's own.
fn signals() {
    // SAFETY: the handler touches only a thread-local.
    let install = |signal| unsafe { libc::signal(signal, on_signal as *const () as usize) };
    install(libc::SIGUSR1);
    assert_eq!(spin(Duration::ZERO, "none"), Ok(0));
    install(libc::SIGUSR2);
    assert_eq!(install(libc::SIGUSR1), on_signal as *const () as usize);

    // SAFETY: always sound.
    let (target, is_done) = (unsafe { libc::pthread_self() }, AtomicBool::new(false));
    let results = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                // SAFETY: the target outlives this thread, and the group stays the same.
                unsafe {
                    libc::pthread_kill(target, libc::SIGUSR1);
                    libc::pthread_kill(target, libc::SIGUSR2);
                    libc::setgid(libc::getgid());
                }
                thread::sleep(Duration::from_micros(200));
            }
        });
        let results = ["none", "abort", "none"].map(|bug| spin(Duration::from_millis(100), bug));
        is_done.store(true, Relaxed);
        results
    });
    let [first, second, third] = results;
    assert_eq!(
        (first, kind(second), third),
        (Ok(0), FaultKind::Abort, Ok(0))
    );
    assert!(SIGNALS.get() > 2);
}
