"""Reading the archives that `sivcrypt pack` writes."""

import os
from types import SimpleNamespace
from typing import Unpack

from . import _native
from ._credentials import KeyOptions, Keys, default_files, keys_of
from ._errors import UsageError, raise_any
from ._places import Input, source
from ._reports import Entry, Unpacked
from ._values import Many, Path, each


def _chain(archives: Many[Input]) -> list[SimpleNamespace]:
    inputs: list[Input] = each(archives)
    if not inputs:
        raise UsageError("no archive was given")
    return [source(archive) for archive in inputs]


def list_archive(
    archives: Many[Input], *, keys: Keys | None = None, **options: Unpack[KeyOptions]
) -> list[Entry]:
    """The tree that a full archive and its increments describe. Only their indexes are read."""
    keys = keys_of(keys, options)
    return [Entry._of(found) for found in _native.list_archive(_chain(archives), keys._native)]


def unpack(
    archives: Many[Input],
    directory: Path,
    *,
    keys: Keys | None = None,
    only: Many[str] = None,
    salvage: bool = False,
    numeric_owner: bool = False,
    force: bool = False,
    no_sync: bool = False,
    **options: Unpack[KeyOptions],
) -> Unpacked:
    """Restores a full archive and its increments. If an entry is lost, it raises at the end."""
    keys = keys_of(keys, options)
    patterns: list[str] = each(only)
    if only is not None and not patterns:
        raise UsageError("only is empty; None restores everything")
    settings = SimpleNamespace(
        directory=os.fsdecode(directory),
        only=patterns,
        credential_files=keys._files + default_files(),
        salvage=salvage,
        numeric_owner=numeric_owner,
        force=force,
        no_sync=no_sync,
    )
    entries, size, problems = _native.unpack(_chain(archives), keys._native, settings)
    unpacked = Unpacked(entries=entries, bytes=size, problems=tuple(text for _, text in problems))
    raise_any(problems, unpacked)
    return unpacked
