"""The cold paths of checks save only the SSE registers, and libc's routines change wider ones."""

import re
from pathlib import Path

from support import built, isolating, run, succeeds

from xpy import system

PACKAGE = Path(__file__).parent / "parity"
#: The middle of the runtime's `call_keeping_sse`.
KEEPING_SSE = r"movaps\t%xmm15, 0xf0\(%rsp\)\n.*\tcallq\t0x\w+ <(.*)>"
JUMP = r"(?m)\t(?:callq|j[a-z]+)\t(?:0x\w+ <(.*?)(?:\+0x\w+)?>$|(\*.*%rip.*))"


def test_they_call_nothing_outside_the_runtime():
    options = ("--disassemble", "--demangle", "--no-show-raw-insn", "--section=stockade_runtime")
    program = built(PACKAGE, isolating()) / "parity"
    listing = succeeds(run(system.llvm_tool("llvm-objdump"), *options, program)).stdout
    functions = dict(re.findall(r"(?ms)^[0-9a-f]+ <([^\n]*)>:\n(.*?)\n\n", listing))
    reached = set(re.findall(KEEPING_SSE, listing))
    assert len(reached) >= 3
    pending = list(reached)
    while pending:
        caller = pending.pop()
        callees = {direct or other for direct, other in re.findall(JUMP, functions[caller])}
        # A panic does not return.
        new = {it for it in callees - reached if not re.match("core::.*(panic|fail)", it)}
        assert new <= functions.keys(), caller
        reached |= new
        pending += new
