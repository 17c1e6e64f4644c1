"""SQLite, zstd and zlib, built from source, give the same results as with stock Rust."""

from pathlib import Path

import pytest
from support import Workspace, run, succeeds

SOURCE = Path(__file__).parent / "libraries"


def test_libraries(tmp_path: Path, subtests: pytest.Subtests) -> None:
    """One test, because each worker would otherwise build both programs again."""
    control = Workspace.copy_to(tmp_path / "control", SOURCE).with_stock().build("--locked")
    isolated = Workspace.copy_to(tmp_path / "isolated", SOURCE).build("--locked")
    symbols = succeeds(run("nm", isolated)).stdout

    for library, entry in {
        "zlib": "deflate",
        "zstd": "ZSTD_endStream",
        "sqlite": "sqlite3_step",
    }.items():
        with subtests.test(library):
            arguments = [library, "words.db"] if library == "sqlite" else [library]
            expected = succeeds(run(control, *arguments, cwd=control.parent))
            result = succeeds(run(isolated, *arguments, cwd=isolated.parent))
            assert result.stdout == expected.stdout != ""
            assert f" __stockade_confined.{entry}\n" in symbols
