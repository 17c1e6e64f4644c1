//! The caller's side of a sandboxed call.

use super::arguments::{Argument, Crosses, Receiver, Referent, receive_with};
use super::deadlock::Chain;
use super::function::Function;
use super::mailbox::{Message, Window};
use super::pool::Lease;
use super::wire::{Reader, Writer, within};
use super::{Backend, Domain, Fault, FaultKind, guest, process, vectors};

impl Function {
    /// Whether the caller is in this function's domain already.
    pub fn is_local(&self) -> bool {
        match guest::current() {
            Some(guest) => guest.is_in(self.domain),
            None => process::is_helper_of(self.domain),
        }
    }

    pub fn call(&'static self, arguments: &[&dyn Argument]) -> Result<Reply, Fault> {
        let request = Request::Arguments(arguments);
        let reply = match guest::current() {
            None => self.dispatch(request, None),
            Some(guest) => guest.call_out(self, request).map(|reader| Reply {
                reader,
                domain: self.domain,
                lease: None,
            }),
        };
        reply.map_err(|fault| fault.within(self.domain))
    }

    fn dispatch(&'static self, request: Request, callers: Option<&Chain>) -> Result<Reply, Fault> {
        let mut lease = self.domain.pool.lease(self, callers)?;
        let mut outcome = converse(&mut lease, self, request, callers);
        if outcome
            .as_ref()
            .is_err_and(|fault| lease.would_fare_better_in_process(fault))
        {
            if lease.can_repeat() {
                lease.restart_in_process(self)?;
                outcome = converse(&mut lease, self, request, callers);
            }
            // A panic or a wild write at a static is no reason to give up the key.
            if outcome
                .as_ref()
                .err()
                .is_none_or(|it| it.kind() == FaultKind::SharedState)
            {
                self.domain.pool.prefer(Backend::Process);
            }
        }
        Ok(Reply {
            reader: outcome?,
            domain: self.domain,
            lease: Some(lease),
        })
    }
}

#[derive(Clone, Copy)]
pub(super) enum Request<'a> {
    Arguments(&'a [&'a dyn Argument]),
    /// What another domain wrote for a nested call.
    Relayed(Window),
}

impl<'a> Request<'a> {
    pub(super) fn write(self, writer: &mut Writer) -> Result<(), Fault> {
        match self {
            Self::Arguments(all) => (all.iter().enumerate())
                .try_for_each(|(number, argument)| argument.write(number, writer)),
            Self::Relayed(items) => writer.items(items.bytes()),
        }
    }

    fn vector(self, number: usize) -> Option<&'a [u8]> {
        match self {
            Self::Arguments(all) => all.get(number)?.vector(),
            Self::Relayed(_) => None,
        }
    }
}

/// Makes the call, and serves the guest's requests until it returns.
fn converse(
    lease: &mut Lease,
    function: &'static Function,
    request: Request,
    callers: Option<&Chain>,
) -> Result<Reader, Fault> {
    let window = lease.instance().mailbox().window();
    let is_direct = lease.instance().is_reachable() && matches!(request, Request::Arguments(_));
    let mut writer = Writer::new(window, 0, is_direct);
    request.write(&mut writer)?;
    let mut message = Message::Call {
        function: function.number(),
        end: writer.end(),
        is_direct,
    };
    let chain = Chain::new(function.domain, callers);
    lease.begin_call();
    loop {
        message = match lease.instance().exchange(message)? {
            Message::Return { end } => return Reader::new(window, writer.end(), end),
            Message::Fetch { argument, address } => {
                let bytes = request.vector(argument);
                let bytes = bytes.ok_or_else(|| Fault::invalid("a request for no vector"))?;
                lease.instance().write(address, bytes)?;
                Message::Done { end: 0 }
            }
            Message::Nested {
                function,
                start,
                end,
            } => {
                lease.instance().note_effect();
                let room = within(window.after(start))?;
                relay(Function::numbered(function)?, room, end, &chain)?
            }
            _ => return Err(Fault::invalid("an unexpected message")),
        };
    }
}

/// Makes a guest's nested call, whose arguments end at `end` in `room`, and puts the answer there.
/// Going through the host lets every caller reach the same instance of a persistent domain.
fn relay(
    function: &'static Function,
    room: Window,
    end: usize,
    callers: &Chain,
) -> Result<Message, Fault> {
    let request = Request::Relayed(within(room.part(0, end))?);
    let answer = function.dispatch(request, Some(callers)).and_then(|reply| {
        let mut writer = Writer::new(room, 0, false);
        writer.items(reply.reader.window().bytes())?;
        reply.accept();
        Ok(writer.end())
    });
    answer.map(|end| Message::Done { end }).or_else(|fault| {
        let mut writer = Writer::new(room, 0, false);
        writer.serialised(&fault)?;
        Ok(Message::Failed { end: writer.end() })
    })
}

/// What a call sent back. Its instance is discarded unless it is accepted.
pub struct Reply {
    reader: Reader,
    domain: &'static Domain,
    /// In a nested call the host has it.
    lease: Option<Lease>,
}

impl Reply {
    pub(super) fn domain(&self) -> &'static Domain {
        self.domain
    }

    /// The new contents of a `&mut [u8]`.
    pub fn bytes_for(&mut self, original: &[u8]) -> Result<Window, Fault> {
        let bytes = self.reader.near()?;
        same_length(bytes.size(), original.len()).map(|()| bytes)
    }

    /// The new contents of any other `&mut [T]`.
    pub fn elements_for<T: Crosses>(&mut self, original: &[T]) -> Result<Vec<T>, Fault> {
        let elements = <[T]>::receive(self)?;
        same_length(elements.len(), original.len()).map(|()| elements)
    }

    /// The new value of any other `&mut T`. A vector keeps its capacity.
    pub fn value_for<T: Crosses>(&mut self, original: &T) -> Result<T, Fault> {
        let capacity = vectors::view(original).flatten().map_or(0, Vec::capacity);
        receive_with(self, |senders| senders.min(capacity))
    }

    pub fn validate<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        read(self).map_err(|fault| fault.within(self.domain))
    }

    pub fn accept(self) {
        if let Some(lease) = self.lease {
            lease.end_call();
        }
    }
}

fn same_length(new: usize, old: usize) -> Result<(), Fault> {
    (new == old)
        .then_some(())
        .ok_or_else(|| Fault::invalid("a slice changed its length"))
}

impl Receiver for Reply {
    fn reader(&mut self) -> &mut Reader {
        &mut self.reader
    }

    fn fetch(&mut self, address: usize, length: usize, into: &mut Vec<u8>) -> Result<(), Fault> {
        let lease = self.lease.as_mut();
        let lease = lease.ok_or_else(|| Fault::invalid("a vector that is out of reach"))?;
        lease.instance().read(address, length, into)
    }
}
