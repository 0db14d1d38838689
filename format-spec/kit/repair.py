"""Blocks with parity for one group, and the cases of repair-data.md."""

import hashlib
import struct
from functools import reduce

from restore import BLOCK, BODY, MAGIC, SEGMENT, crc32c, divided, shape, xor

from .case import Kit, Rule, flipped, output, pattern
from .sealing import Sealer

PAGE = "repair-data"


def block(percent: int, position: int, count: int, stream_id: bytes, body: bytes) -> bytes:
    fields = struct.pack("<BHII8s", percent, position, 0, count, stream_id)
    return with_crc(MAGIC + b"\x81" + fields + body)


def with_crc(start: bytes) -> bytes:
    return start + crc32c(start)


def blocks_of(stream: bytes, percent: int) -> list[bytes]:
    data, columns, rows = shape(0, len(stream), percent)
    bodies = [stream[at * BODY :][:BODY].ljust(BODY, b"\0") for at in range(data)]
    for position in range(data, data + rows * columns):
        row, column = (position - data) // columns, range(position % columns, data, columns)
        bodies.append(reduce(xor, (divided(bodies[at], 128 + row ^ at // 32) for at in column)))
    stream_id = hashlib.sha256(stream[:BODY]).digest()[:8]
    counts = (min((at + 1) * BODY, len(stream)) for at in range(len(bodies)))
    return [block(percent, at, count, stream_id, bodies[at]) for at, count in enumerate(counts)]


def changed(original: bytes, offset: int, new: bytes) -> bytes:
    """Still with a good checksum."""
    return with_crc(original[:offset] + new + original[offset + len(new) : -4])


def replaced(blocks: list[bytes], new: dict[int, bytes]) -> bytes:
    return b"".join(new.get(position, block) for position, block in enumerate(blocks))


# Three data blocks, in a column each, and their parity in blocks 3 to 5.
LENGTH = 10_000
OURS = blocks_of(Sealer().file(pattern(LENGTH)), 100)
OTHER = blocks_of(Sealer(file_key=bytes(32)).file(bytes(LENGTH)), 100)
WHOLE, LOST = b"".join(OURS), bytes(BLOCK)


def add_cases(kit: Kit) -> None:
    reading(kit)
    rewriting(kit)


def reading(kit: Kit) -> None:
    rule = Rule(kit, PAGE, 1)
    rule.read("good", WHOLE, "ok", LENGTH)
    rule.read("first-block-lost", replaced(OURS, {0: LOST}), "ok", LENGTH)
    rule.read("plain-header-wins", Sealer().file(pattern(100)) + WHOLE, "damaged")
    rule.read("no-good-block", b"".join(flipped(it, 0) for it in OURS), "damaged")
    impossible = changed(changed(OURS[0], 16, struct.pack("<I", 2 * BODY)), 100, b"wrong")
    rule.read("impossible-count", replaced(OURS, {0: impossible}), "ok", LENGTH)

    rule = Rule(kit, PAGE, 2)
    rule.read("first-block-of-another-file", replaced(OURS, {0: OTHER[0]}), "ok", LENGTH)
    rule.read("no-block-at-its-offset", b"shift" + replaced(OURS, {0: OTHER[0]}), "ok", LENGTH)

    rule = Rule(kit, PAGE, 3)
    bad_bit, other_percent = flipped(OURS[1], 100), changed(changed(OURS[1], 9, b"\5"), 100, b"x")
    rule.read("bad-checksum", replaced(OURS, {1: bad_bit}), "ok", LENGTH)
    rule.read("another-id", replaced(OURS, {1: OTHER[1]}), "ok", LENGTH)
    rule.read("another-percent", replaced(OURS, {1: other_percent}), "ok", LENGTH)
    rule.read("parity-cut-off", b"".join(OURS[:3]), "ok", LENGTH)
    rule.read("block-and-its-parity", replaced(OURS, {1: bad_bit, 4: LOST}), "damaged")
    # Column 0 has two data blocks, so this takes both rows of the matrix.
    tall = blocks_of(Sealer().file(pattern(33 * BODY - 500)), 100)
    rule.read("two-of-one-column", replaced(tall, {0: LOST, 32: LOST}), "ok", 33 * BODY - 500)

    rule = Rule(kit, PAGE, 4)
    rule.read("block-in-another-place", replaced(OURS, {1: OURS[0]}), "ok", LENGTH)
    rule.repair("bytes-inserted", WHOLE[:5000] + b"inserted" + WHOLE[5000:], "ok", WHOLE)
    rule.repair("bytes-removed", WHOLE[:5000] + WHOLE[5100:], "ok", WHOLE)
    rule.repair("blocks-reversed", b"".join(reversed(OURS)), "ok", WHOLE)

    rule = Rule(kit, PAGE, 5)
    rule.read("tape-padding", WHOLE + bytes(10_240), "ok", LENGTH)
    rule.read("another-file-follows", WHOLE + b"".join(OTHER), "ok", LENGTH)

    # Seventeen data blocks, so the parity of block 1 is block 18.
    rule, length = Rule(kit, PAGE, 6), SEGMENT + 100
    beyond_repair = replaced(blocks_of(Sealer().file(pattern(length)), 5), {1: LOST, 18: LOST})
    rule.read("beyond-repair", beyond_repair, "damaged")
    rule.read("salvage", beyond_repair, "damaged", output(length, (0, SEGMENT)), salvage=True)
    far_away = changed(OURS[0], 12, struct.pack("<I", 1 << 20))
    gap = rule.store("gap-of-16-tib", OURS[0] + far_away)
    few_zeros = {"salvage": True, "at_most": output(SEGMENT, (0, SEGMENT))}
    rule.add("gap-of-16-tib", "read", [gap], "damaged", few_zeros)


def rewriting(kit: Kit) -> None:
    def leaves_alone(name: str, file: bytes) -> None:
        rule.repair(name, file, "damaged", file)

    rule = Rule(kit, PAGE, 7)
    rule.repair("mends", replaced(OURS, {0: LOST, 4: LOST}), "ok", WHOLE)
    twin = changed(OURS[1], 100, b"twin")
    leaves_alone("two-blocks-for-one-place", replaced(OURS, {0: LOST, 1: OURS[1] + twin}))
    longer = changed(OURS[5], 16, struct.pack("<I", 3 * BODY - 1))
    leaves_alone("two-lengths", replaced(OURS, {0: LOST, 5: longer}))
    leaves_alone("parity-disagrees", replaced(OURS, {0: LOST, 1: twin}))
    leaves_alone("id-disagrees", replaced(OURS, {0: LOST, 3: changed(OURS[3], 100, b"twin")}))
    leaves_alone("filling-disagrees", replaced(OURS, {2: LOST, 5: changed(OURS[5], 4000, b"x")}))

    rule = Rule(kit, PAGE, 8)
    leaves_alone("tie", b"".join(OURS[:3] + OTHER[3:]))
    small = blocks_of(Sealer(file_key=bytes(32)).file(pattern(100)), 100)
    leaves_alone("loser-is-a-whole-file", b"".join(small + OURS[2:]))
