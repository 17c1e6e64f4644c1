//! A function and a variable found with `dlopen` and `dlsym`, so no `extern` block names them.
use std::{ffi::CString, mem};

fn main() {
    let path = CString::new(concat!(env!("OUT_DIR"), "/libordinary.so")).unwrap();
    let (mut on_stack, mut on_heap) = ([0; 4], vec![0; 1000]);
    // SAFETY: The types match ordinary.c, and the library stays open while they are used.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY);
        assert!(!library.is_null());
        let function = libc::dlsym(library, c"fill_squares".as_ptr());
        let calls = libc::dlsym(library, c"square_calls".as_ptr()).cast::<i32>();
        assert!(!function.is_null() && !calls.is_null());
        let fill: unsafe extern "C" fn(*mut i64, usize) = mem::transmute(function);
        *calls = 40;
        fill(on_stack.as_mut_ptr(), on_stack.len());
        fill(on_heap.as_mut_ptr(), on_heap.len());
        assert_eq!(*calls, 42);
        assert!(libc::dlsym(library, c"absent".as_ptr()).is_null() && !libc::dlerror().is_null());
        assert_eq!(libc::dlclose(library), 0);
    }
    assert_eq!(on_stack, [0, 1, 4, 9]);
    assert!(on_heap.into_iter().eq((0..1000).map(|i| i * i)));
    println!("ok");
}
