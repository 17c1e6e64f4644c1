//! What only the process back end does.

use crate::load::family;
use crate::{Scenarios, c, kind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use stockade::{Backend, Domain, Fault, FaultKind, sandbox};

pub const ALL: Scenarios = &[
    ("statics", statics),
    ("killed", killed),
    ("orphans", orphans),
    ("keys-unavailable", keys_unavailable),
];

static COUNT: AtomicU32 = AtomicU32::new(0);
static KEYED: Domain = Domain::persistent("keyed").backend(Backend::Keys);

sandbox! {
    fn count(then_panic: bool) -> Result<(u32, i32), Fault> {
        assert!(!then_panic, "bad \u{1b}input");
        Ok((COUNT.fetch_add(1, Relaxed) + 1, c::count_globally()))
    }

    #[domain(KEYED)]
    fn keyed() -> Result<(), Fault> {
        Ok(())
    }
}

fn statics() {
    COUNT.store(10, Relaxed);
    assert_eq!((count(false), count(false)), (Ok((1, 1)), Ok((2, 2))));
    assert_eq!(
        count(true).unwrap_err().to_string(),
        "domain `default` panicked: bad  input"
    );
    assert_eq!((count(false), COUNT.load(Relaxed)), (Ok((1, 1)), 10));
}

/// First the helper, and then the process that forks helpers.
fn killed() {
    for generation in [2, 1] {
        assert_eq!(count(false), Ok((1, 1)));
        // SAFETY: the process is this one's descendant.
        unsafe { libc::kill(family()[generation] as i32, libc::SIGKILL) };
        std::thread::sleep(std::time::Duration::from_millis(100));
        assert_eq!(kind(count(false)), FaultKind::Crash);
    }
    assert_eq!(count(false), Ok((1, 1)));
}

/// Prints its descendants, and dies without warning.
fn orphans() {
    count(false).unwrap();
    family()[1..].iter().for_each(|id| println!("{id}"));
    // SAFETY: always sound.
    unsafe { libc::raise(libc::SIGKILL) };
}

fn keys_unavailable() {
    assert_eq!(kind(keyed()), FaultKind::Unavailable);
    count(false).unwrap();
    assert_eq!(
        stockade::DEFAULT_DOMAIN.last_backend(),
        Some(Backend::Process)
    );
}
