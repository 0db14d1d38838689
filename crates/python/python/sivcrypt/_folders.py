"""Folders of archives: on this machine, or behind an fsspec URL."""

import contextlib
import os
import posixpath
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeGuard

from ._errors import exception
from ._places import Input, source, target
from ._values import Path

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem


def _is_url(folder: object) -> TypeGuard[str]:
    return isinstance(folder, str) and "://" in folder


def is_folder(input: Input) -> bool:
    return _is_url(input) or (isinstance(input, str | os.PathLike) and os.path.isdir(input))


def _store(url: str) -> tuple["AbstractFileSystem", str]:
    import fsspec

    store, path = fsspec.url_to_fs(url)
    return store, path


def _modified(store: "AbstractFileSystem", info: dict[str, Any]) -> int | None:
    """Each kind of store has its own word for it, and asking again costs a request."""
    time = info.get("mtime") or info.get("LastModified")
    if time is None:
        with contextlib.suppress(NotImplementedError):
            time = store.modified(info["name"])
    return int(time.timestamp() if isinstance(time, datetime) else time) if time else None


def _listing(url: str, *, may_be_missing: bool = False) -> SimpleNamespace:
    def opened(name: str, path: str) -> SimpleNamespace:
        return SimpleNamespace(name=name, place=source(store.open(path, "rb")).place)

    store, folder = _store(url)
    store.invalidate_cache(folder)
    infos = [] if may_be_missing and not store.exists(folder) else store.ls(folder, detail=True)
    files = [
        SimpleNamespace(
            name=(name := repr(store.unstrip_protocol(info["name"]))),
            leaf=posixpath.basename(info["name"]),
            size=info["size"],
            modified=_modified(store, info),
            open=partial(opened, name, info["name"]),
        )
        for info in infos
        if info["type"] == "file"
    ]
    return SimpleNamespace(name=repr(url), place=SimpleNamespace(files=files))


def archives_in(input: Input) -> SimpleNamespace:
    """A file, a folder, or the URL of a folder."""
    try:
        return _listing(input) if _is_url(input) else source(input)
    except OSError as error:
        raise exception(1, f"{input!r}: cannot list: {error}", error) from error


@contextlib.contextmanager
def shelf(folder: Path, *, holds_chain: bool) -> Iterator[SimpleNamespace]:
    """An upload that is not confirmed by the end is given up."""
    if not _is_url(folder):
        yield SimpleNamespace(folder=os.fsdecode(folder), holds_chain=holds_chain)
        return
    from ._uploads import start_upload

    store, path = _store(folder)
    ends: list[Callable[[bool], None]] = []

    def start(name: str) -> SimpleNamespace:
        store.makedirs(path, exist_ok=True)
        upload = start_upload(store, posixpath.join(path, name), "xb")
        ends.append(upload.end)
        return target(upload.file)

    calls = SimpleNamespace(
        name=repr(folder),
        list=partial(_listing, folder, may_be_missing=True),
        start=start,
        confirm=lambda: ends.pop()(True),
    )
    try:
        yield SimpleNamespace(store=calls, holds_chain=holds_chain)
    finally:
        for end in ends:
            with contextlib.suppress(Exception):
                end(False)
