"""stockade.toml."""

from pathlib import Path

import pytest
from support import (
    Workspace,
    assert_exposed,
    assert_isolated,
    assert_refused,
    regions,
    run,
    succeeds,
)

from xpy.config import ROOT


def test_trusting_a_crate_takes_effect_and_can_be_undone(workspace: Workspace) -> None:
    assert_isolated(workspace.build())
    workspace.policy('trusted = ["careless"]\n')
    assert_exposed(workspace.build())
    (workspace.root / "stockade.toml").unlink()
    assert_isolated(workspace.build())


def test_trusting_the_caller_does_not_trust_its_dependency(workspace: Workspace) -> None:
    workspace.policy('trusted = ["app"]\n')
    assert_isolated(workspace.build())


def test_no_policy_does_not_mean_rebuilding(workspace: Workspace) -> None:
    workspace.build()
    assert "Compiling" not in succeeds(workspace.cargo("build", "--release")).stderr


def test_region_size(workspace: Workspace) -> None:
    workspace.policy('[memory]\nregion-size = "1 GiB"\n')
    program = workspace.build()
    assert max(map(len, regions(run(program, STOCKADE_LOG="layout").stderr))) == 1 << 30
    assert_isolated(program)
    succeeds(run("prlimit", f"--as={4 << 30}", program))


def test_stack_size(workspace: Workspace, app: Path) -> None:
    assert (
        "has overflowed its stack"
        in run("prlimit", f"--stack={8 << 20}", app, "descend", stdin="24").stderr
    )
    workspace.policy('[memory]\nstack-size = "32 MiB"\n')
    program = workspace.build()
    succeeds(run(program, "descend", stdin="24"))
    assert "has overflowed its stack" in run(program, "descend", stdin="40").stderr


def test_no_budget_still_gives_a_working_program(workspace: Workspace) -> None:
    workspace.policy("[analysis]\nbudget = 0\n")
    result = succeeds(run(workspace.build(), STOCKADE_LOG="layout"))
    assert result.stdout == "secret intact\n"
    assert regions(result.stderr)


@pytest.mark.parametrize(
    ("text", "line", "culprit"),
    [
        ('trustd = ["careless"]\n', 1, "trustd"),
        ('[memory]\nregion-size = "plenty"\n', 2, "region-size"),
        ('[memory]\nregion-size = "3 GiB"\n', 2, "power of two"),
        ("[analysis]\nbudget = -1\n", 2, "budget"),
        ("trusted = [\n", 1, "unclosed"),
    ],
)
def test_mistakes_are_named(workspace: Workspace, text: str, line: int, culprit: str) -> None:
    workspace.policy(text)
    assert_refused(workspace.cargo("build"), f"stockade.toml:{line}", culprit)


EXEMPTION = "[profile.dev]\nisolate = false\n"
FLOOR = "[analysis]\nmin-safe-percent = 1\n"


@pytest.mark.parametrize(
    ("text", "cause"), [('ffi = "require"\n', "require"), (FLOOR, "min-safe-percent")]
)
def test_a_library_cannot_meet_a_demand(workspace: Workspace, text: str, cause: str) -> None:
    build = ("build", "-p", "exported")
    succeeds(workspace.cargo(*build))
    workspace.policy(text)
    assert_refused(workspace.cargo(*build), cause, "`exported`", "build an executable")
    for kind in ("cdylib", "staticlib", "dylib"):
        alone = ("rustc", "-p", "exported", f"--crate-type={kind}", "--")
        assert_refused(workspace.cargo(*alone, "--print=native-static-libs"), cause, f"the {kind} ")
    succeeds(workspace.cargo("check", "-p", "exported"))
    workspace.policy(text + EXEMPTION)
    assert "not isolated" in succeeds(workspace.cargo(*build)).stderr
    workspace.policy(text)
    assert_refused(workspace.cargo(*build), cause)


def test_a_dependency_may_also_list_a_library_for_c(workspace: Workspace) -> None:
    workspace.policy(FLOOR)
    assert_isolated(workspace.build("-p", "imports").with_name("imports"))
    assert "Compiling" not in succeeds(workspace.cargo("run", "--release", "-p", "imports")).stderr
    assert_refused(workspace.cargo("build", "--release", "-p", "exported"), "min-safe-percent")


@pytest.mark.parametrize("profile", ["dev", "release"])
@pytest.mark.parametrize("user", ["exported", "careless"])
def test_a_library_cannot_use_protected(workspace: Workspace, user: str, profile: str) -> None:
    def append(path: str, text: str) -> None:
        with (workspace.root / user / path).open("a") as file:
            file.write(text)

    build = ("build", "-p", "exported", "--profile", profile)
    crate = ROOT / "runtime/stockade"
    append("Cargo.toml", f'[dependencies.stockade]\npath = "{crate}"\ndefault-features = false\n')
    append("src/lib.rs", "pub fn wrap<T>(it: T) -> impl Sized { stockade::Protected::new(it) }\n")
    succeeds(workspace.cargo(*build))
    append("src/lib.rs", "#[inline(never)] pub fn key() { drop(wrap(7)) }\n")
    assert_refused(workspace.cargo(*build), f"`{user}` uses `Protected`", "build an executable")
    workspace.policy(EXEMPTION.replace("dev", profile))
    succeeds(workspace.cargo(*build))
