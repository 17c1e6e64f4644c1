"""Counts instructions and allocations with callgrind, in the executables that were timed."""

import json
import re
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ..config import Failure
from ..shell import capture
from .timing import Side, environment

ATTEMPTS = 50
ALLOCATING = "malloc|calloc|memalign|aligned_alloc|posix_memalign|alloc|alloc_zeroed"
#: Each way to the safe heap's `malloc` ends in one function, which has two names.
#: That holds for a program without domains or vaults, as the counted ones are.
SAFE_HEAP = re.compile(rf"safe_mi_malloc|__stockade_(safe|held)_({ALLOCATING})")
UNSAFE_HEAP = re.compile(rf"(__stockade_(unsafe|arena\d+)_)?({ALLOCATING})")


def _share(safe: int, unsafe: int) -> float | None:
    return safe / (safe + unsafe) if safe + unsafe else None


@dataclass(frozen=True)
class Profile:
    """The timed part of one run, in user mode and on all threads."""

    instructions: int
    calls: Counter[str]

    @staticmethod
    def parse(text: str) -> "Profile":
        calls: Counter[str] = Counter()
        for callee, count in re.findall(r"^cfn=(.*)\ncalls=(\d+)", text, re.MULTILINE):
            calls[callee] += int(count)
        return Profile(int(re.findall(r"^totals: (\d+)", text, re.MULTILINE)[0]), calls)

    def safe_heap_share(self) -> float | None:
        safe, unsafe = (
            sum(count for name, count in self.calls.items() if heap.fullmatch(name))
            for heap in (SAFE_HEAP, UNSAFE_HEAP)
        )
        return _share(safe, unsafe)

    def safe_stack_share(self, slots: dict[str, list[int]]) -> float | None:
        """Each call of a function allocates all of its slots."""
        safe, unsafe = (
            sum(self.calls[function] * counts[kind] for function, counts in slots.items())
            for kind in (0, 1)
        )
        return _share(safe, unsafe)


@dataclass(frozen=True)
class Census:
    """What llvm-passes/lower/Census.h says of a program's Rust code."""

    slots: dict[str, list[int]]
    tests: int
    redirects: int

    @staticmethod
    def of(program: Path) -> "Census":
        return Census(**json.loads(Path(f"{program}.stockade.census").read_text()))

    def branch_free_share(self) -> float | None:
        return _share(self.redirects, self.tests)


def profile(side: Side, iterations: int) -> Profile:
    options = [
        *("--tool=callgrind", "--fair-sched=yes", "--demangle=no", "--separate-recs=1"),
        *("--compress-strings=no", "--zero-before=*begin_counting*"),
        "--dump-before=*end_counting*",
    ]
    with tempfile.TemporaryDirectory() as folder:
        options.append(f"--callgrind-out-file={folder}/counts")
        # Callgrind gives up if a signal handler moves to a higher stack. Whether the safe stack is
        # the higher one is a matter of chance.
        for _ in range(ATTEMPTS):
            ended = capture("valgrind", *options, *side.command(iterations), env=environment())
            if "post_signal" not in ended.stderr:
                break
        if ended.returncode != 0:
            raise Failure(f"callgrind failed on `{side.workload}`:\n{ended.stderr}")
        return Profile.parse(Path(folder, "counts.1").read_text(errors="replace"))
