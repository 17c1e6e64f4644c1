"""A vault with shared, changing state, beside each kind of global allocator."""

import signal
from pathlib import Path

import pytest
from support import built, isolating, run, stock, succeeds

PACKAGE = Path(__file__).parent / "vaults"


@pytest.mark.parametrize(
    ("toolchain", "allocator"),
    [
        *((isolating, it) for it in ("system", "mimalloc", "wrapped")),
        *((stock, it) for it in ("system", "wrapped")),
    ],
)
def test_a_shared_table_cannot_be_read_from_outside(toolchain, allocator):
    program = built(PACKAGE, toolchain()) / f"with_{allocator}"
    assert succeeds(run(program, "exposed")).stdout == "token 1999\nt\n"
    result = run(program)
    assert result.stdout == "token 1999\n"
    assert result.returncode == -(signal.SIGSEGV if toolchain is stock else signal.SIGABRT)


def test_stock_rust_names_the_wrapper_that_it_needs():
    assert "`stockade::VaultAware`" in run(built(PACKAGE, stock()) / "with_mimalloc").stderr
