//! Vets a `FILE`, which lies where untrusted code can overwrite it, before libc follows it.
//!
//! What libc frees through the record goes to the hook for `free`, which checks for itself.

use super::libio::{
    self, Areas, CookieTail, File, Kind, MemoryCookie, MemoryTail, ProcessTail, WideData,
};
use crate::memory::blocks;
use crate::memory::ownership::protected;
use crate::memory::space::{self, SAFE_SPACE};
use crate::system::layout::{KIB, MIB};
use crate::system::ranges::Span;
use crate::system::report::{Site, Violation};
use crate::system::{keys, sys};
use crate::threads;
use core::cell::Cell;
use core::mem::offset_of;
use libc::FILE;
use stockade_abi::symbol;

/// Why libc must not follow a record.
enum Flaw {
    /// It would write this, and untrusted code may not.
    Write(Span),
    /// No stream of glibc's looks like this, so there is no telling what it would write.
    Damaged,
}

type Verdict<T = ()> = Result<T, Flaw>;

fn require(condition: bool) -> Verdict {
    if condition {
        Ok(())
    } else {
        Err(Flaw::Damaged)
    }
}

/// A part of libc's own variables that is known to be writable. Without it, each use of a standard
/// stream would search the tables of protected memory several times.
#[thread_local]
static LIBC_VARIABLES: Cell<Span> = Cell::new(Span::new(usize::MAX, 0));

#[inline(always)]
fn writable(span: Span) -> Verdict {
    match space::region().covers(span) || LIBC_VARIABLES.get().covers(span) {
        true => Ok(()),
        false => writable_elsewhere(span),
    }
}

#[inline(never)]
fn writable_elsewhere(span: Span) -> Verdict {
    if protected(span).is_some() {
        return Err(Flaw::Write(span));
    }
    let known = LIBC_VARIABLES.get();
    let joined = Span::new(known.start.min(span.start), known.end.max(span.end));
    let near = Span::sized(libio::variables() - 16 * KIB, 32 * KIB);
    if near.covers(joined) && protected(joined).is_none() {
        LIBC_VARIABLES.set(joined);
    }
    Ok(())
}

fn span_of<T>(address: usize) -> Span {
    Span::sized(address, size_of::<T>())
}

/// Another thread may be changing the record, so it is judged by one copy.
///
/// # Safety
/// `T` must be plain data that libc would read at `address`.
#[inline(always)]
unsafe fn load<T>(address: usize) -> Verdict<T> {
    writable(span_of::<T>(address))?;
    // SAFETY: the caller's promise.
    Ok(unsafe { (address as *const T).read_unaligned() })
}

/// libc finds the end of an area by equality, so a pointer must be at a whole character.
#[inline(always)]
fn is_in(area: Span, unit: usize, pointer: usize) -> bool {
    area.start <= pointer && pointer <= area.end && (pointer - area.start).is_multiple_of(unit)
}

#[inline(always)]
fn in_buffer(buffer: Span, unit: usize, [a, b, c]: [usize; 3]) -> Verdict {
    let inside = |pointer| is_in(buffer, unit, pointer);
    match a | b | c == 0 || inside(a) && inside(b) && inside(c) {
        true => Ok(()),
        false => Err(stray([a, b, c], unit)),
    }
}

/// If one of the pointers leads to protected memory, that makes the better report.
#[cold]
fn stray(pointers: [usize; 3], unit: usize) -> Flaw {
    let mut set = pointers.into_iter().filter(|&pointer| pointer != 0);
    let flaw = set.find_map(|pointer| writable(Span::sized(pointer, unit)).err());
    flaw.unwrap_or(Flaw::Damaged)
}

/// The records of one stream. A call that wrote over them would go on with pointers that nobody
/// has checked.
#[derive(Clone, Copy)]
pub struct Records {
    file: Span,
    /// The wide data or the cookie.
    other: Span,
}

impl Records {
    pub const NONE: Self = Self {
        file: Span::EMPTY,
        other: Span::EMPTY,
    };

    fn overlap(&self, span: Span) -> bool {
        self.file.overlaps(span) || self.other.overlaps(span)
    }

    #[inline(always)]
    fn vet_store(&self, span: Span) -> Verdict {
        writable(span)?;
        require(!self.overlap(span))
    }

    /// Whether a call on the stream may write `span`.
    pub fn admit_store(&self, span: Span) -> bool {
        self.vet_store(span).is_ok() && blocks::fit(span.start, span.len())
    }

    pub fn check_store(&self, span: Span, site: Option<&Site>) {
        match self.vet_store(span) {
            Ok(()) => super::bounds::test_block(span.start, span.len(), site),
            Err(Flaw::Write(span)) => super::check(span.start, span.len(), site),
            Err(Flaw::Damaged) => report(
                "write by libc into the FILE that it is using",
                self.file.start,
                site,
            ),
        }
    }

    /// `unit` is the size of a character, and `short_buffer` the one that lies in the record.
    #[inline(always)]
    fn vet_areas(
        &self,
        areas: &Areas,
        unit: usize,
        short_buffer: usize,
        in_backup: bool,
    ) -> Verdict {
        let buffer = Span::new(areas.buffer_base, areas.buffer_end);
        if buffer != Span::EMPTY && buffer != Span::sized(short_buffer, unit) {
            require(!buffer.is_empty() && buffer.len().is_multiple_of(unit))?;
            self.vet_store(buffer)?;
        }
        in_buffer(
            buffer,
            unit,
            [areas.write_next, areas.write_base, areas.write_end],
        )?;
        require(areas.write_base <= areas.write_next)?;

        let read = Span::new(areas.read_base, areas.read_end);
        let saved = Span::new(areas.save_base, areas.save_end);
        let backup = if in_backup {
            in_buffer(buffer, unit, [saved.start, saved.start, saved.end])?;
            require(is_in(read, unit, areas.read_next))?;
            read
        } else {
            in_buffer(buffer, unit, [areas.read_next, read.start, read.end])?;
            saved
        };
        if backup != Span::EMPTY {
            // A character is pushed back before the end, even if the area is empty.
            require(is_in(backup, unit, backup.end))?;
            writable(Span::new(backup.start.saturating_sub(unit), backup.end))?;
        }
        match areas.backup_base {
            0 => Ok(()),
            base => writable(Span::new(base.saturating_sub(unit), base)),
        }
    }

    /// The fields that every kind of stream has.
    #[inline(always)]
    fn vet_file(&self, file: &File, is_wide: bool) -> Verdict {
        // Only programs built against glibc's private headers of old set markers.
        require(file.markers == 0 && (!is_wide || file.areas.save_base == 0))?;
        let in_backup = file.flags & libio::IN_BACKUP != 0 && !is_wide;
        let short_buffer = self.file.start + offset_of!(File, short_buffer);
        self.vet_areas(&file.areas, 1, short_buffer, in_backup)?;
        self.vet_store(Span::sized(file.lock, libio::LOCK_SIZE))?;
        // Closing a stream writes to its neighbours in the list of all.
        if file.flags & libio::LINKED != 0 && libio::is_doubly_linked() {
            writable(span_of::<usize>(file.link))?;
        }
        match file.chain {
            0 => Ok(()),
            next => writable(span_of::<File>(next)),
        }
    }
}

/// A short way to pass a stream of bytes on a plain file, which `fputc` needs for each character.
///
/// # Safety
/// libc must be about to follow `address`.
#[inline(always)]
unsafe fn vet_usual(address: usize) -> Option<Records> {
    // SAFETY: the caller's promise.
    let file: File = unsafe { load(address) }.ok()?;
    if !file.is_plain() || file.may_flush_stdout() {
        return None;
    }
    // SAFETY: as above.
    let wide: WideData = unsafe { load(file.wide_data) }.ok()?;
    let records = Records {
        file: span_of::<File>(address),
        other: span_of::<WideData>(file.wide_data),
    };
    let passes = wide.is_unused()
        && !records.file.overlaps(records.other)
        && records.vet_file(&file, false).is_ok();
    passes.then_some(records)
}

/// What one look at a stream found.
struct Stream {
    address: usize,
    file: File,
    kind: Kind,
    is_wide: bool,
    records: Records,
}

impl Stream {
    /// # Safety
    /// libc must be about to follow `address`. The same goes for the other methods.
    unsafe fn vet(address: usize) -> Verdict<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            let file: File = load(address)?;
            let (kind, has_wide_table) = libio::classify(file.table).ok_or(Flaw::Damaged)?;
            let mut stream = Self {
                address,
                file,
                kind,
                is_wide: has_wide_table || file.orientation > 0,
                records: Records {
                    file: span_of::<File>(address),
                    other: Span::EMPTY,
                },
            };
            stream.vet_wide_data()?;
            stream.vet_kind()?;
            stream.records.vet_file(&file, stream.is_wide)?;
            Ok(stream)
        }
    }

    /// `putwc` and `freopen` follow the wide data even if the stream is not wide.
    unsafe fn vet_wide_data(&mut self) -> Verdict {
        let address = self.file.wide_data;
        if address == libio::NO_WIDE_DATA {
            return require(!self.is_wide);
        }
        // SAFETY: the caller's promise.
        let wide: WideData = unsafe { load(address) }?;
        self.records.other = span_of::<WideData>(address);
        require(!self.records.file.overlaps(self.records.other))?;
        require(libio::classify(wide.table) == Some((self.kind, true)))?;

        let Areas {
            buffer_base,
            buffer_end,
            save_base,
            write_next,
            write_end,
            ..
        } = wide.areas;
        let short_buffer = address + offset_of!(WideData, short_buffer);
        let in_backup = self.file.flags & libio::IN_BACKUP != 0 && self.is_wide;
        let unit = size_of::<libc::wchar_t>();
        self.records
            .vet_areas(&wide.areas, unit, short_buffer, in_backup)?;
        // `fputws` runs on from a position past the end, so only the region's guard would stop it.
        let is_guarded = space::region().covers(Span::new(buffer_base, buffer_end));
        require(write_next <= write_end || is_guarded || buffer_base == short_buffer)?;
        if self.kind == Kind::Memory {
            require(wide.areas.write_base == buffer_base)?;
        }
        if !self.is_wide {
            return require(save_base == 0);
        }
        require(self.file.converters == address + offset_of!(WideData, converters))?;
        for converter in wide.converters {
            require(converter.flags & libio::LAST_STEP != 0)?;
            // SAFETY: libc reads the same word as it closes the stream.
            if unsafe { (converter.step as *const usize).read_unaligned() } != 0 {
                writable(Span::sized(converter.step, libio::STEP_SIZE))?;
            }
        }
        Ok(())
    }

    /// Reads the fields that follow the `File`, and counts them among the records.
    unsafe fn tail<T>(&mut self) -> Verdict<T> {
        self.records.file.end += size_of::<T>();
        // SAFETY: the caller's promise.
        unsafe { load(self.address + size_of::<File>()) }
    }

    unsafe fn vet_kind(&mut self) -> Verdict {
        let Areas {
            buffer_base,
            buffer_end,
            write_base,
            ..
        } = self.file.areas;
        match self.kind {
            Kind::File | Kind::Process => Ok(()),
            Kind::Internal => Err(Flaw::Damaged),
            // libc unmaps the buffer without passing the hook that keeps the region whole.
            Kind::Mapped => {
                let pages = sys::pages(buffer_base, buffer_end.wrapping_sub(buffer_base));
                writable(pages)?;
                require(keys::in_domain() || !space::region().overlaps(pages))
            }
            Kind::Memory => {
                require(write_base == buffer_base)?;
                // SAFETY: the caller's promise.
                let tail: MemoryTail = unsafe { self.tail() }?;
                let mut results = tail.results.into_iter().map(span_of::<usize>);
                results.try_for_each(|result| self.records.vet_store(result))
            }
            // SAFETY: the caller's promise.
            Kind::Cookie => unsafe { self.vet_cookie() },
        }
    }

    /// Any cookie but that of `fmemopen` goes to the program's own functions.
    unsafe fn vet_cookie(&mut self) -> Verdict {
        // SAFETY: the caller's promise.
        let tail: CookieTail = unsafe { self.tail() }?;
        if !tail.is_of_fmemopen() {
            return Ok(());
        }
        self.records.other = span_of::<MemoryCookie>(tail.cookie);
        require(!self.records.file.overlaps(self.records.other))?;
        // SAFETY: the caller's promise.
        let cookie: MemoryCookie = unsafe { load(tail.cookie) }?;
        require(cookie.position <= cookie.size && cookie.length <= cookie.size)?;
        // Pending output is written whatever the flags say.
        let has_output = self.file.areas.write_next > self.file.areas.write_base;
        if self.file.flags & libio::NO_WRITES != 0 && !has_output {
            return Ok(());
        }
        writable(Span::sized(cookie.buffer, cookie.size))
    }

    /// `pclose` takes the stream off a second list. `popen` sets the field after others can find the
    /// stream, so only its own user may judge it.
    unsafe fn vet_next_process(&mut self) -> Verdict {
        // SAFETY: the caller's promise.
        match unsafe { self.tail::<ProcessTail>() }?.next {
            0 => Ok(()),
            next => writable(Span::sized(next, self.records.file.len())),
        }
    }
}

/// Whether this is a stream that a printf further up the stack made for itself.
unsafe fn is_printfs_own(address: usize) -> bool {
    let _access = keys::open();
    let callers = Span::sized(sys::stack_pointer(), MIB);
    let is_on_stack = callers.contains(address) && SAFE_SPACE.contains(address)
        || threads::native_stack().contains(address);
    // SAFETY: the caller is about to have libc read the same record.
    let table = || unsafe { (address as *const File).read_unaligned() }.table;
    is_on_stack
        && matches!(
            libio::classify(table()),
            Some((Kind::Internal | Kind::Memory, _))
        )
}

/// A stream that another thread is changing can look damaged, so a flaw counts only under the
/// stream's lock. The caller may not be one that waits for the lock, and the lock may be damaged too,
/// so this looks again and again instead, for a few seconds.
#[cold]
unsafe fn look_again(address: usize) -> Verdict<Stream> {
    const TRIES: usize = 5000;
    const PAUSE: libc::timespec = libc::timespec {
        tv_sec: 0,
        tv_nsec: 1_000_000,
    };
    // SAFETY: the caller's promise, and the lock is checked before it is taken.
    unsafe {
        let lock = Span::sized(load::<File>(address)?.lock, libio::LOCK_SIZE);
        writable(lock)?;
        require(!lock.overlaps(span_of::<File>(address)))?;
        for _ in 0..TRIES {
            let is_locked = libio::ftrylockfile(address as *mut FILE) == 0;
            let verdict = Stream::vet(address);
            if is_locked {
                libio::funlockfile(address as *mut FILE);
            }
            if is_locked || verdict.is_ok() {
                return verdict;
            }
            let _ = sys::call(
                libc::SYS_nanosleep,
                [core::ptr::from_ref(&PAUSE) as usize, 0],
            );
        }
        Stream::vet(address)
    }
}

#[cold]
fn report(what: &'static str, address: usize, site: Option<&Site>) {
    Violation::Malformed {
        what,
        address,
        site,
    }
    .report();
}

impl Flaw {
    fn report(self, address: usize, site: Option<&Site>) {
        match self {
            Self::Write(span) => super::check(span.start, span.len(), site),
            Self::Damaged => report("use by libc of a damaged FILE", address, site),
        }
    }
}

/// `None` if there is nothing more to check, or a violation was only logged.
unsafe fn check_one(address: usize, site: Option<&Site>) -> Option<Stream> {
    // SAFETY: the caller is about to have libc follow the record.
    unsafe {
        match Stream::vet(address) {
            Ok(stream) => Some(stream),
            Err(_) if is_printfs_own(address) => None,
            Err(_) => look_again(address)
                .map_err(|flaw| flaw.report(address, site))
                .ok(),
        }
    }
}

/// Reports a violation unless libc may follow `file`.
///
/// # Safety
/// The caller must be about to pass `file` to libc.
#[inline(never)]
pub unsafe fn check(file: *mut FILE, site: Option<&Site>) -> Records {
    // SAFETY: the same contract.
    unsafe { vet_usual(file as usize).unwrap_or_else(|| check_unusual(file, site)) }
}

#[inline(never)]
unsafe fn check_unusual(file: *mut FILE, site: Option<&Site>) -> Records {
    // SAFETY: the caller's promise.
    unsafe {
        let Some(mut stream) = check_one(file as usize, site) else {
            return Records::NONE;
        };
        if stream.kind == Kind::Process
            && let Err(flaw) = stream.vet_next_process()
        {
            flaw.report(file as usize, site);
        }
        if stream.file.may_flush_stdout() {
            check_one(libio::stdout as usize, site);
        }
        stream.records
    }
}

fn check_all(site: Option<&Site>) {
    libio::_IO_list_lock();
    let mut next = libio::_IO_iter_begin() as usize;
    // SAFETY: libc is about to walk the same list, and the lock keeps its streams open.
    unsafe {
        while next != 0 {
            next = check_one(next, site).map_or(0, |stream| stream.file.chain);
        }
        libio::_IO_list_unlock();
    }
}

#[unsafe(export_name = symbol!(check_stream))]
unsafe extern "C" fn check_stream(file: *mut FILE, site: Option<&Site>) {
    if file.is_null() {
        return check_all(site);
    }
    // SAFETY: compiled code calls this just before libc.
    unsafe { check(file, site) };
}

extern "C" fn before_libc_walks_streams() {
    check_all(None);
}

/// `exit` flushes every stream. The lowest number runs last, after the program's exit handlers and
/// destructors.
#[used]
#[unsafe(link_section = ".fini_array.00000")]
static AT_EXIT: extern "C" fn() = before_libc_walks_streams;

/// `fork` resets the lock of every stream in the child.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = {
    extern "C" fn watch_forks() {
        // SAFETY: the handler takes no arguments and lives as long as the process.
        unsafe { libc::pthread_atfork(Some(before_libc_walks_streams), None, None) };
    }
    watch_forks
};
