"""rustc's profile keeps the busiest functions, whole."""

import lzma

from xpy import profile, rustc

HEADER = "# IR level Instrumentation Flag\n:ir\n"


def record(name, *counts, targets=""):
    numbers = "\n".join(map(str, counts))
    start = f"{name}\n# Func Hash:\n99999\n# Num Counters:\n{len(counts)}"
    return f"{start}\n# Counter Values:\n{numbers}{targets}"


def test_keeps_the_functions_with_the_highest_counts():
    calls = "\n# Num Value Kinds:\n1\n# ValueKind = IPVK_IndirectCallTarget:\n0\n1\n1\nhot:5000"
    hot, warm = record("hot", 1, 70), record("warm", 30, 30, targets=calls)
    whole = HEADER + "\n\n".join([warm, record("cold", 50, targets=calls), hot]) + "\n\n"
    assert profile.abridged(whole, 2) == f"{HEADER}{hot}\n\n{warm}\n"


def test_the_stored_profile_is_what_the_command_would_keep():
    stored = lzma.decompress(rustc.PROFILE.read_bytes()).decode()
    assert stored.count("# Func Hash:") == profile.FUNCTIONS_KEPT
    assert profile.abridged(stored, profile.FUNCTIONS_KEPT) == stored
