//! Address ranges, and sets of them that can be searched without a lock.

use core::hint::spin_loop;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicUsize, fence};

/// The addresses from `start` up to but not including `end`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub const EMPTY: Self = Self::new(0, 0);

    pub const fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    /// A length that would wrap around reaches to the end of the address space.
    pub const fn sized(start: usize, length: usize) -> Self {
        Self::new(start, start.saturating_add(length))
    }

    pub const fn len(self) -> usize {
        self.end - self.start
    }

    pub const fn is_empty(self) -> bool {
        self.start >= self.end
    }

    pub const fn contains(self, address: usize) -> bool {
        self.start <= address && address < self.end
    }

    pub const fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn overlaps(self, other: Self) -> bool {
        !self.intersection(other).is_empty()
    }

    pub fn intersection(self, other: Self) -> Self {
        Self::new(self.start.max(other.start), self.end.min(other.end))
    }
}

/// Up to `N` sorted ranges, of which no two touch.
///
/// Callers serialise changes. A search may run beside a change and retries until it has seen none,
/// so it must not interrupt one on the same thread.
pub struct RangeSet<const N: usize> {
    /// Odd during a change.
    version: AtomicUsize,
    count: AtomicUsize,
    entries: [[AtomicUsize; 2]; N],
}

/// The change needs more than `N` entries, and was not made.
#[derive(Debug, PartialEq)]
pub struct Full;

impl<const N: usize> RangeSet<N> {
    pub const fn new() -> Self {
        Self {
            version: AtomicUsize::new(0),
            count: AtomicUsize::new(0),
            entries: [const { [const { AtomicUsize::new(0) }; 2] }; N],
        }
    }

    /// The lowest range that shares an address with `span`.
    pub fn find(&self, span: Span) -> Option<Span> {
        loop {
            let version = self.version.load(Acquire);
            let index = self.count_while(|entry| entry.end <= span.start);
            let next = (index < self.count.load(Relaxed)).then(|| self.get(index));
            fence(Acquire);
            if version.is_multiple_of(2) && self.version.load(Relaxed) == version {
                return next.filter(|entry| entry.overlaps(span));
            }
            spin_loop();
        }
    }

    /// The parts of `span` that are in the set, which may change between them.
    pub fn within(&self, mut span: Span) -> impl Iterator<Item = Span> {
        core::iter::from_fn(move || {
            let part = self.find(span)?.intersection(span);
            span.start = part.end;
            Some(part)
        })
    }

    /// Whether every address of `span`, which is not empty, is in the set.
    pub fn covers(&self, span: Span) -> bool {
        self.find(span).is_some_and(|entry| entry.covers(span))
    }

    pub fn insert(&self, mut span: Span) -> Result<(), Full> {
        if span.is_empty() {
            return Ok(());
        }
        let first = self.count_while(|entry| entry.end < span.start);
        let last = self.count_while(|entry| entry.start <= span.end);
        if first < last {
            span.start = span.start.min(self.get(first).start);
            span.end = span.end.max(self.get(last - 1).end);
        }
        self.splice(first, last, &[span])
    }

    pub fn remove(&self, span: Span) -> Result<(), Full> {
        let first = self.count_while(|entry| entry.end <= span.start);
        let last = self.count_while(|entry| entry.start < span.end);
        if span.is_empty() || first >= last {
            return Ok(());
        }
        let before = Span::new(self.get(first).start, span.start);
        let after = Span::new(span.end, self.get(last - 1).end);
        let kept = usize::from(before.is_empty())..2 - usize::from(after.is_empty());
        self.splice(first, last, &[before, after][kept])
    }

    /// Removes and returns the lowest `size` bytes that start at a multiple of `align`, and not
    /// below `floor`.
    pub fn take(&self, size: usize, align: usize, floor: usize) -> Option<Span> {
        let span = (0..self.count.load(Relaxed)).find_map(|index| {
            let entry = self.get(index);
            let span = Span::sized(
                entry.start.max(floor).checked_next_multiple_of(align)?,
                size,
            );
            entry.covers(span).then_some(span)
        })?;
        self.remove(span).ok().map(|()| span)
    }

    fn get(&self, index: usize) -> Span {
        let [start, end] = &self.entries[index];
        Span::new(start.load(Relaxed), end.load(Relaxed))
    }

    fn set(&self, index: usize, span: Span) {
        let [start, end] = &self.entries[index];
        start.store(span.start, Relaxed);
        end.store(span.end, Relaxed);
    }

    /// Binary search for the first entry that fails `test`.
    fn count_while(&self, test: impl Fn(Span) -> bool) -> usize {
        let (mut low, mut high) = (0, self.count.load(Relaxed));
        while low < high {
            let middle = (low + high) / 2;
            if test(self.get(middle)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }

    /// Replaces the entries `first..last`.
    fn splice(&self, first: usize, last: usize, new: &[Span]) -> Result<(), Full> {
        let (tail, moved) = (self.count.load(Relaxed) - last, first + new.len());
        if moved + tail > N {
            return Err(Full);
        }
        self.version.fetch_add(1, Relaxed);
        fence(Release);
        let shift = |offset| self.set(moved + offset, self.get(last + offset));
        if moved > last {
            (0..tail).rev().for_each(shift);
        } else if moved < last {
            (0..tail).for_each(shift);
        }
        for (offset, &span) in new.iter().enumerate() {
            self.set(first + offset, span);
        }
        self.count.store(moved + tail, Relaxed);
        self.version.fetch_add(1, Release);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::seeded::Seeded;
    use std::sync::atomic::AtomicBool;

    const SIZE: usize = 200;

    fn any_span(random: &mut Seeded) -> Span {
        let start = random.below(SIZE);
        Span::new(start, SIZE.min(start + random.below(24)))
    }

    #[test]
    fn a_set_agrees_with_a_bitmap() {
        for seed in 0..200 {
            let mut random = Seeded(seed);
            let (set, mut model) = (RangeSet::<SIZE>::new(), [false; SIZE]);
            for _ in 0..300 {
                let span = any_span(&mut random);
                match random.below(3) {
                    0 => {
                        set.insert(span).unwrap();
                        model[span.start..span.end].fill(true);
                    }
                    1 => {
                        set.remove(span).unwrap();
                        model[span.start..span.end].fill(false);
                    }
                    _ => {
                        let (size, align) = (1 + random.below(12), 1 << random.below(4));
                        let fits = |&at: &usize| model[at..at + size].iter().all(|&free| free);
                        let floor = random.below(SIZE / 2);
                        let starts = (0..=SIZE - size).step_by(align);
                        let lowest = starts.filter(|&at| at >= floor).find(fits);
                        assert_eq!(set.take(size, align, floor).map(|it| it.start), lowest);
                        lowest.inspect(|&at| model[at..at + size].fill(false));
                    }
                }
                let probe = any_span(&mut random);
                let expected = (probe.start..probe.end).find(|&at| model[at]).map(|at| {
                    let start = (0..at).rfind(|&i| !model[i]).map_or(0, |i| i + 1);
                    Span::new(start, (at..SIZE).find(|&i| !model[i]).unwrap_or(SIZE))
                });
                assert_eq!(set.find(probe), expected, "seed {seed}");
                let listed = set.within(probe).flat_map(|part| part.start..part.end);
                assert!(listed.eq((probe.start..probe.end).filter(|&at| model[at])));
            }
        }
    }

    #[test]
    fn a_full_set_refuses_to_grow_and_stays_intact() {
        let set = RangeSet::<1>::new();
        set.insert(Span::new(10, 20)).unwrap();
        assert_eq!(set.insert(Span::new(30, 40)), Err(Full));
        assert_eq!(set.remove(Span::new(12, 14)), Err(Full));
        set.insert(Span::new(20, 25)).unwrap();
        assert_eq!(set.find(Span::new(0, 99)), Some(Span::new(10, 25)));
    }

    #[test]
    fn a_wrapping_length_overlaps_everything_above_its_start() {
        assert!(Span::sized(100, usize::MAX).overlaps(Span::new(1 << 46, 1 << 47)));
        assert!(!Span::new(0, 1 << 47).covers(Span::sized(100, usize::MAX - 50)));
    }

    #[test]
    fn a_search_never_misses_a_range_that_a_change_is_moving() {
        let (set, done) = (RangeSet::<64>::new(), AtomicBool::new(false));
        let fixed = Span::new(1000, 1010);
        set.insert(fixed).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let mut random = Seeded(3);
                for _ in 0..100_000 {
                    set.insert(Span::sized(random.below(50) * 4, 2)).unwrap();
                    set.remove(Span::sized(random.below(50) * 4, 2)).unwrap();
                }
                done.store(true, Relaxed);
            });
            while !done.load(Relaxed) {
                assert_eq!(set.find(Span::sized(1005, 1)), Some(fixed));
            }
        });
    }
}
