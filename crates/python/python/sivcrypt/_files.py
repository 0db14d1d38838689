"""File objects."""

import io
import os
import sys
from collections.abc import Callable
from dis import opname
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from . import _native
from ._credentials import KeyOptions, Keys, LockOptions, Locks, keys_of, locks_of
from ._errors import IoError, UsageError, warn
from ._places import Input, Output, rules, source, target

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

_SEGMENT = 64 << 10


class _RawReader(io.RawIOBase):
    mode = "rb"

    def __init__(self, native: _native.Reader, on_close: Callable[[], None] | None) -> None:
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
            try:
                self._native.close()
            finally:
                if self._on_close:
                    self._on_close()


class Reader(io.BufferedReader):
    def __init__(self, native: _native.Reader, on_close: Callable[[], None] | None = None) -> None:
        super().__init__(_RawReader(native, on_close), _SEGMENT)

    @property
    def size(self) -> int | None:
        """The plaintext's length, if the file can seek. fsspec expects it of a file."""
        if not self.seekable():
            return None
        position, size = self.tell(), self.seek(0, os.SEEK_END)
        self.seek(position)
        return size


def _ends_a_with_block_in_failure(error: BaseException) -> bool:
    """Whether Python will go on to raise `error`, and nobody can take that for success."""
    if isinstance(error, GeneratorExit) or (isinstance(error, SystemExit) and not error.code):
        return False
    # The `with` block of a wrapper, such as TextIOWrapper or fsspec's, only calls `close`.
    frame = error.__traceback__ and error.__traceback__.tb_frame
    return frame is not None and opname[frame.f_code.co_code[frame.f_lasti]] == "WITH_EXCEPT_START"


class Writer(io.BufferedIOBase):
    """Encrypts what is written to it. Only `finish`, or a clean `close`, makes the file valid."""

    mode = "wb"

    def __init__(
        self, native: _native.Writer | _native.Run, on_end: Callable[[bool], None] | None = None
    ) -> None:
        self._native, self._on_end, self._position = native, on_end, 0
        self._handled_at_start, self._process = sys.exception(), os.getpid()
        self._is_abandoned = self._is_finished = False

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: "ReadableBuffer", /) -> int:
        self._refuse_child()
        data = data if isinstance(data, bytes) else bytes(memoryview(data))
        self._native.write(data)
        self._position += len(data)
        return len(data)

    def flush(self) -> None:
        """Puts a log's record on stable storage. Another file has nothing to keep before its end."""
        super().flush()
        if isinstance(self._native, _native.Run) and not self._is_inherited():
            self._native.flush()

    def finish(self) -> None:
        """Finishes the file and closes it, even while an exception is handled."""
        self._refuse_child()
        self._end(finishes=True)
        if not self._is_finished:
            raise IoError("the writer was closed before, and its file is not finished")

    def abort(self) -> None:
        """Closes without finishing. A path keeps what it held."""
        self._end(finishes=False)

    def close(self) -> None:
        """Finishes the file. During an exception it gives up instead, and raises."""
        error = sys.exception()
        if self.closed or self._is_inherited():
            self.abort()
        elif self._is_abandoned:
            self.abort()
            warn("a writer was never closed, so its file is not finished")
        elif error is None or error is self._handled_at_start:
            self.finish()
        else:
            self.abort()
            if not _ends_a_with_block_in_failure(error):
                raise IoError(
                    f"a writer was closed during {type(error).__name__}, so its file is not "
                    "finished; call finish() to keep what was written, or abort() to drop it"
                )

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None and not self._is_inherited():
            self._end(finishes=True)
        self.close()

    def _dealloc_warn(self, _wrapper: object) -> None:
        """The wrappers of `io` call this before `close`, if it is the collector that closes them."""
        self._is_abandoned = True

    def __del__(self) -> None:
        self._is_abandoned = True
        self.close()

    def _is_inherited(self) -> bool:
        return os.getpid() != self._process

    def _refuse_child(self) -> None:
        if self._is_inherited():
            raise UsageError("a writer serves only the process that opened it")

    def _end(self, finishes: bool) -> None:
        if self.closed:
            return
        try:
            super().close()
            if finishes:
                self._native.finish()
        except BaseException:
            finishes = False
            raise
        finally:
            self._native.abort()
            if self._on_end and not self._is_inherited():
                self._on_end(finishes)
        self._is_finished = finishes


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
        keys = keys_of(options.pop("keys", None), options)
        return Reader(_native.Reader(source(file), keys))
    if mode not in ("w", "wb", "x", "xb", "a", "ab"):
        raise UsageError(f"mode must be 'rb', 'wb', 'xb' or 'ab', not {mode!r}")
    how = rules(force="w" in mode, no_sync=options.pop("no_sync", False))
    locks = locks_of(options.pop("locks", None), options)
    if "a" in mode:
        return Writer(_native.Run(target(os.fsdecode(file)), how, locks))
    return Writer(_native.Writer(target(file), how, locks))
