"""What tests/cases/run accepts as containment, and as a refusal."""

import runpy

import pytest

from xpy.testing.cases import CASES

RUNNER = runpy.run_path(str(CASES / "run"))
PANIC = "thread 'main' panicked at src/main.rs:1:1:"


def shortfall(*lines: str, status: int, debug: bool = True) -> str | None:
    """The verdict on a stand-in whose buggy run prints these lines."""
    script = f"""
        echo "stockade: unsafe region 0x1000-0x2000"
        if [ "$2" = benign ]; then echo "victim intact"; else echo "$1"; exit {status}; fi
    """
    expect = RUNNER["Expect"](False, False, False, debug, None)
    return RUNNER["shortfall"](["sh", "-c", script, "case", "\n".join(lines)], expect)


@pytest.mark.parametrize(
    "message", ["attempt to add with overflow", "unsafe precondition(s) violated: Vec::set_len"]
)
def test_a_debug_check_contains_a_bug_in_debug_builds_only(message):
    assert shortfall(PANIC, message, status=101) is None
    assert "not contained" in shortfall(PANIC, message, status=101, debug=False)


def test_any_other_panic_must_be_declared():
    assert "not contained" in shortfall(PANIC, "no such file", status=101)
    assert "not contained" in shortfall("may panic: too long", PANIC, "no such file", status=101)
    assert shortfall("may panic: such file", PANIC, "no such file", status=101) is None


def test_a_bug_must_be_exercised():
    assert shortfall("victim intact", status=0) is None
    assert "not exercised" in shortfall("not exercised", "victim intact", status=0)


@pytest.mark.parametrize(
    ("status", "text", "accepted"),
    [
        (1, "stockade: error: libgc cannot see unsafe locals", True),
        (101, "error: stockade: libgc cannot see unsafe locals", True),
        (0, "stockade: error: libgc cannot see unsafe locals", False),
        (1, "stockade: error: no memory", False),
        (-11, "stockade: warning: libgc is not confined", False),
        (-6, "stockade: violation: write by libgc", False),
        (101, "error: linking with `cc` failed: no libgc", False),
        (1, "wrong: 3 objects were collected\nstockade: error: libgc", False),
    ],
)
def test_a_refusal_names_its_cause(status, text, accepted):
    assert RUNNER["Outcome"](status, text).is_refusal("libgc") == accepted
