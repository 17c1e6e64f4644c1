"""Python extensions, built with PyO3 and maturin as their users would build them."""

import json
import os
import re
import sys
import zipfile

from support import assert_violation, isolating, run, stock, succeeds

from xpy import downloads, files, store
from xpy.config import BUILD, ROOT
from xpy.testing import python_tools

EXAMPLE = ROOT / "examples/python"


def install(package, toolchain):
    """Returns a folder with the contents of the package's wheel."""
    kind = "stock" if toolchain is stock else "isolated"
    work = BUILD / "tests" / kind / "python"
    wheels, site = files.fresh(work / "wheels"), files.fresh(work / f"site-{package.name}")
    maturin = python_tools.product().path / "bin/maturin"
    options = ("--release", "--locked", "--out", wheels, "--target-dir", work / "target")
    path = f"{toolchain() / 'bin'}:{os.environ['PATH']}"
    succeeds(run(maturin, "build", *options, "-i", sys.executable, cwd=package, PATH=path))
    with zipfile.ZipFile(next(wheels.iterdir())) as wheel:
        wheel.extractall(site)
    tool = isolating() / "bin/cargo-stockade"
    inspected = run(tool, "stockade", "inspect", "--format=json", next(site.rglob("*.so")))
    assert json.loads(inspected.stdout)["isolated"] == (toolchain is isolating)
    return site


def test_the_bug_in_the_example_is_stopped_inside_python():
    def attack(toolchain):
        site = install(EXAMPLE, toolchain)
        return run(sys.executable, EXAMPLE / "attack.py", PYTHONPATH=str(site))

    assert succeeds(attack(stock)).stdout == "admitted: False\nadmitted: True\n"
    stopped = attack(isolating)
    assert_violation(stopped)
    assert stopped.stdout == "admitted: False\n"
    assert "canvas/src/lib.rs:8" in stopped.stderr


def test_a_published_extension_passes_its_own_tests(tmp_path):
    store.obtain(source := downloads.unpacked("rpds-py"))
    files.copy_tree(source.path, package := tmp_path / "rpds-py")

    def outcomes(toolchain):
        path = f"{install(package, toolchain)}:{python_tools.product().path}"
        done = run(sys.executable, "-m", "pytest", "-rA", "tests", cwd=package, PYTHONPATH=path)
        return re.findall(r"(?m)^([A-Z]+) (tests/\S+)", succeeds(done).stdout)

    expected = outcomes(stock)
    assert len(expected) > 100
    assert outcomes(isolating) == expected
