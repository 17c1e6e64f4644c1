//! tokio's locks, channels, signals and files, on a runtime with two workers.

use std::sync::Arc;

use harness::{Bench, checksum};
use tokio::fs::File;
use tokio::io::AsyncReadExt;
use tokio::runtime::Builder;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::{RwLock, Semaphore, mpsc};
use tokio::task::{self, JoinSet};

const TASKS: u64 = 6;
const STEPS: u64 = 1000;
/// A task keeps what it has acquired across a yield this often, which makes the others wait.
const STEPS_PER_YIELD: u64 = 16;

async fn sum_of_tasks<F>(count: u64, task: impl FnMut(u64) -> F) -> u64
where
    F: Future<Output = u64> + Send + 'static,
{
    let tasks: JoinSet<u64> = (0..count).map(task).collect();
    tasks.join_all().await.into_iter().sum()
}

async fn rwlock() -> u64 {
    let counter = Arc::new(RwLock::new(0));
    let reads = sum_of_tasks(TASKS, |_| {
        let counter = counter.clone();
        async move {
            let mut reads = 0;
            for step in 0..STEPS {
                if step % STEPS_PER_YIELD == 0 {
                    let mut value = counter.write().await;
                    *value += 1;
                    task::yield_now().await;
                } else {
                    reads += u64::from(*counter.read().await > 0);
                }
            }
            reads
        }
    });
    reads.await + *counter.read().await
}

async fn semaphore() -> u64 {
    let permits = Arc::new(Semaphore::new(3));
    let taken = sum_of_tasks(TASKS, |_| {
        let permits = permits.clone();
        async move {
            let mut taken = 0;
            for step in 0..STEPS {
                let permit = permits.acquire().await.unwrap();
                if step % STEPS_PER_YIELD == 0 {
                    task::yield_now().await;
                }
                taken += permit.num_permits() as u64;
            }
            taken
        }
    });
    taken.await
}

async fn channel() -> u64 {
    let (sender, mut receiver) = mpsc::channel(100);
    let total = task::spawn(async move {
        let mut total = 0;
        while let Some(value) = receiver.recv().await {
            total += value;
        }
        total
    });
    let sent = sum_of_tasks(TASKS, move |number| {
        let sender = sender.clone();
        async move {
            for step in 0..STEPS {
                sender.send(number * step).await.unwrap();
            }
            STEPS
        }
    });
    sent.await + total.await.unwrap()
}

/// The process signals itself, and every listener hears of it.
async fn signals(listeners: &mut [Signal]) -> u64 {
    // SAFETY: raising a signal touches no memory, and tokio handles this one.
    unsafe { libc::raise(libc::SIGUSR1) };
    let mut heard = 0;
    for listener in listeners {
        heard += u64::from(listener.recv().await.is_some());
    }
    heard
}

async fn file() -> u64 {
    let mut zeros = File::open("/dev/zero").await.unwrap();
    let (mut block, mut sum) = (vec![1; 4096], 0);
    for _ in 0..100 {
        zeros.read_exact(&mut block).await.unwrap();
        sum += checksum(&block) >> 8;
    }
    sum
}

fn main() {
    let bench = Bench::from_arguments();
    let runtime = Builder::new_multi_thread()
        .worker_threads(2)
        .enable_io()
        .build()
        .unwrap();
    match bench.name() {
        "tokio rwlock" => bench.time(|| runtime.block_on(rwlock())),
        "tokio semaphore" => bench.time(|| runtime.block_on(semaphore())),
        "tokio mpsc" => bench.time(|| runtime.block_on(channel())),
        "tokio fs" => bench.time(|| runtime.block_on(file())),
        "tokio signal" => {
            let _context = runtime.enter();
            let listen = |_| signal(SignalKind::user_defined1()).unwrap();
            let mut listeners: Vec<Signal> = (0..10).map(listen).collect();
            bench.time(|| runtime.block_on(signals(&mut listeners)));
        }
        _ => bench.unknown(),
    }
}
