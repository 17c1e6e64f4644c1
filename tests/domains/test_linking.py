"""A program has the code for domains and vaults only if it uses them."""

import re
from pathlib import Path

import programs
import pytest
from support import run, succeeds

from xpy import system

IN_RUNTIME = r"stockade_runtime::domains::|__stockade_(?:domain|vault)_"
IN_CRATE = r"\bstockade::(?:domain|vault|heap|runtime)::|dlmalloc|__stockade_next_"

USES_THEM = {"plain": False, "protected": False, "vault": True, "sandbox": True}
KEEP_ALL = "-Clink-arg=-Wl,--no-gc-sections"
GNU_LD = "-Clink-arg=-fuse-ld=bfd"
CASES = [
    *((name, "") for name in USES_THEM),
    *(
        (name, flags)
        for name in ("protected", "vault")
        for flags in (KEEP_ALL, GNU_LD, f"{GNU_LD} {KEEP_ALL}", "-Copt-level=0")
    ),
]


@pytest.mark.parametrize(("name", "flags"), CASES)
def test_only_their_users_link_domains_and_vaults(name: str, flags: str, tmp_path: Path) -> None:
    program = tmp_path / name
    programs.link(name, flags.split(), program)
    assert succeeds(run(program)).stdout == "7\n"
    symbols = succeeds(run(system.llvm_tool("llvm-nm"), "--demangle", program)).stdout
    assert "__stockade_region_base" in symbols
    for pattern in (IN_RUNTIME, IN_CRATE):
        found = re.findall(f".*(?:{pattern}).*", symbols)
        assert bool(found) == USES_THEM[name], found


def test_plain_program_allocates_straight_from_mimalloc(tmp_path: Path) -> None:
    programs.link("plain", [], tmp_path / "plain")
    symbols = succeeds(run(system.llvm_tool("llvm-nm"), tmp_path / "plain")).stdout
    addresses = {line.split()[-1]: line.split()[0] for line in symbols.splitlines()}
    assert addresses["__stockade_safe_malloc"] == addresses["safe_mi_malloc"]


def test_program_whose_hooks_are_hidden_does_not_start(tmp_path: Path) -> None:
    programs.link("plain", ["-Clink-arg=-Wl,--exclude-libs=ALL"], tmp_path / "plain")
    result = run(tmp_path / "plain")
    assert (result.returncode, result.stdout) == (1, "")
    assert "--exclude-libs=ALL" in result.stderr


def test_program_starts_only_the_heaps_that_it_uses(tmp_path: Path) -> None:
    programs.link("plain", [], tmp_path / "plain")
    symbols = succeeds(
        run(system.llvm_tool("llvm-nm"), "--defined-only", tmp_path / "plain")
    ).stdout
    assert "__stockade_uses_arena" not in symbols
    assert sorted(re.findall(r"\w+_mi_free$", symbols, re.MULTILINE)) == [
        "checked_mi_free",
        "safe_mi_free",
    ]
