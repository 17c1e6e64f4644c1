"""Runs many commands where there are protection keys: here, or else in one boot of the guest."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

Result = subprocess.CompletedProcess[str]
PKUVM = Path(__file__).parents[2] / "tools/pkuvm"


def _run(command: Sequence[str]) -> tuple[int, str, str]:
    env = os.environ | {"RUST_BACKTRACE": "0"}
    try:
        done = subprocess.run(
            command, env=env, capture_output=True, errors="replace", timeout=600, check=False
        )
    except subprocess.TimeoutExpired:
        return 124, "", "timed out"
    return done.returncode, done.stdout, done.stderr


def run_with_keys(commands: Sequence[Sequence[str]]) -> list[Result]:
    if "ospke" in Path("/proc/cpuinfo").read_text().split() and not os.environ.get("USE_GUEST"):
        outcomes = [_run(command) for command in commands]
    else:
        inside = [sys.executable, __file__, json.dumps(commands)]
        printed = subprocess.check_output([PKUVM, "--timeout", "1800", "--", *inside])
        outcomes = json.loads(printed)
    return [
        subprocess.CompletedProcess(command, *outcome)
        for command, outcome in zip(commands, outcomes, strict=True)
    ]


if __name__ == "__main__":
    print(json.dumps([_run(command) for command in json.loads(sys.argv[1])]))
