"""What the system's headers say about the table's functions and constants."""

import re
from dataclasses import dataclass
from pathlib import Path

from support import run, succeeds

from xpy.libc import extents, table

PRELUDE = f'#include "{table.FOLDER}/headers.h"\n'
#: Only then are the `_chk` functions declared.
FLAGS = ("-O1", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2", "-w")
INTEGER_CLASSES = {1, 3}
POINTER_CLASSES = {5, 13}


@dataclass(frozen=True)
class Prototype:
    result: str
    parameters: tuple[str, ...]
    is_variadic: bool


class Headers:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.prototypes = self._prototypes()
        types = {it for known in self.prototypes.values() for it in known.parameters}
        types |= {it.removesuffix("*").strip() for it in types if it.endswith("*")}
        questions = {question for it in types for question in self._about(it)}
        self.values = self._evaluate(sorted(questions | self._constants()))

    def _prototypes(self) -> dict[str, Prototype]:
        (self.folder / "all.c").write_text(PRELUDE)
        succeeds(run("gcc", *FLAGS, "-fsyntax-only", "-aux-info", "all", "all.c", cwd=self.folder))
        found = {}
        declaration = r"(?m):NC \*/ extern ([^(]+?)(\w+) \((.*)\);$"
        for result, name, listed in re.findall(declaration, (self.folder / "all").read_text()):
            if name in table.read().functions:
                parameters = re.split(r", (?![^(]*\))", listed)
                named = tuple(it for it in parameters if it not in ("void", "..."))
                found[name] = Prototype(result.strip(), named, "..." in parameters)
        return found

    @staticmethod
    def _about(c_type: str) -> list[str]:
        if re.search(r"[*(]|\b(void|struct|DIR|__va_list_tag)\b", c_type):
            return []
        sample = f"*({c_type} *)0"
        is_signed = f"_Generic(({sample}), short: 1, int: 1, long: 1, long long: 1, default: 0)"
        return [f"__builtin_classify_type({sample})", f"sizeof({c_type})", is_signed]

    @staticmethod
    def _constants() -> set[str]:
        known = table.read()
        entries = [*known.functions.values()]
        numbers = set()
        for cases in known.cases.values():
            entries += cases.entries.values()
            numbers |= {table.number_of(it) for it in cases.entries if it != table.OTHERWISE}
        return numbers | {
            str(step.operand)
            for entry in entries
            for _, word in entry.words("writes")
            for step in extents.steps(entry, word)
            if step.operation == "Constant"
        }

    def _evaluate(self, expressions: list[str]) -> dict[str, int]:
        """As C, but with the tags that the table leaves out, as C++ does."""
        tags = re.findall(r"struct (\w+)\s*\{", succeeds(self._gcc("-E", "-P", "all.c")).stdout)
        spelt = [
            re.sub(r"sizeof\((\w+)\)", lambda it: f"sizeof(struct {it[1]})", expression)
            if expression.removeprefix("sizeof(").removesuffix(")") in tags
            else expression
            for expression in expressions
        ]
        lines = "".join(f'printf("%ld\\n", (long)({it}));\n' for it in spelt)
        (self.folder / "values.c").write_text(f"{PRELUDE}int main(void) {{\n{lines}}}\n")
        succeeds(self._gcc("-O0", "values.c", "-o", "values"))
        numbers = succeeds(run(self.folder / "values")).stdout.split()
        return dict(zip(expressions, map(int, numbers), strict=True))

    def _gcc(self, *arguments: str):
        return run("gcc", *FLAGS, *arguments, cwd=self.folder)

    def count_type(self, c_type: str) -> str | None:
        """The table's word for an integer type."""
        answers = [self.values[it] for it in self._about(c_type)]
        if not answers or answers[0] not in INTEGER_CLASSES:
            return None
        return {(4, 1): "int", (4, 0): "uint", (8, 1): "long", (8, 0): "size"}.get((*answers[1:],))

    def is_pointer(self, c_type: str) -> bool:
        about = self._about(c_type)
        return "*" in c_type or (bool(about) and self.values[about[0]] in POINTER_CLASSES)

    def may_be_written(self, c_type: str) -> bool:
        is_constant = re.search(r"^const [^*]*\*$|\*const \*$|^__CONST_|^locale_t$", c_type)
        return self.is_pointer(c_type) and not is_constant
