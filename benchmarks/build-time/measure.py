"""Build times and safe shares, beside stock rustc with fat LTO. `./x.py test build-time` runs it.

Each figure is one run on a copy of the program, with its dependencies already downloaded.
"""

import json
import os
import re
import resource
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from xpy import downloads, files, released, store
from xpy.config import BUILD, ROOT, TOOLCHAIN, Failure
from xpy.shell import Word, capture, clean_environment

WORK = BUILD / "build-time"
FAT_LTO = {"CARGO_PROFILE_RELEASE_LTO": "fat"}
ANALYSIS = r"analysed `\w+`: (\d+) instructions, (\d+) steps, ([\d.]+) s, (\d+) MiB"


@dataclass(frozen=True)
class Program:
    name: str
    #: The folder that is copied, and the package's place in it.
    source: Path
    package: str
    binary: str
    #: The file that a one-line edit changes, if the debug rebuild is to be timed.
    edited: str = ""


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    stdout: str
    stderr: str

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s ({self.cpu_seconds:.0f})"


def programs() -> list[Program]:
    store.obtain(ripgrep := downloads.unpacked("ripgrep"))
    shared = "server_shared_state"
    return [
        Program("examples/secret", ROOT / "examples/secret", ".", "secret"),
        Program("rustix", ROOT / "tests/services/smoke", ".", "rustix"),
        Program("server", ROOT / "tests/cases", "server", shared, f"src/bin/{shared}.rs"),
        Program("ripgrep", ripgrep.path, ".", "rg"),
    ]


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def cargo(toolchain: Path, package: Path, *arguments: Word, **variables: str) -> Run:
    path = f"{toolchain / 'bin'}:{os.environ['PATH']}"
    env = clean_environment() | FAT_LTO | {"PATH": path} | variables
    start, cpu_start = time.monotonic(), cpu_seconds()
    done = capture(toolchain / "bin/cargo", *arguments, cwd=package, env=env)
    if done.returncode != 0:
        raise Failure(done.stderr)
    return Run(time.monotonic() - start, cpu_seconds() - cpu_start, done.stdout, done.stderr)


def stock_build(package: Path, selection: list[str]) -> tuple[Run, float]:
    """The whole build, and the seconds of the step that links, optimises and emits the program."""
    stock = released.stock().path
    cargo(stock, package, "fetch", "--locked")
    timed = ["rustc", "--release", *selection, "--target-dir=stock", "--", "-Ztime-passes"]
    # Naming the one crate leaves build scripts to believe that this is a stable compiler.
    build = cargo(stock, package, *timed, RUSTC_BOOTSTRAP=selection[-1])
    steps = re.findall(r"time: +([\d.]+);.*\t(finish_ongoing_codegen)", build.stderr)
    return build, float(steps[-1][0])


def measure(program: Program) -> dict[str, str]:
    copy = files.fresh(WORK / program.binary)
    files.copy_tree(program.source, copy)
    package, selection = copy / program.package, ["--locked", "--bin", program.binary]
    stock, lto_seconds = stock_build(package, selection)
    ours = cargo(TOOLCHAIN, package, "build", "--release", *selection, STOCKADE_LOG="analysis")
    [(instructions, steps, seconds, mebibytes)] = re.findall(ANALYSIS, ours.stderr)
    report = ["stockade", "report", "--format=json", "--release", *selection]
    sites = json.loads(cargo(TOOLCHAIN, package, *report).stdout)["programs"][0]["sites"]
    row = {
        "Instructions": f"{int(instructions):,}",
        "Steps": f"{int(steps):,}",
        "Analysis": f"{seconds} s",
        "Stock's LTO step": f"{lto_seconds:.1f} s",
        "Solver's peak memory": f"{mebibytes} MiB",
        "Clean release build": str(ours),
        "The same with stock": str(stock),
    }
    for kind, label in (("heap", "Heap sites safe"), ("stack", "Stack slots safe")):
        safe, total = sites[kind]["safe"], sites[kind]["total"]
        row[label] = f"{safe / total:.0%} of {total:,}"
    row["Debug rebuild"] = ""
    if program.edited:
        cargo(TOOLCHAIN, package, "build", *selection)
        with (package / program.edited).open("a") as edited:
            edited.write("const _EDITED: u8 = 1;\n")
        row["Debug rebuild"] = str(cargo(TOOLCHAIN, package, "build", *selection))
    files.remove(copy)
    return row


def main() -> None:
    chosen = [program for program in programs() if sys.argv[1] in program.name]
    columns = [measure(program) for program in chosen]
    lines = [["", *(program.name for program in chosen)], ["---"] * (len(chosen) + 1)]
    lines += [[label, *(column[label] for column in columns)] for label in columns[0]]
    print("\n".join(f"| {' | '.join(line)} |" for line in lines))


if __name__ == "__main__":
    main()
