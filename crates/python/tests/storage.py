"""A real S3 server on loopback, behind a relay that counts its answers and can cut them."""

import contextlib
import math
import os
import socket
import socketserver
import subprocess
import threading
import time
import uuid

import fsspec
import pytest
import s3fs
from support import program

ACCOUNT = {"AWS_ACCESS_KEY_ID": "sivcrypt-tests", "AWS_SECRET_ACCESS_KEY": "sivcrypt-tests"}


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), Connection)
        self.port, self.downloaded, self.requests = port, 0, 0
        # Once this much is downloaded, so many connections are dropped.
        self.limit, self.drops = math.inf, math.inf
        self.options = {"endpoint_url": f"http://127.0.0.1:{self.server_address[1]}"}
        self.options |= {"config_kwargs": {"retries": {"max_attempts": 0}}}


class Connection(socketserver.BaseRequestHandler):
    def handle(self):
        relay = self.server
        with socket.create_connection(("127.0.0.1", relay.port)) as server:
            threading.Thread(target=self.pass_requests, args=[server], daemon=True).start()
            with contextlib.suppress(OSError):
                while piece := server.recv(1 << 16):
                    if relay.downloaded + len(piece) > relay.limit and relay.drops > 0:
                        relay.drops -= 1
                        self.request.sendall(piece[: len(piece) // 2])
                        break
                    relay.downloaded += len(piece)
                    self.request.sendall(piece)
                self.request.shutdown(socket.SHUT_RDWR)

    def pass_requests(self, server):
        with contextlib.suppress(OSError):
            while piece := self.request.recv(1 << 16):
                self.server.requests += piece.startswith(b"GET ")
                server.sendall(piece)
            server.shutdown(socket.SHUT_RDWR)


@pytest.fixture(scope="session")
def s3_port(tmp_path_factory):
    minio, folder = program("minio"), tmp_path_factory.mktemp("minio")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "HOME": str(folder)}
    settings |= dict(zip(["MINIO_ROOT_USER", "MINIO_ROOT_PASSWORD"], ACCOUNT.values(), strict=True))
    words = [minio, "server", "--quiet", "--address", f"127.0.0.1:{port}", folder / "data"]
    with subprocess.Popen(words, env=settings) as server, pytest.MonkeyPatch.context() as patch:
        # No client may look for an account or a proxy anywhere else.
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        client = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_DEFAULT_REGION": "us-east-1"}
        client |= {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}", "no_proxy": "127.0.0.1"}
        client |= {"AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}
        for name, value in (ACCOUNT | client).items():
            patch.setenv(name, value)
        try:
            wait_until_ready(server)
            yield port
        finally:
            server.kill()


def wait_until_ready(server):
    for _ in range(120):
        assert server.poll() is None, "the S3 server has ended"
        with contextlib.suppress(Exception):
            return s3fs.S3FileSystem(skip_instance_cache=True).ls("")
        time.sleep(0.5)
    pytest.fail("the S3 server does not answer")


@pytest.fixture
def store(s3_port):
    return s3fs.S3FileSystem(skip_instance_cache=True, use_listings_cache=False)


@pytest.fixture
def bucket(store):
    store.mkdir(name := str(uuid.uuid4()))
    yield name
    store.rm(name, recursive=True)


@pytest.fixture
def relay(s3_port):
    with Relay(s3_port) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        yield relay
        relay.shutdown()


@pytest.fixture(params=["file", "memory", "s3"])
def folder(request, tmp_path):
    """The URL of an empty folder, in each kind of store."""
    if request.param == "s3":
        return f"s3://{request.getfixturevalue('bucket')}"
    fsspec.filesystem(request.param).mkdir(f"{tmp_path}/store")
    return f"{request.param}://{tmp_path}/store"
