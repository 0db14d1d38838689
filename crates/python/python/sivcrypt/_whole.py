"""Work on whole files, on all cores."""

from types import SimpleNamespace
from typing import Unpack

from . import _native
from ._credentials import KeyOptions, Keys, LockOptions, Locks, caller, keys_of, locks_of
from ._errors import UsageError, raise_with
from ._folders import archives_in, is_folder
from ._places import Input, Output, rules, source, target
from ._reports import RepairReport, Report
from ._values import Many, each, parity_percent, within


def encrypt(
    input: Input,
    output: Output,
    *,
    locks: Locks | None = None,
    force: bool = False,
    skip_existing: bool = False,
    update: bool = False,
    no_sync: bool = False,
    **options: Unpack[LockOptions],
) -> int | None:
    """Returns the plaintext's length, or None if the output was skipped."""
    how, native = rules(force, no_sync, skip_existing, update), locks_of(locks, options)
    return _native.encrypt(source(input, seeks=native.reads_twice), target(output), how, native)


def decrypt(
    input: Input,
    output: Output,
    *,
    keys: Keys | None = None,
    offset: int | None = None,
    length: int | None = None,
    salvage: bool = False,
    force: bool = False,
    skip_existing: bool = False,
    update: bool = False,
    no_sync: bool = False,
    **options: Unpack[KeyOptions],
) -> int | None:
    """Returns the bytes written, or None if the output was skipped.

    A salvage that lost anything, and a log with gaps, keep their output and then raise.
    """
    part = (
        offset and within("offset", offset, -(2**63)),
        length and within("length", length, 0),
        salvage,
    )
    how, native = rules(force, no_sync, skip_existing, update), keys_of(keys, options)
    (size, found), error = _native.decrypt(source(input), target(output), how, native, part)
    raise_with(error, Report._of(found) if found else None)
    return size


def verify(input: Input, *, keys: Keys | None = None, **options: Unpack[KeyOptions]) -> Report:
    """Checks all of a file, or with only a `signer` its signature. Any damage raises.

    In a folder it checks each archive, and that each series' newest night can be restored.
    """
    if is_folder(input):
        (size, _), error = _native.verify_folder(archives_in(input), keys_of(keys, options))
        raise_with(error, None)
        return Report(
            plaintext_bytes=size or None,
            end_verified=True,
            signature_verified=False,
            damaged=(),
            gaps=(),
            repair=None,
        )
    found, error = _native.verify(source(input), keys_of(keys, options))
    raise_with(error, Report._of(found) if found else None)
    return Report._of(found or {})


def repair(
    input: Input,
    output: Output | None = None,
    *,
    check: bool = False,
    parity: int | None = None,
    copies: Many[Input] = None,
    force: bool = False,
    no_sync: bool = False,
) -> RepairReport:
    """Mends a file, in place or to `output`, or changes its repair data. It needs no key."""
    if check and (output is not None or parity is not None):
        raise UsageError("check goes with neither an output nor parity")
    others: list[Input] = each(copies)
    settings = SimpleNamespace(
        check=check,
        parity=None if parity is None else parity_percent(parity),
        copies=[source(copy) for copy in others],
        output=None if output is None else target(output),
        rules=rules(force, no_sync),
    )
    (found, rewritten), error = _native.repair(caller({}), source(input), settings)
    report = RepairReport._of(found | {"rewritten": rewritten}) if found else None
    raise_with(error, report)
    return report or RepairReport(parity_percent=0)
