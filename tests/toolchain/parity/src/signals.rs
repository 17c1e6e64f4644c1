#![allow(unsafe_op_in_unsafe_fn)]

use libc::*;
use std::hint::black_box;
use std::mem::zeroed;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const STACK_SIZE: usize = 128 << 10;
type Compare = unsafe extern "C" fn(*const c_void, *const c_void) -> c_int;

static STACK: AtomicUsize = AtomicUsize::new(0);
static COUNT: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    fn siginterrupt(signal: c_int, interrupts: c_int) -> c_int;
    fn sigset(signal: c_int, handler: usize) -> usize;
}

pub unsafe fn run(name: &str) {
    match name {
        "stacks" => stacks(),
        "thread" => std::thread::spawn(|| stacks()).join().unwrap(),
        "reports" => reports(),
        "wait" => wait(),
        "storm" => storm(),
        "backtrace" => {
            install(SIGUSR1, trace, 0);
            interrupted_function();
        }
        "overflow" => drop(descend(usize::MAX)),
        _ => unreachable!(),
    }
}

unsafe fn install(signal: c_int, handler: unsafe extern "C" fn(c_int), flags: c_int) {
    let mut action: sigaction = zeroed();
    (action.sa_sigaction, action.sa_flags) = (handler as usize, flags);
    sigaddset(&mut action.sa_mask, SIGWINCH);
    assert_eq!(sigaction(signal, &action, null_mut()), 0);
}

unsafe fn mask(how: c_int, signals: &[c_int]) {
    let mut set = zeroed();
    signals
        .iter()
        .for_each(|&signal| assert_eq!(sigaddset(&mut set, signal), 0));
    pthread_sigmask(how, &set, null_mut());
}

#[inline(never)]
fn descend(kibibytes: usize) -> usize {
    let frame = black_box([1u8; 16 << 10]);
    let deeper = kibibytes.checked_sub(16).map_or(0, descend);
    deeper + usize::from(black_box(&frame)[9])
}

unsafe extern "C" fn describe(signal: c_int) {
    let (mut stack, mut blocked, here): (stack_t, sigset_t, usize);
    (stack, blocked) = (zeroed(), zeroed());
    std::arch::asm!("mov {}, rsp", out(reg) here, options(nomem, nostack));
    sigaltstack(null(), &mut stack);
    pthread_sigmask(SIG_BLOCK, null(), &mut blocked);
    let is_on_own = here.wrapping_sub(STACK.load(SeqCst)) < STACK_SIZE;
    let blocked = [SIGUSR1, SIGUSR2, SIGWINCH, SIGHUP].map(|it| sigismember(&blocked, it));
    println!("{signal}: {is_on_own} {} {blocked:?}", stack.ss_flags);
}

unsafe extern "C" fn deep(signal: c_int) {
    describe(signal);
    println!("{}", descend(600));
}

unsafe extern "C" fn nesting(signal: c_int) {
    let kept = black_box([signal; 100]);
    raise(SIGUSR2);
    describe(black_box(&kept)[99]);
}

unsafe fn stacks() {
    let memory = mmap(
        null_mut(),
        STACK_SIZE,
        PROT_READ | PROT_WRITE,
        MAP_PRIVATE | MAP_ANONYMOUS,
        -1,
        0,
    );
    STACK.store(memory as usize, SeqCst);
    let mut stack = stack_t {
        ss_sp: memory,
        ss_flags: 0,
        ss_size: STACK_SIZE,
    };
    assert_eq!(sigaltstack(&stack, null_mut()), 0);
    install(SIGUSR1, deep, 0);
    raise(SIGUSR1);
    let bytes = std::slice::from_raw_parts(memory.cast::<u8>(), STACK_SIZE);
    println!("untouched: {}", bytes.iter().all(|&byte| byte == 0));
    for (outer, inner) in [
        (0, 0),
        (0, SA_ONSTACK),
        (SA_ONSTACK, 0),
        (SA_ONSTACK, SA_ONSTACK),
    ] {
        install(SIGUSR1, nesting, outer);
        install(SIGUSR2, describe, inner);
        raise(SIGUSR1);
        // Both arrive at once.
        install(SIGUSR1, describe, outer);
        mask(SIG_BLOCK, &[SIGUSR1, SIGUSR2]);
        raise(SIGUSR1);
        raise(SIGUSR2);
        mask(SIG_UNBLOCK, &[SIGUSR1, SIGUSR2]);
    }
    for flags in [1 << 31, SS_DISABLE] {
        stack.ss_flags = flags;
        let mut old: stack_t = zeroed();
        println!("{}", sigaltstack(&stack, &mut old));
        println!("{} {} {}", old.ss_sp == memory, old.ss_size, old.ss_flags);
        raise(SIGUSR1);
        describe(0);
    }
    install(SIGUSR1, deep, SA_ONSTACK);
    raise(SIGUSR1);
}

unsafe fn reports() {
    let handler = count as *const () as usize;
    let show = |signal| {
        let mut old: sigaction = zeroed();
        let status = sigaction(signal, null(), &mut old);
        let blocked = [signal, SIGWINCH, SIGHUP].map(|it| sigismember(&old.sa_mask, it));
        let kind = if old.sa_sigaction == handler {
            9
        } else {
            old.sa_sigaction
        };
        println!(
            "{status} {kind} {:#x} {blocked:?} {}",
            old.sa_flags,
            COUNT.load(SeqCst)
        );
    };
    for number in [SIGUSR1, SIGSEGV] {
        for flags in [0, SA_ONSTACK | SA_RESTART, SA_RESETHAND | SA_NODEFER] {
            install(number, count, flags);
            show(number);
            raise(number);
            show(number);
        }
        for interrupts in [1, 0] {
            siginterrupt(number, interrupts);
            signal(number, handler);
            show(number);
            siginterrupt(number, 1 - interrupts);
            show(number);
        }
        println!(
            "{} {}",
            sigset(number, 2) == handler,
            sigset(number, handler)
        );
        raise(number);
        show(number);
    }
    println!(
        "{:?}",
        [0, 32, SIGKILL, 65].map(|it| signal(it, handler) == SIG_ERR)
    );
}

/// The handler's mask builds on that of the wait.
unsafe fn wait() {
    install(SIGUSR1, describe, SA_NODEFER);
    mask(SIG_BLOCK, &[SIGUSR1, SIGUSR2]);
    let mut during = zeroed();
    sigaddset(&mut during, SIGHUP);
    raise(SIGUSR1);
    sigsuspend(&during);
    raise(SIGUSR1);
    ppoll(null_mut(), 0, null(), &during);
    raise(SIGUSR1);
    pselect(0, null_mut(), null_mut(), null_mut(), null(), &during);
    describe(0);
}

unsafe extern "C" fn count(_: c_int) {
    COUNT.fetch_add(black_box([1; 40])[9], SeqCst);
}

/// Interrupts the gates at any instruction.
unsafe fn storm() {
    unsafe extern "C" fn compare(a: *const c_void, b: *const c_void) -> c_int {
        black_box(abs as unsafe extern "C" fn(_) -> _)(*a.cast()) - *b.cast::<c_int>()
    }
    install(SIGALRM, count, 0);
    let period = timeval {
        tv_sec: 0,
        tv_usec: 100,
    };
    let timer = itimerval {
        it_interval: period,
        it_value: period,
    };
    syscall(SYS_setitimer, ITIMER_REAL, &timer, 0usize);
    let sort = black_box(qsort as unsafe extern "C" fn(_, usize, usize, Option<Compare>));
    while COUNT.load(SeqCst) < 3000 {
        let mut numbers: Vec<c_int> = (0..200).map(|it| it * 7 % 200).collect();
        sort(numbers.as_mut_ptr().cast(), 200, 4, Some(compare));
        assert!(numbers.into_iter().eq(0..200));
    }
    signal(SIGALRM, SIG_IGN);
    println!("sorted");
}

unsafe extern "C" fn trace(_: c_int) {
    let frames = std::backtrace::Backtrace::force_capture().to_string();
    println!("{}", frames.contains("interrupted_function"));
}

#[inline(never)]
unsafe fn interrupted_function() {
    black_box(raise(SIGUSR1));
}
