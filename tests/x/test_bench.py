"""`./x.py bench` must not report what it has not measured, or time what is not isolated."""

import signal
import sys
from pathlib import Path
from subprocess import CompletedProcess
from xml.etree import ElementTree

import pytest

from xpy.bench import chart, proof, results, suites, tables, timing
from xpy.bench.counting import Profile
from xpy.bench.results import NEEDS_KEYS, Result
from xpy.config import Failure

VIOLATION = "stockade: violation: write of 1 byte"


def fake(folder: Path, name: str, nanoseconds: int, result: int = 7) -> timing.Side:
    """A program that takes this long for each iteration, and logs that it ran."""
    path = folder / name
    path.write_text(
        f"#!{sys.executable} -S\nimport sys\nopen('{folder}/log', 'a').write('{name}')\n"
        f"""print('{{"nanoseconds": %d, "result": {result}, "peak_kib": 100}}'"""
        f" % ({nanoseconds} * int(sys.argv[2])))\n"
    )
    path.chmod(0o755)
    return timing.Side(path, "work")


def timed(name: str, ratio: float) -> Result:
    return Result("crates", name, time_ratio=ratio, time_spread=(ratio - 0.01, ratio + 0.02))


def test_sides_take_turns_and_are_compared(tmp_path: Path) -> None:
    sides = {"a": fake(tmp_path, "a", 1000), "b": fake(tmp_path, "b", 1500)}
    timings = timing.compare(sides, iterations=10, rounds=3)
    assert (tmp_path / "log").read_text() == "ab" + "ba" + "ab"
    assert (timings.time_ratio("b", "a").median, timings.nanoseconds("b")) == (1.5, 1500)


def test_calibration_fills_a_run(tmp_path: Path) -> None:
    assert timing.calibrate(fake(tmp_path, "a", 1000)) * 1000 == timing.NANOSECONDS_PER_RUN


def test_different_results_are_refused(tmp_path: Path) -> None:
    sides = {"a": fake(tmp_path, "a", 1000), "b": fake(tmp_path, "b", 1000, result=8)}
    with pytest.raises(Failure, match="disagree"):
        timing.compare(sides, iterations=1, rounds=2)


def test_a_failing_program_is_refused() -> None:
    with pytest.raises(Failure, match="status 1"):
        timing.Side(Path("/bin/false"), "work").run(1)


def test_noise_that_a_round_shares_cancels_and_an_outlier_does_not_count() -> None:
    ratio = timing.Ratio.of([11, 22, 33, 44, 500], [10, 20, 30, 40, 50])
    assert (ratio.median, *ratio.spread) == pytest.approx((1.1, 1.1, 1.1))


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
