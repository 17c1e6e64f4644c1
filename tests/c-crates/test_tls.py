"""rustls on ring, whose C gets checks and whose assembly gets gates."""

from pathlib import Path

from foreign.batch import run_with_keys
from support import built, isolating, run, stock, succeeds

SOURCE = Path(__file__).parent / "tls"


def test_handshakes():
    expected = succeeds(run(built(SOURCE, stock()) / "app")).stdout
    assert "TLS13" in expected and "TLS_ECDHE" in expected
    program = built(SOURCE, isolating()) / "app"
    assert " __stockade_confined.ring_core" in succeeds(run("nm", program)).stdout
    assert succeeds(run(program)).stdout == expected
    [keyed] = run_with_keys([[str(program)]])
    assert (succeeds(keyed).stdout, keyed.stderr) == (expected, "")
