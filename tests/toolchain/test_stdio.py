"""What libc and the kernel write through formats, streams and message headers, with no gate."""

import re
import signal
from pathlib import Path

import pytest
from support import VIOLATION, Result, built, isolating, run, stock, succeeds, without_keys

PACKAGE = Path(__file__).parent / "stdio"


def scenarios(source: str) -> list[str]:
    return re.findall(r"SCENARIO\((\w+)", (PACKAGE / "c" / source).read_text())


#: These bugs change only what the call has already copied.
CONTAINED = [
    *("n_into_format", "output_into_format", "scan_into_format"),
    *("receive_two", "receive_two_by_number"),
]
#: No checked call is under way when these are found.
WITHOUT_A_LINE = ["flush_at_exit", "thread_id_address"]
STOPPED = [name for name in scenarios("bugs.c") if name not in CONTAINED] + ["rust_n", "rust_scan"]


def program(toolchain: Path) -> Path:
    return built(PACKAGE, toolchain) / "stdio"


def control(name: str) -> Result:
    return run(program(stock()), name, stdin="input")


def isolated(name: str, *launcher: Path) -> Result:
    return run(*launcher, program(isolating()), name, stdin="input")


@pytest.mark.parametrize("name", STOPPED)
def test_bug_is_stopped(name: str) -> None:
    assert "victim corrupted" in control(name).stdout
    result = isolated(name, without_keys())
    assert result.returncode == -signal.SIGABRT
    assert "victim" not in result.stdout
    (report,) = [line for line in result.stderr.splitlines() if line.startswith(VIOLATION)]
    assert name in WITHOUT_A_LINE or re.search(r" at \S*(bugs\.c|main\.rs):\d+", report)


@pytest.mark.parametrize("name", CONTAINED)
def test_bug_is_contained(name: str) -> None:
    assert "victim corrupted" in control(name).stdout
    assert succeeds(isolated(name, without_keys())).stdout == "victim intact\n"


@pytest.mark.parametrize("name", [*scenarios("correct.c"), "rust"])
def test_correct_use_behaves_as_under_stock(name: str) -> None:
    expected = succeeds(control(name))
    assert expected.stdout
    # With keys, libc's handler for a cancellation cannot run on the safe stack.
    for launcher in [[without_keys()]] if name == "cancellation" else [[], [without_keys()]]:
        result = succeeds(isolated(name, *launcher))
        assert result.stdout == expected.stdout
        assert re.sub(r"stockade: warning: .*\n", "", result.stderr) == expected.stderr
