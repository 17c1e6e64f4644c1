"""A service on a usual stack serves requests, and a wild write reaches none of its state."""

import http.client
import http.server
import json
import os
import signal
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
from support import (
    CHECKING,
    VIOLATION,
    Workspace,
    assert_as_foreseen,
    isolating,
    run,
    stock,
    succeeds,
)

from xpy import files
from xpy.config import BUILD

PACKAGE = Path(__file__).parent / "program"
STATE = ["key_bytes", "session_entry", "session_user", "limits", "quota"]
FEATURES = ["", "protected"]


class Upstream(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("content-length", "4")
        self.end_headers()
        self.wfile.write(b"true")

    def log_message(self, *_):
        pass


@cache
def program(toolchain, feature="", **variables):
    target = BUILD / "tests" / ("stock" if toolchain is stock else "isolated") / "service"
    options = ("--locked", "--target-dir", target, f"--features={feature}")
    Workspace(PACKAGE, toolchain()).build(*options, **variables)
    files.copy(target / "release/svc", kept := target / "-".join(["svc", feature, *variables]))
    return kept


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with the service's keys, and the address of a server that it can ask over TLS."""
    folder = tmp_path_factory.mktemp("service")
    (folder / "jwt.key").write_bytes(os.urandom(48))
    request = """openssl req -x509 -newkey rsa:2048 -nodes -keyout up.key -out up.pem -subj /CN=up
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"""
    succeeds(run(*request.split(), cwd=folder))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "up.pem", folder / "up.key")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Upstream) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"https://127.0.0.1:{server.server_port}/"
        server.shutdown()


@contextmanager
def serving(built, site):
    """Gives the port, and a function that reads the log."""
    folder, upstream = site
    with (log := folder / "log").open("w") as output:
        command = [built, "jwt.key", "up.pem", upstream]
        child = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    try:
        while "PORT " not in (said := log.read_text()):
            assert child.poll() is None, said
            time.sleep(0.1)
        yield int(said.split("PORT ")[1].split()[0]), log.read_text
    finally:
        child.send_signal(signal.SIGINT)
        child.wait(20)


def ask(port, path, body=None, token=""):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=20)
    headers = {"content-type": "application/json", "authorization": token}
    connection.request("GET" if body is None else "POST", path, body, headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def visit(port, number):
    _, token = ask(port, "/login", json.dumps({"user": f"user {number}"}))
    assert json.loads(ask(port, "/me", token=token)[1])["user"] == f"user {number}"
    assert ask(port, "/note", json.dumps({"text": "x" * number}), token)[0] == 200
    assert ask(port, "/me", token=token + "x")[0] == 401
    assert number % 25 or ask(port, "/up") == (200, "true")


def serve_many(built, site):
    """Returns the log."""
    with serving(built, site) as (port, log), ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: visit(port, number), range(500)))
    return log()


def touch(port, name):
    visit(port, 1)
    addresses = dict(line.split() for line in ask(port, "/addrs")[1].splitlines())
    return ask(port, "/touch", addresses[name])[0]


@pytest.mark.parametrize("feature", FEATURES)
def test_it_serves(site, feature):
    assert VIOLATION not in serve_many(program(isolating, feature), site)


def test_its_writes_are_as_foreseen(site):
    assert_as_foreseen(serve_many(program(isolating, **CHECKING), site))


@pytest.mark.parametrize("name", STATE)
@pytest.mark.parametrize("feature", FEATURES)
def test_a_wild_write_is_stopped(site, feature, name):
    with serving(program(isolating, feature), site) as (port, log), pytest.raises(ConnectionError):
        touch(port, name)
    assert VIOLATION in log()
    assert "(held memory)" not in log() or not feature


@pytest.mark.parametrize("name", STATE)
def test_with_stock_rust_it_goes_through(site, name):
    with serving(program(stock), site) as (port, _):
        assert touch(port, name) == 200
