"""The released Rust toolchain: it builds ours, lends it most of its files, and is the control."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from . import files
from .config import target
from .downloads import unpacked
from .shell import clean_environment
from .store import Product


@cache
def stock() -> Product:
    """A complete, unchanged toolchain."""
    packages = [unpacked(name) for name in ("rust", "rust-std", "rust-src")]

    def make(out: Path) -> None:
        for package in packages:
            for folder in ("bin", "lib", "libexec", "share/doc"):
                files.link_tree(package.path / folder, out / folder)

    return Product("stock", "Assemble the released Rust", 5, [], make, packages)


def cargo() -> Path:
    return stock().path / "bin/cargo"


def profile_tool() -> Path:
    return stock().path / "lib/rustlib" / target() / "bin/llvm-profdata"


def environment(rustflags: Sequence[str] = ()) -> dict[str, str]:
    """An environment in which cargo uses the released tools and exactly these flags."""
    env = clean_environment()
    tools = stock().path / "bin"
    return env | {
        "PATH": f"{tools}:{env['PATH']}",
        "RUSTC": str(tools / "rustc"),
        "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(rustflags),
    }


@cache
def product() -> Product:
    """The released files that go into our toolchain."""

    def make(out: Path) -> None:
        own = f"lib/rustlib/{target()}"
        patterns = [
            *("bin/*", "libexec/*", "lib/*.so*", "lib/rustlib/etc", "lib/rustlib/src"),
            *(f"{own}/lib", f"{own}/bin/gcc-ld", f"{own}/bin/rust-*"),
        ]
        for pattern in patterns:
            for path in stock().path.glob(pattern):
                files.link_tree(path, out / path.relative_to(stock().path))
        (out / "bin/rustc").unlink()
        (out / "lib/stockade").mkdir()
        (out / "bin/cargo").rename(out / "lib/stockade/cargo")
        # A second copy of 200 MB; rust-lld finds the one in `lib`.
        for duplicate in (out / own / "lib").glob("libLLVM*"):
            duplicate.unlink()

    summary = "Select the released cargo, rustdoc and std"
    return Product("released", summary, 2, [Path(__file__)], make, [stock()])
