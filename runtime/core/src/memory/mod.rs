//! Where each class of memory lives, and who may write it.
//!
//! ```text
//! safe space      safe heap | safe stacks | ...                 keyed, refused by checks
//! unsafe region   guard | C's heap | gap | stack mirrors | gap | Rust's unsafe heaps | ... | guard
//! held space      held heap | mirrors | indexed | protected     keyed, open to suspect pointers
//! executable      code, GOT | sealed state | safe and held statics (keyed) | unsafe statics | C's data
//! native stacks   the frames of foreign code, then thread-local storage
//! ```
//!
//! The runtime's own statics are safe statics, so code that may run on behalf of a foreign library
//! calls `keys::open` before it touches them. What must be readable without that is sealed.

pub mod aligned;
pub mod blocks;
pub mod collector;
pub mod foreign_allocator;
pub mod heap;
mod heap_handlers;
mod heap_system;
#[cfg(feature = "library")]
pub mod hosted;
pub mod image;
pub mod library_tables;
pub mod mappings;
pub mod mimalloc;
pub mod ownership;
pub mod preparation;
pub mod protection;
pub mod reservation;
mod segue;
pub mod space;
