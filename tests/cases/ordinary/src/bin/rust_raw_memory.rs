//! Unsafe and safe writes to an anonymous mapping and to allocations aligned to a page or more.
use std::alloc::{alloc, dealloc, Layout};
use std::{hint::black_box, ptr, slice};

const SIZE: usize = 3 * 4096;

unsafe fn exercise(base: *mut u8) {
    base.write_bytes(1, SIZE);
    base.add(4092)
        .cast::<u64>()
        .write_unaligned(0x0202_0202_0202_0202);
    base.add(SIZE - 1).write(9);
    let bytes = black_box(slice::from_raw_parts_mut(base, SIZE));
    bytes[0] = 5;
    assert_eq!(
        bytes.iter().map(|&byte| byte as usize).sum::<usize>(),
        SIZE + 8 + 8 + 4
    );
}

fn main() {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    for align in [4096, 16384, 65536, 1 << 20] {
        let layout = Layout::from_size_align(SIZE, align).unwrap();
        // SAFETY: Both blocks have `SIZE` bytes, and each is released once.
        unsafe {
            let mapping = libc::mmap(ptr::null_mut(), SIZE, access, flags, -1, 0);
            assert_ne!(mapping, libc::MAP_FAILED);
            exercise(mapping.cast());
            assert_eq!(libc::munmap(mapping, SIZE), 0);

            let block = black_box(alloc(layout));
            assert!(!block.is_null() && block.addr().is_multiple_of(align));
            exercise(block);
            dealloc(block, layout);
        }
    }
    println!("ok");
}
