"""Build times beside stock Rust, and how the analysis grows. `./x.py test build-time` runs it."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from building import Analysis, Copy

from xpy import downloads, files, store
from xpy.config import ROOT

HERE = Path(__file__).parent
#: How many parts `growing` is given, in turn.
PARTS = (1, 8, 24, 88, 160)


@dataclass(frozen=True)
class Program:
    name: str
    package: Path
    binary: str
    #: If the debug rebuild is to be timed: a file, and a line of it before and after an edit.
    edit: tuple[str, str, str] | None = None


def programs() -> list[Program]:
    store.obtain(ripgrep := downloads.unpacked("ripgrep"))
    edit = ("src/main.rs", '"stored"', '"has been stored"')
    return [
        Program("hello world", HERE / "hello", "hello"),
        Program("server", ROOT / "tests/cases/server", "server_shared_state"),
        Program("ripgrep", ripgrep.path, "rg"),
        Program("service", ROOT / "tests/service/program", "svc", edit),
    ]


def compared(ours: float, stocks: float) -> str:
    digits = 0 if stocks >= 20 else 1 if stocks >= 2 else 2
    return f"{ours:.{digits}f} s of {stocks:.{digits}f}: {ours / stocks:.2f}"


def describe(analysis: Analysis) -> dict[str, str]:
    return {
        "Instructions": f"{analysis.instructions:,}",
        "Steps": f"{analysis.steps:,}",
        "Steps for each instruction": f"{analysis.steps / analysis.instructions:.0f}",
        "Solver's peak memory": f"{analysis.mebibytes} MiB",
    }


def debug_rebuild(copy: Copy, file: str, before: str, after: str) -> str:
    stock = copy.stock("dev")
    copy.isolated("dev")
    edited = copy.package / file
    files.write(edited, edited.read_text().replace(before, after))
    rebuild = copy.isolated("dev")
    rebuild.analysis()
    return compared(rebuild.cpu_seconds, stock.cpu_seconds)


def measure(program: Program) -> dict[str, str]:
    copy = Copy.of(program.package, program.binary)
    stock, ours = copy.stock("release"), copy.isolated("release")
    column = describe(ours.analysis()) | {
        "Analysis, to stock's LTO step": compared(ours.analysis().seconds, stock.lto_seconds()),
        "Clean release build, to stock's": compared(ours.cpu_seconds, stock.cpu_seconds),
        "Debug rebuild, to stock's clean debug build": (
            debug_rebuild(copy, *program.edit) if program.edit else ""
        ),
    }
    files.remove(copy.package)
    return column


def growth() -> dict[str, dict[str, str]]:
    copy, columns = Copy.of(HERE / "growing", "growing"), {}
    for count in PARTS:
        numbers = ", ".join(map(str, range(1, count + 1)))
        files.write(copy.package / "src/parts.in", f"parts![{numbers}]\n")
        columns[f"Parts: {count}"] = describe(copy.isolated("release").analysis())
    files.remove(copy.package)
    return columns


def print_table(columns: dict[str, dict[str, str]]) -> None:
    labels = next(iter(columns.values()), {})
    lines: list[Sequence[str]] = [["", *columns], ["---"] * (len(columns) + 1)]
    lines += [[label, *(column[label] for column in columns.values())] for label in labels]
    if columns:
        print("".join(f"| {' | '.join(line)} |\n" for line in lines), flush=True)


def main(wanted: str) -> None:
    print_table({it.name: measure(it) for it in programs() if wanted in it.name})
    print_table(growth() if wanted in "growth" else {})


if __name__ == "__main__":
    main(sys.argv[1])
