"""Published crates, unchanged and with no policy, must behave as they do under stock Rust.

Each runs as it would be shipped, and again in the checking mode.
"""

import re
import shutil
from itertools import groupby
from pathlib import Path

import pytest
from own_tests import assert_same_outcomes, copy_published, joined
from support import CHECKING, Workspace, assert_as_foreseen, regions, run, stock, succeeds

#: The prefixes of each area's test files.
TOKIO_AREAS = {
    "sync": ["sync"],
    "task": ["task"],
    "runtime": ["rt"],
    "net": ["net", "tcp", "udp", "uds"],
    "fs_signal_time": ["fs", "signal", "time"],
}
#: Modules that a crate's tests name and its package leaves out. An empty file stands in for each.
UNPUBLISHED = {"regex": ["tests/fuzz.rs"]}
#: Crates whose tests disturb each other, under stock Rust too. One of crossbeam-channel's limits
#: how much the whole process allocates while it runs.
ONE_AT_A_TIME = {"crossbeam-channel"}
MODES = [pytest.param({}, id="plain"), pytest.param(CHECKING, id="checking")]


@pytest.fixture(scope="module")
def control():
    """Runs stock Rust once for both modes."""
    results = {}

    def once(name, make):
        if name not in results:
            results[name] = make()
        return results[name]

    return once


@pytest.fixture(scope="module")
def unpack(tmp_path_factory):
    """One copy of each crate, so that its dependencies are built once by each toolchain."""
    root = tmp_path_factory.mktemp("published")

    def unpacked(name):
        if not (root / name).exists():
            copy_published(name, root / name)
            for module in UNPUBLISHED.get(name, []):
                (root / name / module).touch()
            # For a crate whose own lock file names versions that cannot be had.
            if (lock := Path(__file__).with_name(f"{name}.lock")).exists():
                shutil.copy(lock, root / name / "Cargo.lock")
        return Workspace(root / name)

    yield unpacked
    shutil.rmtree(root)


def assert_same_results(result, control, mode):
    assert_same_outcomes(result, control)
    if mode:
        assert_as_foreseen(result.stderr)


# Doc tests are left out: each is a link of its own in crates before the 2024 edition.
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "name",
    [
        pytest.param("smallvec", marks=pytest.mark.quick),
        *("bytes", "crossbeam-channel", "hashbrown", "rayon", "regex", "serde_json"),
    ],
)
def test_own_tests(unpack, control, name, mode):
    crate, command = unpack(name), ("test", "--locked", "--no-fail-fast", "--tests")
    if name in ONE_AT_A_TIME:
        command += ("--", "--test-threads=1")
    expected = control(name, lambda: crate.with_stock().cargo(*command, CARGO_TARGET_DIR="stock"))
    assert_same_results(crate.cargo(*command, **mode), expected, mode)


def gather(crate, area):
    """Make an area's test files the modules of one program, since each link takes a minute."""
    folder, name = crate.root / "tests", f"all_{area}"
    if not (root := folder / f"{name}.rs").exists():
        stems = sorted(it.stem for prefix in TOKIO_AREAS[area] for it in folder.glob(f"{prefix}*"))
        modules = "".join(f'#[path = "{stem}.rs"] mod {stem};\n' for stem in stems)
        # One file names this through `crate::`.
        root.write_text(f"#![allow(unused_imports)]\nuse tokio::time;\n{modules}")
        with (crate.root / "Cargo.toml").open("a") as manifest:
            manifest.write(f'\n[[test]]\nname = "{name}"\n')
    return name


def run_by_module(crate, name, **variables):
    """Each file gets a process of its own, as it would from cargo."""
    selection = ("--features=full,test-util", "--test", name, "--message-format=json")
    build = succeeds(crate.cargo("test", "--locked", "--no-run", *selection, **variables))
    [program] = re.findall(r'"executable":"(.*?)"', build.stdout)
    tests = re.findall(r"(?m)^(.+): test$", succeeds(run(program, "--list")).stdout)
    modules = groupby(tests, lambda test: test.partition("::")[0])
    return joined([run(program, "--exact", *own, cwd=crate.root) for _, own in modules])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("area", TOKIO_AREAS)
def test_tokio(unpack, control, area, mode):
    name = gather(crate := unpack("tokio"), area)
    released = crate.with_stock()
    expected = control(name, lambda: run_by_module(released, name, CARGO_TARGET_DIR="stock"))
    assert_same_results(run_by_module(crate, name, **mode), expected, mode)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("name", "program", "searches"),
    [
        (
            "ripgrep",
            "rg",
            [["-n", r"unsafe\s+fn \w+"], ["-ic", "safety"], ["-oU", r"impl.*\n.*fn"]],
        ),
        ("fd-find", "fd", [["-e", "rs", "."], ["--type=d", "."], ["--size=+20k", "^[a-m]"]]),
    ],
    ids=["ripgrep", "fd"],
)
def test_searching_a_large_tree(unpack, name, program, searches, mode):
    crate = unpack(name)
    features = ["--features=use-jemalloc"] if name == "fd-find" else []

    def search(chosen, target, **variables):
        chosen.build("--locked", *features, "--target-dir", target, **variables)
        binary, tree = crate.root / target / "release" / program, stock() / "lib/rustlib/src"
        return [
            succeeds(run(binary, "--no-ignore", *words, tree, STOCKADE_LOG="layout"))
            for words in searches
        ]

    controls = search(crate.with_stock(), "stock")
    for result, control in zip(search(crate, "target", **mode), controls, strict=True):
        assert sorted(result.stdout.splitlines()) == sorted(control.stdout.splitlines()) != []
        assert regions(result.stderr)
        if mode:
            assert_as_foreseen(result.stderr)
