//! What the branch-free forms of confinement need of the region.

use super::space::{self, Space};
use crate::system::lock::lock;
use crate::system::policy::POLICY;
use crate::system::print::fatal;
use crate::system::ranges::Span;
use crate::system::sys;
use stockade_abi::layout::GUARD;

const ARCH_SET_GS: usize = 0x1001;

/// Must run before anything is allocated, and before there is a second thread.
pub fn prepare_region() {
    let region = space::region();
    if POLICY.redirects && !POLICY.division.has_arenas() {
        // One redirected address serves the writes near it. It must not lie outside the region
        // while they lie inside, so no object may be near an edge.
        for edge in [region.start, region.end - GUARD] {
            Space::UNSAFE.withhold(Span::sized(edge, GUARD), &lock());
        }
    }
    if POLICY.segue {
        // New threads, forked children and signal handlers all inherit the base.
        // SAFETY: neither libc nor std uses %gs on x86-64.
        let outcome = unsafe { sys::call(libc::SYS_arch_prctl, [ARCH_SET_GS, region.start]) };
        if outcome.is_err() {
            fatal!("cannot set %gs: rebuild with another `confinement` in stockade.toml");
        }
    }
}
