//! The hooks in libc that a vault needs, for programs without Stockade's runtime.
//!
//! They pass everything that does not concern a vault to the next definition, which is libc's or
//! that of a preloaded allocator.

use super::keys;
use super::slot::{contains, serve};
use crate::heap::{self, DECLINED, Mode, Request};
use crate::runtime::weak;
use std::ffi::c_int;
use std::ptr::null_mut;

type Block = *mut u8;

const NATURAL_ALIGNMENT: usize = 16;

/// Jumps to the next definition, which it looks up the first time.
///
/// Before glibc 2.34 the lookup calls `calloc`, and copes if that fails. `calloc` is first called
/// before there is a second thread, so it can fail during its own lookup.
macro_rules! forward {
    ($name:ident) => {
        concat!(
            "mov rax, [rip + 3f]
            test rax, rax
            jnz 2f
            .irp register, rdi, rsi, rdx, rcx, rax
            push \\register
            .endr
            .ifc ",
            stringify!($name),
            ", calloc
            lea rax, [rip + 5f]
            mov [rip + 3f], rax
            .endif
            mov rdi, -1 # RTLD_NEXT
            lea rsi, [rip + 4f]
            call dlsym@PLT
            mov [rip + 3f], rax
            .irp register, r11, rcx, rdx, rsi, rdi
            pop \\register
            .endr
            2: jmp rax
            5: xor eax, eax
            ret
            4: .asciz \"",
            stringify!($name),
            "\"
            .pushsection .bss.stockade_next, \"aw\", @nobits
            .balign 8
            3: .zero 8
            .popsection"
        )
    };
}

macro_rules! interposed {
    ($(fn $name:ident $parameters:tt $(-> $result:ty)?;)*) => {
        $(
            weak!(stringify!($name), "jmp {}", sym $name);
            weak!(concat!(symbol!(next_prefix), stringify!($name)), forward!($name));
        )*

        mod next {
            use super::*;

            unsafe extern "C" {$(
                #[link_name = concat!(symbol!(next_prefix), stringify!($name))]
                pub fn $name $parameters $(-> $result)?;
            )*}
        }
    };
}

interposed! {
    fn malloc(size: usize) -> Block;
    fn calloc(count: usize, size: usize) -> Block;
    fn posix_memalign(out: *mut Block, align: usize, size: usize) -> c_int;
    fn realloc(block: Block, size: usize) -> Block;
    fn free(block: Block);
    fn malloc_usable_size(block: Block) -> usize;
    fn pthread_create(id: Block, attributes: Block, routine: Block, argument: Block) -> c_int;
}

#[inline]
fn diverted(size: usize, align: usize) -> Option<Block> {
    // SAFETY: an allocation needs no block.
    let allocate = || unsafe { serve(Request::Allocate, null_mut(), size, align) };
    let block = (heap::mode() == Mode::Diverted).then(allocate);
    block.filter(|&block| block != DECLINED)
}

unsafe extern "C" fn malloc(size: usize) -> Block {
    // SAFETY: any size is valid.
    diverted(size, NATURAL_ALIGNMENT).unwrap_or_else(|| unsafe { next::malloc(size) })
}

unsafe extern "C" fn calloc(count: usize, size: usize) -> Block {
    let total = count.saturating_mul(size);
    // SAFETY: any sizes are valid, and a block that is not null has `total` bytes.
    unsafe {
        let Some(block) = diverted(total, NATURAL_ALIGNMENT) else {
            return next::calloc(count, size);
        };
        if !block.is_null() {
            block.write_bytes(0, total);
        }
        block
    }
}

unsafe extern "C" fn posix_memalign(out: *mut Block, align: usize, size: usize) -> c_int {
    // SAFETY: the caller follows the contract of `posix_memalign`.
    unsafe {
        match align
            .is_power_of_two()
            .then(|| diverted(size, align))
            .flatten()
        {
            None => next::posix_memalign(out, align, size),
            Some(block) if block.is_null() => libc::ENOMEM,
            Some(block) => {
                out.write(block);
                0
            }
        }
    }
}

unsafe extern "C" fn realloc(block: Block, size: usize) -> Block {
    // SAFETY: the caller passes null or a live block, and its address tells its heap.
    unsafe {
        if block.is_null() {
            return malloc(size);
        }
        if contains(block) {
            return serve(Request::Resize, block, size, 0);
        }
        if heap::mode() == Mode::Ordinary || size == 0 {
            return next::realloc(block, size);
        }
        let moved = next::malloc(size);
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(block, size.min(next::malloc_usable_size(block)));
            free(block);
        }
        moved
    }
}

unsafe extern "C" fn free(block: Block) {
    // SAFETY: as for `realloc`.
    unsafe {
        if contains(block) {
            serve(Request::Free, block, 0, 0);
            return;
        }
        if heap::mode() != Mode::Ordinary && !block.is_null() {
            libc::explicit_bzero(block.cast(), next::malloc_usable_size(block));
        }
        next::free(block);
    }
}

unsafe extern "C" fn malloc_usable_size(block: Block) -> usize {
    // SAFETY: as for `realloc`.
    unsafe {
        match contains(block) {
            true => serve(Request::Measure, block, 0, 0).addr(),
            false => next::malloc_usable_size(block),
        }
    }
}

/// A thread inherits its creator's rights, which must not include an open vault.
unsafe extern "C" fn pthread_create(
    id: Block,
    attributes: Block,
    routine: Block,
    argument: Block,
) -> c_int {
    let open = keys::set_open(0);
    // SAFETY: the caller follows the contract of `pthread_create`.
    let error = unsafe { next::pthread_create(id, attributes, routine, argument) };
    keys::set_open(open);
    error
}
