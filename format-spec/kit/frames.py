"""Zstandard frames with raw and repeated bytes only, and the cases of frames.md."""

import struct
from collections.abc import Sequence

from restore import (
    DATA_FRAME,
    FRAMES,
    MIB,
    PADDING_FRAME,
    SEGMENT,
    SHORT_FRAMES,
    TABLE_END,
    TABLE_FRAME,
)

from .case import Kit, Rule, flipped, output, pattern
from .sealing import Sealer

PAGE = "frames"
FULL, SHORT = Sealer(FRAMES), Sealer(FRAMES | SHORT_FRAMES)
BLOCK = 128 << 10

# A stored frame, and the plaintext that the table says it holds.
Frame = tuple[bytes, int]


def data_frame(content: bytes, descriptor: bytes | None = None) -> Frame:
    """`descriptor` is all of the frame's header after the magic."""
    stored = struct.pack("<I", DATA_FRAME) + (descriptor or struct.pack("<BI", 0xA0, len(content)))
    for start in range(0, max(len(content), 1), BLOCK):
        block = content[start : start + BLOCK]
        is_last, repeats = start + BLOCK >= len(content), len(block) > 1 and not any(block)
        stored += (len(block) << 3 | repeats << 1 | is_last).to_bytes(3, "little")
        stored += block[:1] if repeats else block
    return stored, len(content)


def skippable(magic: int, content: bytes) -> Frame:
    return struct.pack("<II", magic, len(content)) + content, 0


def table(frames: Sequence[Frame]) -> bytes:
    entries = b"".join(struct.pack("<II", len(stored), holds) for stored, holds in frames)
    return skippable(TABLE_FRAME, entries + struct.pack("<IBI", len(frames), 0, TABLE_END))[0]


def joined(*frames: Frame, listed: Sequence[Frame] | None = None) -> bytes:
    return b"".join(stored for stored, _ in frames) + table(frames if listed is None else listed)


ZEROS, TAIL, EMPTY = data_frame(bytes(MIB)), data_frame(pattern(100, MIB)), data_frame(b"")
FIRST_FRAME, BOTH_FRAMES = output(MIB, (0, MIB)), output(MIB + 100, (0, MIB))


def add_cases(kit: Kit) -> None:
    sizes(Rule(kit, PAGE, 1))
    tables(Rule(kit, PAGE, 2))
    ranges(Rule(kit, PAGE, 3))
    salvages(Rule(kit, PAGE, 4))


def sizes(rule: Rule) -> None:
    text, padding = pattern(100), skippable(PADDING_FRAME, bytes(50))
    rule.read("good", FULL.file(joined(ZEROS, TAIL)), "ok", BOTH_FRAMES)
    rule.read("padded", FULL.file(joined(data_frame(text), padding)), "ok", 100)
    halves = data_frame(text[:40]), data_frame(text[40:])
    rule.read("short-frames", SHORT.file(joined(*halves, EMPTY)), "ok", 100)
    rule.read("short-frames-without-the-flag", FULL.file(joined(*halves)), "damaged")
    rule.read("short-frames-with-no-end", SHORT.file(joined(*halves)), "damaged", 100)
    rule.read("data-after-the-empty-frame", SHORT.file(joined(EMPTY, *halves, EMPTY)), "damaged")
    rule.read("last-frame-full", FULL.file(joined(ZEROS)), "damaged", FIRST_FRAME)
    rule.read("over-1-mib", FULL.file(joined(data_frame(bytes(MIB + 1)), EMPTY)), "damaged")
    for name, descriptor in {
        "claims-1-tib": struct.pack("<BQ", 0xE0, 1 << 40),
        "holds-less-than-it-says": struct.pack("<BI", 0xA0, 101),
        "holds-more-than-it-says": struct.pack("<BI", 0xA0, 99),
        "no-content-size": bytes([0, 10 << 3]),
        "window-of-2-mib": struct.pack("<BBI", 0x80, 11 << 3, 100),
        "dictionary": struct.pack("<BBI", 0xA1, 0, 100),
    }.items():
        rule.read(name, FULL.file(joined(data_frame(text, descriptor))), "damaged")
    for name, frame in {
        "frame-of-another-kind": skippable(PADDING_FRAME + 2, bytes(50)),
        "padding-not-zero": skippable(PADDING_FRAME, b"\1"),
        "padding-claims-4-gib": (struct.pack("<II", PADDING_FRAME, 2**32 - 1), 0),
    }.items():
        rule.read(name, FULL.file(joined(data_frame(text), frame)), "damaged")


def tables(rule: Rule) -> None:
    for name, content in {
        "no-table": ZEROS[0] + TAIL[0],
        "byte-after-the-table": joined(ZEROS, TAIL) + b"\0",
        "two-tables": joined(ZEROS, TAIL) + table([ZEROS, TAIL]),
        "entry-missing": joined(ZEROS, TAIL, listed=[ZEROS]),
        "entry-too-many": joined(ZEROS, TAIL, listed=[ZEROS, TAIL, (b"", 0)]),
        "entry-with-another-length": joined(ZEROS, TAIL, listed=[ZEROS, (TAIL[0][1:], 100)]),
        "entry-with-another-size": joined(ZEROS, TAIL, listed=[ZEROS, (TAIL[0], 99)]),
        "table-with-checksums": flipped(joined(ZEROS, TAIL), -5),
    }.items():
        rule.read(name, FULL.file(content), "damaged", FIRST_FRAME)


def ranges(rule: Rule) -> None:
    good = FULL.file(joined(ZEROS, TAIL))
    rule.read("range-across-frames", good, "ok", output(20, (0, 10)), offset=MIB - 10, length=20)
    smaller = joined(ZEROS, TAIL, listed=[ZEROS, (TAIL[0], 99)])
    rule.read("range-with-another-size", FULL.file(smaller), "damaged", offset=MIB, length=10)
    shifted = joined(ZEROS, TAIL, listed=[(ZEROS[0] + b"\0", MIB), (TAIL[0][1:], 100)])
    rule.read("range-with-another-length", FULL.file(shifted), "damaged", offset=10, length=10)


def salvages(rule: Rule) -> None:
    # The second segment holds the end of the second frame, all of the third, and some of the fourth.
    size, header = 40_000, len(SHORT.header())
    pieces = [data_frame(pattern(size, at * size)) for at in range(5)]
    file = SHORT.file(joined(*pieces, EMPTY))
    damaged = flipped(file, header + SEGMENT + 100)
    kept = output(5 * size, (size, 3 * size))
    rule.read("salvage-with-the-table", damaged, "damaged", kept, salvage=True)
    rule.read("salvage-without-the-table", flipped(damaged, -20), "damaged", size, salvage=True)
