//! A pointer may leave its object, by any distance, if it comes back before it is used.

use std::hint::black_box;

#[inline(never)]
fn element<'a>(biased: *mut u8, bias: usize) -> &'a mut u8 {
    // SAFETY: The callers have taken `bias` off a pointer to a live byte.
    unsafe { &mut *biased.wrapping_add(bias) }
}

fn main() {
    let mut bytes = vec![0u8; 8];
    // These lead to the other arenas' unused parts, and to the gaps between them.
    let biases = (1..64usize).map(|step| (step << 35) + (16 << 30));
    for bias in biases.flat_map(|bias| [bias, bias.wrapping_neg()]) {
        let biased = black_box(bytes.as_mut_ptr().wrapping_sub(black_box(bias)));
        // SAFETY: The offsets cancel.
        unsafe { *biased.wrapping_add(black_box(bias)) += 1 };
        *element(biased, black_box(bias)) += 1;
    }
    assert_eq!(bytes[0], 2 * 2 * 63);
}
