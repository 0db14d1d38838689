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

    @classmethod
    def _of(cls, found: dict[str, Any]) -> Self:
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
        )


@dataclass(frozen=True, kw_only=True)
class Unpacked:
    """What was restored, and what was not, or not exactly."""

    entries: int
    bytes: int
    problems: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Packed:
    """What was stored, and what was not, or not exactly. A full archive's `sequence` is 0."""

    entries: int
    bytes: int
    sequence: int
    deleted: int
    problems: tuple[str, ...]


@dataclass(frozen=True)
class KeyChange:
    """If no slot was added or dropped, the file needed no change."""

    slots_added: int
    slots_dropped: int
    payload_kept: bool
