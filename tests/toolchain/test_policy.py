"""stockade.toml."""

from pathlib import Path

import pytest
from support import (
    Workspace,
    assert_exposed,
    assert_isolated,
    assert_refused,
    isolating,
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


def is_isolated(file: Path) -> bool:
    return run(isolating() / "bin/cargo-stockade", "stockade", "inspect", file).returncode == 0


@pytest.mark.parametrize(
    ("text", "cause"), [('ffi = "require"\n', "require"), ('confinement = "segue"\n', "segue")]
)
def test_a_library_cannot_have_the_process(workspace: Workspace, text: str, cause: str) -> None:
    build = ("build", "-p", "exported")
    workspace.policy(text + EXEMPTION)
    assert "not isolated" in succeeds(workspace.cargo(*build)).stderr
    workspace.policy(text)
    assert_refused(workspace.cargo(*build), cause, "`exported`", "its host owns the process")
    succeeds(workspace.cargo("check", "-p", "exported"))


def test_a_library_meets_a_floor_or_fails(workspace: Workspace) -> None:
    alone = ("rustc", "-p", "exported", "--release")
    workspace.policy(FLOOR.replace("1", "100"))
    assert_refused(workspace.cargo(*alone, "--crate-type=cdylib"), "stockade.toml asks for 100%")
    assert_refused(workspace.cargo(*alone, "--crate-type=dylib"), "min-safe-percent", "the dylib ")


def test_a_library_that_is_only_a_by_product_is_not_isolated(workspace: Workspace) -> None:
    workspace.policy(FLOOR)
    assert_isolated(workspace.build("-p", "imports").with_name("imports"))
    assert not is_isolated(workspace.root / "target/release/deps/libexported.so")
    assert "Compiling" not in succeeds(workspace.cargo("run", "--release", "-p", "imports")).stderr
    assert is_isolated(workspace.build("-p", "exported").with_name("libexported.so"))


def use_stockade_crate(workspace: Workspace, user: str, code: str, features: str = "") -> None:
    crate = ROOT / "runtime/stockade"
    dependency = f'[dependencies.stockade]\npath = "{crate}"\n{features}'
    for path, text in (("Cargo.toml", dependency), ("src/lib.rs", code)):
        with (workspace.root / user / path).open("a") as file:
            file.write(text)


def test_a_library_cannot_have_a_vault(workspace: Workspace) -> None:
    code = '#[unsafe(no_mangle)] extern "C" fn key() { drop(stockade::Vault::new(vec![7])) }\n'
    use_stockade_crate(workspace, "exported", code)
    refused = workspace.cargo("rustc", "-p", "exported", "--crate-type=cdylib")
    assert_refused(refused, "`exported` uses a `Vault`", "isolate = false")


@pytest.mark.parametrize("profile", ["dev", "release"])
@pytest.mark.parametrize("user", ["exported", "careless"])
def test_a_dylib_cannot_use_protected(workspace: Workspace, user: str, profile: str) -> None:
    build = ("rustc", "-p", "exported", "--crate-type=dylib", "--profile", profile)
    code = "pub fn wrap<T>(it: T) -> impl Sized { stockade::Protected::new(it) }\n"
    use_stockade_crate(workspace, user, code, "default-features = false\n")
    succeeds(workspace.cargo(*build))
    with (workspace.root / user / "src/lib.rs").open("a") as file:
        file.write("#[inline(never)] pub fn key() { drop(wrap(7)) }\n")
    assert_refused(workspace.cargo(*build), f"`{user}` uses `Protected`", "build an rlib")
    workspace.policy(EXEMPTION.replace("dev", profile))
    succeeds(workspace.cargo(*build))
