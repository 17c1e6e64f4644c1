//! A dependency whose safe interface trusts the index that it is given.

pub fn put<T>(items: &mut [T], index: usize, value: T) {
    // SAFETY: None; the index is not checked.
    unsafe { items.as_mut_ptr().wrapping_add(index).write(value) }
}

/// Goes by way of the address, since an offset that is added to a pointer would be stopped at once.
#[inline(always)]
pub fn aim(bytes: &mut [u8], offset: usize) -> *mut u8 {
    bytes.as_mut_ptr().map_addr(|at| at.wrapping_add(offset))
}

#[inline(always)]
pub fn element(bytes: &mut [u8], index: usize) -> &mut u8 {
    // SAFETY: None; the index is not checked.
    unsafe { &mut *aim(bytes, index) }
}

pub fn window(bytes: &mut [u8], start: usize, length: usize) -> &mut [u8] {
    // SAFETY: None; the range is not checked.
    unsafe { std::slice::from_raw_parts_mut(aim(bytes, start), length) }
}

pub type Putter = dyn Fn(&mut [u8]);

pub fn putter(index: usize) -> Box<Putter> {
    // SAFETY: None; the index is not checked.
    Box::new(move |bytes| unsafe { *bytes.as_mut_ptr().wrapping_add(index) = 0x11 })
}

#[macro_export]
macro_rules! put {
    ($bytes:expr, $index:expr) => {{
        let target = $bytes.as_mut_ptr().wrapping_add($index);
        // SAFETY: None; the index is not checked.
        unsafe { *target = 0x11 }
    }};
}
