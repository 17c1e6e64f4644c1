"""Formatters and linters, over all of the project's code."""

import sys
from collections.abc import Iterator
from pathlib import Path

from .. import files, released, runtime, rustc, system
from ..config import BUILD, ROOT
from ..shell import output
from ..store import obtain
from . import packages, python_tools, tidy
from .checks import Check, Options

CLIPPY = ("-Dwarnings", "-Dclippy::undocumented_unsafe_blocks")
UI = ROOT / "tests/ui"


def checks(options: Options) -> list[Check]:
    obtain(released.stock(), rustc.product(), python_tools.product())
    everything = packages.project_files()
    found = [
        Check("layers", [sys.executable, "-B", "-m", "xpy.testing.layers"], ROOT / "tools"),
        *_python(everything, options.bless),
        *_rust_packages(options.bless),
        *_ui_programs(options.bless),
        _clang_format(everything, options.bless),
        *tidy.checks(everything),
    ]
    return [check for check in found if options.filter in check.name]


def _is_python(path: Path) -> bool:
    script = not path.suffix and path.read_bytes().startswith(b"#!/usr/bin/env python")
    return script or path.suffix == ".py"


def _python(everything: list[Path], bless: bool) -> Iterator[Check]:
    code, env = list(filter(_is_python, everything)), python_tools.environment()
    ruff = python_tools.product().path / "bin/ruff"
    yield Check("ruff check", [ruff, "check", *code], env=env)
    yield Check("ruff format", [ruff, "format", *([] if bless else ["--diff"]), *code], env=env)
    source = [path for path in code if not {"test", "tests"} & {*path.relative_to(ROOT).parts}]
    yield Check("mypy", [sys.executable, "-m", "mypy", *source], env=env)


def _rust_packages(bless: bool) -> Iterator[Check]:
    for folder in packages.folders():
        name, env = folder.relative_to(ROOT), packages.environment(folder)
        fmt = ["fmt", *packages.selection(folder, "--all"), *([] if bless else ["--check"])]
        yield Check(f"rustfmt {name}", [released.cargo(), *fmt], folder, env)
        clippy = [
            "clippy",
            "--locked",
            *packages.selection(folder, "--workspace"),
            "--all-targets",
            "--",
            *CLIPPY,
        ]
        yield Check(f"clippy {name}", [released.cargo(), *clippy], folder, env)
        if folder == runtime.SOURCE:
            clippy.insert(1, "--features=library")
            clippy.insert(1, "--no-default-features")
            yield Check(f"clippy {name} for libraries", [released.cargo(), *clippy], folder, env)


def _ui_programs(bless: bool) -> Iterator[Check]:
    """These belong to no package, since each is compiled with flags of its own."""
    tools, out = released.stock().path / "bin", files.fresh(BUILD / "lint-ui")
    programs = [path for path in UI.glob("*/*.rs") if path.parent.name != "src"]
    fmt = ["--edition=2024", *([] if bless else ["--check"])]
    yield Check("rustfmt tests/ui programs", [tools / "rustfmt", *fmt, *programs])
    common = ["--edition=2024", "--emit=metadata", f"-L{out}"]
    libraries = list(UI.glob("auxiliary/*.rs"))
    for library in libraries:
        output(tools / "rustc", *common, "--crate-type=lib", "--out-dir", out, library)
    common += [f"--extern={library.stem}" for library in libraries]
    for path in sorted(programs):
        kind = "lib" if path in libraries else "bin"
        flags = [*common, f"--crate-type={kind}", f"--out-dir={out / path.parent.name}", *CLIPPY]
        yield Check(f"clippy {path.relative_to(ROOT)}", [tools / "clippy-driver", *flags, path])


def _clang_format(everything: list[Path], bless: bool) -> Check:
    code = [path for path in everything if path.suffix in (".c", ".cpp", ".h")]
    mode = ["-i"] if bless else ["--dry-run", "--Werror"]
    return Check("clang-format", [system.llvm_tool("clang-format"), *mode, *code])
