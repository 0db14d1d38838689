"""Looking over folders of archives, and pruning them."""

import json
import os
from datetime import timedelta
from types import SimpleNamespace
from typing import Unpack

from . import _native
from ._credentials import (
    KeyOptions,
    Keys,
    Secret,
    SlotOptions,
    caller,
    keys_of,
    locking,
    opening,
    refuse_unknown,
)
from ._errors import UsageError, raise_with
from ._folders import archives_in
from ._reports import History, Kept, Night, Pruned
from ._values import Many, Path, each, within


class PruneOptions(KeyOptions, SlotOptions, total=False):
    recipient: Many[str]
    recipients_file: Many[Path]
    sign: Path | Secret | None
    pad: bool


def _folders(folders: Many[Path]) -> list[Path]:
    names: list[Path] = each(folders)
    if not names:
        raise UsageError("no folder was given")
    return names


def history(
    folders: Many[Path],
    *,
    max_age: timedelta | None = None,
    keys: Keys | None = None,
    **options: Unpack[KeyOptions],
) -> list[History]:
    """The nights of each series. It needs no key. If one is broken or late, it raises at the end."""
    groups = [[archives_in(folder)] for folder in _folders(folders)]
    (lines, _), error = _native.history(groups, keys_of(keys, options), max_age)
    found = []
    for line, status, message in lines:
        fields = json.loads(line)
        fields["nights"] = [Night(**night) for night in fields["nights"]]
        found.append(History(**fields, status=status, error=message))
    raise_with(error, found)
    return found


def prune(
    folders: Many[Path],
    *,
    keep_last: int = 0,
    keep_daily: int = 0,
    keep_weekly: int = 0,
    keep_monthly: int = 0,
    keep_yearly: int = 0,
    dry_run: bool = False,
    change_locks: bool = False,
    **options: Unpack[PruneOptions],
) -> list[Pruned]:
    """Drops nights from folders on this machine. If a series is left alone, it raises at the end."""
    refuse_unknown(options, PruneOptions.__optional_keys__, "prune")
    counts = [keep_last, keep_daily, keep_weekly, keep_monthly, keep_yearly]
    own = options.keys() - KeyOptions.__optional_keys__
    rules = SimpleNamespace(
        keys=opening(options),
        locks=locking({name: value for name, value in options.items() if name in own}),
        keep=[within("a rule's count", count, 0, 2**32 - 1) for count in counts],
        dry_run=dry_run,
        change_locks=change_locks,
    )
    names = [os.fsdecode(folder) for folder in _folders(folders)]
    (lines, _), error = _native.prune(caller(options), names, rules)
    found = []
    for line, status, message in lines:
        fields = json.loads(line)
        fields["kept"] = [Kept(**night) for night in fields["kept"]]
        found.append(Pruned(**fields, status=status, error=message))
    raise_with(error, found)
    return found
