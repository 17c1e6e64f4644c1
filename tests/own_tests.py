"""Unpacks a published crate, and compares two runs of its own tests."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pytest
from support import Result, Workspace, stock

from xpy import downloads, store


def copy_published(name: str, root: Path) -> Workspace:
    """The package that config.toml pins under this name."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(stock() / "bin"), prepend=":")
        store.obtain(product := downloads.unpacked(name))
    return Workspace.copy_to(root, product.path)


def joined(runs: Sequence[Result]) -> Result:
    return Result([], 0, "".join(it.stdout for it in runs), "".join(it.stderr for it in runs))


def outcomes(result: Result) -> Counter[tuple[str, str]]:
    """Each test's name and result. A process that dies leaves some out, and is also named."""
    found = re.findall(r"(?m)^test (.+) \.\.\. (ok|FAILED|ignored)", result.stdout)
    assert any(outcome == "ok" for _, outcome in found), result.stderr
    deaths = re.findall(r"(?m)^(stockade: violation|error: could not compile)(.*)", result.stderr)
    endings = re.findall(r"(process didn't exit successfully).* (\(.*\))", result.stderr)
    return Counter(found + deaths + endings)


def failures(result: Result) -> list[str]:
    return [name for name, outcome in outcomes(result) if outcome not in ("ok", "ignored")]


def assert_same_outcomes(result: Result, control: Result) -> None:
    found, expected = outcomes(result), outcomes(control)
    explanations = "".join(re.findall(r"(?ms)^---- .*?^failures:", result.stdout)) + result.stderr
    assert (found - expected, expected - found) == (Counter(), Counter()), explanations
    print(dict(Counter(outcome for _, outcome in expected.elements())))
    print("fail with stock Rust too:", failures(control))
