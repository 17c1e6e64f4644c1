use crate::{fill, keeps_local};
use corosensei::{Coroutine, CoroutineResult};
use std::hint::black_box;
use std::{fs, thread};

unsafe extern "C" {
    safe fn c_tasks_keep_their_locals() -> i32;
    safe fn c_abandon_task();
    safe fn c_count_with_setcontext() -> i32;
}

const ROUNDS: u8 = 10;

/// Suspends under a small frame and under one that is larger than a piece of the mirror.
fn task(number: u8) -> Coroutine<(), (), bool> {
    Coroutine::new(move |yielder, ()| {
        let pause = || yielder.suspend(());
        (0..ROUNDS).all(|round| {
            keeps_local::<100>(number + round, pause) && keeps_local::<200_000>(number, pause)
        })
    })
}

/// Uses an unsafe local of its own around the switch, and says whether the task has ended.
fn resume(task: &mut Coroutine<(), (), bool>) -> bool {
    let mut result = CoroutineResult::Yield(());
    assert!(keeps_local::<3000>(0xee, || result = task.resume(())));
    assert_ne!(result, CoroutineResult::Return(false));
    task.done()
}

fn resident_kibibytes() -> usize {
    let counts = fs::read_to_string("/proc/self/statm").unwrap();
    4 * counts.split(' ').nth(1).unwrap().parse::<usize>().unwrap()
}

pub fn interleaved() {
    let mut tasks: Vec<_> = (0..5).map(|number| task(20 * number)).collect();
    while !tasks.is_empty() {
        tasks.retain_mut(|task| !resume(task));
    }
}

pub fn moved_between_threads() {
    struct Movable(Coroutine<(), (), bool>);
    // SAFETY: the task holds only bytes and its yielder, and uses no thread-local.
    unsafe impl Send for Movable {}
    impl Movable {
        fn resume(&mut self) -> bool {
            resume(&mut self.0)
        }
    }

    let mut task = Movable(task(1));
    while !task.resume() && !thread::scope(|scope| scope.spawn(|| task.resume()).join().unwrap()) {}
}

pub fn dropped_while_suspended() {
    let before = resident_kibibytes();
    assert!(keeps_local::<500>(7, || {
        for _ in 0..5000 {
            let mut unwound = task(1);
            resume(&mut unwound);
            c_abandon_task();
        }
    }));
    assert!(resident_kibibytes() < before + 4096);
}

pub fn memory_is_returned() {
    let before = resident_kibibytes();
    let mut tasks: Vec<_> = (0..200).map(task).collect();
    for task in &mut tasks {
        assert!(!resume(task) && !resume(task));
    }
    assert!(resident_kibibytes() > before + 30_000);
    drop(tasks);
    assert!(resident_kibibytes() < before + 4096);
}

pub fn in_c() {
    assert!(keeps_local::<500>(7, || assert_eq!(
        c_tasks_keep_their_locals(),
        1
    )));
    assert_eq!(c_count_with_setcontext(), 5);
}

/// The bug runs over the return addresses and safe locals of the frames above it.
pub fn overflow_a_local() {
    #[inline(never)]
    fn overflow() {
        fill(&mut [0; 16], black_box(2048), 1);
    }
    let mut task = Coroutine::<(), (), _>::new(|_, ()| {
        let victim = black_box([0_u8; 4096]);
        overflow();
        *black_box(&victim) == [0; 4096]
    });
    assert_eq!(task.resume(()), CoroutineResult::Return(true));
}
