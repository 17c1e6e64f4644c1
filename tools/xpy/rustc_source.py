"""rustc's source, from whichever origin has it.

Debian replaces a package with each security update, so no revision of it is pinned. The files that
we compile are.
"""

import hashlib
import http.client
import os
import shutil
import urllib.request
from collections.abc import Callable
from functools import cache
from pathlib import Path

from . import files, system
from .config import Failure, settings
from .shell import capture, output, say
from .store import Product

TARBALL_VARIABLE = "STOCKADE_RUSTC_SOURCE"
#: What the compiler's build reads.
COMPILED = ("Cargo.toml", "compiler", "library", "src/version")
#: Upstream's tarball also brings the dependencies, which for Debian's come from a registry.
VENDORED = ("Cargo.lock", ".cargo", "vendor")
SECONDS_TO_ANSWER = 30


def _version() -> str:
    return str(settings()["rustc"]["version"])


def _pinned(key: str) -> str:
    return str(settings()["rustc-source"][key]).format(version=_version())


def digest(source: Path) -> str:
    """A hash of the names and contents of the files that are compiled."""
    paths = (path for name in COMPILED for path in files.walk(source / name))
    listing = (f"{files.sha256(path)} {path.relative_to(source)}\n" for path in paths)
    return hashlib.sha256("".join(listing).encode()).hexdigest()


def _revisions(package: str) -> list[str]:
    """Those of the pinned version that apt knows, with the newest first."""
    rows = capture("apt-cache", "madison", package).stdout.splitlines()
    known = (row.split("|")[1].strip() for row in rows)
    return [
        it for it in dict.fromkeys(known) if it.startswith((f"{_version()}+", f"{_version()}-"))
    ]


def _from_debian(out: Path, scratch: Path) -> None:
    if not shutil.which("apt-get"):
        raise Failure("there is no apt")
    package = _pinned("debian-package")

    def download(revision: str) -> bool:
        # apt's own user cannot write to the cache, and would warn about that.
        command = ("apt-get", "download", "-oAPT::Sandbox::User=root", f"{package}={revision}")
        return capture(*command, cwd=scratch).returncode == 0

    # apt's lists may name a revision that has been replaced.
    if not any(map(download, _revisions(package))):
        system.refresh_apt()
        if not any(map(download, _revisions(package))):
            raise Failure(f"apt cannot get version {_version()} of {package}")
    [archive] = scratch.glob("*.deb")
    output("dpkg", "--extract", archive, scratch / "root")
    source = scratch / f"root/usr/src/rustc-{_version()}"
    if (found := digest(source)) != _pinned("debian-files"):
        raise Failure(f"the files in {archive.name} have the hash {found}, not the pinned one")
    (out / "src").mkdir()
    for name in COMPILED:
        (source / name).rename(out / name)


def _from_upstream(out: Path, scratch: Path) -> None:
    url, tarball = _pinned("upstream-url"), scratch / "source.tar.xz"
    try:
        with urllib.request.urlopen(url, timeout=SECONDS_TO_ANSWER) as answer:
            tarball.write_bytes(answer.read())
    except (OSError, http.client.HTTPException) as error:
        raise Failure(f"{url} cannot be fetched ({error})") from error
    _from_tarball(tarball, out, url)


def _from_tarball(tarball: Path, out: Path, origin: str) -> None:
    top = f"rustc-{_version()}-src"
    if files.sha256(tarball) != _pinned("upstream-sha256"):
        raise Failure(f"{origin} does not have the pinned hash of upstream's {top}.tar.xz")
    members = [f"{top}/{name}" for name in (*COMPILED, *VENDORED)]
    output("tar", "-xf", tarball, "--strip-components=1", "--directory", out, *members)


def _fetch(out: Path) -> None:
    """Debian's comes first, since it is much the smaller."""
    origins: tuple[Callable[[Path, Path], None], ...] = (_from_debian, _from_upstream)
    problems = []
    for origin in origins:
        scratch = files.fresh(out / "scratch")
        try:
            return origin(out, scratch)
        except Failure as problem:
            say(f"  {problem}")
            problems.append(str(problem))
        finally:
            files.remove(scratch)
    raise Failure(
        f"rustc's source cannot be had: {', and '.join(problems)}; get upstream's "
        f"rustc-{_version()}-src.tar.xz on another machine, and pass it with --rustc-source"
    )


@cache
def product() -> Product:
    given = os.environ.get(TARBALL_VARIABLE)
    if given and not Path(given).is_file():
        raise Failure(f"{given} does not exist; --rustc-source takes upstream's source tarball")

    def make(out: Path) -> None:
        return _from_tarball(Path(given).resolve(), out, given) if given else _fetch(out)

    inputs = [_pinned("debian-files"), _pinned("upstream-sha256")]
    return Product("rustc-source", f"Get the source of rustc {_version()}", 30, inputs, make)
