"""Changing one value in unsafe memory must not lead to safe memory, or to another function."""

import re
import shutil
import sys

import pytest
from support import Workspace, run

from xpy.config import ROOT

CASES = ROOT / "tests/cases"


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    copy = tmp_path_factory.mktemp("drill") / "cases"
    return shutil.copytree(CASES, copy, ignore=shutil.ignore_patterns("target"))


def outcomes(package, program, trials):
    package.build("--locked", "--bin", program)
    built = package.root / "target/release" / program
    printed = run(sys.executable, CASES / "corrupt", f"--trials={trials}", built)
    print(printed.stdout)
    assert f"escapes in {trials} trials" in printed.stdout, printed.stderr
    return set(re.findall(r"(\w+) +(escaped|stopped)", printed.stdout))


@pytest.mark.parametrize(
    ("name", "program", "trials", "kinds"),
    [
        pytest.param("drill", "drill_pipeline", 150, ["data", "vtable"], marks=pytest.mark.quick),
        # In the Rust programs a changed length seldom reaches a victim even in the control.
        ("drill", "drill_pipeline", 2000, ["data", "vtable"]),
        ("drill-long", "drill_server", 2000, ["data", "vtable"]),
        ("drill-long", "drill_c", 2000, ["data", "length", "function"]),
    ],
)
def test_nothing_escapes(cases, name, program, trials, kinds):
    package = Workspace(cases / name)
    package.policy("")
    found = outcomes(package, program, trials)
    assert {(kind, "stopped") for kind in kinds} <= found
    assert not [kind for kind, outcome in found if outcome == "escaped"]

    # The control: the same checks, which now let everything through.
    package.policy('violation = "audit"\n')
    assert {(kind, "escaped") for kind in kinds} <= outcomes(package, program, min(trials, 400))
