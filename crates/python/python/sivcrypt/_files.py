"""File objects."""

import io
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, Unpack, cast, overload

from . import _native
from ._credentials import KeyOptions, Keys, LockOptions, Locks, keys_of, locks_of
from ._errors import UsageError, warn
from ._places import Input, Output, source, target

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

_SEGMENT = 64 << 10


class RawReader(io.RawIOBase):
    mode = "rb"

    def __init__(self, native: _native.Reader, on_close: Callable[[], None] | None = None) -> None:
        self._native, self._on_close = native, on_close

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._native.seekable

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        return self._native.readinto(memoryview(buffer).cast("B"))

    def readall(self) -> bytes:
        whole, piece = io.BytesIO(), memoryview(bytearray(16 * _SEGMENT))
        while count := self.readinto(piece):
            whole.write(piece[:count])
        return whole.getvalue()

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if not self.seekable() and (offset, whence) != (0, os.SEEK_CUR):
            raise io.UnsupportedOperation("a pipe, armor or a log cannot seek")
        return self._native.seek(offset, whence)

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._native.close()
            if self._on_close:
                self._on_close()

    def buffered(self) -> io.BufferedReader:
        return io.BufferedReader(self, _SEGMENT)


class Writer(io.BufferedIOBase):
    """Encrypts what is written to it. Only a clean `close` makes the file valid."""

    mode = "wb"

    def __init__(
        self, native: _native.Writer | _native.Run, on_end: Callable[[bool], None] | None = None
    ) -> None:
        self._native, self._on_end, self._position = native, on_end, 0
        self._handled_at_start = sys.exception()

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: "ReadableBuffer", /) -> int:
        data = data if isinstance(data, bytes) else bytes(memoryview(data))
        self._native.write(data)
        self._position += len(data)
        return len(data)

    def flush(self) -> None:
        """Puts a log's record on stable storage. Another file has nothing to keep before its end."""
        super().flush()
        if isinstance(self._native, _native.Run):
            self._native.flush()

    def close(self) -> None:
        """Finishes the file, unless an exception is on its way past it."""
        # The `with` block of a wrapper, such as TextIOWrapper or fsspec's, tells us nothing else.
        if sys.exception() in (None, self._handled_at_start):
            self._end(finishes=True)
        else:
            self._give_up("closed during an exception")

    def abort(self) -> None:
        """Closes without finishing. A path keeps what it held."""
        self._end(finishes=False)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._end(finishes=kind is None)

    def __del__(self) -> None:
        self._give_up("never closed")

    def _give_up(self, reason: str) -> None:
        if not self.closed:
            self.abort()
            warn(f"a writer was {reason}, so its file is not finished")

    def _end(self, finishes: bool) -> None:
        if self.closed:
            return
        finished = False
        try:
            super().close()
            if finishes:
                self._native.finish()
                finished = True
        finally:
            self._native.abort()
            if self._on_end:
                self._on_end(finished)


@overload
def open(
    file: Input,
    mode: Literal["r", "rb"] = "rb",
    *,
    keys: Keys | None = None,
    **options: Unpack[KeyOptions],
) -> io.BufferedReader: ...


@overload
def open(
    file: Output,
    mode: Literal["w", "wb", "x", "xb", "a", "ab"],
    *,
    locks: Locks | None = None,
    no_sync: bool = False,
    **options: Unpack[LockOptions],
) -> Writer: ...


def open(file: Any, mode: str = "rb", **options: Any) -> io.BufferedReader | Writer:
    """Opens a path or a binary file object, which stays open.

    "xb" refuses a path that exists, and "ab" adds a run to the log at a path.
    """
    if mode in ("r", "rb"):
        keys = keys_of(options.pop("keys", None), cast(KeyOptions, options))
        return RawReader(_native.Reader(source(file), keys._native)).buffered()
    if mode not in ("w", "wb", "x", "xb", "a", "ab"):
        raise UsageError(f"mode must be 'rb', 'wb', 'xb' or 'ab', not {mode!r}")
    no_sync = options.pop("no_sync", False)
    locks = locks_of(options.pop("locks", None), cast(LockOptions, options))
    if "a" in mode:
        return Writer(_native.Run(os.fsdecode(file), locks._native, no_sync))
    output = target(file, locks._files, force="w" in mode, no_sync=no_sync)
    return Writer(_native.Writer(output, locks._native))
