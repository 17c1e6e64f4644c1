//! Where each class of memory lives, and who may write it.

pub mod heap;
mod heap_system;
pub mod image;
pub mod ownership;
pub mod space;
