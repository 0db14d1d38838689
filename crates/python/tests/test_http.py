"""Web servers on loopback, with and without ranges and lengths."""

import contextlib
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pytest
from support import KEY, MIB, noise, opened, sealed

import sivcrypt

DATA = noise(6 * MIB)
KINDS = ["ranges", "ignores-ranges", "refuses-ranges", "no-length"]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body, kind = self.server.body, self.path[1:]
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if is_range := wanted and kind == "ranges":
            body = body[int(wanted[1]) : int(wanted[2]) + 1]
        self.send_response(206 if is_range else 200)
        if kind != "no-length":
            self.send_header("Content-Length", len(body))
        if kind == "refuses-ranges":
            self.send_header("Accept-Ranges", "none")
        self.end_headers()
        if self.command == "GET":
            with contextlib.suppress(ConnectionError):
                self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("options", [{}, {"compress": 1}], ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_every_server_can_be_read(server, keys, kind, options):
    server.body = sealed(DATA, key_file=KEY, **options)
    with fsspec.open(f"sivcrypt::{server.url}/{kind}", sivcrypt={"key_file": KEY}) as file:
        assert file.read() == DATA
        assert file.seekable() == (kind in KINDS[:2])
        if file.seekable():
            file.seek(MIB)
            assert file.read(10) == DATA[MIB:][:10]
    with fsspec.open(f"{server.url}/{kind}") as stored:
        assert opened(stored, keys=keys) == DATA


def test_a_download_that_ends_early_is_an_error(server):
    server.body = sealed(DATA)[: 3 * MIB]
    opening = fsspec.open(f"sivcrypt::{server.url}/no-length", sivcrypt={"key_file": KEY})
    with opening as file, pytest.raises(sivcrypt.DamagedError):
        file.read()
