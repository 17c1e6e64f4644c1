"""`confinement` in stockade.toml: checks, masks and %gs."""

import os
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest
from support import VIOLATION, Workspace, assert_violation, isolating, run, succeeds

from xpy import system
from xpy.config import ROOT
from xpy.testing import cases

PROGRAM = Path(__file__).with_name("program")
BRANCH_FREE = ["mask", "segue"]
FORMS = ["check", *BRANCH_FREE]


@pytest.fixture(scope="module")
def programs(tmp_path_factory: pytest.TempPathFactory) -> dict[str, Path]:
    folder = tmp_path_factory.mktemp("forms")
    workspace = Workspace.copy_to(folder / "program", PROGRAM)
    built = {"control": Path(shutil.copy(workspace.with_stock().build(), folder / "control"))}
    for form in FORMS:
        workspace.policy(f'confinement = "{form}"')
        built[form] = Path(shutil.copy(workspace.build(STOCKADE_REPORT="1"), folder / form))
        succeeds(workspace.cargo("stockade", "verify", "--release"))
    return built


@pytest.mark.quick
@pytest.mark.parametrize("form", ["control", *FORMS])
def test_correct_writes_reach_every_kind_of_memory(programs: dict[str, Path], form: str) -> None:
    assert succeeds(run(programs[form], "correct")).stdout == "ok\n"


@pytest.mark.quick
def test_the_bugs_do_harm_without_isolation(programs: dict[str, Path]) -> None:
    for mode in ("from-heap", "from-static"):
        assert run(programs["control"], mode).stdout == "victim corrupted\n"
    assert run(programs["control"], "high-bit").returncode == -signal.SIGSEGV


@pytest.mark.quick
@pytest.mark.parametrize("mode", ["from-heap", "high-bit"])
def test_the_default_form_reports(programs: dict[str, Path], mode: str) -> None:
    ended = run(programs["check"], mode)
    assert_violation(ended)
    assert "src/main.rs:" in ended.stderr


@pytest.mark.quick
@pytest.mark.parametrize("form", BRANCH_FREE)
def test_a_stray_write_is_redirected(programs: dict[str, Path], form: str) -> None:
    assert succeeds(run(programs[form], "high-bit")).stdout == "Some(3)\n"
    # Where in the region the victim's low bits lead is a matter of chance.
    aimed = run(programs[form], "from-heap")
    is_unused = "unused part of the unsafe" in aimed.stderr or "gap between" in aimed.stderr
    faulted = aimed.stderr.startswith(VIOLATION) and is_unused
    assert faulted or aimed.stdout == "victim intact\n", aimed.stdout + aimed.stderr


@pytest.mark.quick
@pytest.mark.parametrize("form", FORMS)
def test_a_write_meant_for_a_static_keeps_its_check(programs: dict[str, Path], form: str) -> None:
    ended = run(programs[form], "from-static")
    assert_violation(ended)
    assert "safe heap" in ended.stderr and "src/main.rs:" in ended.stderr


@pytest.mark.quick
@pytest.mark.parametrize("form", FORMS)
def test_only_segue_uses_the_segment(programs: dict[str, Path], form: str) -> None:
    code = succeeds(run(system.llvm_tool("llvm-objdump"), "-d", programs[form])).stdout
    assert bool(re.search(r"mov\w*\s+\S+, %gs:", code)) == (form == "segue")


@pytest.fixture(scope="module")
def copy_of_cases(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The runner builds under the root that it finds itself in, and looks for pkuvm there."""
    root = tmp_path_factory.mktemp("cases")
    (root / "tools").symlink_to(ROOT / "tools")
    return Workspace.copy_to(root / "tests/cases", cases.CASES).root


@pytest.mark.parametrize("form", BRANCH_FREE)
@pytest.mark.parametrize("group", cases.GROUPS, ids=lambda group: group.name)
def test_the_cases_hold(copy_of_cases: Path, group: cases.Group, form: str) -> None:
    """The suite `cases` runs their controls, and the default form."""
    packages = [copy_of_cases / path.relative_to(cases.CASES) for path in cases.packages(group)]
    for package in packages:
        Workspace(package).policy(f'confinement = "{form}"')
    flags = [flag for flag in group.flags if flag != "--must-stop"]
    if group.needs_keys and "USE_GUEST" in os.environ:
        flags.append("--guest")
    runner = (sys.executable, copy_of_cases / "run", "--toolchain", isolating())
    skipped = group.need_arenas if form == "segue" else ()
    succeeds(run(*runner, *flags, *(f"--skip={name}" for name in skipped), *packages))
    if skipped:
        pytest.skip(f"segue has one arena, so only the cases other than {', '.join(skipped)} ran")
