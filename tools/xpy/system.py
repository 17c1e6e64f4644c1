"""What must be on the machine itself: the platform, Debian's packages and LLVM."""

import os
import platform
import shutil
from functools import cache
from pathlib import Path

from .config import Failure, settings
from .shell import output, run, say


def require(*groups: str) -> None:
    """Install whatever is missing from these `[system]` groups of config.toml."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise Failure("Stockade needs x86-64 Linux with glibc; use a machine or VM that has it")
    probes = {
        name: probe for group in groups for name, probe in settings()["system"][group].items()
    }
    if absent := [name for name, probe in probes.items() if not _present(probe)]:
        install(absent)
    wanted, found = settings()["llvm"]["version"], llvm("version")
    if found != wanted:
        raise Failure(f"LLVM is {found}, not {wanted}; set LLVM_CONFIG to that one's llvm-config")


def llvm_config() -> str | None:
    return shutil.which(os.environ.get("LLVM_CONFIG") or settings()["llvm"]["config"])


@cache
def llvm(question: str) -> str:
    if not (program := llvm_config()):
        raise Failure("llvm-config was not found; set LLVM_CONFIG to its path")
    return output(program, f"--{question}")


def llvm_tool(name: str) -> Path:
    return Path(llvm("bindir"), name)


def _present(probe: str) -> bool:
    if "{llvm}" in probe:
        return bool(llvm_config()) and Path(probe.format(llvm=llvm("prefix"))).exists()
    return Path(probe).exists() if "/" in probe else bool(shutil.which(probe))


def _as_root(remedy: str) -> list[str]:
    if os.geteuid() == 0:
        return []
    if not shutil.which("sudo"):
        raise Failure(remedy)
    return ["sudo"]


@cache
def refresh_apt() -> None:
    remedy = "apt's package lists could not be refreshed; run `apt-get update` as root"
    run(*_as_root(remedy), "apt-get", "update", "-qq", remedy=remedy)


def install(packages: list[str]) -> None:
    names = " ".join(packages)
    if not shutil.which("apt-get"):
        raise Failure(
            f"install your system's equivalents of Debian's {names} (and set LLVM_CONFIG)"
        )
    remedy = f"some packages are missing; run `apt-get install {names}` as root"
    root = _as_root(remedy)
    say(f"Installing with apt (up to 2 min): {names}")
    refresh_apt()
    command = ["apt-get", "install", "-y", "-q", "--no-install-recommends", *packages]
    run(*root, "env", "DEBIAN_FRONTEND=noninteractive", *command, remedy=remedy)
