"""Counts instructions one step at a time, since valgrind hides the protection keys."""

import ctypes
import os
import signal
from pathlib import Path

from .. import system
from ..config import Failure
from ..shell import output
from .timing import Side, environment

TRACE_ME, PEEK_TEXT, PEEK_USER, POKE_TEXT, POKE_USER = 0, 1, 3, 4, 6
CONTINUE, KILL, STEP = 7, 8, 9
#: Its offset in `struct user`.
RIP = 16 * 8
INT3 = 0xCC

_ptrace = ctypes.CDLL(None).ptrace
_ptrace.argtypes, _ptrace.restype = [ctypes.c_long] * 4, ctypes.c_long


def _start(command: list[str]) -> int:
    if child := os.fork():
        return child
    try:
        for stream in (0, 1):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        if _ptrace(TRACE_ME, 0, 0, 0) == 0:
            os.execve(command[0], command, environment())
    finally:
        os._exit(1)


def _await_trap(child: int) -> None:
    _, status = os.waitpid(child, 0)
    if not os.WIFSTOPPED(status) or os.WSTOPSIG(status) != signal.SIGTRAP:
        raise Failure("a program could not be stepped through; is ptrace allowed here?")


def instructions(side: Side, iterations: int) -> int:
    """Those of the timed part, for a workload that has one thread and raises no signal."""
    symbols = output(system.llvm_tool("llvm-nm"), "--defined-only", side.program).splitlines()
    child = _start(side.command(iterations))
    _await_trap(child)
    try:
        base = int(Path(f"/proc/{child}/maps").read_text().partition("-")[0], 16)
        begin, end = (
            base + next(int(line.split()[0], 16) for line in symbols if name in line)
            for name in ("begin_counting", "end_counting")
        )
        code = _ptrace(PEEK_TEXT, child, begin, 0)
        _ptrace(POKE_TEXT, child, begin, code & ~0xFF | INT3)
        _ptrace(CONTINUE, child, 0, 0)
        _await_trap(child)
        _ptrace(POKE_TEXT, child, begin, code)
        _ptrace(POKE_USER, child, RIP, begin)
        steps = 0
        while _ptrace(PEEK_USER, child, RIP, 0) != end:
            _ptrace(STEP, child, 0, 0)
            _await_trap(child)
            steps += 1
        return steps
    finally:
        # Killing it would be wrong if it has been reaped, and this request then does nothing.
        if _ptrace(KILL, child, 0, 0) == 0:
            os.waitpid(child, 0)
