"""A writer of small archives: the tar, its index, and a place in a series."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace

from blake3 import blake3
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from restore import FRAMES, INDEX_FRAME, MARKED, PLACE_SLOT, SHORT_FRAMES, content_hash

from .frames import EMPTY, data_frame, joined, skippable
from .sealing import Sealer

MTIME, MODE = 1_700_000_000, 0o644


def number(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def string(text: str) -> bytes:
    return number(len(text)) + text.encode()


def new(content: bytes) -> bytes:
    return b"\0" + number(len(content)) + content


def hole(length: int) -> bytes:
    return b"\1" + number(length)


def copy(length: int, offset: int) -> bytes:
    return b"\2" + number(length) + number(offset)


def ustar(name: str, kind: bytes, data: bytes, target: str = "") -> bytes:
    numbers = b"%07o\0%07o\0%07o\0%011o\0%011o\0" % (MODE, 0, 0, len(data), MTIME)
    start = name.encode().ljust(100, b"\0") + numbers
    rest = kind + target.encode().ljust(100, b"\0") + b"ustar\x0000" + bytes(64) + b"0000000\0" * 2
    header = start + b"%06o\0 " % sum(start + b" " * 8 + rest) + rest
    return header.ljust(512, b"\0") + data + bytes(-len(data) % 512)


def pax(kind: bytes, records: dict[str, bytes]) -> bytes:
    lines = [b" %s=%s\n" % (key.encode(), value) for key, value in records.items()]
    # The length counts its own two digits.
    assert all(8 <= len(line) <= 97 for line in lines)
    return ustar("pax", kind, b"".join(b"%d" % (len(line) + 2) + line for line in lines))


@dataclass
class Member:
    name: str
    stored: bytes
    size: int
    kind: int = 0
    target: str = ""
    patch_fields: bytes = b""

    def record(self) -> bytes:
        numbers = [self.kind, MODE, 0, 0, 0, 0, MTIME, 0, self.size, len(self.stored) // 512]
        strings = b"".join(map(string, [self.name, self.target, "", ""]))
        return strings + b"".join(map(number, numbers)) + self.patch_fields


def file(name: str, content: bytes) -> Member:
    return Member(name, ustar(name, b"0", content), len(content))


def hard_link(name: str, target: str) -> Member:
    return Member(name, ustar(name, b"1", b"", target), 0, 1, target)


def patch(name: str, steps: bytes, result: bytes, base: str = "") -> Member:
    """It claims to give `result`."""
    digest = content_hash(result)
    records = {"name": name.encode(), "base": base.encode(), "size": b"%d" % len(result)}
    named = {f"SIVCRYPT.{key}": it for key, it in (records | {"hash": digest}).items() if it}
    stored = pax(b"x", named) + ustar("@sivcrypt-patch", b"0", steps)
    return Member(name, stored, len(result), 16, patch_fields=string(base) + digest)


def after_part(steps: bytes, last: Member) -> Member:
    part = pax(b"x", {"SIVCRYPT.part": b"1"}) + ustar("@sivcrypt-patch", b"0", steps)
    return replace(last, stored=part + last.stored)


@dataclass
class Night:
    number: int
    members: Sequence[Member]
    parent: "Night | None" = None
    deleted: Sequence[str] = ()
    series: bytes = b"series".ljust(16)
    fork: str = ""
    index_version: int = 2
    # For a parent that the index names, while the label is that of `parent`.
    parent_id: bytes | None = None
    signer: Ed25519PrivateKey | None = None

    @property
    def id(self) -> bytes:
        return blake3(self.series + f"{self.number}{self.fork}".encode()).digest()

    @property
    def label(self) -> bytes:
        return blake3(self.id).digest(16)

    def sealed(self) -> bytes:
        parent_id = self.parent_id or (self.parent.id if self.parent else bytes(32))
        sequence = self.number - 1
        comment = b"sivcrypt archive %d %s" % (sequence, parent_id.hex().encode())
        tar = [pax(b"g", {"comment": comment}), *(it.stored for it in self.members), bytes(1024)]
        index = bytes([self.index_version]) + b"".join(it.record() for it in self.members) + b"\0"
        index += b"".join(string(name) + b"\0" for name in self.deleted) + b"\0"
        index += number(sequence) + parent_id + self.id
        frames = [*map(data_frame, tar), EMPTY, skippable(INDEX_FRAME, data_frame(index)[0])]

        parent_label = self.parent.label if self.parent else b""
        fields = self.series, self.number, self.label, parent_label, MTIME + self.number, 1
        place = PLACE_SLOT, struct.pack("<16sQ16s16sqB", *fields)
        flags = FRAMES | SHORT_FRAMES | MARKED
        return Sealer(flags, signer=self.signer, position=place).file(joined(*frames))
