"""The table of test suites."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from .. import abi, files, passes, released, rustc, solver, system, toolchain, workspace
from ..config import BUILD, ROOT, TOOLCHAIN, Failure
from ..shell import Word
from ..store import obtain
from . import cases, ecosystem, lint, packages, python_tools
from .checks import Check, Options, count_lit, count_summaries, perform

#: What our toolchain compiled for the tests. Another build of it could reuse none of that.
ISOLATED = BUILD / "tests/isolated"

#: For tests that share a costly fixture, such as a boot of the guest.
ONE_PROCESS = "-n0"
#: For tests that print what they measured.
SHOW = "-rP"


@dataclass(frozen=True)
class Suite:
    summary: str
    checks: Callable[[Options], list[Check]]
    needs_toolchain: bool = True
    #: Runs only when it is named.
    long: bool = False
    system: tuple[str, ...] = ()


def _toolchains() -> dict[str, str]:
    obtain(released.stock())
    return {"ISOLATING_TOOLCHAIN": str(TOOLCHAIN), "STOCK_TOOLCHAIN": str(released.stock().path)}


def _pytest(folder: str, *flags: str, with_keys: bool = False) -> Callable[[Options], list[Check]]:
    def checks(options: Options) -> list[Check]:
        obtain(python_tools.product())
        workers = f"-n{len(os.sched_getaffinity(0))}"
        command = [sys.executable, "-m", "pytest", workers, *flags, "-k", options.filter, folder]
        env = python_tools.environment() | _toolchains()
        if with_keys and cases.use_guest(options):
            env["USE_GUEST"] = "1"
        if options.bless:
            env["BLESS"] = "1"
        return [Check(folder, command, env=env, count=count_summaries, measures=SHOW in flags)]

    return checks


def _ecosystem(options: Options) -> list[Check]:
    """A check for each crate, so that each is reported as it ends."""
    test = f"{ecosystem.FOLDER}/test_ecosystem.py::test_own_tests"
    return [
        replace(check, name=f"ecosystem {name}")
        for name in ecosystem.crates()
        if options.filter in name
        for check in _pytest(f"{test}[{name}]", ONE_PROCESS, "--tb=short")(options)
    ]


def _build_time(options: Options) -> list[Check]:
    command: list[Word] = [
        sys.executable,
        ROOT / "benchmarks/build-time/measure.py",
        options.filter,
    ]
    env = released.environment() | {"PYTHONPATH": str(ROOT / "tools")}
    return [Check("build times", command, env=env, measures=True)]


def _lit(name: str, folder: Path, options: Options, **programs: Path) -> list[Check]:
    obtain(solver.product())
    parameters = programs | {
        "solver": solver.product().path / "lib/stockade/solver",
        "llvm_bin": system.llvm("bindir"),
        "output": BUILD / "tests" / name,
    }
    command: list[Word] = [system.llvm_tool("lit"), "--succinct", "--verbose"]
    command += [f"--param={key}={value}" for key, value in parameters.items()]
    command += [f"--filter={options.filter}", folder]
    return [Check(name, command, count=count_lit)]


def _passes(options: Options) -> list[Check]:
    # The same as CMake's `check` target, which would first rebuild a plugin that the cache has.
    obtain(passes.product())
    plugin = passes.product().path / "lib/stockade/passes.so"
    return _lit("lit", passes.SOURCE / "test", options, plugin=plugin, abi=abi.folder())


def _solver(options: Options) -> list[Check]:
    obtain(solver.oracle())
    return _lit("solver", solver.TESTS, options, oracle=solver.oracle().path / "stockade-oracle")


def _has_unit_tests(package: Path) -> bool:
    nested = [member.name for member in workspace.members() if member.parent == package]
    code = (path.read_text() for path in files.sources(package, *nested) if path.suffix == ".rs")
    return not package.is_relative_to(ROOT / "tests") and any("#[test]" in text for text in code)


def _units(options: Options) -> list[Check]:
    obtain(released.stock(), rustc.product())
    return [
        Check(
            f"cargo test {folder.relative_to(ROOT)}",
            [released.cargo(), "test", "--locked", *packages.selection(folder, "--workspace")],
            folder,
            packages.environment(folder) | _toolchains(),
            count_summaries,
        )
        for folder in packages.folders()
        if _has_unit_tests(folder) and options.filter in str(folder.relative_to(ROOT))
    ]


def _ui(options: Options) -> list[Check]:
    arguments = [*(["--bless"] if options.bless else []), *filter(None, [options.filter])]
    command: list[Word] = [released.cargo(), "run", "--quiet", "--locked", "--", *arguments]
    env = (
        packages.environment(lint.UI)
        | _toolchains()
        | {"UI_OUTPUT": str(ISOLATED / "ui"), "RUST_LIB_BACKTRACE": "0"}
    )
    return [Check("ui", command, lint.UI, env, count_summaries)]


SUITES = {
    "lint": Suite(
        "rustfmt, clippy, clang-format, clang-tidy, ruff, mypy and the order of layers",
        lint.checks,
        needs_toolchain=False,
        system=("foreign",),
    ),
    "xpy": Suite("x.py itself", _pytest("tests/x"), needs_toolchain=False),
    "lit": Suite("each LLVM pass alone", _passes, needs_toolchain=False),
    "solver": Suite("the solver alone, and against SVF's own", _solver, needs_toolchain=False),
    "units": Suite("each Rust package's own tests", _units),
    "ui": Suite("one behaviour per file, with its expected output", _ui),
    "cases": Suite("whole programs: known bugs, and correct code", cases.checks),
    "server": Suite(
        "what stays safe beside tokio and hyper", partial(cases.checks, long=True), long=True
    ),
    "toolchain": Suite("cargo, rustup and stockade.toml", _pytest("tests/toolchain")),
    "foreign": Suite(
        "binary libraries behind gates",
        _pytest("tests/foreign", ONE_PROCESS, with_keys=True),
        system=("foreign",),
    ),
    "domains": Suite(
        "sandbox! and Vault on both back ends",
        _pytest("tests/domains", ONE_PROCESS, with_keys=True),
        system=("foreign",),
    ),
    "c-builders": Suite(
        "C and C++ from the cc and cmake crates", _pytest("tests/c-crates/test_builders.py")
    ),
    "libraries": Suite(
        "a cdylib and a staticlib in their hosts", _pytest("tests/libraries", ONE_PROCESS)
    ),
    "python": Suite(
        "extensions built with PyO3 and maturin", _pytest("tests/python", ONE_PROCESS), long=True
    ),
    "service": Suite(
        "the state of a service with 136 crates stays out of reach",
        _pytest("tests/service", ONE_PROCESS),
        long=True,
    ),
    "tools": Suite("cargo stockade", _pytest("tests/tools", ONE_PROCESS)),
    "forms": Suite("checks, masks and %gs", _pytest("tests/forms", ONE_PROCESS, "-mquick")),
    "form-cases": Suite(
        "`cases` under the two branch-free forms",
        _pytest("tests/forms", ONE_PROCESS, "-mnot quick", with_keys=True),
        long=True,
    ),
    "short-drill": Suite(
        "the quick part of `drill`", _pytest("tests/drill", ONE_PROCESS, "-mquick")
    ),
    "drill": Suite(
        "how far a changed pointer or length leads, and how far an overflow reaches",
        _pytest("tests/drill", ONE_PROCESS, SHOW, "-mnot quick"),
        long=True,
    ),
    "one-crate": Suite("the quick part of `crates`", _pytest("tests/published", "-mquick")),
    "crates": Suite(
        "published crates' own tests, ripgrep and fd, against stock",
        _pytest("tests/published", ONE_PROCESS, SHOW),
        long=True,
    ),
    "ecosystem": Suite(
        "widely used crates' own tests in release builds, against stock", _ecosystem, long=True
    ),
    "services": Suite(
        "hyper and axum under ten minutes of load, and crates that go round std",
        _pytest("tests/services", ONE_PROCESS, SHOW, with_keys=True),
        long=True,
    ),
    "c-libraries": Suite(
        "SQLite, zstd and zlib from source", _pytest("tests/c-crates/test_libraries.py"), long=True
    ),
    "tls": Suite(
        "rustls on ring", _pytest("tests/c-crates/test_tls.py", with_keys=True), long=True
    ),
    "generated": Suite("seeded programs that pass pointers around", _pytest("tests/generated")),
    "builds": Suite(
        "profiles, flags, linkers and tools", _pytest("tests/builds"), long=True, system=("builds",)
    ),
    "build-time": Suite("prints build times, and how the analysis grows", _build_time, long=True),
    "install": Suite(
        "the tarball and `./x.py install`",
        _pytest("tests/install", ONE_PROCESS),
        long=True,
        system=("install",),
    ),
}


def overview() -> str:
    rows = (
        f"  {name:13}{suite.summary}{' (long)' if suite.long else ''}"
        for name, suite in SUITES.items()
    )
    return "\n".join(["suites:", *rows])


def _drop_stale_output() -> None:
    build_id, stamp = (TOOLCHAIN / toolchain.BUILD_ID).read_text(), ISOLATED / "build-id"
    with files.locked(BUILD / "lock"):
        if not stamp.exists() or stamp.read_text() != build_id:
            files.fresh(ISOLATED)
            stamp.write_text(build_id)


def run(names: Sequence[str], options: Options) -> int:
    if unknown := [name for name in names if name not in SUITES]:
        raise Failure(f"there is no suite `{unknown[0]}`; choose from {', '.join(SUITES)}")
    chosen = names or [name for name, suite in SUITES.items() if not suite.long]
    system.require("build", "test", *(group for name in chosen for group in SUITES[name].system))
    if any(SUITES[name].needs_toolchain for name in chosen):
        toolchain.build()
        _drop_stale_output()
    # One queue for all suites, so that one which uses a single core leaves no other idle.
    total = perform([check for name in chosen for check in SUITES[name].checks(options)])
    print(total)
    return 1 if total.failed or not total.passed else 0
