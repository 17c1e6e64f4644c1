"""Configuration for lit, which the `check` target runs with the parameters read below."""

import os
import sys
from pathlib import Path
from typing import Any

import lit.formats  # type: ignore[import-not-found]

# lit executes this file with both names already defined.
config: Any = globals()["config"]
params: dict[str, str] = globals()["lit_config"].params

config.name = "stockade"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".c", ".cpp"]
config.excludes = ["Inputs"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = params["output"]
config.environment["PATH"] = os.pathsep.join([params["llvm_bin"], os.environ["PATH"]])
config.environment["ABI_JSON"] = str(Path(params["abi"]) / "abi.json")
# x.py names the solver. CMake's `check` target takes the toolchain's.
solver = params.get("solver", Path(__file__).parents[2] / "build/toolchain/lib/stockade/solver")
config.substitutions += [
    ("%classify", f"%opt -passes=stockade-classify '-stockade-option=solver={solver}'"),
    ("%opt", f"opt -load-pass-plugin={params['plugin']} -S"),
    ("%python", sys.executable),
    ("%confined-cc", f"env STOCKADE_CONFINE_C=1 clang -fpass-plugin={params['plugin']}"),
]
