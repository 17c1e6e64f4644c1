"""Much memory, many mappings and many threads."""

import os
import re
from pathlib import Path

import pytest
from support import built, isolating, regions, run, stock, succeeds

PACKAGE = Path(__file__).parent / "load"
KERNEL = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))


def numbers(toolchain, scenario):
    done = succeeds(run(built(PACKAGE, toolchain()) / "load", scenario, STOCKADE_LOG="layout"))
    return list(map(int, done.stdout.split())), regions(done.stderr)


def test_a_freed_heap_goes_back_to_the_system():
    (full, freed), _ = numbers(isolating, "freed-heap")
    assert full > 1024 > 10 * freed


def test_a_block_that_keeps_growing_again_keeps_its_pages():
    [faults], _ = numbers(isolating, "regrown")
    assert faults < 10_000


def test_the_stacks_of_a_thread_that_has_ended_go_back_to_the_system():
    (deep, ended), _ = numbers(isolating, "deep-thread")
    assert deep > 100 > 5 * ended


@pytest.mark.skipif(KERNEL < (6, 13), reason="an older Linux needs a mapping for each guard")
def test_ten_thousand_threads_with_large_stacks():
    ([ours], _), ([control], _) = (numbers(it, "threads") for it in (isolating, stock))
    assert ours < 3 * control


def test_mappings_lie_in_the_region_and_behave_as_usual():
    numbers(stock, "mappings")
    addresses, unsafe = numbers(isolating, "mappings")
    assert [any(it in region for region in unsafe) for it in addresses] == [True, True]
