//! Safe code alone asks for blocks aligned to 16 MiB and up.
#![forbid(unsafe_code)]

macro_rules! aligned {
    ($($align:literal),*) => { [$({
        #[repr(align($align))]
        struct Chunk(#[allow(dead_code)] u8);
        let mut chunks = Vec::<Chunk>::new();
        let got = std::hint::black_box(&mut chunks).try_reserve_exact(1).is_ok();
        ($align >> 20, got, chunks.as_ptr().is_aligned())
    }),*] };
}

fn main() {
    let all = aligned!(0x100_0000, 0x200_0000, 0x400_0000, 0x1000_0000);
    if all.iter().all(|each| each.1 && each.2) {
        println!("ok")
    } else {
        println!("(MiB, allocated, aligned): {all:?}")
    }
}
