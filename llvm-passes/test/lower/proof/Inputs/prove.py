"""Proves with z3 that the lowered IR on standard input writes only where it may.

Along every path of every function, each write must be empty, lie in the region or its guards
without wrapping, or have just been passed to the runtime's cold path. Prints one verdict per
function. An instruction that is not understood is an error.

The argument is the size of the region in bytes, or `any`. Without one, it has its default size.
With `suspect` the range is the one that suspect pointers may write, which can have any size. With
`slots=SIZE` a write must also start in the same slot as `%p`, or too near it to have crossed a
gap, or have been passed to the runtime.
"""

import json
import os
import pathlib
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

ABI = json.loads(pathlib.Path(os.environ["ABI_JSON"]).read_text())
GUARD = ABI["guard_size"]
ARGUMENT = sys.argv[1] if sys.argv[1:] else str(ABI["default_region_size"])
IS_SUSPECT = ARGUMENT == "suspect"
SLOT_SIZE = int(ARGUMENT.removeprefix("slots=")) if ARGUMENT.startswith("slots=") else None
CHECK_SLOW = ABI["symbol"]["check_suspect" if IS_SUSPECT else "check_slow"]
CHECK_ARENA = ABI["symbol"]["check_arena"]
SETTINGS = {
    ABI["symbol"]["region_base"]: "base",
    ABI["symbol"]["suspect_range_size" if IS_SUSPECT else "region_size"]: "size",
}
ADDRESS_SPACE = 1 << 47
OPERATORS = {
    "add": "bvadd",
    "sub": "bvsub",
    "or": "bvor",
    "and": "bvand",
    "xor": "bvxor",
    "shl": "bvshl",
    "lshr": "bvlshr",
}
COMPARISONS = {"ult": "bvult", "ule": "bvule", "eq": "=", "ne": "distinct"}
POINTER = r"ptr(?: addrspace\(256\))?"

Blocks = dict[str, list[str]]


def word(value: int) -> str:
    return f"(_ bv{value % (1 << 64)} 64)"


def term(operand: str) -> str:
    return f"|{operand}|" if operand.startswith("%") else word(int(operand))


def boolean(operand: str) -> str:
    return operand if operand in ("true", "false") else term(operand)


def expression(instruction: str) -> str:
    """The value of an instruction. Flags such as `nuw` match no pattern, and so are refused."""
    if found := re.fullmatch(r"(?:ptrtoint|freeze) (?:ptr|i64) (\S+)(?: to i64)?", instruction):
        return term(found[1])
    if found := re.fullmatch(r"inttoptr i64 (\S+) to ptr( addrspace\(256\))?", instruction):
        # That address space is relative to %gs, which holds the base.
        return f"(bvadd base {term(found[1])})" if found[2] else term(found[1])
    if found := re.fullmatch(r"and i1 (\S+), (\S+)", instruction):
        return f"(and {' '.join(map(boolean, found.groups()))})"
    if found := re.match(r"load i64, ptr @(\w+),", instruction):
        return SETTINGS[found[1]]
    if found := re.fullmatch(rf"getelementptr i(\d+), {POINTER} (\S+), i64 (\S+)", instruction):
        return f"(bvadd {term(found[2])} (bvmul {word(int(found[1]) // 8)} {term(found[3])}))"
    if found := re.fullmatch(r"select i1 (\S+), i64 (\S+), i64 (\S+)", instruction):
        return f"(ite {' '.join(map(term, found.groups()))})"
    if found := re.fullmatch(r"call i64 @llvm.usub.sat.i64\(i64 (\S+), i64 (\S+)\)", instruction):
        left, right = map(term, found.groups())
        return f"(ite (bvult {left} {right}) {word(0)} (bvsub {left} {right}))"
    if found := re.fullmatch(r"icmp (\w+) i64 (\S+), (\S+)", instruction):
        return f"({COMPARISONS[found[1]]} {term(found[2])} {term(found[3])})"
    if found := re.fullmatch(r"(\w+) i64 (\S+), (\S+)", instruction):
        return f"({OPERATORS[found[1]]} {term(found[2])} {term(found[3])})"
    raise ValueError(f"not understood: {instruction}")


def written_range(line: str) -> tuple[str, str] | None:
    if found := re.match(rf"store i(\d+) \S+, {POINTER} (%[\w.]+)", line):
        return term(found[2]), word(int(found[1]) // 8)
    if found := re.match(r"call void @llvm.memset\S*\(ptr (\S+), i8 \S+, i64 (\S+),", line):
        return term(found[1]), term(found[2])
    return None


@dataclass(frozen=True)
class Path:
    conditions: tuple[str, ...] = ()
    vetted: tuple[tuple[str, str], ...] = ()
    #: The addresses whose arena the runtime has judged.
    judged: tuple[str, ...] = ()

    def stays(self, start: str) -> str:
        if SLOT_SIZE is None:
            return "true"
        bits = word(SLOT_SIZE.bit_length() - 1)
        same = (f"(= {start} {address})" for address in self.judged)
        in_slot = f"(= (bvlshr {start} {bits}) (bvlshr {term('%p')} {bits}))"
        reach = ABI["arena_gap"] // 2
        near = f"(bvule (bvadd (bvsub {start} {term('%p')}) {word(reach)}) {word(2 * reach)})"
        return f"(or {in_slot} {near} {' '.join(same)})"

    def allows(self, start: str, length: str) -> str:
        end = f"(bvadd {start} {length})"
        low, high = f"(bvsub base {word(GUARD)})", f"(bvadd base size {word(GUARD)})"
        inside = f"(and (bvule {low} {start}) (bvule {start} {end}) (bvule {end} {high}))"
        same = (f"(and (= {start} {s}) (= {length} {n}))" for s, n in self.vetted)
        return f"(or (= {length} {word(0)}) {inside} {' '.join(same)})"


def writes(blocks: Blocks, label: str, path: Path) -> Iterator[tuple[Path, str, str]]:
    # There are no phis, so a loop's second iteration is the same as its first.
    blocks, lines = {**blocks, label: []}, blocks[label]
    for line in lines:
        if written := written_range(line):
            yield path, *written
        elif found := re.search(rf"@{CHECK_SLOW}\(ptr (\S+), i64 (\S+),", line):
            path = replace(path, vetted=(*path.vetted, (term(found[1]), term(found[2]))))
        elif found := re.search(rf"@{CHECK_ARENA}\(ptr %p, ptr (\S+),", line):
            path = replace(path, judged=(*path.judged, term(found[1])))
        elif found := re.match(r"br i1 (\S+), label %([\w.]+), label %([\w.]+)", line):
            for condition, to in (
                (boolean(found[1]), found[2]),
                (f"(not {boolean(found[1])})", found[3]),
            ):
                yield from writes(
                    blocks, to, replace(path, conditions=(*path.conditions, condition))
                )
        elif found := re.match(r"br label %([\w.]+)", line):
            yield from writes(blocks, found[1], path)
        elif not line.startswith(("%", "ret")):
            raise ValueError(f"not understood: {line}")


def parse_blocks(body: str) -> Blocks:
    current: list[str] = []
    blocks = {"entry": current}
    for line in body.splitlines():
        if label := re.match(r"([\w.]+):", line):
            blocks[label[1]] = current = []
        elif line.strip():
            current.append(line.strip())
    return blocks


def definitions(parameters: str, body: str, region_size: int | None) -> list[str]:
    """The function's values, for any region that the runtime could have chosen."""
    names = ["base", "size", *map(term, re.findall(r"%[\w.]+", parameters))]
    script = [f"(declare-const {name} (_ BitVec 64))" for name in names]
    script += [
        f"(assert (= size {word(region_size)}))" if region_size else "",
        f"(assert (= (bvand size (bvsub size {word(1)})) {word(0)}))",
        f"(assert (bvule size {word(ADDRESS_SPACE)}))",
        f"(assert (and (bvuge base {word(GUARD)}) (bvule base {word(ADDRESS_SPACE)})))",
    ]
    for name, instruction in re.findall(r"^  (%\S+) = (.*)", body, re.MULTILINE):
        sort = "Bool" if instruction.startswith(("icmp", "and i1")) else "(_ BitVec 64)"
        script.append(f"(define-fun {term(name)} () {sort} {expression(instruction)})")
    return script


def satisfiable(script: list[str], *facts: str) -> bool:
    query = "\n".join(
        ["(set-logic QF_BV)", *script, *(f"(assert {fact})" for fact in facts), "(check-sat)"]
    )
    answer = subprocess.run(["z3", "-in"], input=query, capture_output=True, text=True, check=True)
    return {"sat": True, "unsat": False}[answer.stdout.strip()]


def verdict(parameters: str, body: str, region_size: int | None) -> str:
    script = definitions(parameters, body, region_size)
    fast_path_exists = False
    for path, start, length in writes(parse_blocks(body), "entry", Path()):
        if satisfiable(script, *path.conditions, f"(not {path.allows(start, length)})"):
            return "can write outside"
        if satisfiable(script, *path.conditions, f"(not {path.stays(start)})"):
            return "can leave its arena"
        if not path.vetted and not path.judged:
            is_some = f"(distinct {length} {word(0)})"
            fast_path_exists |= satisfiable(script, *path.conditions, is_some)
    return "proved" if fast_path_exists else "never takes the fast path"


def main() -> None:
    module = sys.stdin.read().replace(" captures(none)", "")
    region_size = int(ARGUMENT) if ARGUMENT.isdigit() else None
    if SLOT_SIZE:
        region_size = ABI["default_region_size"]
    functions = re.findall(r"^define void @(\w+)\((.*?)\) \{\n(.*?)^\}", module, re.M | re.S)
    for name, parameters, body in functions:
        print(f"{name}: {verdict(parameters, body, region_size)}")


if __name__ == "__main__":
    main()
