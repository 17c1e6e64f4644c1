"""A failure must never be counted as a pass."""

import pytest

from xpy.testing.checks import Check, Tally, count_lit, count_summaries, judge


@pytest.mark.parametrize(
    ("status", "text", "tally"),
    [
        (0, "test result: ok. 3 passed; 0 failed; 1 ignored; 0 measured\n" * 2, Tally(6, 0, 2)),
        (1, "test result: FAIL. 2 failed; 5 passed;\n", Tally(5, 2)),
        (1, "1 failed, 4 passed, 2 skipped, 1 error in 3.20s\n", Tally(4, 2, 2)),
        (0, "ok   case\n7 passed, 0 failed\n", Tally(7)),
        (139, "7 passed, 0 failed\n", Tally(7, 1)),
        (0, "nothing ran\n", Tally(0, 1)),
    ],
)
def test_summaries(status: int, text: str, tally: Tally) -> None:
    assert judge(Check("", [], count=count_summaries), status, text) == tally


def test_lit() -> None:
    text = "  Unsupported:  1 (2.00%)\n  Passed     : 47 (94.00%)\n  Failed     :  2 (4.00%)\n"
    assert judge(Check("", [], count=count_lit), 1, text) == Tally(47, 2, 1)


def test_plain_command_counts_once() -> None:
    assert judge(Check("", []), 0, "") == Tally(passed=1)
    assert judge(Check("", []), 2, "") == Tally(failed=1)
