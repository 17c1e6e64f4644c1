"""Each crate's own tests must end in the release profile as they do under stock Rust.

Stock's results, and the fact that a crate passed, are products in the cache.
"""

import fcntl
import itertools
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import own_tests
import pinned
import pytest
import support
from own_tests import assert_same_outcomes, failures, joined
from support import Result, Workspace, isolating, regions, run, succeeds

from xpy import files, released, toolchain
from xpy.config import BUILD, target
from xpy.store import Product, obtain
from xpy.testing import ecosystem

CODE = [Path(str(module.__file__)) for module in (own_tests, pinned, support)] + [Path(__file__)]
VARIABLES = {
    # As for any dependency: a crate that denies warnings must not fail on a newer compiler's.
    "RUSTFLAGS": "--cap-lints=warn",
    f"CARGO_TARGET_{target().upper().replace('-', '_')}_RUNNER": "timeout --foreground 600",
}


@contextmanager
def target_folder(kind: str) -> Iterator[Path]:
    """The first that is free. Cargo locks its folder, so two crates in one would take turns."""
    for number in itertools.count():
        folder = BUILD / "tests" / kind / "ecosystem" / str(number)
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield folder
            return


def command(name: str) -> list[str]:
    return ["test", "--release", "--locked", f"--features={','.join(ecosystem.crates()[name])}"]


def build(crate: Workspace, words: list[str], folder: Path) -> dict[str, Path]:
    """The test programs, each under the option of cargo's that selects it."""
    flags = ("--no-run", "--message-format=json-render-diagnostics", "--target-dir", folder)
    built = crate.cargo(*words, *flags, **VARIABLES)
    assert built.returncode == 0, built.stderr
    programs = {}
    for message in map(json.loads, built.stdout.splitlines()):
        if message.get("executable") and message["profile"]["test"]:
            kind, name = message["target"]["kind"][0], message["target"]["name"]
            option = f"--{kind}={name}" if kind in ("bench", "bin", "example", "test") else "--lib"
            programs[option] = Path(message["executable"])
    return programs


def run_tests(crate: Workspace, words: list[str], folder: Path) -> Result:
    return crate.cargo(*words, "--target-dir", folder, **VARIABLES)


def stock_results(name: str, crate: Workspace) -> Product:
    """What each test program printed. Our toolchain has no part in the key."""

    def make(out: Path) -> None:
        control, words = crate.with_stock(), command(name)
        with target_folder("stock") as folder:
            options = build(control, [*words, "--tests"], folder)
            runs = {option: run_tests(control, [*words, option], folder) for option in options}
        printed = {option: [result.stdout, result.stderr] for option, result in runs.items()}
        (out / "printed.json").write_text(json.dumps(printed))

    content = files.digest(files.walk(crate.root), crate.root)
    inputs = [content, *command(name), json.dumps(VARIABLES)]
    summary = f"Test {name} with stock Rust"
    return Product(f"ecosystem/stock/{name}", summary, 20, inputs, make, [released.stock()])


def programs_with_tests(control: Product) -> dict[str, Result]:
    """Features leave some programs empty, and each would still cost a link."""
    obtain(control)
    printed = json.loads((control.path / "printed.json").read_text())
    return {
        option: Result([], 0, stdout, stderr)
        for option, (stdout, stderr) in sorted(printed.items())
        if not re.fullmatch(r"\s*running 0 tests\s+test result: ok.*\s*", stdout)
    }


def assert_runs_isolated(program: Path, build_id: str) -> None:
    stamp = succeeds(run("readelf", "--string-dump=.stockade", program)).stdout
    assert f"toolchain={build_id}" in stamp, program
    assert regions(run(program, "--list", STOCKADE_LOG="layout").stderr), program


def compare(name: str, crate: Workspace, control: Product, build_id: str) -> None:
    expected = programs_with_tests(control)
    with target_folder("isolated") as folder:
        programs = build(crate, [*command(name), *expected], folder)
        assert programs.keys() == expected.keys()
        for program in programs.values():
            assert_runs_isolated(program, build_id)
        found = run_tests(crate, [*command(name), "--no-fail-fast", *expected], folder)
    if set(failures(joined([*expected.values()]))) - set(failures(found)):
        # A test that failed by chance, as on a busy machine, must not stay the standard.
        files.remove(control.path)
        expected = programs_with_tests(control)
    assert_same_outcomes(found, joined([*expected.values()]))


@pytest.mark.parametrize("name", ecosystem.crates())
def test_own_tests(name):
    # Always the same path, since cargo may reuse a program that has it compiled in.
    crate = pinned.prepare(name, BUILD / "tests/ecosystem" / name)
    control = stock_results(name, crate)
    build_id = (isolating() / toolchain.BUILD_ID).read_text().strip()
    obtain(
        Product(
            name=f"ecosystem/passed/{name}",
            summary=f"Test {name} isolated",
            seconds=60,
            inputs=[build_id, *CODE],
            make=lambda _: compare(name, crate, control, build_id),
            needs=[control],
        )
    )
