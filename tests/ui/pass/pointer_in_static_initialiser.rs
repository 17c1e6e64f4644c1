//! One static holds the address of another from the start, so no instruction takes it.

struct Shared(*mut [u32; 4]);

// SAFETY: The program has one thread.
unsafe impl Sync for Shared {}

static mut TABLE: [u32; 4] = [1, 2, 3, 4];
static mut ZEROED: [u32; 4] = [0; 4];
static TABLES: [Shared; 2] = [Shared(&raw mut TABLE), Shared(&raw mut ZEROED)];

fn main() {
    for table in std::hint::black_box(&TABLES) {
        // SAFETY: Nothing else refers to the tables.
        unsafe { (*table.0)[2] += 10 };
    }
    // SAFETY: As above.
    assert_eq!(unsafe { (TABLE, ZEROED) }, ([1, 2, 13, 4], [0, 0, 10, 0]));
}
