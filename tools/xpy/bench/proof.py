"""Shows that an executable is protected before it is timed."""

import json
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from subprocess import CompletedProcess

from .. import system
from ..config import TOOLCHAIN, Failure
from ..shell import capture, output
from .builds import CHECK
from .timing import SECONDS_AT_MOST, environment

VIOLATION = "stockade: violation: "


def _stray_write(program: Path, flag: str = "--stray-write") -> CompletedProcess[str]:
    return capture(program, flag, env=environment(), timeout=SECONDS_AT_MOST)


def is_contained(ended: CompletedProcess[str], form: str) -> bool:
    """The default form must report a stray write. The others may redirect it."""
    if ended.returncode == -signal.SIGABRT:
        return VIOLATION in ended.stderr
    return form != CHECK and (ended.returncode, ended.stdout) == (0, "victim intact\n")


def is_strict(policy: Mapping[str, object] | None, form: str) -> bool:
    """Whether the policy has this form, aborts, and excuses no crate or library."""
    wanted = {"violation": "abort", "confinement": form, "trusted": [], "accept": []}
    return policy is not None and all(policy[key] == value for key, value in wanted.items())


def require_strict(program: Path, form: str) -> None:
    inspected = capture(TOOLCHAIN / "bin/cargo-stockade", "inspect", "--format=json", program)
    if not is_strict(json.loads(inspected.stdout)["policy"], form):
        raise Failure(f"{program} was not built with a strict policy and the form `{form}`")


def require_harm(control: Path) -> None:
    if _stray_write(control).stdout != "victim corrupted\n":
        raise Failure(f"the stray write of {control} does no harm, so it proves nothing")


def require_enforcement(program: Path, form: str) -> None:
    require_strict(program, form)
    if not is_contained(_stray_write(program), form):
        raise Failure(f"{program} does not contain its stray write")
    output(TOOLCHAIN / "lib/stockade/verify", f"{program}.stockade.bc")


def require_sanitizer(program: Path) -> None:
    if "AddressSanitizer: heap-buffer-overflow" not in _stray_write(program, "--overflow").stderr:
        raise Failure(f"{program} does not report its overflow")


def require_sandbox(program: Path, entry_points: Sequence[str]) -> None:
    """The sandbox is given no pointer to aim, so the proof is that the library is only there."""
    listing = output(system.llvm_tool("llvm-nm"), "--format=just-symbols", program).split()
    if any(name in listing or f"__wrap_{name}" not in listing for name in entry_points):
        raise Failure(f"{program} calls its library outside the sandbox")
