"""Changing one pointer in unsafe memory must not lead to safe memory, or to another function."""

import re
import sys

from support import Workspace, run

from xpy.config import ROOT

CASES = ROOT / "tests/cases"
TRIALS = 200


def outcomes(drill):
    drill.build("--locked")
    program = drill.root / "target/release/drill_pipeline"
    printed = run(sys.executable, CASES / "corrupt", f"--trials={TRIALS}", program)
    assert f"escapes in {TRIALS} trials" in printed.stdout, printed.stderr
    return set(re.findall(r"(data|vtable|function) +(escaped|stopped)", printed.stdout))


def test_no_changed_pointer_escapes(tmp_path):
    drill = Workspace.copy_to(tmp_path / "drill", CASES / "drill")
    found = outcomes(drill)
    assert {("data", "stopped"), ("vtable", "stopped")} <= found
    assert not [kind for kind, outcome in found if outcome == "escaped"]

    # The control: the same checks, which now let everything through.
    drill.policy('violation = "audit"\n')
    assert {("data", "escaped"), ("vtable", "escaped")} <= outcomes(drill)
