"""Hashing, linking and mirroring files."""

import fcntl
import filecmp
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .shell import say

GENERATED = {"target", "__pycache__", ".git"}


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def walk(root: Path, skip: Iterable[str] = ()) -> list[Path]:
    """Every file under `root`, sorted, leaving out the folders named in `skip`."""
    if root.is_file():
        return [root]
    found: list[Path] = []
    for folder, folders, names in os.walk(root):
        folders[:] = set(folders).difference(skip)
        found += (Path(folder, name) for name in names)
    return sorted(found)


def sources(root: Path, *skip: str) -> list[Path]:
    return walk(root, GENERATED.union(skip))


def digest(inputs: Iterable[str | Path], base: Path) -> str:
    """Hash strings, and files by content and by their name relative to `base`."""
    state = hashlib.sha256()
    for item in inputs:
        text = item if isinstance(item, str) else f"{os.path.relpath(item, base)} {sha256(item)}"
        state.update(text.encode() + b"\0")
    return state.hexdigest()[:20]


@contextmanager
def replacing(destination: Path) -> Iterator[Path]:
    """Yield a path to write, which then takes the place of `destination` in one step."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    temporary = destination.with_name(f".{destination.name}.{os.getpid()}")
    try:
        yield temporary
        temporary.replace(destination)
    finally:
        temporary.unlink(missing_ok=True)


def write(destination: Path, text: str) -> None:
    with replacing(destination) as temporary:
        temporary.write_text(text)


def copy(source: Path, destination: Path) -> None:
    """For a source that its build may later overwrite in place."""
    with replacing(destination) as temporary:
        shutil.copy(source, temporary)


def link(source: Path, destination: Path) -> None:
    """For a source that never changes: a hard link, or a copy across file systems."""
    with replacing(destination) as temporary:
        try:
            os.link(source.resolve(), temporary)
        except OSError:
            shutil.copy2(source, temporary)


def link_tree(source: Path, destination: Path) -> None:
    for path in walk(source):
        link(path, destination / path.relative_to(source))


def copy_tree(source: Path, destination: Path) -> None:
    for path in sources(source):
        copy(path, destination / path.relative_to(source))


def mirror(source: Path, destination: Path) -> None:
    """Make `destination` equal `source`, touching only the files whose content differs."""
    wanted = {path.relative_to(source) for path in walk(source) if path.exists()}
    for path in walk(destination):
        if path.relative_to(destination) not in wanted:
            path.unlink()
    for name in wanted:
        old = destination / name
        if not old.exists() or not filecmp.cmp(source / name, old, shallow=False):
            copy(source / name, old)


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def fresh(folder: Path) -> Path:
    remove(folder)
    folder.mkdir(parents=True)
    return folder


@contextmanager
def locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Waiting for another x.py, which holds {path}")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield
