"""The row of the service in tests/service: the CPU time that it takes for its users' requests."""

import ctypes
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from .. import files, released, service, toolchain
from ..config import TOOLCHAIN, Failure
from ..shell import clean_environment, run, say
from ..store import obtain
from . import allocator, builds, proof, timing
from .builds import BASELINE, CHECK
from .results import Result
from .suites import SERVICE
from .timing import Contest, Pace, Sample

NAME = "requests"
TARGET = 1.05
#: An iteration is one user's visit. Each turn has one request that goes on over TLS.
PACE = Pace(service.USERS_PER_QUESTION, 9)


def _cpu_clock(process: int) -> int:
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(process, ctypes.byref(clock))
    return clock.value


@dataclass(frozen=True)
class Side:
    program: Path
    site: service.Site

    @contextmanager
    def started(self, iterations: int) -> Iterator[Iterator[Sample]]:
        def turn() -> Sample:
            before = time.clock_gettime_ns(clock)
            for number in range(iterations):
                running.visit(number)
            spent = time.clock_gettime_ns(clock) - before
            status = Path(f"/proc/{running.process}/status").read_text()
            peak, last = map(int, re.findall(r"Vm(?:HWM|RSS):\s*(\d+)", status))
            return Sample(spent, 0, peak, last)

        with service.serving(self.program, self.site, timing.on_one_cpu()) as running:
            clock = _cpu_clock(running.process)
            turn()
            yield (turn() for _ in count())


def _build(variant: str) -> Path:
    say(f"Building the service ({variant})")
    target = builds.FOLDER / "target" / f"service-{variant}"
    command = ["rustc", "--release", "--locked", "--quiet", f"--target-dir={target}"]
    if variant == CHECK:
        cargo, env = TOOLCHAIN / "bin/cargo", toolchain.environment(clean_environment())
    else:
        cargo, env = released.cargo(), released.environment() | builds.c_compilers()
        env |= {"CARGO_PROFILE_RELEASE_LTO": "fat", "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "1"}
        command += ["--", f"-Clink-arg={allocator.product().path / allocator.BEHIND_VAULTS}"]
    run(cargo, *command, cwd=service.PACKAGE, env=env)
    kept = builds.FOLDER / "bin" / variant / service.PROGRAM
    files.copy(target / "release" / service.PROGRAM, kept)
    return kept


def _stops_wild_write(side: Side) -> bool:
    with service.serving(side.program, side.site) as running:
        survives = running.survives_write_to("limits")
    return not survives and proof.VIOLATION in running.log.read_text()


def measure(rounds: int) -> Result:
    obtain(released.stock(), allocator.product())
    programs = {variant: _build(variant) for variant in (BASELINE, CHECK)}
    proof.require_strict(programs[CHECK], CHECK)
    with service.site_in(files.fresh(builds.FOLDER / "site")) as site:
        sides = {variant: Side(program, site) for variant, program in programs.items()}
        if [*map(_stops_wild_write, sides.values())] != [False, True]:
            raise Failure("a wild write must go through in the baseline's service, and only there")
        say("Timing the service")
        result = Result.timed(SERVICE, Contest(NAME, sides, PACE).play(rounds))
    result.time_target = TARGET
    return result
