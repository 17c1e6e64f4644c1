"""The cache."""

from pathlib import Path

import pytest

from xpy import files, store, toolchain
from xpy.config import Failure
from xpy.store import Product


@pytest.fixture(autouse=True)
def private_cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("STOCKADE_CACHE", str(tmp_path / "cache"))


def holding(name: str, contents: dict[str, str], *needs: Product) -> Product:
    def make(out: Path) -> None:
        for path, text in contents.items():
            files.write(out / path, text)

    return Product(name, f"Make {name}", 1, [repr(contents)], make, needs)


def refuse(_out: Path) -> None:
    raise Failure("this must not be made")


def test_key_follows_content_and_not_the_checkout(tmp_path: Path) -> None:
    for clone, text in (("first", "same"), ("second", "same"), ("third", "edited")):
        files.write(tmp_path / clone / "file", text)
    first, second, third = (
        files.digest([tmp_path / clone / "file"], tmp_path / clone)
        for clone in ("first", "second", "third")
    )
    assert first == second != third


def test_key_follows_what_is_needed() -> None:
    old, new = (holding("top", {}, holding("base", {"file": text})) for text in ("old", "new"))
    assert old.key != new.key


def test_cached_product_needs_none_of_its_ingredients() -> None:
    base = holding("base", {"file": "text"})
    store.obtain(top := holding("top", {}, base))
    files.remove(base.path)
    assert store.missing([top]) == []


def test_plan_is_announced_first(capsys: pytest.CaptureFixture[str]) -> None:
    store.obtain(holding("top", {}, holding("base", {})))
    said = capsys.readouterr().err
    assert said.index("Make top") < said.index("[1/2] Make base") < said.index("[2/2] Make top")


def test_interrupted_step_is_redone_and_earlier_ones_are_not() -> None:
    def interrupted(out: Path) -> None:
        (out / "half").touch()
        raise KeyboardInterrupt

    top = holding("top", {"whole": ""}, base := holding("base", {}))
    make, top.make = top.make, interrupted
    with pytest.raises(KeyboardInterrupt):
        store.obtain(top)
    top.make, base.make = make, refuse
    store.obtain(top)
    assert [path.name for path in top.path.iterdir()] == ["whole"]


def test_edit_during_a_build_does_not_poison_the_cache(tmp_path: Path) -> None:
    files.write(source := tmp_path / "source", "old")

    def make(out: Path) -> None:
        source.write_text("new")
        files.copy(source, out / "file")

    product = Product("part", "Make part", 1, [source], make)
    before = product.path
    store.obtain(product)
    assert not before.exists()
    assert (product.path / "file").read_text() == "new"


def test_old_versions_are_evicted() -> None:
    for number in range(store.VERSIONS_KEPT + 3):
        store.obtain(latest := holding("part", {"file": str(number)}))
    kept = list(filter(Path.is_dir, latest.path.parent.iterdir()))
    assert len(kept) == store.VERSIONS_KEPT
    assert latest.path in kept


def test_lay_out_replaces_one_part_and_tells_cargo(tmp_path: Path) -> None:
    folder = tmp_path / "toolchain"

    def lay_out(*products: Product) -> tuple[str, int]:
        store.obtain(*products)
        toolchain.lay_out(products, folder)
        return (folder / toolchain.BUILD_ID).read_text(), (folder / "bin/rustc").stat().st_ino

    driver = holding("driver", {"bin/rustc": "driver"})
    first = lay_out(driver, holding("passes", {"lib/kept": "old", "lib/dropped": ""}))
    assert lay_out(driver) == first
    second = lay_out(holding("passes", {"lib/kept": "new"}))
    assert second[0] != first[0]
    assert second[1] != first[1]
    assert (folder / "lib/kept").read_text() == "new"
    assert not (folder / "lib/dropped").exists()

    (folder / "bin/rustc").unlink()
    lay_out(driver)
    assert (folder / "bin/rustc").read_text() == "driver"


def test_mirror_touches_only_what_changed(tmp_path: Path) -> None:
    source, tree = tmp_path / "source", tmp_path / "tree"
    for name in ("same", "edited", "deleted"):
        files.write(source / name, "old")
    files.mirror(source, tree)
    before = (tree / "same").stat().st_mtime_ns, (tree / "same").stat().st_ino
    files.write(source / "same", "old")
    files.write(source / "edited", "new")
    (source / "deleted").unlink()
    files.mirror(source, tree)
    assert ((tree / "same").stat().st_mtime_ns, (tree / "same").stat().st_ino) == before
    assert {path.name: path.read_text() for path in tree.iterdir()} == {
        "same": "old",
        "edited": "new",
    }
