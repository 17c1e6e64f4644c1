from pathlib import Path

import pytest

pytest.register_assert_rewrite("own_tests", "support")

from support import Workspace  # noqa: E402


@pytest.fixture
def workspace(tmp_path: Path) -> Workspace:
    return Workspace.copy_to(tmp_path / "crates")


@pytest.fixture(scope="session")
def app(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The isolated program with default settings, for tests that only run it."""
    return Workspace.copy_to(tmp_path_factory.mktemp("app") / "crates").build()
