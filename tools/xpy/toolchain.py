"""`build/toolchain`: the products of all parts, laid over each other."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from . import (
    driver,
    files,
    fronts,
    llvm,
    passes,
    released,
    runtime,
    solver,
    std,
    subcommand,
    system,
    user_crate,
)
from .config import BUILD, ROOT, TOOLCHAIN
from .store import Product, obtain

BASE: tuple[Callable[[], Product], ...] = (released.product, llvm.product)
PARTS: dict[str, Callable[[], Product]] = {
    "driver": driver.product,
    "passes": passes.product,
    "solver": solver.product,
    "runtime": runtime.product,
    "std": std.product,
    "fronts": fronts.product,
    "subcommand": subcommand.product,
    "crate": user_crate.product,
}
MANIFESTS = "lib/stockade/manifests"
BUILD_ID = "lib/stockade/build-id"


def build(only: Sequence[str] = ()) -> None:
    system.require("build")
    products = [part() for part in (*BASE, *(PARTS[name] for name in only or PARTS))]
    obtain(*products)
    with files.locked(BUILD / "lock"):
        lay_out(products, TOOLCHAIN)


def lay_out(products: Sequence[Product], toolchain: Path) -> None:
    """Bring these products' files up to date, and leave those of other products alone."""
    manifests = {
        path.stem: json.loads(path.read_text()) for path in (toolchain / MANIFESTS).glob("*.json")
    }
    for product in products:
        old = manifests.get(product.name, {"key": None, "files": []})
        if old["key"] == product.key and all((toolchain / name).exists() for name in old["files"]):
            continue
        names = [str(path.relative_to(product.path)) for path in files.walk(product.path)]
        manifests[product.name] = {"key": product.key, "files": names}
        files.link_tree(product.path, toolchain)
        wanted = {name for manifest in manifests.values() for name in manifest["files"]}
        for name in set(old["files"]) - wanted:
            (toolchain / name).unlink(missing_ok=True)
        manifest = toolchain / MANIFESTS / f"{product.name}.json"
        files.write(manifest, json.dumps(manifests[product.name]))
    # `rustc -vV` prints this, which makes cargo and sccache drop what another build compiled.
    build_id = files.digest(sorted(manifest["key"] for manifest in manifests.values()), ROOT)
    stamp, rustc = toolchain / BUILD_ID, toolchain / "bin/rustc"
    if not stamp.exists() or stamp.read_text().strip() != build_id:
        # Cargo asks for the version again only when the program's own file has changed.
        if rustc.exists():
            files.copy(rustc, rustc)
        files.write(stamp, build_id + "\n")


def environment(base: dict[str, str], toolchain: Path = TOOLCHAIN) -> dict[str, str]:
    """`base`, changed so that cargo uses our toolchain, with or without rustup."""
    tools = toolchain / "bin"
    chosen = {"RUSTC": str(tools / "rustc"), "RUSTDOC": str(tools / "rustdoc")}
    return base | chosen | {"PATH": f"{tools}:{base['PATH']}"}
