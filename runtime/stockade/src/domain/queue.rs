//! The callers that wait for an instance of a domain.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar};
use std::time::{Duration, Instant};

/// How long newcomers may overtake the first in line. Waking a thread takes far longer than a short
/// call, so a strict order would leave the instance idle for most of the time.
const PATIENCE: Duration = Duration::from_millis(1);

pub struct Queue(VecDeque<(Arc<Condvar>, Instant)>);

impl Queue {
    pub const fn new() -> Self {
        Self(VecDeque::new())
    }

    pub fn may_be_overtaken(&self) -> bool {
        (self.0.front()).is_none_or(|(_, since)| since.elapsed() < PATIENCE)
    }

    /// Returns what to wait on, which also stands for the place in line.
    pub fn join(&mut self) -> Arc<Condvar> {
        let place = Arc::new(Condvar::new());
        self.0.push_back((place.clone(), Instant::now()));
        place
    }

    pub fn is_first(&self, place: &Arc<Condvar>) -> bool {
        (self.0.front()).is_some_and(|(first, _)| Arc::ptr_eq(first, place))
    }

    /// Removes the first in line, and starts the patience of the next.
    pub fn advance(&mut self) {
        self.0.pop_front();
        if let Some((_, since)) = self.0.front_mut() {
            *since = Instant::now();
        }
    }

    pub fn wake_first(&self) {
        if let Some((first, _)) = self.0.front() {
            first.notify_one();
        }
    }
}
