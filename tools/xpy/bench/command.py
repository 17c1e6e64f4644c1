"""The command itself: chooses the rows, has them measured, and presents the results."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from .. import files, system, toolchain
from ..config import ROOT, Failure
from ..shell import say
from . import builds, chart, domains, overhead, results, serving, suites, tables
from .builds import BASELINE, CHECK, FORMS, PEERS, PLAIN

DOCUMENTED_CHART = ROOT / "docs/benchmarks.svg"
#: The others are too far from 1 to share an axis with these.
CHARTED = ("crates", "async", "unsafe", "snappy", "zlib")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "filters", nargs="*", metavar="FILTER", help="a suite, or part of a row's name"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results there")
    parser.add_argument(
        "--rounds",
        type=int,
        default=41,
        metavar="N",
        help="processes of each side (default: %(default)s)",
    )
    parser.add_argument(
        "--quick", action="store_true", help="build only the baseline and the default form"
    )
    parser.add_argument("--peers", action="store_true", help="with --quick, also the peers")
    parser.add_argument("--no-counts", action="store_true", help="do not count instructions")


def _verdicts(measured: list[results.Result]) -> list[results.Verdict]:
    found = []
    for target in suites.targets():
        names = [row.name for row in suites.rows() if row.program.suite == target.suite]
        found += results.judge(target, names, measured)
    return found + results.judge_rows(measured) + results.judge_against_peers(measured)


def run(args: argparse.Namespace) -> int:
    rows = [it for it in suites.rows() if suites.is_chosen(it.program.suite, it.name, args.filters)]
    sandboxed = [
        it for it in domains.rows() if suites.is_chosen(suites.DOMAINS, it.name, args.filters)
    ]
    serves = suites.is_chosen(suites.SERVICE, serving.NAME, args.filters)
    if not (rows or sandboxed or serves):
        raise Failure("no row matches; benchmarks/suites.toml lists the suites and their rows")
    if args.rounds < 2:
        raise Failure("an interval needs at least 2 rounds")
    system.require("build", "bench")
    toolchain.build()

    has_keys = "ospke" in Path("/proc/cpuinfo").read_text().split()
    variants = [BASELINE, CHECK] if args.quick else [BASELINE, PLAIN, *FORMS]
    variants += PEERS if args.peers or not args.quick else []
    with files.locked(builds.FOLDER / "lock"):
        # The longest timing comes last, so that it is not lost if another cannot be set up.
        others = [serving.measure(args.rounds)] if serves else []
        others += domains.measure(sandboxed, args.rounds, has_keys)
        measured = overhead.measure(rows, variants, args.rounds, has_keys, not args.no_counts)
    measured += others
    verdicts = _verdicts(measured)

    print(tables.render(measured, verdicts))
    if args.json:
        whole = {"rows": list(map(asdict, measured)), "targets": list(map(asdict, verdicts))}
        files.write(args.json, json.dumps(whole, indent=1) + "\n")
    if charted := [it for it in measured if it.suite in CHARTED]:
        is_complete = len(charted) == sum(it.program.suite in CHARTED for it in suites.rows())
        path = DOCUMENTED_CHART if is_complete else builds.FOLDER / "chart.svg"
        files.write(path, chart.draw(charted))
        say(f"The chart is in {path}")
    return 0
