"""Lengths that leave their block, false promises, indexed reads, and the wiping of secrets."""

import re
from functools import cache
from pathlib import Path

import pytest
from support import Workspace, assert_violation, isolating, run, stock, succeeds

from xpy import files
from xpy.config import BUILD

PACKAGE = Path(__file__).parent / "bounds"
PROFILES = pytest.mark.parametrize("profile", ["release", "dev"])


def scenarios(kind):
    source = (PACKAGE / "src" / f"{kind}.rs").read_text()
    found = re.findall(r'\(\s*"(\w+)",\s*\|\|', source)
    assert found
    return pytest.mark.parametrize("name", found)


@cache
def program(toolchain, profile="release"):
    target = BUILD / "tests" / ("isolated" if toolchain == isolating() else "stock") / "bounds"
    options = ("--locked", f"--profile={profile}", f"--target-dir={target}")
    with files.locked(target / "lock"):
        succeeds(Workspace(PACKAGE, toolchain).cargo("build", *options, STOCKADE_REPORT="1"))
    return target / ("debug" if profile == "dev" else profile) / "bounds"


def assert_harms_without_isolation(name):
    assert run(program(stock()), name).stdout == "harm\n"


def assert_stopped(result, what, file):
    assert_violation(result)
    assert re.search(rf"{what}.* at \S*{file}:\d+", result.stderr), result.stderr


@PROFILES
@scenarios("ranges")
def test_a_range_stays_in_its_block(name, profile):
    assert_harms_without_isolation(name)
    file = "bugs.c" if name.startswith("c_") else "ranges.rs"
    assert_stopped(run(program(isolating(), profile), name), "past the end of its block", file)


@PROFILES
@scenarios("promises")
def test_a_false_promise_is_stopped(name, profile):
    assert_harms_without_isolation(name)
    result = run(program(isolating(), profile), name)
    assert_stopped(result, "", "promises.rs")
    assert "0x" not in result.stderr


@PROFILES
@scenarios("unmoved")
def test_wiping_and_tested_operations_expose_nothing(name, profile):
    assert_harms_without_isolation(name)
    place = "held memory" if name == "resized" else "safe heap or stack"
    assert_stopped(run(program(isolating(), profile), name), place, "unmoved.rs")


@PROFILES
@scenarios("reads")
def test_confined_reads_find_no_secret(name, profile):
    assert_harms_without_isolation(name)
    result = run(program(isolating(), profile), name)
    if name.startswith("index"):
        assert_stopped(result, r"\(safe memory\) through a pointer", "(reads.rs|bugs.c)")
    else:
        assert succeeds(result).stdout == "no harm\n"


@PROFILES
@scenarios("correct")
def test_correct_code_is_left_alone(name, profile):
    result = run(program(isolating(), profile), name)
    assert succeeds(result).stdout == "no harm\n"


@PROFILES
def test_the_verifier_finds_each_test(profile):
    folder = program(isolating(), profile).parent
    [module] = folder.glob("deps/bounds-*.stockade.bc")
    verdict = succeeds(run(isolating() / "lib/stockade/verify", module)).stdout
    assert re.search(r"bounds tested: [1-9]\d", verdict)
