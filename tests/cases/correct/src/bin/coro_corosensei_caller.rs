//! One corosensei generator keeps an `ArrayVec`; between resumptions its caller uses another.
#![forbid(unsafe_code)]
use arrayvec::ArrayVec;
use corosensei::Coroutine;
use std::hint::black_box;

#[inline(never)]
fn next(coroutine: &mut Coroutine<(), u64, ()>) -> u64 {
    let mut got = ArrayVec::<u64, 4>::new();
    black_box(&mut got).push(coroutine.resume(()).as_yield().unwrap());
    black_box(&got)[0]
}

#[inline(never)]
fn other_work() {
    let mut scratch = ArrayVec::<u64, 128>::new();
    (0..128).for_each(|_| black_box(&mut scratch).push(3));
}

fn main() {
    let mut sums = Coroutine::new(|yielder, ()| {
        let mut window = ArrayVec::<u64, 16>::new();
        for n in 1..=16 {
            black_box(&mut window).push(n * 100);
            yielder.suspend(window.iter().sum());
        }
    });
    let got: Vec<_> = (0..4)
        .map(|_| {
            other_work();
            next(&mut sums)
        })
        .collect();
    if got == [100, 300, 600, 1000] {
        println!("ok")
    } else {
        println!("wrong: {got:?}")
    }
    std::process::exit(0)
}
