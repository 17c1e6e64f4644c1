"""tests/cases: whole programs, each built as a control and then isolated in both profiles."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import released, system
from ..config import ROOT, TOOLCHAIN
from ..shell import Word, clean_environment
from .checks import Check, Options, count_summaries

CASES = ROOT / "tests/cases"
NIX = "advisories/nix-2021-0119"
XMAS_ELF = "advisories/xmas-elf-2025-0018"


@dataclass(frozen=True)
class Group:
    name: str
    #: Patterns for the packages. One that another group names exactly is left to that group.
    packages: tuple[str, ...]
    flags: tuple[str, ...] = ()
    #: The bug is in a binary library, which only a protection-key gate can stop.
    needs_keys: bool = False
    #: Must hold on a CPU without keys, where no gate stands behind the checks.
    also_without_keys: bool = False
    #: Has a suite of its own, which runs only when named.
    long: bool = False
    release_only: bool = False
    #: The binaries whose victim is out of reach only in a region that is divided.
    need_arenas: tuple[str, ...] = ()


GROUPS = (
    Group("unsafe-rust", ("unsafe-rust",), ("--must-stop",)),
    Group("advisories", ("advisories/*",), ("--must-stop",)),
    Group(
        "second-hop",
        ("second-hop",),
        need_arenas=("overflow_into_fn_pointer", "overflow_into_index"),
    ),
    Group("secrets", ("secrets", XMAS_ELF), need_arenas=(Path(XMAS_ELF).name,)),
    Group("ordinary", ("ordinary",), ("--ordinary",)),
    Group("correct", ("correct",), ("--ordinary",)),
    Group("collector", ("collector",), ("--ordinary", "--may-refuse=libgc|Boehm")),
    Group("boundary", ("boundary",), also_without_keys=True),
    Group("naked", ("naked",), needs_keys=True),
    # The one program in the default suites that is large enough to strain the analysis.
    Group(
        "one-server", ("server",), ("--must-stop", "--bin=server_shared_state"), release_only=True
    ),
    Group("server", ("server",), ("--must-stop",), long=True),
    Group("foreign-source", ("foreign-source",)),
    Group("foreign-binary", ("foreign-binary", NIX), needs_keys=True),
)


def use_guest(options: Options) -> bool:
    """Whether tests of protection keys must run in QEMU, which is then installed."""
    guest = options.guest or "ospke" not in Path("/proc/cpuinfo").read_text().split()
    if guest:
        system.require("guest")
    return guest


def checks(options: Options, long: bool = False) -> list[Check]:
    guest = use_guest(options)
    found = [check for group in GROUPS if group.long == long for check in _runs(group, guest)]
    return [check for check in found if options.filter in check.name]


def packages(group: Group) -> list[Path]:
    named = {name for other in GROUPS for name in other.packages}
    elsewhere = {CASES / name for name in named.difference(group.packages)}
    return sorted({path for pattern in group.packages for path in CASES.glob(pattern)} - elsewhere)


def _runs(group: Group, guest: bool) -> Iterator[Check]:
    isolated: list[Word] = ["--toolchain", TOOLCHAIN]
    if guest and group.needs_keys:
        isolated.append("--guest")
    variants: dict[str, list[Word]] = {
        "control": ["--control", "--toolchain", released.stock().path],
        "release": isolated,
    }
    if not group.release_only:
        variants["debug"] = [*isolated, "--debug"]
    if guest and "--ordinary" in group.flags:
        variants["release with keys"] = [*isolated, "--guest"]
    if group.also_without_keys:
        for profile in ("release", "debug"):
            variants[f"{profile} without keys"] = [*variants[profile], "--without-keys"]
    for variant, flags in variants.items():
        command = [sys.executable, CASES / "run", *group.flags, *flags, *packages(group)]
        name = f"cases {group.name}, {variant}"
        yield Check(name, command, env=clean_environment(), count=count_summaries)
