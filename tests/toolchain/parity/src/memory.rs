#![allow(unsafe_op_in_unsafe_fn)]

use libc::*;
use std::hint::black_box;
use std::ptr::null_mut;

const MIB: usize = 1 << 20;
const GIB: usize = 1 << 30;
const LIMIT: rlimit = rlimit {
    rlim_cur: 4 << 30,
    rlim_max: 4 << 30,
};

pub unsafe fn run(name: &str) {
    match name {
        "setrlimit" => within_limit(setrlimit(RLIMIT_AS, &LIMIT).into()),
        "prlimit" => within_limit(prlimit(0, RLIMIT_AS, &LIMIT, null_mut()).into()),
        "syscall" => within_limit(syscall(SYS_setrlimit, RLIMIT_AS, &LIMIT)),
        "limited" => within_limit(0),
        "hint" => hint(),
        "alignment" => alignment(),
        "overcommit" => {
            for size in [GIB, 60 * GIB, 1000 * GIB] {
                println!("{:?}", grants(size));
            }
        }
        "lock-current" => locked(MCL_CURRENT),
        "lock-future" => locked(MCL_FUTURE),
        "lock-sizes" => locked_sizes(),
        "lock-both" => locked(MCL_CURRENT | MCL_FUTURE),
        _ => unreachable!(),
    }
}

/// Whether each of the two heaps grants the size.
unsafe fn grants(size: usize) -> [bool; 2] {
    let safe = black_box(&mut Vec::<u8>::new())
        .try_reserve_exact(size)
        .is_ok();
    let block = black_box(black_box(malloc as unsafe extern "C" fn(_) -> _)(size));
    free(block);
    [safe, !block.is_null()]
}

unsafe fn map(hint: *mut c_void, size: usize, flags: c_int) -> *mut c_void {
    mmap(
        hint,
        size,
        PROT_READ | PROT_WRITE,
        MAP_PRIVATE | MAP_ANONYMOUS | flags,
        -1,
        0,
    )
}

unsafe fn within_limit(status: c_long) {
    assert_eq!(status, 0);
    let workers = [0; 8].map(|_| std::thread::spawn(|| black_box(vec![1u8; MIB]).len()));
    println!("{:?}", workers.map(|worker| worker.join().unwrap()));
    for size in [GIB, 2 * GIB, 5 * GIB, 3 * GIB] {
        println!("{:?}", grants(size));
    }
    let mut growing = vec![7u8; MIB];
    while growing.capacity() < GIB {
        growing.reserve_exact(black_box(&growing).capacity() * 2);
    }
    println!(
        "{} {}",
        growing[MIB - 1],
        map(null_mut(), GIB, 0) != MAP_FAILED
    );
    let mut seen = rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    getrlimit(RLIMIT_AS, &mut seen);
    let child = std::process::Command::new("sh")
        .args(["-c", "ulimit -v"])
        .output();
    println!("{} {:?}", seen.rlim_cur, child.unwrap());
}

/// Nothing may be mapped beside a heap, where it would pass for a part of it.
unsafe fn hint() {
    assert_eq!(setrlimit(RLIMIT_AS, &LIMIT), 0);
    let block = black_box(Box::new(0u8));
    let hint = ((&raw const *block as usize / MIB * MIB) + 32 * GIB) as *mut c_void;
    println!("{}", map(hint, MIB, MAP_FIXED_NOREPLACE) == MAP_FAILED);
    println!("{}", map(hint.byte_add(MIB), MIB, 0) != hint.byte_add(MIB));
}

unsafe fn alignment() {
    #[derive(Clone)]
    #[repr(align(0x400_0000))]
    struct Chunk(#[allow(dead_code)] u8);
    let mut chunks = Vec::<Chunk>::with_capacity(1);
    black_box(&mut chunks).reserve_exact(3);
    println!(
        "{}",
        (black_box(chunks.as_ptr()) as usize).is_multiple_of(64 * MIB)
    );
    for align in [16 * MIB, 32 * MIB, 256 * MIB, GIB] {
        let layout = std::alloc::Layout::from_size_align(5000, align).unwrap();
        let zeroed = black_box(std::alloc::alloc_zeroed(layout));
        *zeroed.add(4999) += 3;
        let grown = black_box(std::alloc::realloc(zeroed, layout, MIB));
        println!("{} {}", grown as usize % align, *grown.add(4999));

        let mut block = null_mut();
        assert_eq!(posix_memalign(&mut block, align, 5000), 0);
        memset(black_box(block), 9, 5000);
        println!(
            "{} {}",
            black_box(block) as usize % align,
            malloc_usable_size(block) >= 5000
        );
        block = black_box(realloc(block, MIB));
        println!("{}", *block.cast::<u8>().add(4999));
        free(block);
        free(black_box(aligned_alloc(align, align)));
    }
}

fn is_locked(address: usize) -> bool {
    let (maps, mut is_inside) = (std::fs::read_to_string("/proc/self/smaps").unwrap(), false);
    maps.lines().any(|line| {
        let number = |text| usize::from_str_radix(text, 16).ok();
        let bounds = line.split(' ').next().unwrap().split_once('-');
        if let Some((Some(start), Some(end))) = bounds.map(|(a, b)| (number(a), number(b))) {
            is_inside = (start..end).contains(&address);
        }
        is_inside && line.starts_with("VmFlags") && line.contains(" lo")
    })
}

/// Half a megabyte in all, in blocks of which no two are of a like size.
unsafe fn locked_sizes() {
    println!("{} {}", mlockall(0), mlockall(MCL_FUTURE));
    let sizes = std::iter::successors(Some(16), |size| Some(size + size / 4)).take(38);
    let blocks = sizes.map(|size| (black_box(vec![1u8; size]), black_box(malloc(size))));
    let blocks = Vec::from_iter(blocks);
    println!("{}", blocks.iter().all(|(_, of_c)| !of_c.is_null()));
}

unsafe fn locked(flags: c_int) {
    let before = black_box(vec![1u8; 1000]);
    println!("{} {}", mlockall(0), mlockall(flags));
    if flags & MCL_CURRENT != 0 {
        let addresses = [
            before.as_ptr() as usize,
            &raw const before as usize,
            getpid as *const () as usize,
        ];
        println!("{:?}", addresses.map(is_locked));
    }
    if flags & MCL_FUTURE != 0 {
        let after = black_box(vec![1u8; 600_000]);
        println!(
            "{:?}",
            [after.as_ptr() as usize, map(null_mut(), 1, 0) as usize].map(is_locked)
        );
    }
    let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
    let resident: usize = pages.split(' ').nth(1).unwrap().parse().unwrap();
    println!("{} {}", resident * 4096 < 16 * MIB, munlockall());
    println!("{}", is_locked(before.as_ptr() as usize));
}
