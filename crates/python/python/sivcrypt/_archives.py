"""Packing, listing and unpacking."""

import contextlib
import os
from collections.abc import Sequence
from datetime import UTC, date, datetime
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
from ._folders import archives_in, shelf
from ._places import Input, Output, target
from ._reports import Entry, Packed, Unpacked
from ._values import Many, Path, each, within


def _chain(archives: Many[Input]) -> list[SimpleNamespace]:
    inputs: list[Input] = each(archives)
    if not inputs:
        raise UsageError("no archive was given")
    return [archives_in(archive) for archive in inputs]


def _night(at: int | str | date | None) -> str | None:
    if isinstance(at, datetime):
        return at.astimezone(UTC).strftime("%F %T")
    return None if at is None else str(at)


def pack(
    paths: Many[Path],
    output: Output | None = None,
    *,
    output_dir: Path | None = None,
    outbox: Path | None = None,
    to_command: Sequence[Path] | None = None,
    locks: Locks | None = None,
    directory: Path = "",
    solid: bool = False,
    exclude: Many[str] = None,
    exclude_from: Many[Path] = None,
    one_file_system: bool = False,
    snapshot: Path | None = None,
    full: bool = False,
    same_chain: bool = False,
    whole_files: bool = False,
    recheck: bool = False,
    no_compress: bool = False,
    force: bool = False,
    no_sync: bool = False,
    **options: Unpack[LockOptions],
) -> Packed:
    """Stores files and folders. If one changes or cannot be read, it raises at the end."""
    names: list[Path] = each(paths)
    if not names:
        raise UsageError("no path was given")
    if sum(it is not None for it in [output, output_dir, outbox, to_command]) != 1:
        raise UsageError("give one of output, output_dir, outbox and to_command")
    if isinstance(to_command, str):
        raise TypeError("to_command is a list of a program and its arguments")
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
        full=full,
        same_chain=same_chain,
        whole_files=whole_files,
        recheck=recheck,
        force=force,
        no_sync=no_sync,
    )
    native = locks_of(locks, options, 0 if no_compress else DEFAULT_LEVEL)
    with contextlib.ExitStack() as stack:
        to: object = [os.fsdecode(word) for word in to_command or []]
        if output is not None:
            to = target(output)
        elif (folder := outbox if output_dir is None else output_dir) is not None:
            to = stack.enter_context(shelf(folder, holds_chain=outbox is None))
        (counts, problems), error = _native.pack(settings, to, native)
    packed = Packed(**counts, problems=tuple(problems))
    raise_with(error, packed)
    return packed


def list_archive(
    archives: Many[Input],
    *,
    keys: Keys | None = None,
    at: int | str | date | None = None,
    changes: bool = False,
    **options: Unpack[KeyOptions],
) -> list[Entry]:
    """The tree of a night, or what that changed. Only indexes are read. A mark raises at the end."""
    native = keys_of(keys, options)
    (listed, _), error = _native.list_archive(_chain(archives), native, _night(at), changes)
    entries = [Entry._of(found, change) for change, found in listed]
    raise_with(error, entries)
    return entries


def unpack(
    archives: Many[Input],
    directory: Path = ".",
    *,
    keys: Keys | None = None,
    at: int | str | date | None = None,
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
    """Restores a night from its archives, or their folder. If an entry is lost, it raises at the end.

    With `output`, the content of the one file that `only` names goes there instead.
    """
    patterns: list[str] = each(only)
    if only is not None and not patterns:
        raise UsageError("only is empty; None restores everything")
    settings = SimpleNamespace(
        directory=os.fsdecode(directory),
        at=_night(at),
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
    ((entries, size, night), problems), error = _native.unpack(_chain(archives), native, settings)
    unpacked = Unpacked(entries=entries, bytes=size, night=night, problems=tuple(problems))
    raise_with(error, unpacked)
    return unpacked
