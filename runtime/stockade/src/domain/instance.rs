//! One running guest, on either back end.

use super::Fault;
use super::keyed::Keyed;
use super::mailbox::{Mailbox, Message};
use super::process::Helper;

pub enum Instance {
    Keyed(Keyed),
    Helper(Helper),
}

impl Instance {
    /// Makes the mailbox accessible to the calling thread.
    pub fn mailbox(&self) -> Mailbox {
        match self {
            Self::Keyed(keyed) => keyed.mailbox(),
            Self::Helper(helper) => helper.mailbox(),
        }
    }

    /// Gives the guest a turn.
    pub fn exchange(&mut self, message: Message) -> Result<Message, Fault> {
        match self {
            Self::Keyed(keyed) => keyed.exchange(message),
            Self::Helper(helper) => helper.exchange(message),
        }
    }

    /// Whether [`read`](Self::read) and [`write`](Self::write) can work.
    pub fn is_reachable(&self) -> bool {
        match self {
            Self::Keyed(_) => true,
            Self::Helper(helper) => helper.is_reachable(),
        }
    }

    /// Fills an empty vector. The guest chose the range, which may be anything.
    pub fn read(&self, address: usize, length: usize, into: &mut Vec<u8>) -> Result<(), Fault> {
        let read = match self {
            Self::Keyed(keyed) => keyed.read(address, length, into),
            Self::Helper(helper) => helper.read(address, length, into),
        };
        read.ok_or_else(outside)
    }

    pub fn write(&self, address: usize, bytes: &[u8]) -> Result<(), Fault> {
        let written = match self {
            Self::Keyed(keyed) => keyed.write(address, bytes),
            Self::Helper(helper) => helper.write(address, bytes),
        };
        written.ok_or_else(outside)
    }

    /// The call has done something that must not be done twice.
    pub fn note_effect(&mut self) {
        if let Self::Keyed(keyed) = self {
            keyed.note_effect();
        }
    }
}

fn outside() -> Fault {
    Fault::invalid("a vector outside the domain's memory")
}
