"""Writes by libc and the kernel are stopped on a CPU without protection keys."""

import re
from pathlib import Path

from support import assert_violation, isolating, run, stock, succeeds, without_keys

SOURCE = Path(__file__).with_name("libc_escapes.rs")
CALLS = re.findall(r'(?m)^ +"(\w+)" =>', SOURCE.read_text())


def build(toolchain, folder):
    flags = ["--edition=2024", "-O", "-Cstrip=debuginfo"]
    succeeds(run(toolchain / "bin/rustc", *flags, SOURCE, cwd=folder))
    return folder / SOURCE.stem


# One test, so that parallel workers do not each build the program.
def test_each_call_is_confined(tmp_path_factory):
    control = build(stock(), tmp_path_factory.mktemp("stock"))
    isolated = build(isolating(), tmp_path_factory.mktemp("isolated"))
    assert CALLS
    for call in CALLS:
        print(call)
        assert run(control, call, "aimed").stdout == "victim corrupted\n"
        assert_violation(run(without_keys(), isolated, call, "aimed"))
        assert succeeds(run(without_keys(), isolated, call)).stderr == ""
        assert succeeds(run(isolated, call)).stderr == ""
