#![allow(unsafe_op_in_unsafe_fn)]

use libc::*;
use std::ffi::{CStr, CString};
use std::hint::black_box;
use std::mem::transmute_copy;

unsafe extern "C" {
    static mut environ: *mut *mut c_char;
    static mut optind: c_int;
    fn cbrt(value: f64) -> f64;
    fn do_nothing();
}

std::arch::global_asm!(".globl do_nothing", "do_nothing: ret");

fn path(name: &str) -> CString {
    CString::new(format!("{}/lib{name}.so", env!("LIBRARIES"))).unwrap()
}

unsafe fn open(name: &str, flags: c_int) -> *mut c_void {
    dlopen(path(name).as_ptr(), flags)
}

unsafe fn find<T>(library: *mut c_void, name: &CStr) -> T {
    let address = dlsym(library, name.as_ptr());
    assert!(!address.is_null());
    transmute_copy(&address)
}

unsafe fn work(library: *mut c_void) {
    println!("{}", find::<extern "C" fn() -> c_int>(library, c"work")());
}

/// The part of the GOT for lazy binding, whose fourth slot is that of the first call.
unsafe fn table(library: *mut c_void) -> *mut usize {
    const DT_PLTGOT: usize = 3;
    let dynamic = *library.cast::<*const [usize; 2]>().add(2);
    let mut entries = (0..).map(|index| *dynamic.add(index));
    entries.find(|entry| entry[0] == DT_PLTGOT).unwrap()[1] as *mut usize
}

fn page_of<T>(address: *mut T) -> *mut c_void {
    address.map_addr(|it| it / 4096 * 4096).cast()
}

/// Writes what is there already, so that the program survives if nothing stops it.
unsafe fn rewrite(slot: *mut usize) {
    black_box(slot).write_volatile(slot.read_volatile());
    println!("written");
}

pub unsafe fn run(name: &str) {
    match name {
        "plain" => work(open("plugin", RTLD_LAZY)),
        "deep-lazy" => work(open("plugin", RTLD_LAZY | RTLD_DEEPBIND)),
        "deep-now" => work(open("plugin", RTLD_NOW | RTLD_DEEPBIND)),
        "namespace" => work(dlmopen(LM_ID_NEWLM, path("plugin").as_ptr(), RTLD_LAZY)),
        "free-by-name" => {
            let libc = dlopen(c"libc.so.6".as_ptr(), RTLD_LAZY);
            for (library, name) in [
                (RTLD_NEXT, c"free"),
                (libc, c"free"),
                (libc, c"__libc_free"),
            ] {
                find::<extern "C" fn(*mut c_char)>(library, name)(strdup(c"text".as_ptr()));
                free(find::<extern "C" fn(usize) -> _>(library, c"malloc")(9));
                println!("freed");
            }
        }
        "variables" => {
            black_box(&raw mut environ).write(environ);
            black_box(&raw mut optind).write(1);
            rewrite(find(RTLD_DEFAULT, c"stdout"));
            rewrite(find(open("plugin", RTLD_LAZY), c"counter"));
        }
        "reused-addresses" => {
            let library = open("plugin", RTLD_LAZY);
            let slot = table(library);
            dlclose(library);
            let flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
            assert_eq!(
                mmap(page_of(slot), 1, PROT_READ | PROT_WRITE, flags, -1, 0),
                page_of(slot)
            );
            rewrite(slot);
        }
        "only-libc" => {
            extern "C" fn nothing() {}
            type Register = unsafe extern "C" fn(extern "C" fn()) -> c_int;
            println!("{} {}", pthread_atfork(None, None, None), atexit(nothing));
            println!("{}", black_box(atexit as Register)(nothing));
            black_box(free as unsafe extern "C" fn(_))(black_box(malloc(1)));
            let vdso = dlopen(c"linux-vdso.so.1".as_ptr(), RTLD_LAZY);
            println!(
                "{}",
                find::<extern "C" fn(usize) -> i64>(vdso, c"__vdso_time")(0) > 0
            );
            println!("{}", a64l_of(c"1"));
            println!(
                "{}",
                black_box(cbrt as unsafe extern "C" fn(_) -> _)(cbrt(black_box(1.0)))
            );
        }

        "assembly" => black_box(do_nothing as unsafe extern "C" fn())(),

        "write-libc-table" => rewrite(table(dlopen(c"libc.so.6".as_ptr(), RTLD_LAZY)).add(3)),
        "write-plugin-table" => rewrite(table(open("plugin", RTLD_LAZY)).add(3)),
        "write-namespace-table" => {
            rewrite(table(dlmopen(LM_ID_NEWLM, path("plugin").as_ptr(), RTLD_LAZY)).add(3));
        }
        "unprotect-table" => {
            let library = open("plugin", RTLD_LAZY | RTLD_DEEPBIND);
            let unprotect: extern "C" fn(*mut c_void) -> c_int = find(library, c"unprotect");
            assert_eq!(unprotect(page_of(table(library).sub(1))), 0);
            println!("written");
        }

        "collector" => println!("{}", !open("collector", RTLD_LAZY).is_null()),
        "collector-from-plugin" => {
            let can_open: extern "C" fn(*const c_char) -> c_int =
                find(open("plugin", RTLD_LAZY), c"can_open");
            let is_open = can_open(c"libcollector.so".as_ptr()) != 0;
            println!(
                "{}",
                is_open && !dlsym(RTLD_DEFAULT, c"free".as_ptr()).is_null()
            );
        }
        _ => unreachable!(),
    }
}

/// A function of libc that has no range checks.
unsafe fn a64l_of(text: &CStr) -> c_long {
    unsafe extern "C" {
        fn a64l(text: *const c_char) -> c_long;
    }
    a64l(text.as_ptr())
}
