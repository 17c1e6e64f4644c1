"""A service on a usual stack serves requests, and a wild write reaches none of its state."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest
from support import CHECKING, VIOLATION, Workspace, assert_as_foreseen, isolating, stock

from xpy import files
from xpy.config import BUILD
from xpy.service import PACKAGE, PROGRAM, STATE, serving, site_in

FEATURES = [pytest.param("", id="plain"), "protected"]


@cache
def program(toolchain, feature="", **variables):
    target = BUILD / "tests" / ("stock" if toolchain is stock else "isolated") / "service"
    options = ("--locked", "--target-dir", target, f"--features={feature}")
    Workspace(PACKAGE, toolchain()).build(*options, **variables)
    kept = target / "-".join([PROGRAM, feature, *variables])
    files.copy(target / "release" / PROGRAM, kept)
    return kept


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with site_in(tmp_path_factory.mktemp("service")) as made:
        yield made


def serve_many(built, site):
    """Returns the log."""
    with serving(built, site) as service, ThreadPoolExecutor(4) as pool:
        list(pool.map(service.visit, range(500)))
    return service.log.read_text()


@pytest.mark.parametrize("feature", FEATURES)
def test_it_serves(site, feature):
    assert VIOLATION not in serve_many(program(isolating, feature), site)


def test_its_writes_are_as_foreseen(site):
    assert_as_foreseen(serve_many(program(isolating, **CHECKING), site))


@pytest.mark.parametrize("name", STATE)
@pytest.mark.parametrize("feature", FEATURES)
def test_a_wild_write_is_stopped(site, feature, name):
    with serving(program(isolating, feature), site) as service:
        assert not service.survives_write_to(name)
    assert VIOLATION in service.log.read_text()
    assert "(held memory)" not in service.log.read_text() or not feature


@pytest.mark.parametrize("name", STATE)
def test_with_stock_rust_it_goes_through(site, name):
    with serving(program(stock), site) as service:
        assert service.survives_write_to(name)
