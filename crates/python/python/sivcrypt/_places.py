"""Paths and file objects, as the native module's inputs and outputs."""

import io
import os
import tempfile
import threading
import weakref
from collections import deque
from types import SimpleNamespace
from typing import IO, Any, Protocol, TypeAlias

from ._errors import IoError, UsageError
from ._values import Path

_FIRST_READ = 128 << 10
_LARGEST_READ = 16 << 20


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


Input: TypeAlias = Path | Readable
Output: TypeAlias = Path | Writable


class _Positioned:
    """A seekable file from its position on. Reads double for as long as they follow each other."""

    def __init__(self, file: Any) -> None:
        self._file, self._start = file, file.tell()
        file.seek(0, os.SEEK_END)
        self.size = max(file.tell() - self._start, 0)
        # Threads ask a little out of order, so more than one window is kept.
        self._windows: deque[tuple[int, bytes]] = deque(maxlen=3)
        self._lock = threading.Lock()
        self._download: _Download | None = None

    def read_at(self, offset: int, wanted: int) -> tuple[bytes, int]:
        """Some bytes, and where `offset` is in them."""
        if offset >= self.size or not wanted:
            return b"", 0
        with self._lock:
            for start, window in self._windows:
                if start <= offset < start + len(window):
                    return window, offset - start
            start, length = offset, _FIRST_READ
            for earlier, window in self._windows:
                if 0 <= offset - (earlier + len(window)) < len(window):
                    start, length = earlier + len(window), min(2 * len(window), _LARGEST_READ)
            window = self._fetch(start, min(max(start + length, offset + wanted), self.size))
            self._windows.append((start, window))
            return window, offset - start

    def _fetch(self, start: int, end: int) -> bytes:
        pieces, position, end = [], self._start + start, self._start + end
        while position < end:
            piece = (
                self._download.read(position, end) if self._download else self._ask(position, end)
            )
            if not piece:
                raise OSError(f"it ended at byte {position}, before its size")
            pieces.append(piece)
            position += len(piece)
        return b"".join(pieces)

    def _ask(self, start: int, end: int) -> Any:
        # The cache that fsspec gives a file by default would add many MiB to each request.
        cache: Any = getattr(self._file, "cache", None)
        self._file.seek(start)
        try:
            if getattr(cache, "name", None) in ("readahead", "bytes"):
                return cache.fetcher(start, end)
            return self._file.read(end - start)
        except ValueError:
            # This is all that fsspec says of a web server that ignores ranges.
            if type(self._file).__name__ != "HTTPFile" or self._file.closed:
                raise
        self._download = _Download(
            self._file.fs.open(self._file.path, block_size=0, **self._file.kwargs)
        )
        return self._download.read(start, end)


class _Download:
    """Ranges of a stream, from a temporary copy that grows only as far as they need."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._copy = stream, tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._copy.close)

    def read(self, start: int, end: int) -> bytes:
        while self._copy.seek(0, os.SEEK_END) < end and (piece := self._stream.read(_FIRST_READ)):
            self._copy.write(piece)
        self._copy.seek(start)
        return self._copy.read(end - start)


def _name(file: object) -> str:
    name = getattr(file, "name", None) or getattr(file, "path", None)
    return repr(name) if isinstance(name, str) else f"<{type(file).__name__}>"


def _require_binary(file: object, method: str) -> None:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(f"expected a path or a binary file object, not {type(file).__name__}")


def source(file: Input, *, seeks: bool = True) -> SimpleNamespace:
    if isinstance(file, str | os.PathLike):
        return SimpleNamespace(name=repr(os.fsdecode(file)), place=os.fsdecode(file))
    _require_binary(file, "read")
    # fsspec calls a download of unknown length seekable.
    is_download = hasattr(file, "fs") and getattr(file, "size", 0) is None
    can_seek = not is_download and getattr(file, "seekable", bool)()
    if seeks and can_seek:
        try:
            return SimpleNamespace(name=_name(file), place=_Positioned(file))
        except OSError as error:
            raise IoError(f"{_name(file)}: cannot seek: {error}") from error

    def read(size: int) -> bytes:
        # memoryview refuses the None of a file that would block, which is no end of file.
        piece = file.read(size)
        return piece if isinstance(piece, bytes) else bytes(memoryview(piece))

    return SimpleNamespace(name=_name(file), place=SimpleNamespace(read=read, is_pipe=not can_seek))


def _sink(file: Any) -> SimpleNamespace:
    def write(data: bytes) -> None:
        count = file.write(data)
        # Only a raw file may take less than all.
        while isinstance(file, io.RawIOBase) and count != len(data):
            if not count:
                raise BlockingIOError("the file takes no bytes")
            data = data[count:]
            count = file.write(data)

    _require_binary(file, "write")
    return SimpleNamespace(write=write, flush=getattr(file, "flush", lambda: None))


def target(file: Output) -> SimpleNamespace:
    if isinstance(file, str | os.PathLike):
        return source(file)
    return SimpleNamespace(name=_name(file), place=_sink(file))


def rules(
    force: bool, no_sync: bool, skip_existing: bool = False, update: bool = False
) -> tuple[bool, bool, bool, bool]:
    if skip_existing and (force or update):
        raise UsageError("skip_existing goes with neither force nor update")
    return force, skip_existing, update, no_sync
