"""What a `Protected` value owns is out of reach even of a pointer that may write held memory."""

from pathlib import Path

from support import assert_violation, built, isolating, run, stock, succeeds

PACKAGE = Path(__file__).parent / "guarded"


def aim(toolchain, victim):
    return run(built(PACKAGE, toolchain()) / "guarded", victim)


def test_only_the_writes_that_are_meant_for_it_enter():
    assert succeeds(aim(isolating, "nothing")).stdout == "1 1\n"
    assert succeeds(aim(stock, "protected")).stdout == "1 11\n"
    assert succeeds(aim(isolating, "plain")).stdout == "11 1\n"
    stopped = aim(isolating, "protected")
    assert_violation(stopped)
    assert "(a `Protected` value) through a suspect pointer" in stopped.stderr
