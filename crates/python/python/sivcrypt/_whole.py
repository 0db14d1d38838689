"""Work on whole files, on all cores."""

import dataclasses
from typing import Any, Unpack

from . import _native, _places
from ._credentials import KeyOptions, Keys, LockOptions, Locks, keys_of, locks_of
from ._errors import UsageError, raise_any
from ._places import Input, Output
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
    locks = locks_of(locks, options)
    target = _places.target(
        output,
        locks._files,
        force=force,
        skip_existing=skip_existing,
        update=update,
        no_sync=no_sync,
    )
    return _native.encrypt(_places.source(input, seeks=locks._deterministic), target, locks._native)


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
    keys = keys_of(keys, options)
    part = None
    if offset is not None or length is not None:
        part = within("offset", offset or 0, -(2**63)), length and within("length", length, 0)
    target = _places.target(
        output,
        keys._files,
        force=force,
        skip_existing=skip_existing,
        update=update,
        no_sync=no_sync,
    )
    source = _places.source(input)
    found = _native.decrypt(source, target, keys._native, part, salvage)
    if found is None:
        return None
    _judge(source.name, _faults(found), Report._of(found))
    return int(found["bytes"])


def verify(input: Input, *, keys: Keys | None = None, **options: Unpack[KeyOptions]) -> Report:
    """Checks all of a file, or with only a `signer` its signature. Any damage raises."""
    keys = keys_of(keys, options, decrypts=False)
    source = _places.source(input)
    found = _native.verify(source, keys._native, keys._decrypts)
    report = Report._of(found)
    if not keys._decrypts:
        report = dataclasses.replace(report, plaintext_bytes=None)
    _judge(source.name, _faults(found) or _block_faults(report.repair), report)
    return report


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
    percent = None if parity is None else parity_percent(parity)
    others: list[Input] = each(copies)
    source, spares = _places.source(input), [_places.source(copy) for copy in others]
    if check:
        if output is not None or percent is not None:
            raise UsageError("check goes with neither an output nor parity")
        report = RepairReport._of(_native.check_blocks(source, spares))
        _judge(source.name, _block_faults(report), report)
        return report

    if output is not None:
        target = _places.target(output, [], force=force, no_sync=no_sync)
        found = _native.repair_to(source, target, spares, percent)
    elif not isinstance(source.place, str):
        raise UsageError("only a path can be repaired in place: give an output, or check=True")
    else:
        present = None if percent is None else _native.parity_of(source)
        if percent == present == 0:
            return RepairReport(parity_percent=0)
        if present in (None, percent):
            report = RepairReport._of(_native.check_blocks(source, []))
            if report.whole and (report.trailing_file or not report.trailing_bytes):
                return report
        found = _native.repair_in_place(source.place, spares, percent, no_sync)
    report = RepairReport._of(found | {"rewritten": found["repairable"]})
    _judge(source.name, [] if report.rewritten else _block_faults(report), report)
    return report


def _faults(found: dict[str, Any]) -> list[tuple[int, str]]:
    lost = [
        (4, f"bytes {start}-{start + size - 1} are damaged") for start, size in found["damaged"]
    ]
    gaps = [(6, f"the log has a gap after {offset} bytes") for offset in found["gaps"]]
    return [*found["faults"], *lost, *gaps]


def _block_faults(report: RepairReport | None) -> list[tuple[int, str]]:
    if report is None or report.whole:
        return []
    outlook = "repair mends all of it" if report.repairable else "that is beyond repair"
    return [(4, f"the file is damaged, and {outlook}")]


def _judge(name: str, faults: list[tuple[int, str]], report: Report | RepairReport) -> None:
    named = [(status, f"{name}: {message}") for status, message in faults[:1]]
    raise_any(named + faults[1:], report)
