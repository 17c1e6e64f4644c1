//! A plugin opened with RTLD_DEEPBIND frees what `strdup` gave it.
use std::ffi::{c_char, c_void};
extern "C" {
    fn dlopen(path: *const c_char, flags: i32) -> *mut c_void;
    fn dlsym(handle: *mut c_void, name: *const c_char) -> Option<unsafe extern "C" fn() -> i32>;
}
fn main() {
    // SAFETY: The plug-in is this package's own, and `work` has the declared type.
    unsafe {
        let plugin = dlopen(concat!(env!("PLUGIN"), "\0").as_ptr().cast(), 2 | 8);
        assert_eq!(dlsym(plugin, c"work".as_ptr()).unwrap()(), 4);
    }
    println!("ok");
}
