//! The instances of one domain, and who may use them.

use super::deadlock::{Chain, Waiting};
use super::function::Function;
use super::instance::Instance;
use super::keyed::{Key, Keyed};
use super::process::{self, Helper};
use super::queue::Queue;
use super::{Backend, Domain, Fault, FaultKind};
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub struct Pool {
    state: Mutex<State>,
}

struct State {
    /// The process that all this describes.
    process: u32,
    idle: Vec<Instance>,
    leases: usize,
    waiting: Queue,
    /// Changes when the instances that are on lease must not come back.
    generation: u64,
    key: Option<Arc<Key>>,
    /// What `Backend::Automatic` has come to mean for this domain.
    preferred: Backend,
    last_backend: Option<Backend>,
}

impl State {
    const NEW: Self = Self {
        process: 0,
        idle: Vec::new(),
        leases: 0,
        waiting: Queue::new(),
        generation: 0,
        key: None,
        preferred: Backend::Automatic,
        last_backend: None,
    };
}

impl Pool {
    pub const fn new() -> Self {
        Self {
            state: Mutex::new(State::NEW),
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let process = process::id();
        if state.process != process {
            // After a `fork` the instances are still the parent's.
            mem::forget(mem::take(&mut state.idle));
            (state.process, state.leases, state.waiting) = (process, 0, Queue::new());
        }
        state
    }

    pub fn last_backend(&self) -> Option<Backend> {
        self.lock().last_backend
    }

    pub fn discard(&self) {
        let mut state = self.lock();
        state.generation += 1;
        let discarded = (mem::take(&mut state.idle), state.key.take());
        drop(state);
        drop(discarded);
    }

    /// Instances that are running keep their back end, since they may have state.
    pub fn prefer(&self, backend: Backend) {
        let mut state = self.lock();
        (state.preferred, state.key) = (backend, None);
    }

    pub fn lease(&self, function: &'static Function, held: Option<&Chain>) -> Result<Lease, Fault> {
        let domain = function.domain;
        let mut state = self.lock();
        if state.leases >= domain.most_instances || !state.waiting.may_be_overtaken() {
            let _waiting = held.map(|held| Waiting::begin(domain, held)).transpose()?;
            let place = state.waiting.join();
            let must_wait = |state: &mut State| {
                state.leases >= domain.most_instances || !state.waiting.is_first(&place)
            };
            state = (place.wait_while(state, must_wait)).unwrap_or_else(PoisonError::into_inner);
            state.waiting.advance();
            if state.leases + 1 < domain.most_instances {
                state.waiting.wake_first();
            }
        }
        state.leases += 1;
        let mut lease = Lease {
            domain,
            instance: state.idle.pop(),
            generation: state.generation,
            is_sound: true,
        };
        drop(state);
        if lease.instance.is_none() {
            lease.start(function, self.key_for(domain)?)?;
        }
        Ok(lease)
    }

    /// `None` stands for the process back end.
    fn key_for(&self, domain: &Domain) -> Result<Option<Arc<Key>>, Fault> {
        let mut state = self.lock();
        let backend = match domain.wanted_backend() {
            Backend::Automatic => state.preferred,
            chosen => chosen,
        };
        if backend == Backend::Process {
            return Ok(None);
        }
        if state.key.is_none() {
            state.key = Key::allocate()?.map(Arc::new);
        }
        if state.key.is_none() && backend == Backend::Keys {
            let reason = "the key back end needs Stockade's toolchain, a CPU with protection keys \
                          and Linux 5.11";
            return Err(Fault::new(FaultKind::Unavailable, reason));
        }
        Ok(state.key.clone())
    }
}

/// The use of one instance for one call.
pub struct Lease {
    domain: &'static Domain,
    instance: Option<Instance>,
    generation: u64,
    /// False from the start of a call until its results have been accepted.
    is_sound: bool,
}

impl Lease {
    fn start(&mut self, function: &Function, key: Option<Arc<Key>>) -> Result<(), Fault> {
        self.instance = None;
        let (backend, instance) = match key {
            Some(key) => (
                Backend::Keys,
                Instance::Keyed(Keyed::start(self.domain, key)?),
            ),
            None => (Backend::Process, Instance::Helper(Helper::start(function)?)),
        };
        self.instance = Some(instance);
        self.domain.pool.lock().last_backend = Some(backend);
        Ok(())
    }

    pub fn instance(&mut self) -> &mut Instance {
        self.instance
            .as_mut()
            .expect("a lease that is handed out has an instance")
    }

    pub fn begin_call(&mut self) {
        self.is_sound = false;
    }

    pub fn end_call(mut self) {
        self.is_sound = !self.domain.is_transient;
    }

    /// Only a helper can change statics, which includes unwinding a panic.
    pub fn would_fare_better_in_process(&self, fault: &Fault) -> bool {
        matches!(self.instance, Some(Instance::Keyed(_)))
            && matches!(fault.kind(), FaultKind::SharedState | FaultKind::Panic)
            && self.domain.wanted_backend() == Backend::Automatic
    }

    /// Whether nobody could tell if the call were made again in a new instance.
    pub fn can_repeat(&self) -> bool {
        matches!(&self.instance, Some(Instance::Keyed(keyed)) if keyed.left_no_trace())
    }

    pub fn restart_in_process(&mut self, function: &Function) -> Result<(), Fault> {
        self.start(function, None)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let pool = &self.domain.pool;
        // A discarded instance is gone before its successor can start.
        let mut instance = self.instance.take().filter(|_| self.is_sound);
        let mut state = pool.lock();
        if state.generation == self.generation {
            state.idle.extend(instance.take());
        }
        state.leases = state.leases.saturating_sub(1);
        state.waiting.wake_first();
        drop(state);
    }
}
