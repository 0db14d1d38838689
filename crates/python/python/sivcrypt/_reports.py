"""What the functions return."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple, Self


class Span(NamedTuple):
    offset: int
    length: int


@dataclass(frozen=True, kw_only=True)
class RepairReport:
    """The state of a file's repair blocks, before any repair. `lost` is in stored bytes."""

    parity_percent: int
    whole: bool = True
    repairable: bool = True
    lost_blocks: int = 0
    margin_used_percent: int = 0
    lost: tuple[Span, ...] = ()
    truncated: bool = False
    displaced: bool = False
    trailing_bytes: bool = False
    trailing_file: bool = False
    rewritten: bool = False

    @classmethod
    def _of(cls, found: dict[str, Any]) -> Self:
        fields: dict[str, Any] = found | {"lost": tuple(map(Span._make, found["lost"]))}
        return cls(**fields)


@dataclass(frozen=True, kw_only=True)
class Report:
    """What reading a file found. `damaged`, and the `gaps` of a log, are in plaintext bytes."""

    plaintext_bytes: int | None
    end_verified: bool
    signature_verified: bool
    damaged: tuple[Span, ...]
    gaps: tuple[int, ...]
    repair: RepairReport | None

    @classmethod
    def _of(cls, found: dict[str, Any]) -> Self:
        fields: dict[str, Any] = found | {
            "damaged": tuple(map(Span._make, found["damaged"])),
            "gaps": tuple(found["gaps"]),
            "repair": found["repair"] and RepairReport._of(found["repair"]),
        }
        return cls(**fields)


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A name in an archive. `type` has the words of `sivcrypt list --json`."""

    path: str
    type: str
    size: int
    mode: int
    uid: int
    gid: int
    user: str | None
    group: str | None
    mtime_ns: int
    target: str | None
    device: tuple[int, int] | None
    change: str | None = None

    @classmethod
    def _of(cls, found: dict[str, Any], change: str | None) -> Self:
        seconds, nanoseconds = found["modified"]
        return cls(
            path=os.fsdecode(found["path"]),
            type=found["kind"],
            size=found["size"],
            mode=found["mode"],
            uid=found["uid"],
            gid=found["gid"],
            user=os.fsdecode(found["user"]) or None,
            group=os.fsdecode(found["group"]) or None,
            mtime_ns=seconds * 10**9 + nanoseconds,
            target=os.fsdecode(found["target"]) or None,
            device=found["device"] if found["kind"].endswith("device") else None,
            change=change,
        )


@dataclass(frozen=True, kw_only=True)
class Unpacked:
    """What was restored, and what was not, or not exactly."""

    entries: int
    bytes: int
    night: int | None = None
    problems: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Packed:
    """What was stored, and what was not, or not exactly. A full archive's `sequence` is 0."""

    entries: int
    bytes: int
    sequence: int
    deleted: int
    night: int | None = None
    problems: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Night:
    """The fields of `sivcrypt history --json`. Times are seconds since 1970."""

    number: int
    at: str
    time: int | None
    arrived: int | None
    file: str
    bytes: int
    full: bool
    parent: int | None
    head: bool
    signer: str | None
    signature_verified: bool
    restorable: bool
    problem: str | None
    marks: list[str] | None


@dataclass(frozen=True, kw_only=True)
class _OfSeries:
    folder: str
    series: str | None
    status: int
    error: str | None


@dataclass(frozen=True, kw_only=True)
class History(_OfSeries):
    """One series, or with no `series`, what is wrong with a folder."""

    age_seconds: int | None
    nights: list[Night]


@dataclass(frozen=True, kw_only=True)
class Kept:
    """A night that pruning leaves, and why."""

    number: int
    time: int | None
    reasons: list[str]
    merged: bool


@dataclass(frozen=True, kw_only=True)
class Pruned(_OfSeries):
    """What became of one series."""

    kept: list[Kept]
    dropped: list[int]
    removed_bytes: int
    written_bytes: int


@dataclass(frozen=True)
class KeyChange:
    """If no slot was added or dropped, the file needed no change."""

    slots_added: int
    slots_dropped: int
    payload_kept: bool
