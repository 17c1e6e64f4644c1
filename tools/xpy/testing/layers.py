"""Keeps dependencies one-way: a folder may use only those that config.toml lists before it."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from .. import files
from ..config import ROOT, settings

#: Tests may use anything.
TESTS = "test"
COMMENT = re.compile(r"//.*")
INCLUDE = re.compile(r'#\s*include\s*"([^"]+)"')
PATH_START = re.compile(r"(?<![\w:])(crate::|(?:self::)?(?:super::)+)\s*")
TOKEN = re.compile(r"\w+|\S")


def _included(source: Path, text: str, root: Path) -> Iterator[tuple[int, str]]:
    """The position of each include, and the entry of `root` that it lies in."""
    for found in INCLUDE.finditer(text):
        for folder in (source.parent, root):
            if (header := (folder / found[1]).resolve()).exists() and header.is_relative_to(root):
                yield found.start(), header.relative_to(root).parts[0]
                break


def _first_segments(text: str, start: int) -> Iterator[str]:
    """`a` and `c` for `{a::b, c}`, and `a` for `a::b`."""
    depth, is_first = 0, True
    for token in (found[0] for found in TOKEN.finditer(text, start)):
        depth += (token == "{") - (token == "}")
        if is_first and token not in "{}":
            yield token
        if depth == 0:
            return
        is_first = depth == 1 and token in "{,"


def _named(source: Path, text: str, root: Path) -> Iterator[tuple[int, str]]:
    """The position of each Rust path from the crate's root, and the module that it enters."""
    depth = len(source.relative_to(root).parts) - (source.name == "mod.rs")
    for found in PATH_START.finditer(text):
        # An inline module is indented, and its `super` is the file.
        line = text[text.rfind("\n", 0, found.start()) + 1 : found.start()]
        is_nested = bool(re.fullmatch(r"\s+use ", line))
        if found[1] == "crate::" or found[1].count("super") - is_nested >= depth:
            yield from ((found.start(), name) for name in _first_segments(text, found.end()))


def objections(root: Path, layers: Sequence[str]) -> Iterator[str]:
    folders = {path.name for path in root.iterdir() if path.is_dir()} - {TESTS, *files.GENERATED}
    for name in sorted(folders.symmetric_difference(layers)):
        yield f"{root / name}: `[layers]` in config.toml must list exactly the folders that exist"
    for rank, layer in enumerate(layers):
        for source in files.sources(root / layer):
            text = COMMENT.sub("", source.read_text())
            uses = (_named if source.suffix == ".rs" else _included)(source, text, root)
            for position, used in uses:
                if used not in layers[: rank + 1]:
                    line = text.count("\n", 0, position) + 1
                    yield f"{source}:{line}: `{layer}` uses `{used}`, which is not below it"


def main() -> int:
    trees: Mapping[str, Sequence[str]] = settings()["layers"]
    found = [line for tree, layers in trees.items() for line in objections(ROOT / tree, layers)]
    print("\n".join(found))
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
