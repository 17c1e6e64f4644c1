"""clang-tidy. It is slow, so a file that passed is not checked again until it changes."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .. import files, passes, runtime, solver, system
from ..config import ROOT, settings
from ..shell import Word
from ..store import obtain, work_dir
from .checks import Check


def with_headers(source: Path, headers: list[Path]) -> list[Path]:
    """`source` and the project's headers that it includes, directly or not."""
    found = [source]
    for path in found:
        for name in re.findall(r'(?m)^#include "(?:\.\./)*(.+)"', path.read_text()):
            found += [new for new in headers if new.match(name) and new not in found]
    return found


def _heap_additions() -> Check:
    """They are compiled only as part of mimalloc, whose own code is not ours to lint."""
    upstream, whole = runtime.mimalloc_source(), work_dir("clang-tidy") / "static.c"
    files.copy(upstream / "src/static.c", whole)
    ours = runtime.HEAP_ADDITIONS
    command: list[Word] = [system.llvm_tool("clang-tidy"), "--quiet", whole]
    command += [f"--config-file={ROOT / '.clang-tidy'}", f"--header-filter={re.escape(str(ours))}"]
    command += ["--", *(f"-D{name}={value}" for name, value in runtime.HEAP_OPTIONS.items())]
    command += [f"-I{ours}", f"-isystem{upstream}/src", f"-isystem{upstream}/include"]
    return Check(f"clang-tidy {ours.relative_to(ROOT)}", command)


def checks(project_files: list[Path]) -> Iterator[Check]:
    yield _heap_additions()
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
