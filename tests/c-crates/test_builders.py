"""C and C++ are confined however a crate builds them, with no protection keys."""

import signal
from pathlib import Path

import pytest
from support import Workspace, assert_violation, run, succeeds

SOURCE = Path(__file__).parent / "builders"
#: Each way of writing, and the file that the report must name.
WRITERS = {
    "plain": "c/plain.c:4",
    "libc": "strncpy",
    "kernel": "c/plain.c:14",
    "unoptimised": "c/unoptimised.c:5",
    "warning": "c/warns.c:4",
    "c++": "c/classes.cpp:10",
    "cmake": "put.c:1",
}


def test_builders(tmp_path: Path, subtests: pytest.Subtests) -> None:
    """One test, because each worker would otherwise build both programs again."""
    control = Workspace.copy_to(tmp_path / "control", SOURCE).with_stock().build("--locked")
    workspace = Workspace.copy_to(tmp_path / "isolated", SOURCE)
    log = succeeds(workspace.cargo("build", "--release", "--locked")).stderr
    isolated = workspace.root / "target/release/app"

    for writer, place in WRITERS.items():
        with subtests.test(writer):
            assert succeeds(run(control, writer, "aimed")).stdout == "secret corrupted\n"
            assert succeeds(run(isolated, writer)).stdout == "secret intact\n"
            stopped = run(isolated, writer, "aimed")
            assert_violation(stopped)
            # A gate's fault could not name a line of C.
            assert place in stopped.stderr

    with subtests.test("return addresses are out of reach"):
        assert run(control, "smash").returncode in (-signal.SIGSEGV, -signal.SIGABRT)
        assert succeeds(run(isolated, "smash")).stdout == "returned 17\nsecret intact\n"

    with subtests.test("what clang cannot confine still works, and is named"):
        assert succeeds(run(isolated, "fallback")).stdout == "42\nsecret intact\n"
        named = {line.split("warning: ")[-1] for line in log.splitlines() if "stockade: " in line}
        assert named == {
            "c/assembly.S is treated as a binary library: it is assembly",
            "c/gcc_only.c is treated as a binary library: clang cannot build it: "
            "function definition is not allowed here",
        }
