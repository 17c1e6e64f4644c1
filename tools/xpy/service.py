"""Runs the service of tests/service on loopback, and acts as its users."""

import http.client
import http.server
import json
import os
import signal
import ssl
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from .config import ROOT, Failure
from .shell import Word, output

PACKAGE = ROOT / "tests/service/program"
PROGRAM = "svc"
#: The objects whose addresses the service gives away.
STATE = ("key_bytes", "session_entry", "session_user", "limits", "quota")
#: One of so many users makes the service ask another server over TLS.
USERS_PER_QUESTION = 25
SECONDS_AT_MOST = 20


class _Upstream(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("content-length", "4")
        self.end_headers()
        self.wfile.write(b"true")

    def log_message(self, *_: object) -> None:
        pass


@dataclass(frozen=True)
class Site:
    """A folder with the service's keys, and the address of the server that it asks."""

    folder: Path
    upstream: str


@contextmanager
def site_in(folder: Path) -> Iterator[Site]:
    (folder / "jwt.key").write_bytes(os.urandom(48))
    request = """openssl req -x509 -newkey rsa:2048 -nodes -keyout up.key -out up.pem -subj /CN=up
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"""
    output(*request.split(), cwd=folder)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "up.pem", folder / "up.key")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Upstream) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield Site(folder, f"https://127.0.0.1:{server.server_port}/")
        finally:
            server.shutdown()


@dataclass(frozen=True)
class Service:
    process: int
    port: int
    log: Path

    def ask(
        self, path: str, body: str | None = None, token: str = "", status: int = HTTPStatus.OK
    ) -> str:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=SECONDS_AT_MOST)
        headers = {"content-type": "application/json", "authorization": token}
        connection.request("GET" if body is None else "POST", path, body, headers)
        with connection.getresponse() as response:
            if response.status != status:
                raise Failure(f"the service answered {path} with {response.status}, not {status}")
            return response.read().decode()

    def visit(self, number: int) -> None:
        """One user's requests."""
        user = f"user {number}"
        token = self.ask("/login", json.dumps({"user": user}))
        if json.loads(self.ask("/me", token=token))["user"] != user:
            raise Failure(f"the service took {user} for another")
        self.ask("/note", json.dumps({"text": "x" * number}), token)
        self.ask("/me", token=token + "x", status=HTTPStatus.UNAUTHORIZED)
        if number % USERS_PER_QUESTION == 0 and self.ask("/up") != "true":
            raise Failure("the service changed the other server's answer")

    def survives_write_to(self, name: str) -> bool:
        """Aims the bug of a dependency at one object of `STATE`."""
        self.visit(1)
        addresses = dict(line.split() for line in self.ask("/addrs").splitlines())
        try:
            self.ask("/touch", addresses[name])
        except ConnectionError:
            return False
        return True


@contextmanager
def serving(program: Path, site: Site, launcher: Sequence[Word] = ()) -> Iterator[Service]:
    log = site.folder / f"{program.parent.name}-{program.name}.log"
    with log.open("w") as stream:
        command = [*launcher, program, "jwt.key", "up.pem", site.upstream]
        child = subprocess.Popen(command, cwd=site.folder, stdout=stream, stderr=stream)
    try:
        while "PORT " not in (said := log.read_text()):
            if child.poll() is not None:
                raise Failure(f"the service did not start: {said}")
            time.sleep(0.02)
        yield Service(child.pid, int(said.split("PORT ")[1].split()[0]), log)
    finally:
        child.send_signal(signal.SIGINT)
        child.wait(SECONDS_AT_MOST)
