//! Where each class of memory lives, and who may write it.

pub mod aligned;
pub mod heap;
mod heap_system;
pub mod image;
pub mod locking;
pub mod ownership;
pub mod reservation;
pub mod space;
