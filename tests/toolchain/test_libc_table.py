"""The table in abi/libc, against the system's headers and against what glibc and the kernel do."""

import ctypes
import gc
import mmap
import os
import re
import signal
import tempfile
import traceback
from dataclasses import dataclass

import libc_samples as samples
import pytest
from libc_headers import Headers

from xpy.libc import extents, table

TABLE = table.read()
GUARD = b"\xa5"


@pytest.fixture(scope="module")
def headers(tmp_path_factory):
    return Headers(tmp_path_factory.mktemp("headers"))


def disagreements(entry, prototype, headers):
    described, declared = entry.parameters, prototype.parameters
    if len(described) > len(declared) and not prototype.is_variadic:
        yield f"has only {len(declared)} parameters"
    if not entry.has_more and (len(described) < len(declared) or prototype.is_variadic):
        yield "has more parameters"
    is_gated = any(trait.verb == "gated" for trait in entry.traits)
    for position, c_type in enumerate(declared):
        parameter = described[position] if position < len(described) else None
        verbs = {word.verb for word in parameter.words if not word.through} if parameter else set()
        is_chosen = bool(entry.words("selects"))
        has_words = parameter and parameter.words
        if headers.may_be_written(c_type) and not (has_words or is_gated or is_chosen):
            yield f"may write through parameter {position}, a `{c_type}`"
        if "writes" in verbs and not headers.may_be_written(c_type):
            yield f"cannot write through parameter {position}, a `{c_type}`"
        if parameter and parameter.count_type:
            counted = c_type.removesuffix("*").strip()
            if headers.count_type(counted) != parameter.count_type:
                yield f"counts with a `{counted}` in parameter {position}"


def test_entries_agree_with_the_prototypes(headers):
    assert len(headers.prototypes) > 0.8 * len(TABLE.functions)
    problems = [
        f"{TABLE.functions[name].place}: `{name}` {problem}"
        for name, prototype in headers.prototypes.items()
        for problem in disagreements(TABLE.functions[name], prototype, headers)
    ]
    assert not problems, "\n".join(problems)


class Arena:
    """Memory for arguments, each of which has guard bytes all round it."""

    SLOT, SLOTS = 8192, 128

    def __init__(self):
        self.memory = mmap.mmap(-1, self.SLOT * self.SLOTS, flags=mmap.MAP_PRIVATE)
        self.start = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
        self.used = 0
        self.cleanups = []

    def place(self, content=b""):
        before = GUARD * 256
        self.memory.write((before + content).ljust(self.SLOT, GUARD))
        self.used += self.SLOT
        return self.start + self.used - self.SLOT + len(before)

    def argument(self, sample):
        if callable(sample) and not isinstance(sample, ctypes._CFuncPtr):
            sample = sample(self)
        return self.place(sample) if isinstance(sample, bytes) else sample

    def snapshot(self):
        return bytearray(self.memory[: self.used])


def load(address, size=8):
    return int.from_bytes(ctypes.string_at(address, size), "little") if address else 0


def length(function, text, *more):
    return samples.call(function, text, *more) if text else 0


def piece(text, delimiters, skipped):
    end = skipped + length("strcspn", text and text + skipped, delimiters)
    return end + 1 if text and load(text + end, 1) else 0


OPERATIONS = {
    "LongestCharacter": lambda: samples.call("__ctype_get_mb_cur_max"),
    "AsInt": lambda number: max(ctypes.c_int(number).value, 0),
    "AsUint": lambda number: ctypes.c_uint(number).value,
    "AsLong": lambda number: max(ctypes.c_long(number).value, 0),
    "Load32": lambda address: load(address, 4),
    "Load64": lambda address: load(address),
    "Length": lambda text: length("strlen", text),
    "WideLength": lambda text: length("wcslen", text),
    "Slashed": lambda path: length("strlen", path) * ctypes.string_at(path).endswith(b"/"),
    "Reading": lambda file: samples.call("fcntl", file, 3) & os.O_ACCMODE == os.O_RDONLY,
    "Add": lambda left, right: left + right,
    "Multiply": lambda left, right: left * right,
    "Divide": lambda left, right: left // right,
    "Least": lambda left, right: min(left, right),
    "BoundedLength": lambda text, most: length("strnlen", text, most),
    "BoundedWideLength": lambda text, most: length("wcsnlen", text, most),
    "Token": lambda text, ends: piece(text, ends, length("strspn", text, ends)),
    "Field": lambda text, ends: piece(text, ends, 0),
    "Unless": lambda condition, value: 0 if condition else value,
}


def extent(entry, word, arguments, headers):
    stack = []
    for name, operand in extents.steps(entry, word):
        if name in ("Constant", "Argument"):
            stack.append((headers.values if name == "Constant" else arguments)[operand] % (1 << 64))
        else:
            operands = [stack.pop() for _ in range(OPERATIONS[name].__code__.co_argcount)]
            stack.append(OPERATIONS[name](*reversed(operands)))
    # Only a stand-in knows how far such a function writes.
    return stack[0] if stack else Arena.SLOT // 2


def buffers(vector, count):
    return [(load(vector + 16 * it), load(vector + 16 * it + 8)) for it in range(count)]


def message_buffers(header):
    name, control = (load(header), load(header + 8, 4)), (load(header + 32), load(header + 40))
    return [name, control, *buffers(load(header + 16), load(header + 24))]


def promised_ranges(entry, arguments, headers):
    """Where the table says that a call may write: pairs of an address and a length."""
    for position, word in entry.words("writes"):
        target, size = arguments[position], extent(entry, word, arguments, headers)
        match word.through:
            case "":
                yield target, size
            case "*":
                yield load(target), size
            case "iovec":
                yield from buffers(target, size)
            case "msghdr":
                yield from message_buffers(target)
            case "mmsghdr":
                for index in range(arguments[entry.position("n")]):
                    yield from message_buffers(target + 64 * index)


@dataclass
class Subject:
    """A function or system call, with the constants that select one of its cases."""

    label: str
    name: str
    entry: table.Entry
    #: The position and name of the case's number.
    selector: tuple[int, str] | None = None

    def arguments(self, chosen, arena, headers):
        written = {position for position, _ in self.entry.words("writes")}
        wanted = [
            chosen.get(parameter.name, b"" if position in written else 0)
            for position, parameter in enumerate(self.entry.parameters)
        ]
        given = [*map(arena.argument, wanted + chosen.get(..., [])), *[0] * 6]
        if self.selector:
            given[self.selector[0]] = headers.values[table.number_of(self.selector[1])]
        return given

    def call(self, arguments, headers):
        if self.name.startswith(table.SYSTEM_CALL_PREFIX):
            return samples.call("syscall", headers.values[table.number_of(self.name)], *arguments)
        floats = {"float": ctypes.c_float, "double": ctypes.c_double}
        prototype = headers.prototypes.get(self.name)
        real = floats.get(prototype and prototype.parameters[0], ctypes.c_longdouble)
        passed = (real(it) if isinstance(it, float) else it for it in arguments)
        return samples.call(self.name, *passed)


def subjects():
    for name, entry in (TABLE.functions | TABLE.cases[table.SYSTEM_CALLS].entries).items():
        yield Subject(name, name, entry)
        for position, word in entry.words("selects"):
            if word.of != table.SYSTEM_CALLS:
                for case, chosen in TABLE.cases[word.of].entries.items():
                    yield Subject(f"{name} {case}", name, chosen, (position, case))


def judge(subject, chosen, headers):
    """What is wrong with the entry, if anything."""
    arena = Arena()
    if re.search("mb|wc|rtomb", subject.name):
        samples.call("setlocale", 0, b"C.UTF-8")
    arguments = subject.arguments(chosen, arena, headers)
    allowed = list(promised_ranges(subject.entry, arguments, headers))
    expected = arena.snapshot()
    result = subject.call(arguments, headers)
    error, found = ctypes.get_errno(), arena.snapshot()
    for cleanup in arena.cleanups:
        cleanup()
    if found == expected:
        return f"it wrote nothing, and returned {result} with `{os.strerror(error)}`"
    for address, size in allowed:
        if 0 <= (start := address - arena.start) < arena.used:
            expected[start : start + size] = found[start : start + size]
    if found == expected:
        return ""
    first = next(at for at, byte in enumerate(found) if byte != expected[at]) + arena.start
    nearest = max((it for it in allowed if it[0] <= first), default=(first, 0))
    return f"it wrote at offset {first - nearest[0]} of a buffer with an extent of {nearest[1]}"


WRITERS = [subject for subject in subjects() if subject.entry.words("writes")]


@pytest.mark.parametrize("subject", WRITERS, ids=lambda subject: subject.label)
def test_extents_cover_what_is_written(subject, headers):
    for pattern, reason in samples.NOT_CALLED.items():
        if re.fullmatch(pattern, subject.label):
            pytest.skip(reason)
    if not subject.name.startswith(table.SYSTEM_CALL_PREFIX) and not hasattr(
        samples.LIBC, subject.name
    ):
        pytest.skip("this glibc does not have it")
    chosen = samples.for_function(subject.label)
    # Each call gets a process of its own to change. Collecting there would copy all of this one.
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            gc.disable()
            os.chdir(tempfile.mkdtemp(dir=headers.folder))
            signal.alarm(20)
            os.write(writer, judge(subject, chosen, headers).encode())
        except BaseException:
            os.write(writer, traceback.format_exc().encode())
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as verdict:
        assert (verdict.read(), os.waitpid(child, 0)[1]) == ("", 0)
