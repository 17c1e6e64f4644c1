"""`./x.py profile`: records which of rustc's code runs most, so that its build can favour that.

Recording takes a second build of rustc. So the result is kept in the repository.
"""

import lzma
import re
from pathlib import Path

from . import driver, files, released, rustc, system, toolchain
from .config import BUILD, ROOT
from .shell import clean_environment, output, run, say
from .store import obtain

FOLDER = BUILD / "profile"
#: The compiler is watched while it builds these. None is among the programs whose builds are timed.
TRAINING = (
    ("examples/thumbnails", "build", "--release"),
    ("examples/signer", "build"),
    ("benchmarks", "build", "--release", "--bin=hyper", "--bin=regex"),
    ("tools/cargo-stockade", "build"),
    ("tools/cargo-stockade", "check"),
)
#: The other functions have a negligible part of the time, and most of the profile's size.
FUNCTIONS_KEPT = 12_000


def _record() -> Path:
    system.require("build")
    others = [part for name, part in toolchain.PARTS.items() if name != "driver"]
    products = [driver.product(counts_branches=True), *(it() for it in (*toolchain.BASE, *others))]
    obtain(*products)
    tools = files.fresh(FOLDER) / "toolchain"
    toolchain.lay_out(products, tools)
    env = toolchain.environment(clean_environment(), tools) | {
        "CARGO_TARGET_DIR": str(FOLDER / "target"),
        "LLVM_PROFILE_FILE": str(FOLDER / "counts/%m.profraw"),
    }
    for package, *command in TRAINING:
        run(tools / "bin/cargo", *command, "--locked", cwd=ROOT / package, env=env)
    return FOLDER / "counts"


def _weight(record: str) -> int:
    """A record has a function's name, its hash, the number of its counts, and then those."""
    _, _, number, *rest = re.findall(r"(?m)^[^#\n].*", record)
    return sum(map(int, rest[: int(number)]))


def abridged(profile: str, functions: int) -> str:
    """Keep the busiest functions of a profile in LLVM's text format."""
    header: str = re.findall(r"\A(?:[#:].*\n)+", profile)[0]
    records = profile.removeprefix(header).strip().split("\n\n")
    busiest = sorted(records, key=_weight, reverse=True)[:functions]
    return header + "\n\n".join(sorted(busiest)) + "\n"


def write() -> None:
    whole = output(released.profile_tool(), "merge", "--text", "--sparse", _record())
    with files.replacing(rustc.PROFILE) as temporary:
        temporary.write_bytes(lzma.compress(abridged(whole, FUNCTIONS_KEPT).encode()))
    files.remove(FOLDER)
    say(f"The profile is in {rustc.PROFILE}")
