"""Configuration for lit, which `./x.py test solver` runs with the parameters read below."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any

import lit.formats  # type: ignore[import-not-found]

# lit executes this file with both names already defined.
config: Any = globals()["config"]
params: dict[str, str] = globals()["lit_config"].params

here = Path(__file__).parent
solver = shlex.quote(params["solver"])
# The oracle needs the libraries that come with the solver.
svf = Path(params["solver"]).parent / "svf"
oracle = shlex.join([f"{svf}/ld-linux-x86-64.so.2", "--library-path", str(svf), params["oracle"]])
cover = [sys.executable, f"{here}/oracle/cover.py", "--solver", solver, "--oracle", oracle]

config.name = "solver"
config.test_format = lit.formats.ShTest()
config.suffixes = [".flow", ".test"]
config.test_source_root = str(here)
config.test_exec_root = params["output"]
config.environment["PATH"] = os.pathsep.join([params["llvm_bin"], os.environ["PATH"]])
config.substitutions += [
    ("%solver", solver),
    ("%oracle", oracle),
    ("%cover", shlex.join(cover)),
    ("%python", sys.executable),
    # Whole lines, so that a set with one member too many does not pass.
    ("%check", "FileCheck --match-full-lines %s"),
]
