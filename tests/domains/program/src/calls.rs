//! Correct functions give what they would give without a sandbox.

use crate::{Scenarios, c, kind};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_int};
use std::path::Path;
use stockade::{Domain, Fault, FaultKind, sandbox};

pub const ALL: Scenarios = &[
    ("forms", forms),
    ("bytes", bytes),
    ("vectors", vectors),
    ("library", library),
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Scene {
    points: Vec<(f32, f32)>,
    names: BTreeMap<String, Option<u64>>,
}

sandbox! { fn nothing() {} }

sandbox! {
    /// Documentation and attributes stay with the function.
    #[must_use]
    #[inline]
    pub(crate) fn mixed(mut value: i32, shared: &i32, changed: &mut i32, _: bool,) -> i32 {
        value += *shared;
        *changed = -value;
        value
    }

    #[cfg(any())]
    fn absent(_: Undefined) {}

    fn borrowed<'a>(text: &'a str, name: &'a CStr, path: &Path, numbers: &[u16]) -> String {
        format!("{text} {name:?} {} {numbers:?}", path.display())
    }

    fn edit(scene: &mut Scene, order: &mut [u32], text: &mut String) -> Option<Scene> {
        let before = scene.clone();
        scene.points.push((1.5, -2.0));
        scene.names.clear();
        order.reverse();
        text.push('é');
        Some(before)
    }

    /// # Safety
    /// `index` must be in range.
    unsafe fn unchecked(bytes: &[u8], index: usize) -> u8 {
        // SAFETY: the caller's promise.
        unsafe { *bytes.get_unchecked(index) }
    }

    extern "C" fn factorial(number: c_int) -> c_int {
        if number == 0 { 1 } else { number * factorial(number - 1) }
    }

    fn seed(seed: u64) -> u64 {
        seed + 1
    }

    fn shadows(result: u8, reply: u8, fault: &mut u8, serving: u8) -> u8 {
        *fault = serving;
        result + reply
    }
}

macro_rules! generated {
    ($name:ident, $input:ty) => {
        sandbox! { fn $name(input: $input) -> usize { input.len() } }
    };
}
generated!(length, &[u8]);

fn forms() {
    nothing();
    let mut changed = 0;
    assert_eq!((mixed(2, &3, &mut changed, true), changed), (5, -5));
    assert_eq!(
        borrowed("a", c"b", Path::new("c/d"), &[1, 2]),
        "a \"b\" c/d [1, 2]"
    );

    let original = Scene {
        points: vec![(0.0, 4.0)],
        names: [("one".into(), Some(1))].into(),
    };
    let (mut scene, mut order, mut text) = (original.clone(), [1, 2, 3], String::from("caf"));
    assert_eq!(edit(&mut scene, &mut order, &mut text), Some(original));
    assert_eq!((scene.points.len(), scene.names.len()), (2, 0));
    assert_eq!((order, text.as_str()), ([3, 2, 1], "café"));

    // SAFETY: the index is in range.
    assert_eq!(unsafe { unchecked(b"abc", 2) }, b'c');
    assert_eq!((factorial(5), length(b"four")), (120, 4));
    assert_eq!(seed(1), 2);
    let mut third = 0;
    assert_eq!((shadows(1, 2, &mut third, 4), third), (3, 4));
}

static SMALL: Domain = Domain::persistent("small").buffer_size(8192);

sandbox! {
    fn shuffle(
        slice: &[u8],
        changed: &mut [u8],
        owned: Vec<u8>,
        out: &mut Vec<u8>,
    ) -> Result<Vec<u8>, Fault> {
        changed.reverse();
        out.extend(slice);
        Ok([owned, changed.to_vec()].concat())
    }

    #[domain(SMALL)]
    fn repeat(text: &[u8], times: usize) -> Result<String, Fault> {
        Ok(String::from_utf8_lossy(text).repeat(times))
    }

    #[domain(SMALL)]
    fn double(vector: &mut Vec<u8>) -> Result<(), Fault> {
        vector.extend_from_within(..);
        Ok(())
    }
}

pub fn pattern(length: usize, seed: usize) -> Vec<u8> {
    (0..length)
        .map(|index| ((index + seed) % 251) as u8)
        .collect()
}

fn bytes() {
    for length in [0, 1, 31, 4096, 4097, 3 << 20] {
        let [slice, mut changed, owned, mut out] = [0, 1, 2, 3].map(|seed| pattern(length, seed));
        let reversed: Vec<u8> = changed.iter().rev().copied().collect();
        let expected = ([&*owned, &reversed].concat(), [&*out, &slice].concat());
        let result = shuffle(&slice, &mut changed, owned, &mut out).unwrap();
        assert!(
            (result, out) == expected && changed == reversed,
            "{length} bytes"
        );
    }

    assert_eq!(kind(repeat(&[b'a'; 9000], 0)), FaultKind::TooLarge);
    assert_eq!(kind(repeat(b"a", 9000)), FaultKind::TooLarge);
    assert_eq!(repeat(b"ab", 2).unwrap(), "abab");
    // Far more than the buffer holds, so it went from heap to heap.
    let mut vector = pattern(1 << 20, 0);
    double(&mut vector).unwrap();
    assert!(vector == pattern(1 << 20, 0).repeat(2));
}

sandbox! {
    #[domain(SMALL)]
    fn exchange(given: Option<Vec<u8>>, held: &mut Option<Vec<u8>>) -> Option<Vec<u8>> {
        std::mem::replace(held, given)
    }

    /// As C fills a buffer that its caller has reserved.
    fn fill(out: &mut Vec<u8>, most: usize) -> usize {
        let room = out.capacity() - out.len();
        out.resize(out.len() + room.min(most), 7);
        room
    }
}

fn vectors() {
    // The last is far more than the buffer holds, so it goes from heap to heap.
    let all = [None, Some(vec![]), Some(vec![0]), Some(pattern(1 << 20, 0))];
    for given in &all {
        for before in &all {
            let mut held = before.clone();
            assert!(exchange(given.clone(), &mut held) == *before && held == *given);
        }
    }

    let mut out = Vec::with_capacity(20_000);
    let rooms = [10, 9990, usize::MAX].map(|most| fill(&mut out, most));
    assert_eq!(rooms, [20_000, 19_990, 10_000]);
    assert!(out == [7; 20_000]);
}

extern "C" fn allocating(number: c_int) -> c_int {
    std::hint::black_box(vec![number; 3]).iter().sum()
}

sandbox! {
    fn use_library() -> Result<(c_int, c_int), Fault> {
        Ok((c::use_libc(), c::call_back(allocating, 5)))
    }
}

/// The first call also has the loader bind the library's own calls.
fn library() {
    assert_eq!((use_library(), use_library()), (Ok((0, 15)), Ok((0, 15))));
}
