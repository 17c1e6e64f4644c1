"""One overflow must reach only a part of the heap, and from bytes no object with pointers."""

import re

import pytest
from support import built, isolating, regions, run, stock, succeeds

from xpy.config import ROOT

LINE = re.compile(r"(.*): reaches (\d+)% of \d+ blocks, (\d+) of them word-aligned")
PACKAGE = ROOT / "tests/cases/reach"


def reach(toolchain, program):
    printed = succeeds(run(built(PACKAGE, toolchain) / program)).stdout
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


def test_most_of_a_parsers_blocks_are_safe_or_held():
    parser = built(PACKAGE, isolating()) / "reach_json"
    listed = succeeds(run(parser, "--list", STOCKADE_LOG="layout"))
    blocks = [int(line.split()[0], 16) for line in listed.stdout.splitlines()]
    unsafe = regions(listed.stderr)
    assert unsafe
    share = sum(all(block not in arena for arena in unsafe) for block in blocks) / len(blocks)
    print(f"{share:.0%} of {len(blocks)} blocks are safe or held")
    assert share >= 0.75
