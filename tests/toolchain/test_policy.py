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
