"""clang-tidy. It is slow, so a file that passed is not checked again until it changes."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .. import files, passes, solver, system
from ..config import ROOT, settings
from ..store import obtain, work_dir
from .checks import Check


def with_headers(source: Path, headers: list[Path]) -> list[Path]:
    """`source` and the project's headers that it includes, directly or not."""
    found = [source]
    for path in found:
        for name in re.findall(r'(?m)^#include "(?:\.\./)*(.+)"', path.read_text()):
            found += [new for new in headers if new.match(name) and new not in found]
    return found


def checks(project_files: list[Path]) -> Iterator[Check]:
    obtain(*solver.needs())
    headers = [path for path in project_files if path.suffix in (".h", ".def", ".inc")]
    for built in (passes.project(), solver.project()):
        definitions = {**built.definitions, "CMAKE_DISABLE_PRECOMPILE_HEADERS": "ON"}
        project = replace(built, name=f"tidy-{built.name}", definitions=definitions)
        project.configure()
        setup = [ROOT / ".clang-tidy", project.source / "CMakeLists.txt"]
        for entry in json.loads((project.tree / "compile_commands.json").read_text()):
            source = Path(entry["file"])
            inputs = [settings()["llvm"]["version"], *setup, *with_headers(source, headers)]
            yield Check(
                f"clang-tidy {source.relative_to(ROOT)}",
                [system.llvm_tool("clang-tidy"), "--quiet", "-p", project.tree, source],
                verdict=work_dir("clang-tidy") / files.digest(inputs, ROOT),
            )
