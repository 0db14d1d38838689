"""The fsspec file system behind `sivcrypt::URL`."""

import contextlib
import os
import traceback
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import fsspec
from fsspec.callbacks import DEFAULT_CALLBACK
from fsspec.implementations.cached import CachingFileSystem
from fsspec.implementations.chained import ChainedFileSystem
from fsspec.implementations.dirfs import DirFileSystem
from fsspec.implementations.local import LocalFileSystem
from fsspec.utils import isfilelike, stringify_path

from . import _files, _native, _places
from ._credentials import KeyOptions, Keys, LockOptions, Secret, locks_of
from ._errors import UsageError
from ._uploads import start_upload
from ._values import each
from ._whole import decrypt

_OPENING = KeyOptions.__optional_keys__
_LOCKING = LockOptions.__optional_keys__


class _HidingSecrets(type(ChainedFileSystem)):  # type: ignore[misc]
    """fsspec keeps a file system's options, and pickles and prints them."""

    def __call__(cls, *args: Any, **options: Any) -> Any:
        for name in options.keys() & {"key", "passphrase"}:
            given = each(options[name])
            if not all(isinstance(it, Secret) for it in given) and _is_made_by_a_file_system():
                raise UsageError(
                    f"the file system in front of sivcrypt would keep the {name} in the clear: "
                    f"give sivcrypt.Secret({name}), or {name}_file"
                )
            options[name] = [it if isinstance(it, Secret) else Secret(it) for it in given]
        return super().__call__(*args, **options)


def _is_made_by_a_file_system() -> bool:
    callers = (frame.f_locals.get("self") for frame, _ in traceback.walk_stack(None))
    return any(isinstance(caller, fsspec.AbstractFileSystem) for caller in callers)


def _of_the_store(name: str) -> Any:
    """A method that needs no key. The base class would open a file, or does nothing."""

    def method(self: "SivcryptFileSystem", path: str, *args: Any, **options: Any) -> Any:
        return getattr(self._store, name)(self._strip_protocol(path), *args, **options)

    return method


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
        # When a store refuses, pandas tries again with `anon`.
        for unknown in options.keys() - _OPENING - _LOCKING - {"anon"}:
            raise TypeError(f"sivcrypt has no option {unknown!r}")
        self._options = options
        # Nothing here may be called `fs`: `open_files` would follow it, and store plaintext.
        self._front = self._store = fs or fsspec.filesystem(target_protocol, **target_options or {})
        self._caches = []
        while isinstance(self._store, CachingFileSystem):
            self._caches.append(self._store)
            self._store = self._store.fs
        self.root_marker = self._store.root_marker
        self._strip_protocol, self._parent = self._stored_name, self._stored_parent

    def _stored_name(self, path: Any) -> Any:
        if isinstance(path, list):
            return [self._stored_name(one) for one in path]
        path = stringify_path(path).removeprefix("sivcrypt://").removeprefix("sivcrypt::")
        return self._store._strip_protocol(path)

    def _stored_parent(self, path: str) -> Any:
        return self._store._parent(self._stored_name(path))

    def _chosen(self, names: frozenset[str]) -> Any:
        return {name: value for name, value in self._options.items() if name in names}

    @cached_property
    def _keys(self) -> Keys:
        return Keys(**self._chosen(_OPENING))

    @cached_property
    def _locks(self) -> _native.Locks:
        return locks_of(None, self._chosen(_LOCKING))

    def _open(
        self, path: str, mode: str = "rb", autocommit: bool = True, **options: Any
    ) -> _files.Reader | _files.Writer:
        options = {name: value for name, value in options.items() if value is not None}
        if mode == "rb":
            keys = self._keys
            with contextlib.ExitStack() as unless_opened:
                stored = unless_opened.enter_context(self._stored(path, **options))
                native = _native.Reader(_places.source(stored), keys._native)
                return _files.Reader(native, unless_opened.pop_all().close)
        if mode not in ("wb", "xb") or not autocommit:
            raise UsageError("sivcrypt takes the modes 'rb', 'wb' and 'xb', and no transactions")
        return self._writer(self._strip_protocol(path), mode, **options)

    def _stored(self, path: str, **options: Any) -> Any:
        # A cache holds one version for each name.
        source = self._store if options.get("version_id") else self._front
        return source.open(self._strip_protocol(path), "rb", **options)

    def _writer(self, path: str, mode: str, **options: Any) -> _files.Writer:
        locks, store, name, upload = self._locks, self._store, path, None
        while isinstance(store, DirFileSystem):
            store, name = store.fs, store._join(name)
        if not isinstance(store, LocalFileSystem):
            upload = start_upload(store, name, mode, **options)
        elif store.auto_mkdir:
            store.makedirs(store._parent(name), exist_ok=True)

        def end(finished: bool) -> None:
            try:
                if upload:
                    upload.end(finished)
            finally:
                self._forget(path)

        try:
            output = _places.target(upload.file if upload else name)
            rules = _places.rules(force=mode == "wb", no_sync=False)
            return _files.Writer(_native.Writer(output, rules, locks), end)
        except BaseException:
            end(False)
            raise

    def _forget(self, path: str) -> None:
        """Writes go past the caches, which never look at the store again."""
        self._store.invalidate_cache(path)
        for cache in self._caches:
            cache.pop_from_cache(path)
            # simplecache keeps no list of its files, and so has popped nothing.
            with contextlib.suppress(FileNotFoundError):
                os.remove(os.path.join(cache.storage[-1], cache.hash_name(path)))

    def _cached_below(self, paths: list[str]) -> Iterator[str]:
        for path in paths if self._caches else []:
            yield path
            with contextlib.suppress(FileNotFoundError):
                yield from self._store.expand_path(path, recursive=True)

    def _change(self, name: str, paths: list[Any], *args: Any, **options: Any) -> None:
        """Has the store copy, move or remove files. Their names are no part of the ciphertext."""

        # A final slash says that a folder is meant.
        def stored(path: Any) -> Any:
            if isinstance(path, list):
                return [stored(one) for one in path]
            return self._strip_protocol(path) + "/" * stringify_path(path).endswith("/")

        named = [self._strip_protocol(one) for path in paths for one in each(path)]
        before = list(self._cached_below(named))
        try:
            getattr(self._store, name)(*map(stored, paths), *args, **options)
        finally:
            for path in {*before, *self._cached_below(named)}:
                self._forget(path)

    def cp_file(self, path1: str, path2: str, **options: Any) -> None:
        self._change("cp_file", [path1, path2], **options)

    def copy(self, path1: Any, path2: Any, *args: Any, **options: Any) -> None:
        self._change("copy", [path1, path2], *args, **options)

    def mv(self, path1: Any, path2: Any, *args: Any, **options: Any) -> None:
        self._change("mv", [path1, path2], *args, **options)

    def rm_file(self, path: str) -> None:
        self._change("rm_file", [path])

    def rm(self, path: Any, *args: Any, **options: Any) -> None:
        self._change("rm", [path], *args, **options)

    exists, isfile, isdir = map(_of_the_store, ["exists", "isfile", "isdir"])
    mkdir, makedirs, rmdir = map(_of_the_store, ["mkdir", "makedirs", "rmdir"])
    created, modified, ukey = map(_of_the_store, ["created", "modified", "ukey"])

    def invalidate_cache(self, path: str | None = None) -> None:
        self._store.invalidate_cache(path and self._strip_protocol(path))

    def info(self, path: str, **options: Any) -> dict[str, Any]:
        """A file's size is that of its plaintext, or None if the file cannot seek."""
        info = dict(self._store.info(self._strip_protocol(path), **options))
        if info["type"] == "file":
            with self.open(path, version_id=options.get("version_id")) as file:
                info["size"] = file.size
        return info

    def ls(self, path: str, detail: bool = True, **options: Any) -> list[Any]:
        """It opens no file, so their sizes are None."""
        found = self._store.ls(self._strip_protocol(path), detail=True, **options)
        if not detail:
            return [info["name"] for info in found]
        return [info | {"size": None} if info["type"] == "file" else info for info in found]

    def cat_file(
        self, path: str, start: int | None = None, end: int | None = None, **options: Any
    ) -> Any:
        with self.open(path, **options) as file:
            start = start or 0
            if start < 0 or (end or 0) < 0:
                start, end, _step = slice(start, end).indices(file.seek(0, os.SEEK_END))
            if start != file.tell():
                file.seek(start)
            return file.read(-1 if end is None else max(end - start, 0))

    def get_file(
        self,
        rpath: str,
        lpath: Any = None,
        callback: Any = DEFAULT_CALLBACK,
        outfile: Any = None,
        **options: Any,
    ) -> None:
        """The base class leaves part of a damaged file, which a cache would take for all of it."""
        if outfile is not None or isfilelike(lpath) or self.isdir(rpath):
            return super().get_file(rpath, lpath, callback, outfile, **options)  # type: ignore[no-any-return]
        os.makedirs(os.path.dirname(os.path.abspath(lpath)), exist_ok=True)
        with self._stored(rpath, **options) as stored:
            size = decrypt(stored, lpath, keys=self._keys, force=True, no_sync=True)
        callback.set_size(size)
        callback.relative_update(size)
