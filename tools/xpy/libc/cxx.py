"""Writes the table as the constants that llvm-passes/libc/Table.cpp includes.

Sizes and numbers stay C expressions, so they come from the system's headers. A word that the
passes do not know fails their build.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import extents, table
from .table import Entry, Parameter, TableError, Word

#: These say what the bytes of a write may be, and so have its extent.
_CONTENTS = ("receives", "stores", "copies")
_ORIGINS = ("own", "unknown", "specific")
_GATED = Entry((), True, (), (Word("", "gated", "", ""),), "")


def _camel(name: str) -> str:
    return name.title().replace("_", "")


class Writer:
    def __init__(self) -> None:
        self.lines = [f'#include "{table.FOLDER}/headers.h"', "namespace stockade::generated {"]
        self.names: dict[tuple[str, str], str] = {}

    def constant(self, kind: str, items: Iterable[str], suffix: str = "") -> str:
        """Define a constant unless an equal one exists, and return its name."""
        key = (kind, ", ".join(items))
        if key not in self.names:
            self.names[key] = name = f"{kind}{len(self.names)}"
            self.lines.append(f"constexpr {kind} {name}{suffix} = {{{key[1]}}};")
        return self.names[key]

    def array(self, kind: str, items: Iterable[str]) -> str:
        listed = list(items)
        return self.constant(kind, listed, "[]") if listed else "{}"

    def extent(self, entry: Entry, word: Word, shift: int) -> str:
        def spell(step: extents.Step) -> str:
            operand = int(step.operand) + shift if step.operation == "Argument" else step.operand
            return f"{{LibcStep::Op::{step.operation}, {operand}}}"

        return self.array("LibcStep", map(spell, extents.steps(entry, word)))

    def effect(self, entry: Entry, parameter: Parameter, word: Word, shift: int) -> str:
        through = {"": "Itself", "*": "Pointee"}.get(word.through, _camel(word.through))
        fields = [
            f".Does = LibcEffect::{_camel(word.verb)}",
            f".Arg = {entry.position(parameter.name) + shift}",
            f".Through = LibcEffect::Shape::{through}",
        ]
        sized = word
        if word.verb in _CONTENTS:
            writes = (it for it in parameter.words if it.verb == "writes" and not it.through)
            sized = next(writes, Word("", "", "", ""))
        if word.verb == "writes" and not (word.of or word.extent or "msghdr" in word.through):
            if all(trait.verb != "stand_in" for trait in entry.traits):
                raise TableError(f"{entry.place}: `{parameter.name}` needs an extent")
        else:
            fields.append(f".Extent = {self.extent(entry, sized, shift)}")
        if word.verb in _CONTENTS and word.of:
            fields.append(f".From = {self.origin(entry, word.of, shift)}")
        return f"{{{', '.join(fields)}}}"

    @staticmethod
    def origin(entry: Entry, name: str, shift: int) -> str:
        if name in _ORIGINS:
            return f"{{LibcOrigin::{_camel(name)}}}"
        kind = "Pointee" if name.startswith("*") else "Argument"
        return f"{{LibcOrigin::{kind}, {entry.position(name.lstrip('*')) + shift}}}"

    def function(self, entry: Entry, shift: int) -> str:
        """`shift` arguments come before the entry's first parameter."""
        effects = [
            self.effect(entry, parameter, word, shift)
            for parameter in entry.parameters
            for word in parameter.words
            if word.verb != "selects" and (word.verb != "reads" or word.extent)
        ]
        results = (self.origin(entry, name, shift) for name in entry.results)
        flags = [f"LibcFunction::{_camel(it.verb)}" for it in entry.traits if not it.of]
        valued = {it.verb: it.of for it in entry.traits if it.of}
        fields = [
            f".Effects = {self.array('LibcEffect', effects)}",
            f".Results = {self.array('LibcOrigin', results)}",
            f".Traits = {' | '.join(flags) or 0}",
            f".Allocation = AllocationKind::{valued.pop('allocation', 'None')}",
            *(f'.{_camel(verb)} = "{of}"' for verb, of in sorted(valued.items())),
        ]
        for position, word in entry.words("selects"):
            fields.append(f".Choice = &{self.choice(word.of, position + shift, shift)}")
        return self.constant("LibcFunction", fields)

    def choice(self, name: str, position: int, shift: int) -> str:
        cases = table.read().cases[name]
        shift += name == table.SYSTEM_CALLS
        listed = (
            f"{{{table.number_of(case)}, &{self.function(entry, shift)}}}"
            for case, entry in cases.entries.items()
            if case != table.OTHERWISE
        )
        otherwise = self.function(cases.entries.get(table.OTHERWISE, _GATED), shift)
        mask = f"static_cast<uint32_t>({cases.mask or -1})"
        fields = [f'"{name}.{position}"', str(position), mask, self.array("LibcCase", listed)]
        return self.constant("LibcChoice", [*fields, f"&{otherwise}"])

    def text(self) -> Iterator[str]:
        functions = table.read().functions.items()
        named = [f'{{"{name}", &{self.function(entry, 0)}}},' for name, entry in functions]
        yield from self.lines
        yield "constexpr std::pair<llvm::StringRef, const LibcFunction *> Functions[] = {"
        yield from named
        yield "};\n}\n"


def main(destination: Path) -> None:
    text = "\n".join(Writer().text())
    # An unchanged file must not cause a rebuild.
    if not destination.exists() or destination.read_text() != text:
        destination.parent.mkdir(parents=True, exist_ok=True)
        destination.write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
