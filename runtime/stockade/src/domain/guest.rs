//! The side of a call that runs in the domain. On a protection key it cannot write any static.

use super::arguments::{Crosses, Receiver, Referent};
use super::call::Request;
use super::function::Function;
use super::mailbox::{Mailbox, Message, Window};
use super::wire::{Reader, Writer, within};
use super::{Domain, Fault, FaultKind, vectors};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::{any::Any, fmt, ptr};

/// What differs between the back ends.
pub struct Link {
    /// Lets the host run until it has posted a message.
    pub take_turns: fn(Mailbox),
    /// Runs between calls, when nothing of the last one is left.
    pub before_call: fn(Mailbox),
    /// Runs when the function has returned, before the host hears of it.
    pub after_call: fn(),
}

pub struct Guest {
    mailbox: Mailbox,
    link: Link,
    /// The domain of the call in progress, and where its values end so far.
    call: Cell<Option<(&'static Domain, usize)>>,
}

thread_local! {
    static CURRENT: Cell<*const Guest> = const { Cell::new(ptr::null()) };
}

pub fn current() -> Option<&'static Guest> {
    // SAFETY: the guest is a local of `run`, which never returns.
    unsafe { CURRENT.get().as_ref() }
}

pub fn run(mailbox: Mailbox, link: Link) -> ! {
    let guest = Guest {
        mailbox,
        link,
        call: Cell::new(None),
    };
    CURRENT.set(&guest);
    let address = mailbox.start().addr();
    let mut message = guest.exchange(Message::Ready { address });
    loop {
        (guest.link.before_call)(mailbox);
        // The vectors must last until the host has fetched them, which is when it next speaks.
        let (end, _vectors) = match panic::catch_unwind(AssertUnwindSafe(|| guest.serve(message))) {
            Ok(Ok(served)) => served,
            Ok(Err(fault)) => guest.end(fault.kind(), format_args!("{}", fault.detail())),
            Err(payload) => guest.end(FaultKind::Panic, format_args!("{}", text_of(&*payload))),
        };
        message = guest.exchange(Message::Return { end });
    }
}

pub fn text_of(payload: &dyn Any) -> &str {
    let owned = payload.downcast_ref().map(String::as_str);
    owned
        .or(payload.downcast_ref().copied())
        .unwrap_or_default()
}

impl Guest {
    pub fn is_in(&self, domain: &Domain) -> bool {
        self.call.get().is_some_and(|(own, _)| ptr::eq(own, domain))
    }

    fn exchange(&self, message: Message) -> Message {
        self.mailbox.post(message);
        (self.link.take_turns)(self.mailbox);
        self.mailbox.collect().unwrap_or(Message::Ended)
    }

    pub fn end(&self, kind: FaultKind, detail: fmt::Arguments) -> ! {
        self.mailbox.header().report.record(kind, 0, detail);
        loop {
            self.exchange(Message::Ended);
        }
    }

    fn serve(&self, message: Message) -> Result<(usize, Vec<Vec<u8>>), Fault> {
        let Message::Call {
            function,
            end,
            is_direct,
        } = message
        else {
            return Err(Fault::invalid("an unexpected message"));
        };
        let (function, window) = (Function::numbered(function)?, self.mailbox.window());
        self.call.set(Some((function.domain, end)));
        let mut serving = Serving {
            reader: Reader::new(window, 0, end)?,
            writer: Writer::new(window, end, is_direct),
            vectors: Vec::new(),
        };
        (function.serve)(&mut serving)?;
        (self.link.after_call)();
        Ok((serving.writer.end(), serving.vectors))
    }

    /// Has the host call a function of another domain. The window is free above our own values.
    pub(super) fn call_out(&self, function: &Function, request: Request) -> Result<Reader, Fault> {
        let start = self.call.get().map_or(0, |(_, end)| end);
        let room = within(self.mailbox.window().after(start))?;
        let mut writer = Writer::new(room, 0, false);
        request.write(&mut writer)?;
        let (function, end) = (function.number(), writer.end());
        match self.exchange(Message::Nested {
            function,
            start,
            end,
        }) {
            Message::Done { end: answer_end } => Reader::new(room, end, answer_end),
            Message::Failed { end } => Err(Reader::new(room, 0, end)?.deserialised()?),
            _ => Err(Fault::invalid("an unexpected message")),
        }
    }
}

/// A call in progress.
pub struct Serving {
    reader: Reader,
    writer: Writer,
    vectors: Vec<Vec<u8>>,
}

impl Serving {
    /// A byte slice, where the host put it.
    pub fn bytes(&mut self) -> Result<Window, Fault> {
        self.reader.near()
    }

    pub fn referent<T: Referent + ?Sized>(&mut self) -> Result<T::Owned, Fault> {
        T::receive(self)
    }

    pub fn elements<T: Crosses>(&mut self) -> Result<Vec<T>, Fault> {
        T::deserialise_all(&mut self.reader)
    }

    /// A destructor may yet make a nested call, which must leave what is written alone.
    fn write<R>(&mut self, write: impl FnOnce(&mut Writer) -> R) -> R {
        let result = write(&mut self.writer);
        if let Some(Guest { call, .. }) = current() {
            call.set(call.get().map(|(domain, _)| (domain, self.writer.end())));
        }
        result
    }

    pub fn send_in_place(&mut self, bytes: Window) -> Result<(), Fault> {
        self.write(|writer| writer.in_place(bytes.bytes()))
    }

    pub fn send_elements<T: Crosses>(&mut self, elements: Vec<T>) -> Result<(), Fault> {
        self.write(|writer| T::serialise_all(&elements, writer))
    }

    pub fn send<T: Crosses>(&mut self, mut value: T) -> Result<(), Fault> {
        let Some(vector) = vectors::take(&mut value) else {
            return self.write(|writer| value.serialise(writer));
        };
        let place = (vector.as_ref()).map_or(0, |it| it.as_ptr().expose_provenance());
        if self.write(|writer| vectors::send(vector.as_ref(), place, writer))? {
            self.vectors.extend(vector);
        }
        Ok(())
    }
}

impl Receiver for Serving {
    fn reader(&mut self) -> &mut Reader {
        &mut self.reader
    }

    fn fetch(&mut self, argument: usize, length: usize, vector: &mut Vec<u8>) -> Result<(), Fault> {
        vector.reserve_exact(length);
        let address = vector.as_mut_ptr().expose_provenance();
        match current().map(|guest| guest.exchange(Message::Fetch { argument, address })) {
            // SAFETY: the host has written that many bytes.
            Some(Message::Done { .. }) => unsafe { vector.set_len(length) },
            _ => return Err(Fault::invalid("an unexpected message")),
        }
        Ok(())
    }
}
