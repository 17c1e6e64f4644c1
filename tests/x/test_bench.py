"""`./x.py bench` must not report what it has not measured, or time what is not isolated."""

import signal
import sys
from pathlib import Path
from subprocess import CompletedProcess
from xml.etree import ElementTree

import pytest

from xpy.bench import chart, proof, ratios, results, suites, tables, timing
from xpy.bench.counting import Profile
from xpy.bench.results import NEEDS_KEYS, Result
from xpy.config import Failure

VIOLATION = "stockade: violation: write of 1 byte"


def fake(folder: Path, name: str, nanoseconds: int, result: int = 7) -> timing.Side:
    """A program that takes this long for each iteration, and logs that it ran."""
    path = folder / name
    path.write_text(
        f"""#!{sys.executable} -Su
import json, sys
while True:
    print(end='{name}', file=open('{folder}/log', 'a'), flush=True)
    spent = {nanoseconds} * int(sys.argv[2])
    print(json.dumps(dict(nanoseconds=spent, result={result}, peak_kib=100, last_kib=25)))
    if not sys.stdin.readline():
        break
"""
    )
    path.chmod(0o755)
    return timing.Side(path, "work")


def timed(name: str, ratio: float) -> Result:
    return Result("crates", name, time_ratio=ratio, time_interval=(ratio - 0.01, ratio + 0.02))


def test_sides_take_turns_and_are_compared(tmp_path: Path) -> None:
    sides = {"baseline": fake(tmp_path, "a", 1000), "check": fake(tmp_path, "b", 1500)}
    contest = timing.Contest("row", sides, timing.Pace(iterations=10, turns=2)).play(3)
    assert (tmp_path / "log").read_text() == "abab" + "baba" + "abab"
    result = Result.timed("suite", contest)
    assert (result.time_ratio, result.nanoseconds, result.kept_ratio) == (1.5, 1500, 0.25)


@pytest.mark.parametrize(
    ("nanoseconds", "pace"), [(1000, (10_000, 5)), (25_000_000, (1, 2)), (10**9, (1, 1))]
)
def test_calibration_fills_a_round(tmp_path, nanoseconds, pace):
    assert timing.calibrate(fake(tmp_path, "a", nanoseconds)) == timing.Pace(*pace)


def test_different_results_are_refused(tmp_path: Path) -> None:
    sides = {"a": fake(tmp_path, "a", 1000), "b": fake(tmp_path, "b", 1000, result=8)}
    with pytest.raises(Failure, match="disagree"):
        timing.Contest("row", sides, timing.Pace(1, 1)).play_round()


def test_a_failing_program_is_refused() -> None:
    with pytest.raises(Failure, match="status 1"):
        timing.calibrate(timing.Side(Path("/bin/false"), "work"))


def test_noise_that_two_turns_share_cancels_and_an_outlier_does_not_count() -> None:
    assert ratios.of_round([11, 22, 33, 44, 500], [10, 20, 30, 40, 50]) == pytest.approx(1.1)


def test_an_interval_narrows_with_more_rounds_and_more_rows():
    def width(*rows):
        low, high = ratios.interval(*rows)
        assert low < 1.1 < high
        return high - low

    rounds = [1 + step / 100 for step in range(21)]
    assert width(rounds * 9) < width(rounds) / 2 > width(*[rounds] * 9)


def test_one_row_behind_a_peer_misses_the_target():
    rows = [timed("a", 1.1), timed("b", 1.2)]
    rows[0].peers, rows[1].peers = {"asan": 2, "wasm": 1}, {"asan": 1.5, "wasm": 3}
    found = [(round(it.measured, 6), it.holds) for it in results.judge_against_peers(rows)]
    assert found == [(0.8, True), (1.1, False)]


@pytest.mark.parametrize(
    ("status", "stdout", "stderr", "forms"),
    [
        (-signal.SIGABRT, "", VIOLATION, {"check", "mask"}),
        (0, "victim intact\n", "", {"mask"}),
        (0, "victim corrupted\n", VIOLATION, set()),
        (-signal.SIGABRT, "", "panicked", set()),
        (-signal.SIGSEGV, "", "", set()),
    ],
)
def test_containment(status: int, stdout: str, stderr: str, forms: set[str]) -> None:
    ended = CompletedProcess([""], status, stdout, stderr)
    assert {form for form in ("check", "mask") if proof.is_contained(ended, form)} == forms


def test_only_a_strict_policy_of_the_right_form_counts() -> None:
    strict = {"violation": "abort", "confinement": "check", "trusted": [], "accept": []}
    assert proof.is_strict(strict, "check")
    assert proof.is_strict(strict | {"confinement": "segue"}, "segue")
    for change in ({"violation": "audit"}, {"trusted": ["bytes"]}, {"accept": ["z"]}):
        assert not proof.is_strict(strict | change, "check")
    assert not proof.is_strict(strict, "mask")
    assert not proof.is_strict(None, "check")


def test_a_target_is_judged_only_on_all_of_its_rows() -> None:
    target, names = suites.Target("crates", "time", mean=1.03, worst=1.15), ["a", "b"]
    verdicts = results.judge(target, names, [timed("a", 0.8), timed("b", 1.25)])
    assert [(round(it.measured, 6), it.holds) for it in verdicts] == [(1, True), (1.25, False)]
    assert not results.judge(target, names, [timed("a", 1)])
    assert not results.judge(target, names, [timed("a", 1), Result("crates", "b", NEEDS_KEYS)])


def test_a_filter_is_a_suite_or_part_of_a_name() -> None:
    def chosen(*filters: str) -> set[str]:
        rows = suites.rows()
        return {it.name for it in rows if suites.is_chosen(it.program.suite, it.name, filters)}

    assert len(chosen("crates")) == 11
    assert chosen("json", "gates") == {"json", "serde_json", "empty call", "callback"}
    assert len(chosen()) == len(suites.rows())


def test_every_program_has_a_source_file() -> None:
    for program in {row.program for row in suites.rows()}:
        source = suites.SOURCE / program.suite / "src"
        assert (source / f"bin/{program.name}.rs").exists() or (source / "main.rs").exists()


def test_callgrind_counts_become_shares() -> None:
    calls = [("safe_mi_malloc", 2), ("f", 10), ("__stockade_arena4_alloc", 1), ("g", 5)]
    text = "".join(f"cfn={name}\ncalls={count} 0\n0 1\n" for name, count in [*calls, calls[0]])
    profile = Profile.parse(text + "totals: 1234\n")
    assert (profile.instructions, profile.safe_heap_share()) == (1234, 0.8)
    assert profile.safe_stack_share({"f": [3, 0], "g": [0, 2], "never called": [0, 9]}) == 0.75
    assert Profile.parse("totals: 1\n").safe_heap_share() is None


def test_the_table_and_the_chart_show_what_was_not_measured() -> None:
    rows = [timed("fast", 0.5), timed("<slow>", 2), Result("crates", "gated", NEEDS_KEYS)]
    lines = tables.render(rows, []).splitlines()
    cells = {line.split("|")[1].strip(): line.split("|")[2].strip() for line in lines[2:6]}
    assert cells == {
        "fast": "0.50",
        "<slow>": "2.00",
        "gated": "not measured",
        "geometric mean": "1.000",
    }
    assert NEEDS_KEYS in lines[-1]
    labels = {element.text for element in ElementTree.fromstring(chart.draw(rows))}
    assert {"<slow>", "2.00", "0.50", "not measured"} <= labels
