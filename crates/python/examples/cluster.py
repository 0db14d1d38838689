"""Checks backups on a Dask cluster. Each worker reads its own key, from SIVCRYPT_KEY_FILE.

cluster.py SCHEDULER verify s3://bucket/folder
cluster.py SCHEDULER lines s3://bucket/large.siv
cluster.py SCHEDULER fleet s3://bucket --hours 36
"""

import argparse
import io
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import fsspec
from distributed import Client

import sivcrypt

PIECE = 64 << 20


@contextmanager
def plaintext(url: str) -> Iterator[io.BufferedReader]:
    with fsspec.open(url) as stored, sivcrypt.open(stored) as file:
        yield file


def status_of(url: str) -> int:
    try:
        with fsspec.open(url) as stored:
            sivcrypt.verify(stored)
    except sivcrypt.Error as error:
        return error.status
    return 0


def verify_all(client: Client, folder: str) -> dict[str, int]:
    """The status that `sivcrypt verify` would give, for each backup below a folder."""
    store, path = fsspec.url_to_fs(folder)
    urls = [store.unstrip_protocol(name) for name in store.find(path) if name.endswith(".siv")]
    if not urls:
        raise FileNotFoundError(f"{folder} holds no backup")
    return dict(zip(urls, client.gather(client.map(status_of, urls, pure=False)), strict=True))


def state_of(device: str, max_age: timedelta) -> tuple[int, str]:
    try:
        newest = [series.nights[-1] for series in sivcrypt.history(device, max_age=max_age)]
    except sivcrypt.Error as error:
        return error.status, str(error)
    return 0, ", ".join(f"night {night.number}, {night.bytes} bytes" for night in newest)


def report_on_fleet(client: Client, bucket: str, max_age: timedelta) -> dict[str, tuple[int, str]]:
    """The status that `sivcrypt history` would give for each device's folder, and why."""
    store, path = fsspec.url_to_fs(bucket)
    folders = [it["name"] for it in store.ls(path, detail=True) if it["type"] == "directory"]
    if not folders:
        raise FileNotFoundError(f"{bucket} holds no device")
    devices = sorted(map(store.unstrip_protocol, folders))
    states = client.gather(client.map(state_of, devices, max_age=max_age, pure=False))
    return dict(zip(devices, states, strict=True))


def length_of(url: str) -> int:
    with plaintext(url) as file:
        return file.seek(0, io.SEEK_END)


def lines_in_range(start: int, url: str, piece: int) -> int:
    with plaintext(url) as file:
        file.seek(start)
        return file.read(piece).count(b"\n")


def count_lines(client: Client, url: str, piece: int = PIECE) -> int:
    """Gives each task one range, which is all that it downloads."""
    store, path = fsspec.url_to_fs(url)
    version = store.ukey(path)
    starts = range(0, client.submit(length_of, url, pure=False).result(), piece)
    counts = client.gather(client.map(lines_in_range, starts, url=url, piece=piece, pure=False))
    # Each range is authentic by itself, but they could be of two files.
    store.invalidate_cache()
    if store.ukey(path) != version:
        raise OSError(f"{url} was replaced meanwhile")
    return int(sum(counts))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scheduler")
    parser.add_argument("job", choices=["verify", "lines", "fleet"])
    parser.add_argument("url")
    parser.add_argument("--piece", type=int, default=PIECE, help="the bytes of a range")
    parser.add_argument("--hours", type=float, default=36, help="when a night is late")
    arguments = parser.parse_args()
    with Client(arguments.scheduler) as client:
        if arguments.job == "lines":
            print(count_lines(client, arguments.url, arguments.piece))
            return 0
        if arguments.job == "fleet":
            states = report_on_fleet(client, arguments.url, timedelta(hours=arguments.hours))
            for device, (status, detail) in states.items():
                print(status, device, detail)
            # 6 is milder than any other failure.
            return max(
                (status for status, _ in states.values()), key=lambda it: (it not in (0, 6), it)
            )
        statuses = verify_all(client, arguments.url)
    for url, status in statuses.items():
        print(status, url)
    return max(statuses.values())


if __name__ == "__main__":
    raise SystemExit(main())
