"""The choice between Debian's package and upstream's tarball, on local stand-ins for both."""

import os
import shutil
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from xpy import files, rustc_source, store, system
from xpy.config import Failure, settings
from xpy.shell import output

VERSION = settings()["rustc"]["version"]
#: `madison` lists what the last `update` saw, and `download` has only what the pool holds now.
APT = """#!/bin/sh
case $1 in
  madison) sed 's/.*/src | & | mirror/' "$POOL/../lists" ;;
  update) ls -r "$POOL" > "$POOL/../lists" ;;
  download) cp "$POOL/${3#*=}" "src_${3#*=}.deb" ;;
esac
"""


def write_tree(root, names, text):
    for name in names:
        files.write(root / name, text)
    return root


class Origins:
    def __init__(self, folder):
        self.folder, self.pool = folder, files.fresh(folder / "pool")
        self.site = files.fresh(folder / "site")
        self.tarball = folder / "source.tar.xz"
        names = (*rustc_source.COMPILED, *rustc_source.VENDORED, "tests")
        with tarfile.open(self.tarball, "w:xz") as archive:
            archive.add(write_tree(folder / "upstream", names, "upstream"), f"rustc-{VERSION}-src")
        files.write(folder / "lists", "")

    def upload_to_debian(self, revision, text="debian"):
        """As a security update does, this takes the earlier revisions away."""
        root = files.fresh(self.folder / "package")
        names = (*rustc_source.COMPILED, f"debian/changelog-{revision}")
        write_tree(root / f"usr/src/rustc-{VERSION}", names, text)
        control = f"Package: src\nVersion: {revision}\nArchitecture: all\n"
        files.write(root / "DEBIAN/control", control)
        output("dpkg-deb", "--build", root, files.fresh(self.pool) / revision)

    def publish_upstream(self):
        shutil.copy(self.tarball, self.site / f"{VERSION}.tar.xz")


@pytest.fixture
def origins(tmp_path, monkeypatch):
    made = Origins(tmp_path)
    for name, script in ("apt-get", APT), ("apt-cache", APT), ("sudo", '#!/bin/sh\nexec "$@"\n'):
        files.write(tmp_path / "bin" / name, script)
        (tmp_path / "bin" / name).chmod(0o755)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=made.site))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    expected = write_tree(tmp_path / "expected", rustc_source.COMPILED, "debian")
    pins = {
        "debian-package": "src",
        "debian-files": rustc_source.digest(expected),
        "upstream-url": f"http://127.0.0.1:{server.server_port}/{{version}}.tar.xz",
        "upstream-sha256": files.sha256(made.tarball),
    }
    monkeypatch.setitem(settings(), "rustc-source", pins)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("POOL", str(made.pool))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("STOCKADE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv(rustc_source.TARBALL_VARIABLE, raising=False)
    system.refresh_apt.cache_clear()
    yield made
    server.shutdown()
    system.refresh_apt.cache_clear()


def obtained():
    """The origin that the files came from, once it is clear that they are the ones wanted."""
    store.obtain(source := rustc_source.product.__wrapped__())
    [origin] = {path.read_text() for path in files.walk(source.path)}
    names = (*rustc_source.COMPILED, *(rustc_source.VENDORED if origin == "upstream" else ()))
    assert files.walk(source.path) == sorted(source.path / name for name in names)
    return origin


def test_a_revision_that_replaced_the_listed_one_will_do(origins):
    files.write(origins.folder / "lists", f"{VERSION}+dfsg1-1~deb12u2\n")
    origins.upload_to_debian(f"{VERSION}+dfsg1-1~deb12u3")
    origins.publish_upstream()
    assert obtained() == "debian"


@pytest.mark.parametrize(("revision", "text"), [("9.9.9-1", "debian"), (f"{VERSION}-2", "patched")])
def test_another_version_or_other_files_give_way_to_upstream(origins, revision, text):
    origins.upload_to_debian(revision, text)
    origins.publish_upstream()
    assert obtained() == "upstream"


def test_with_neither_the_message_has_both_causes_and_the_remedy(origins):
    with pytest.raises(Failure, match=r"apt cannot get .*, and http.* 404.*--rustc-source"):
        obtained()
    (origins.site / f"{VERSION}.tar.xz").write_text("a captive portal")
    with pytest.raises(Failure, match=r"does not have the pinned hash.*--rustc-source"):
        obtained()


def test_a_given_tarball_is_checked_and_comes_first(origins, monkeypatch):
    origins.upload_to_debian(f"{VERSION}-1")
    monkeypatch.setenv(rustc_source.TARBALL_VARIABLE, __file__)
    with pytest.raises(Failure, match="does not have the pinned hash"):
        obtained()
    monkeypatch.setenv(rustc_source.TARBALL_VARIABLE, str(origins.tarball))
    assert obtained() == "upstream"
