//! std's collections.

use std::collections::{BTreeMap, LinkedList, VecDeque};

use harness::{Bench, Random, checksum, mix, text};

fn vec(keys: &[u64]) -> u64 {
    let mut buckets = vec![Vec::new(); 1024];
    for &key in keys {
        buckets[key as usize % 1024].push(key >> 40);
    }
    let mut all = Vec::new();
    for mut bucket in buckets {
        bucket.retain(|key| key % 3 != 0);
        bucket.sort_unstable();
        bucket.dedup();
        all.extend_from_slice(&bucket);
    }
    all.into_iter().fold(0, mix)
}

fn string(prose: &str) -> u64 {
    let mut page = String::new();
    for line in prose.lines() {
        let mut title = String::new();
        for word in line.split(' ') {
            let mut letters = word.chars();
            title.extend(letters.next().map(|first| first.to_ascii_uppercase()));
            title.push_str(letters.as_str());
            title.push(' ');
        }
        title.insert_str(0, "<li>");
        page += &title.replace('@', " at ");
    }
    checksum(page.as_bytes())
}

fn linked_list(keys: &[u64]) -> u64 {
    let mut list = LinkedList::new();
    for &key in keys {
        match key % 2 {
            0 => list.push_back(key),
            _ => list.push_front(key),
        }
    }
    let mut rotated = list.split_off(keys.len() / 3);
    rotated.append(&mut list);
    rotated.into_iter().fold(0, mix)
}

/// The greatest key of each window.
fn vec_deque(keys: &[u64]) -> u64 {
    const WINDOW: usize = 500;
    let (mut window, mut candidates) = (VecDeque::new(), VecDeque::new());
    keys.iter().fold(0, |sum, &key| {
        window.push_back(key);
        while candidates.back().is_some_and(|&last| last < key) {
            candidates.pop_back();
        }
        candidates.push_back(key);
        if window.len() > WINDOW && window.pop_front() == candidates.front().copied() {
            candidates.pop_front();
        }
        mix(sum, candidates[0])
    })
}

fn btree_map(keys: &[u64]) -> u64 {
    let mut counts = BTreeMap::new();
    for &key in keys {
        *counts.entry(key >> 48).or_insert(0) += 1;
    }
    for &key in keys.iter().step_by(3) {
        counts.remove(&(key >> 48));
    }
    counts
        .range(1000..)
        .fold(0, |sum, (key, count)| mix(sum, key * count))
}

fn main() {
    let bench = Bench::from_arguments();
    let on_keys = |workload: fn(&[u64]) -> u64| {
        let mut random = Random::default();
        let keys: Vec<u64> = (0..100_000).map(|_| random.word()).collect();
        bench.time(|| workload(&keys));
    };
    match bench.name() {
        "Vec" => on_keys(vec),
        "LinkedList" => on_keys(linked_list),
        "VecDeque" => on_keys(vec_deque),
        "BTreeMap" => on_keys(btree_map),
        "String" => {
            let prose = String::from_utf8(text(1 << 20)).unwrap();
            bench.time(|| string(&prose));
        }
        _ => bench.unknown(),
    }
}
