"""Published crates, unchanged and with no policy, must behave as they do under stock Rust."""

import re
from collections import Counter
from pathlib import Path

import pytest
from support import Workspace, regions, run, stock, succeeds

from xpy import downloads, store

TOKIO_AREAS = ("sync", "task", "rt", "net", "tcp", "udp", "uds", "fs", "signal", "time")


@pytest.fixture(autouse=True)
def released_cargo_on_path(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", str(stock() / "bin"), prepend=":")


def source(name: str) -> Path:
    store.obtain(product := downloads.unpacked(name))
    return product.path


def outcomes(crate: Workspace, *arguments: str) -> Counter[tuple[str, str]]:
    """Each test's name and result. A process that dies leaves some out, and is also named."""
    result = crate.cargo("test", "--locked", "--no-fail-fast", *arguments)
    found = re.findall(r"(?m)^test (.+) \.\.\. (ok|FAILED|ignored)", result.stdout)
    assert any(outcome == "ok" for _, outcome in found), result.stderr
    deaths = re.findall(r"(?m)^(stockade: violation|error: could not compile)(.*)", result.stderr)
    return Counter(found + deaths)


def assert_same_results(crate: Workspace, *arguments: str) -> None:
    assert outcomes(crate, *arguments) == outcomes(crate.with_stock(), *arguments)


# Doc tests are left out: each is a link of its own in crates before the 2024 edition.
@pytest.mark.parametrize(
    "name",
    [
        pytest.param("smallvec", marks=pytest.mark.quick),
        *("bytes", "crossbeam-channel", "hashbrown", "rayon", "regex", "serde_json"),
    ],
)
def test_own_tests(name: str, tmp_path: Path) -> None:
    assert_same_results(Workspace.copy_to(tmp_path / name, source(name)), "--tests")


@pytest.mark.parametrize("area", TOKIO_AREAS)
def test_tokio(area: str, tmp_path: Path) -> None:
    crate = Workspace.copy_to(tmp_path / "tokio", source("tokio"))
    assert_same_results(crate, "--features=full,test-util", "--test", f"{area}_*")


@pytest.mark.parametrize(
    ("name", "program", "searches"),
    [
        (
            "ripgrep",
            "rg",
            [["-n", r"unsafe\s+fn \w+"], ["-ic", "safety"], ["-oU", r"impl.*\n.*fn"]],
        ),
        ("fd-find", "fd", [["-e", "rs"], ["--type=d"], ["--size=+20k", "^[a-m]"]]),
    ],
)
def test_searching_a_large_tree(
    name: str, program: str, searches: list[list[str]], tmp_path: Path
) -> None:
    crate = Workspace.copy_to(tmp_path / name, source(name))
    binary = crate.root / "target/release" / program
    features = ["--features=use-jemalloc"] if name == "fd-find" else []

    def results(chosen: Workspace) -> list[list[str]]:
        chosen.build("--locked", *features)
        tree = stock() / "lib/rustlib/src"
        found = (succeeds(run(binary, "--no-ignore", *search, tree)) for search in searches)
        return [sorted(result.stdout.splitlines()) for result in found]

    expected = results(crate.with_stock())
    assert all(expected)
    assert results(crate) == expected
    assert regions(run(binary, "--version", STOCKADE_LOG="layout").stderr)
