"""Packing, listing and unpacking."""

import os
from types import SimpleNamespace
from typing import Unpack

from . import _native
from ._credentials import (
    DEFAULT_LEVEL,
    KeyOptions,
    Keys,
    LockOptions,
    Locks,
    files,
    keys_of,
    locks_of,
)
from ._errors import UsageError, raise_with
from ._places import Input, Output, source, target
from ._reports import Entry, Packed, Unpacked
from ._values import Many, Path, each, within


def _chain(archives: Many[Input]) -> list[SimpleNamespace]:
    inputs: list[Input] = each(archives)
    if not inputs:
        raise UsageError("no archive was given")
    return [source(archive) for archive in inputs]


def pack(
    paths: Many[Path],
    output: Output,
    *,
    locks: Locks | None = None,
    directory: Path = "",
    solid: bool = False,
    exclude: Many[str] = None,
    exclude_from: Many[Path] = None,
    one_file_system: bool = False,
    snapshot: Path | None = None,
    no_compress: bool = False,
    force: bool = False,
    no_sync: bool = False,
    **options: Unpack[LockOptions],
) -> Packed:
    """Stores files and folders. If one changes or cannot be read, it raises at the end."""
    names: list[Path] = each(paths)
    if not names:
        raise UsageError("no path was given")
    if no_compress and (locks or options.get("compress")):
        raise UsageError("no_compress goes with neither compress nor locks")
    settings = SimpleNamespace(
        paths=names,
        directory=directory,
        solid=solid,
        exclude=each(exclude),
        exclude_from=files(exclude_from),
        one_file_system=one_file_system,
        snapshot=snapshot,
        force=force,
        no_sync=no_sync,
    )
    native = locks_of(locks, options, 0 if no_compress else DEFAULT_LEVEL)
    ((entries, size, sequence, deleted), problems), error = _native.pack(
        settings, target(output), native
    )
    packed = Packed(
        entries=entries, bytes=size, sequence=sequence, deleted=deleted, problems=tuple(problems)
    )
    raise_with(error, packed)
    return packed


def list_archive(
    archives: Many[Input], *, keys: Keys | None = None, **options: Unpack[KeyOptions]
) -> list[Entry]:
    """The tree that a full archive and its increments describe. Only their indexes are read."""
    listed = _native.list_archive(_chain(archives), keys_of(keys, options))
    return [Entry._of(found) for found in listed]


def unpack(
    archives: Many[Input],
    directory: Path = ".",
    *,
    keys: Keys | None = None,
    only: Many[str] = None,
    exclude: Many[str] = None,
    strip_components: int = 0,
    output: Output | None = None,
    trust_archive: bool = False,
    salvage: bool = False,
    numeric_owner: bool = False,
    force: bool = False,
    no_sync: bool = False,
    **options: Unpack[KeyOptions],
) -> Unpacked:
    """Restores a full archive and its increments. If an entry is lost, it raises at the end.

    With `output`, the content of the one file that `only` names goes there instead.
    """
    patterns: list[str] = each(only)
    if only is not None and not patterns:
        raise UsageError("only is empty; None restores everything")
    settings = SimpleNamespace(
        directory=os.fsdecode(directory),
        only=patterns,
        exclude=each(exclude),
        strip_components=within("strip_components", strip_components, 0, 2**31),
        output=None if output is None else target(output),
        trust_archive=trust_archive,
        salvage=salvage,
        numeric_owner=numeric_owner,
        force=force,
        no_sync=no_sync,
    )
    native = keys_of(keys, options)
    ((entries, size), problems), error = _native.unpack(_chain(archives), native, settings)
    unpacked = Unpacked(entries=entries, bytes=size, problems=tuple(problems))
    raise_with(error, unpacked)
    return unpacked
