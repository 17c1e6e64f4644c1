"""One overflow must reach only a part of the heap, and from bytes no object with pointers."""

import re

import pytest
from support import built, isolating, run, stock, succeeds

from xpy.config import ROOT

LINE = re.compile(r"(.*): reaches (\d+)% of \d+ blocks, (\d+) of them word-aligned")


def reach(toolchain, program):
    printed = succeeds(run(built(ROOT / "tests/cases/reach", toolchain) / program)).stdout
    print(printed)
    found = {buffer: (int(share), int(wide)) for buffer, share, wide in LINE.findall(printed)}
    assert len(found) == 3
    return found


@pytest.mark.parametrize(("program", "most"), [("reach_json", 25), ("reach_server", 25)])
def test_an_overflow_stays_in_its_arena(program, most):
    for buffer, (share, word_aligned) in reach(isolating(), program).items():
        assert share <= most, buffer
        assert word_aligned == 0 or "bytes" not in buffer, buffer
    assert all(share > 90 and wide for share, wide in reach(stock(), program).values())
