"""The cases of format-v1.md."""

import base64

from restore import FRAMES, LOG, MARKED, SEGMENT, SHORT_FRAMES, SIGNED_RECORDS, STORED_SEGMENT

from .case import IDENTITY_FILE, PASSPHRASE_FILE, Kit, Rule, flipped, output, pattern
from .sealing import Sealer, cost_and_salt, with_checksum

PAGE = "format-v1"
PLAIN, TEXT, LONG = Sealer(), pattern(100), SEGMENT + 100
HEADER, FILE = PLAIN.header(), PLAIN.file(TEXT)
FIRST, LAST = PLAIN.segments(pattern(LONG))


def armored(file: bytes) -> bytes:
    text = base64.b64encode(file)
    lines = b"".join(text[at : at + 64] + b"\n" for at in range(0, len(text), 64))
    return b"-----BEGIN SIVCRYPT FILE-----\n" + lines + b"-----END SIVCRYPT FILE-----\n"


def add_cases(kit: Kit) -> None:
    headers(kit)
    slots(kit)
    credentials(kit)
    payloads(kit)
    salvages(Rule(kit, PAGE, "salvage"))


def headers(kit: Kit) -> None:
    def with_byte(position: int, value: int) -> bytes:
        start = HEADER[:position] + bytes([value]) + HEADER[position + 1 : -4]
        return with_checksum(start) + PLAIN.payload(TEXT)

    rule = Rule(kit, PAGE, 1)
    rule.read("good", FILE, "ok", 100)
    rule.read("good-armor", armored(FILE), "ok", 100)
    rule.read("empty-file", b"", "damaged")
    rule.read("wrong-magic", with_byte(3, ord("W")), "damaged")
    rule.read("version-0", with_byte(8, 0), "damaged")
    rule.read("version-2", with_byte(8, 2), "newer")

    rule = Rule(kit, PAGE, 2)
    for place, length in ("params", 10), ("slot", 40), ("mac", 90), ("checksum", 110):
        rule.read(f"cut-in-{place}", FILE[:length], "damaged")
    rule.read("slot-of-4096", PLAIN.file(TEXT, (200, bytes(4096)), PLAIN.key_slot()), "ok", 100)
    rule.read("slot-of-4097", PLAIN.file(TEXT, (200, bytes(4097)), PLAIN.key_slot()), "damaged")
    rule.read("bad-checksum", flipped(FILE, len(HEADER) - 1), "damaged")

    rule = Rule(kit, PAGE, 3)
    rule.read("suite-3", Sealer(suite=3).file(TEXT), "newer")
    rule.read("suite-3-by-damage", FILE[:9] + b"\3" + FILE[10:], "damaged")
    for name, flags in {
        "flag-bit-7": 0x80,
        "frames-in-a-log": FRAMES | LOG,
        "short-frames-alone": SHORT_FRAMES,
        "signed-records-unsigned": LOG | SIGNED_RECORDS,
        "end-mark-without-short-frames": FRAMES | MARKED,
    }.items():
        rule.read(name, Sealer(flags).file(TEXT), "newer")


def slots(kit: Kit) -> None:
    rule, key = Rule(kit, PAGE, 4), PLAIN.key_slot()
    rule.read("no-slots", PLAIN.exact_header() + PLAIN.payload(TEXT), "damaged")
    rule.read("slot-type-0", PLAIN.file(TEXT, key, (0, b"")), "damaged")
    for kind, length in (1, 61), (2, 84), (3, 79), (4, 1169):
        rule.read(
            f"type-{kind}-of-{length}", PLAIN.file(TEXT, key, (kind, b"\1" * length)), "damaged"
        )
    passphrase = PLAIN.passphrase_slot(cost_and_salt())
    rule.read("two-passphrases", PLAIN.file(TEXT, key, passphrase, passphrase), "damaged")
    for name, cost in {
        "no-passes": cost_and_salt(passes=0),
        "no-lanes": cost_and_salt(lanes=0),
        "too-little-memory": cost_and_salt(memory=31, lanes=4),
    }.items():
        rule.read(name, PLAIN.file(TEXT, key, (2, cost + bytes(60))), "damaged")
    rule.read("unknown-types", PLAIN.file(TEXT, (9, b"x"), key, (255, b"")), "ok", 100)
    rule.read("malformed-plugin-slot", PLAIN.file(TEXT, (6, bytes(70)), key), "ok", 100)


def credentials(kit: Kit) -> None:
    rule, key = Rule(kit, PAGE, 5), PLAIN.key_slot()
    by_passphrase = {"key_file": None, "passphrase_file": PASSPHRASE_FILE}
    by_identity = {"key_file": None, "identity": IDENTITY_FILE}
    hungry = 2, cost_and_salt(memory=(2 << 20) + 1) + bytes(60)
    slow = 2, cost_and_salt(memory=1024, passes=(16 << 10) + 1) + bytes(60)
    least = PLAIN.passphrase_slot(cost_and_salt(lanes=4))
    rule.read("least-argon2", PLAIN.file(TEXT, least), "ok", 100, **by_passphrase)
    rule.read("over-2-gib", PLAIN.file(TEXT, hungry), "limit", **by_passphrase)
    rule.read("over-16-gib-of-work", PLAIN.file(TEXT, slow), "limit", **by_passphrase)

    rule, bound = Rule(kit, PAGE, 6), Sealer(context=b"host 7")
    decoy = Sealer(file_key=bytes(32))
    rule.read("another-key", PLAIN.file(TEXT, PLAIN.key_slot(bytes(32))), "no-match")
    rule.read("another-kind-of-lock", FILE, "no-match", **by_identity)
    rule.read("recipient", PLAIN.file(TEXT, PLAIN.recipient_slot()), "ok", 100, **by_identity)
    rule.read("context", bound.file(TEXT), "ok", 100, context="host 7")
    rule.read("another-context", bound.file(TEXT), "no-match", context="host 8")
    rule.read("context-left-out", bound.file(TEXT), "no-match")
    rule.read("context-not-wanted", FILE, "no-match", context="host 7")
    for_recipient = bound.file(TEXT, bound.recipient_slot())
    rule.read("recipient-another-context", for_recipient, "no-match", context="8", **by_identity)
    rule.read("bad-mac", with_bad_mac(), "no-match")
    rule.read(
        "slot-of-another-file", PLAIN.header(decoy.key_slot()) + decoy.payload(TEXT), "no-match"
    )
    rule.read("decoy-slot-first", PLAIN.file(TEXT, decoy.key_slot(), key), "ok", 100)
    rule.read(
        "cheapest-first", PLAIN.file(TEXT, hungry, key), "ok", 100, passphrase_file=PASSPHRASE_FILE
    )


def with_bad_mac() -> bytes:
    return with_checksum(flipped(HEADER[:-4], -1)) + PLAIN.payload(TEXT)


def payloads(kit: Kit) -> None:
    rule = Rule(kit, PAGE, 7)
    rule.read("empty-plaintext", PLAIN.file(b""), "ok")
    rule.read("one-full-segment", PLAIN.file(pattern(SEGMENT)), "ok", SEGMENT)
    rule.read("no-payload", HEADER, "damaged")
    rule.read("payload-of-15", PLAIN.file(b"")[:-1], "damaged")
    rule.read("cut-at-a-segment", HEADER + FIRST, "damaged", SEGMENT)
    rule.read("cut-15-after-a-segment", HEADER + FIRST + LAST[:15], "damaged", SEGMENT)

    rule, psiv = Rule(kit, PAGE, 8), Sealer(suite=2).file(TEXT)
    first_is_bad = HEADER + flipped(FIRST, SEGMENT - 1) + LAST
    last_is_bad = HEADER + FIRST + flipped(LAST, 99)
    rule.read("two-segments", HEADER + FIRST + LAST, "ok", LONG)
    rule.read("first-segment-changed", first_is_bad, "damaged")
    rule.read("last-segment-changed", last_is_bad, "damaged", SEGMENT)
    rule.read("tag-changed", flipped(FILE, -1), "damaged")
    rule.read("first-segment-dropped", HEADER + LAST, "damaged")
    rule.read("segment-repeated", HEADER + FIRST + FIRST + LAST, "damaged", SEGMENT)
    sibling = PLAIN.segments(flipped(pattern(LONG), 0))
    rule.read("spliced-under-one-file-key", HEADER + FIRST + sibling[1], "damaged", SEGMENT)
    rule.read("suite-2", psiv, "ok", 100)
    rule.read("suite-2-changed", flipped(psiv, -17), "damaged")
    rule.read("suite-2-tag-changed", flipped(psiv, -1), "damaged")
    rule.read("range-in-a-bad-segment", first_is_bad, "damaged", offset=10, length=10)

    rule = Rule(kit, PAGE, 9)
    rule.read("last-byte-cut", FILE[:-1], "damaged")
    rule.read("byte-appended", FILE + b"\0", "damaged")
    rule.read("range-before-a-bad-end", last_is_bad, "ok", 10, offset=10, length=10)
    rule.read("range-after-a-bad-start", first_is_bad, "ok", 90, offset=SEGMENT + 10)
    rule.read("range-to-a-bad-end", last_is_bad, "damaged", 10, offset=SEGMENT - 10)
    rule.read("range-past-a-bad-end", last_is_bad, "damaged", offset=2 * SEGMENT)
    rule.read("range-past-a-cut", HEADER + FIRST, "damaged", offset=SEGMENT)
    rule.read("range-past-a-good-end", HEADER + FIRST + LAST, "ok", offset=2 * SEGMENT)


def salvages(rule: Rule) -> None:
    def salvage(name: str, file: bytes, length: int, *zeros: tuple[int, int]) -> None:
        rule.read(f"salvage-{name}", file, "damaged", output(length, *zeros), salvage=True)

    salvage("first-segment", HEADER + flipped(FIRST, SEGMENT - 1) + LAST, LONG, (0, SEGMENT))
    three = PLAIN.file(pattern(SEGMENT + LONG))
    bad_tag = flipped(three, len(HEADER) + STORED_SEGMENT - 1)
    salvage("tag-costs-two", bad_tag, SEGMENT + LONG, (0, 2 * SEGMENT))
    salvage("bad-checksum", flipped(FILE, len(HEADER) - 1), 100)
    rule.read("salvage-bad-mac", with_bad_mac(), "no-match", salvage=True)
    salvage("byte-appended", FILE + b"\0", 100)
    text = bytearray(armored(HEADER + FIRST + LAST))
    text[1000] = ord(" ")
    salvage("blank-in-armor", bytes(text), LONG, (0, SEGMENT))
