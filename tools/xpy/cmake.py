"""CMake projects. Their build trees name the checkout, so they stay inside it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from . import files
from .config import BUILD, settings
from .shell import Word, clean_environment, output, run


def build_type() -> str:
    return str(settings()["cmake"]["build-type"])


@dataclass
class Project:
    name: str
    source: Path
    definitions: Mapping[str, Word]

    @property
    def tree(self) -> Path:
        return BUILD / "cmake" / self.name

    def configure(self) -> None:
        definitions = {
            "CMAKE_BUILD_TYPE": build_type(),
            "CMAKE_EXPORT_COMPILE_COMMANDS": "ON",
            **self.definitions,
        }
        arguments = [
            f"-S{self.source}",
            *(f"-D{key}={value}" for key, value in definitions.items()),
        ]
        stamp = self.tree / "arguments"
        if not stamp.exists() or stamp.read_text() != repr(arguments):
            files.fresh(self.tree)
        # Run every time, so that globs see new files.
        output("cmake", "-GNinja", f"-B{self.tree}", *arguments, env=clean_environment())
        stamp.write_text(repr(arguments))

    def build(self, target: str) -> None:
        self.configure()
        run("cmake", "--build", self.tree, "--target", target, env=clean_environment())
