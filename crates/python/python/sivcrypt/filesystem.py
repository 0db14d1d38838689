"""The fsspec file system behind `sivcrypt::URL`."""

import contextlib
import io
from functools import cached_property
from typing import Any

import fsspec
from fsspec.implementations.chained import ChainedFileSystem
from fsspec.implementations.local import LocalFileSystem

from . import _files, _native, _places
from ._credentials import KeyOptions, Keys, LockOptions, Locks, Secret, keys_of
from ._errors import UsageError
from ._uploads import start_upload
from ._values import each

_OPENING = KeyOptions.__optional_keys__
_LOCKING = LockOptions.__optional_keys__


class _HidingSecrets(type(ChainedFileSystem)):  # type: ignore[misc]
    """fsspec keeps a file system's options, and pickles and prints them."""

    def __call__(cls, *args: Any, **options: Any) -> Any:
        for name in options.keys() & {"key", "passphrase"}:
            given = each(options[name])
            options[name] = [it if isinstance(it, Secret) else Secret(it) for it in given]
        return super().__call__(*args, **options)


class SivcryptFileSystem(ChainedFileSystem, metaclass=_HidingSecrets):  # type: ignore[misc]
    """The files of another file system, decrypted. Credentials are read on first use."""

    protocol = "sivcrypt"
    cachable = False

    def __init__(
        self,
        fs: Any = None,
        target_protocol: str = "file",
        target_options: dict[str, Any] | None = None,
        fo: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        for unknown in options.keys() - _OPENING - _LOCKING:
            raise TypeError(f"sivcrypt has no option {unknown!r}")
        self.fs = fs or fsspec.filesystem(target_protocol, **(target_options or {}))
        self._options = options

    def _chosen(self, names: frozenset[str]) -> Any:
        return {name: value for name, value in self._options.items() if name in names}

    @cached_property
    def _keys(self) -> Keys:
        return keys_of(None, self._chosen(_OPENING))

    @cached_property
    def _locks(self) -> Locks:
        return Locks(**self._chosen(_LOCKING))

    def _open(
        self, path: str, mode: str = "rb", autocommit: bool = True, **_: Any
    ) -> io.BufferedReader | _files.Writer:
        if mode == "rb":
            return self._reader(path)
        if mode not in ("wb", "xb") or not autocommit:
            raise UsageError("sivcrypt takes the modes 'rb', 'wb' and 'xb', and no transactions")
        if isinstance(self.fs, LocalFileSystem):
            if self.fs.auto_mkdir:
                self.fs.makedirs(self.fs._parent(path), exist_ok=True)
            path = self.fs._strip_protocol(path)
            return _files.open(path, "wb" if mode == "wb" else "xb", locks=self._locks)
        return self._upload(path, mode)

    def _reader(self, path: str) -> io.BufferedReader:
        keys = self._keys
        with contextlib.ExitStack() as unless_opened:
            stored = unless_opened.enter_context(self.fs.open(path, "rb"))
            native = _native.Reader(_places.source(stored), keys._native)
            return _files.RawReader(native, unless_opened.pop_all().close).buffered()

    def _upload(self, path: str, mode: str) -> _files.Writer:
        locks, upload = self._locks, start_upload(self.fs, path, mode)
        try:
            target = _places.target(upload.file, [], force=False, no_sync=False)
            return _files.Writer(_native.Writer(target, locks._native), upload.end)
        except BaseException:
            upload.end(False)
            raise

    def info(self, path: str, **options: Any) -> dict[str, Any]:
        """A file's size is that of its plaintext, or None if the file cannot seek."""
        info = dict(self.fs.info(self._strip_protocol(path), **options))
        if info["type"] == "file":
            with self._reader(self._strip_protocol(path)) as file:
                info["size"] = file.seek(0, io.SEEK_END) if file.seekable() else None
        return info

    def ls(self, path: str, detail: bool = True, **options: Any) -> list[Any]:
        """It opens no file, so their sizes are None."""
        found = self.fs.ls(self._strip_protocol(path), detail=True, **options)
        if not detail:
            return [info["name"] for info in found]
        return [info | {"size": None} if info["type"] == "file" else info for info in found]

    def cat_file(
        self, path: str, start: int | None = None, end: int | None = None, **_: Any
    ) -> bytes:
        with self._reader(self._strip_protocol(path)) as file:
            start = start or 0
            if start < 0 or (end or 0) < 0:
                start, end, _step = slice(start, end).indices(file.seek(0, io.SEEK_END))
            if start != file.tell():
                file.seek(start)
            return file.read(-1 if end is None else max(end - start, 0))

    # The base class would open a file for these, and take a wrong key for a missing file.
    def exists(self, path: str, **options: Any) -> bool:
        return bool(self.fs.exists(self._strip_protocol(path), **options))

    def isfile(self, path: str) -> bool:
        return bool(self.fs.isfile(self._strip_protocol(path)))

    def isdir(self, path: str) -> bool:
        return bool(self.fs.isdir(self._strip_protocol(path)))

    def makedirs(self, path: str, exist_ok: bool = False) -> None:
        self.fs.makedirs(self._strip_protocol(path), exist_ok=exist_ok)

    def mkdir(self, path: str, create_parents: bool = True, **options: Any) -> None:
        self.fs.mkdir(self._strip_protocol(path), create_parents=create_parents, **options)

    def rm_file(self, path: str) -> None:
        self.fs.rm_file(self._strip_protocol(path))

    def rm(self, path: Any, recursive: bool = False, **options: Any) -> None:
        self.fs.rm(self._strip_protocol(path), recursive=recursive, **options)

    def invalidate_cache(self, path: str | None = None) -> None:
        self.fs.invalidate_cache(path and self._strip_protocol(path))
