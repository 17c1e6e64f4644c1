"""hyper and axum under load on loopback."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

import pytest
from foreign.batch import run_with_keys
from support import CHECKING, assert_as_foreseen, built, isolating, regions, run, stock, succeeds

PROGRAMS = Path(__file__).parent / "programs"
SERVERS = ("hyper", "axum")
SOAK_SECONDS = os.environ.get("SOAK_SECONDS", "600")


def answers(result):
    assert succeeds(result).stdout.endswith("shut down\n")
    return re.findall(r"answers \w+", result.stdout)


def expected(server):
    return answers(run(built(PROGRAMS, stock()) / server, "1"))


def test_soak(subtests):
    folder = built(PROGRAMS, isolating())
    with ThreadPoolExecutor() as pool:
        runs = [
            pool.submit(run, folder / it, SOAK_SECONDS, STOCKADE_LOG="layout") for it in SERVERS
        ]
    for server, finished in zip(SERVERS, runs, strict=True):
        with subtests.test(server):
            result = finished.result()
            assert answers(result) == expected(server)
            assert len(regions(result.stderr)) == len(result.stderr.splitlines()) > 0
            resident = [int(size) for size in re.findall(r"resident (\d+)", result.stdout)]
            early, late = mean(resident[5:10]), mean(resident[15:])
            print(server, re.findall(r"requests \d+", result.stdout), f"{early} KiB, {late} KiB")
            assert late <= early * 1.1


def test_with_protection_keys():
    results = run_with_keys([[str(built(PROGRAMS, isolating()) / it), "1"] for it in SERVERS])
    assert list(map(answers, results)) == list(map(expected, SERVERS))


@pytest.mark.parametrize("server", SERVERS)
def test_writes_are_as_foreseen(server):
    result = run(built(PROGRAMS, isolating(), **CHECKING) / server, "5")
    assert answers(result) == expected(server)
    assert_as_foreseen(result.stderr)
