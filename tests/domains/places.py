"""Where a scenario can run.

| Place | Toolchain | Back end | Machine |
|---|---|---|---|
| `stock` | released | process | this one, with its keys hidden |
| `keyless` | ours | process | the same |
| `keys` | ours | keys | this one, or the guest if it has no keys or `--guest` is given |
| `process` | ours | process | this one |
| `guest-keys`, `guest-process` | ours | as named | the guest |

The last three are used only if `$DOMAINS_MATRIX` is set.
"""

import json
import os
import subprocess
import sys
from collections.abc import Sequence

from foreign import batch
from support import Result, run, succeeds

from xpy import system

IS_MATRIX = bool(os.environ.get("DOMAINS_MATRIX"))
KEYLESS = ["stock", "keyless"]
PROCESS = [*KEYLESS, *["process", "guest-process"] * IS_MATRIX]
KEYS = ["keys", *["guest-keys"] * IS_MATRIX]

#: An emulated helper takes 0.1 s of CPU time to start and end, and one scenario has 10,000.
GUEST_SECONDS = 3500


def run_in_guest(*command: str) -> Result:
    system.require("guest")
    return run(batch.PKUVM, "--timeout", str(GUEST_SECONDS), "--", *command)


def run_all_in_guest(commands: Sequence[Sequence[str]]) -> list[Result]:
    """In one boot."""
    printed = succeeds(run_in_guest(sys.executable, batch.__file__, json.dumps(commands))).stdout
    return [
        subprocess.CompletedProcess(command, *outcome)
        for command, outcome in zip(commands, json.loads(printed), strict=True)
    ]
