"""Reads the table in abi/libc, whose README describes the format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parents[3] / "abi/libc"
#: The set of cases that the names with this prefix belong to.
SYSTEM_CALLS, SYSTEM_CALL_PREFIX = "syscall", "SYS_"
#: The case for any number that its set does not list.
OTHERWISE = "otherwise"
COUNT_TYPES = ("int", "uint", "long", "size")

_ENTRY = re.compile(
    r"(?P<names>[^(:]+?)(?: \((?P<parameters>.*?)\))?"
    r"(?: -> (?P<results>[^:]+?))?(?: : (?P<traits>.+))?"
)
_WORD = re.compile(
    r"(?P<through>\*|\w+\.)?(?P<verb>\w+)(?:\((?P<of>.+?)\))?(?:\[(?P<extent>.+)\])?"
)
_SECTION = re.compile(r"\[(?P<name>\w+)(?: & (?P<mask>\w+))?\]")


class TableError(Exception):
    pass


@dataclass(frozen=True)
class Word:
    """`through.verb(of)[extent]`, in which only the verb is required."""

    through: str
    verb: str
    of: str
    extent: str


@dataclass(frozen=True)
class Parameter:
    name: str
    #: How the function reads the count that this is or points to.
    count_type: str
    words: tuple[Word, ...]


@dataclass(frozen=True)
class Entry:
    parameters: tuple[Parameter, ...]
    #: Whether the function may have further parameters, which it only reads.
    has_more: bool
    results: tuple[str, ...]
    traits: tuple[Word, ...]
    place: str

    def position(self, name: str) -> int:
        for position, parameter in enumerate(self.parameters):
            if parameter.name == name:
                return position
        raise TableError(f"{self.place}: no parameter is called `{name}`")

    def words(self, verb: str) -> list[tuple[int, Word]]:
        """Each use of `verb`, with the position of its parameter."""
        numbered = enumerate(self.parameters)
        return [(at, word) for at, it in numbered for word in it.words if word.verb == verb]


@dataclass
class Cases:
    """What a function does for each value of one argument. A key is `NAME` or `NAME=number`."""

    mask: str
    entries: dict[str, Entry]


@dataclass
class Table:
    functions: dict[str, Entry]
    cases: dict[str, Cases]
    hooks: list[str]


def sources() -> list[Path]:
    return sorted(FOLDER.glob("*.txt"))


def number_of(case: str) -> str:
    """A C expression for the value that selects `case`."""
    return case.rpartition("=")[2]


def _expand(name: str) -> list[str]:
    if not (braces := re.search(r"\{(.*?)\}", name)):
        return [name]
    before, after = name[: braces.start()], name[braces.end() :]
    return [full for choice in braces[1].split(",") for full in _expand(before + choice + after)]


def _split(text: str, separator: str) -> list[str]:
    """Split where no bracket is open."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def _word(text: str, place: str) -> Word:
    if not (found := _WORD.fullmatch(text)):
        raise TableError(f"{place}: cannot read `{text}`")
    through, verb, of, extent = found.groups("")
    return Word(through.rstrip("."), verb, of, extent)


def _parameter(text: str, place: str) -> Parameter:
    name, *words = _split(text, " ")
    count_type = words.pop(0) if words and words[0] in COUNT_TYPES else ""
    return Parameter(name, count_type, tuple(_word(word, place) for word in words))


def _entry(text: str, place: str) -> tuple[list[str], Entry]:
    if not (found := _ENTRY.fullmatch(text)):
        raise TableError(f"{place}: cannot read this entry")
    names, listed, results, traits = found.groups("")
    parameters = _split(listed, ",")
    return [name for pattern in names.split() for name in _expand(pattern)], Entry(
        tuple(_parameter(it, place) for it in parameters if it != "..."),
        not parameters or parameters[-1] == "...",
        tuple(_split(results, "|")),
        tuple(_word(it, place) for it in _split(traits, " ")),
        place,
    )


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not a comment, joined with the indented ones after it, and its place."""
    text = path.read_text()
    for found in re.finditer(r"(?m)^[^#\s].*(\n +.+)*", text):
        line = text.count("\n", 0, found.start()) + 1
        yield " ".join(found[0].split()), f"{path.name}:{line}"


@cache
def read() -> Table:
    table = Table({}, {SYSTEM_CALLS: Cases("", {})}, [])
    for path in sources():
        section = table.functions
        for text, place in _lines(path):
            if header := _SECTION.fullmatch(text):
                section = {}
                table.cases[header["name"]] = Cases(header["mask"] or "", section)
                continue
            names, entry = _entry(text, place)
            for marked in names:
                name = marked.removeprefix("@")
                if name != marked:
                    table.hooks.append(name)
                is_system_call = name.startswith(SYSTEM_CALL_PREFIX)
                into = table.cases[SYSTEM_CALLS].entries if is_system_call else section
                if name in into:
                    raise TableError(f"{place}: `{name}` is already at {into[name].place}")
                into[name] = entry
    return table
