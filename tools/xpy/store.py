"""The cache: folders named by a hash of everything that went into them.

A folder gets its name only when it is complete, so an interrupted run loses one step at most,
and the long steps keep their own build trees.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import files
from .config import ROOT, cache_dir
from .shell import duration, say

VERSIONS_KEPT = 6


@dataclass(eq=False)
class Product:
    name: str
    summary: str
    #: The time that `make` takes from nothing on two cores.
    seconds: int
    #: Strings and files. With the keys of `needs`, they decide when to make it again.
    inputs: Sequence[str | Path]
    #: Fills the empty folder that it is given.
    make: Callable[[Path], None]
    needs: Sequence["Product"] = ()

    def current_key(self) -> str:
        return files.digest([*self.inputs, *(need.key for need in self.needs)], ROOT)

    @cached_property
    def key(self) -> str:
        return self.current_key()

    @property
    def path(self) -> Path:
        return cache_dir() / "products" / self.name / self.key


def missing(products: Iterable[Product]) -> list[Product]:
    """What must be made to have `products`, each after what it needs."""
    plan: dict[Path, Product] = {}
    for product in products:
        if not product.path.exists():
            plan |= {step.path: step for step in [*missing(product.needs), product]}
    return list(plan.values())


def obtain(*products: Product) -> None:
    if plan := missing(products):
        total = duration(sum(step.seconds for step in plan))
        say(f"To do, in {cache_dir()} (up to {total} on two cores; safe to interrupt):")
        for step in plan:
            say(f"  {step.summary} ({duration(step.seconds)})")
    for number, step in enumerate(plan, start=1):
        left = duration(sum(later.seconds for later in plan[number - 1 :]))
        say(f"[{number}/{len(plan)}] {step.summary} (up to {left} to go)")
        started = time.monotonic()
        with files.locked(step.path.parent / "lock"):
            _make(step)
            _evict(step.path.parent)
        say(f"[{number}/{len(plan)}] done in {duration(time.monotonic() - started)}")
    for product in products:
        product.path.touch()


def _make(product: Product) -> None:
    while not product.path.exists():
        partial = files.fresh(product.path.with_name("partial"))
        product.make(partial)
        # A source that was edited meanwhile would leave a folder that its name misdescribes.
        if (key := product.current_key()) == product.key:
            partial.rename(product.path)
            product.path.touch()
        product.key = key


def _evict(folder: Path) -> None:
    versions = sorted(filter(Path.is_dir, folder.iterdir()), key=lambda path: path.stat().st_mtime)
    for stale in versions[:-VERSIONS_KEPT]:
        # Renamed first, so that a half-deleted folder is never taken for a product.
        files.remove(stale.rename(stale.with_name(f"evicted-{stale.name}")))


def work_dir(name: str) -> Path:
    """A build tree that outlives checkouts."""
    folder = cache_dir() / "work" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
