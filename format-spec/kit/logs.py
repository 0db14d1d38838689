"""Runs of a log, and the cases of logs.md. Its rules have no numbers, so they go by a word."""

import struct
from collections.abc import Sequence
from dataclasses import replace

from blake3 import blake3
from restore import LINK, LOG, LOG_SLOT, SIGNATURE, SIGNED_RECORDS, SUITES, crc32c, derive

from .case import PASSPHRASE_FILE, SIGNERS_FILE, Kit, Rule, flipped, pattern
from .sealing import SIGNER, STRANGER, Sealer, cost_and_salt, hashes

PAGE = "logs"
PLAIN, TRAILED = Sealer(LOG), Sealer(LOG, signer=SIGNER)
SIGNED = Sealer(LOG | SIGNED_RECORDS, signer=SIGNER)
RECORD, FINISH = 22 + 50, 22


def link_to(before: bytes) -> bytes:
    return struct.pack("<Q", len(before)) + before[-16:].rjust(16, b"\0")


def records(sealer: Sealer, link: bytes, plaintexts: Sequence[bytes]) -> bytes:
    """From the link to the end of a finished run."""
    key = derive(sealer.file_key, "log", sealer.params + link + sealer.context)
    cipher, run, pieces = SUITES[sealer.suite](key), link, [link]
    signs_records = sealer.flags & SIGNED_RECORDS
    for plaintext in [*plaintexts, b""]:
        length, nonce = struct.pack("<H", len(plaintext)), (len(run) - LINK).to_bytes(12, "little")
        sealed = cipher.encrypt(nonce, plaintext, run[-16:])
        pieces.append(length + crc32c(run[-16:] + length) + sealed)
        run += pieces[-1] + (sealer.sign("record", hashes(pieces)) if signs_records else b"")
    return run if signs_records else run + sealer.sign("payload", hashes(pieces))


def run(sealer: Sealer, before: bytes = b"", start: int = 0, log_id: bytes | None = None) -> bytes:
    """Two records, with the pattern's 100 bytes from `start`."""
    sealer = replace(sealer, position=(LOG_SLOT, log_id) if log_id else None)
    plaintexts = [pattern(50, start), pattern(50, start + 50)]
    return sealer.header() + records(sealer, link_to(before), plaintexts)


def id_of(sealer: Sealer) -> bytes:
    return blake3(sealer.header()).digest()


def continued(log: bytes, start: int, sealer: Sealer = PLAIN, first: Sealer = PLAIN) -> bytes:
    return log + run(sealer, log, start, id_of(first))


def zeros_at_the_end(log: bytes, length: int) -> bytes:
    return log[:-length] + bytes(length)


ONE = run(PLAIN)
TWO = continued(ONE, 100)


def add_cases(kit: Kit) -> None:
    whole(Rule(kit, PAGE, "whole"))
    incomplete(Rule(kit, PAGE, "incomplete"))
    damaged(Rule(kit, PAGE, "damaged"))
    power_cuts(Rule(kit, PAGE, "power cut"))
    log_slots(Rule(kit, PAGE, "log slot"))
    signers(Rule(kit, PAGE, "signers"))


def whole(rule: Rule) -> None:
    rule.read("two-runs", TWO, "ok", 200)
    rule.read("empty-run", PLAIN.header() + records(PLAIN, link_to(b""), []), "ok")
    rule.read("two-suites", continued(ONE, 100, Sealer(LOG, suite=2)), "ok", 200)
    rule.read("both-kinds-of-signature", continued(run(SIGNED), 100, TRAILED, SIGNED), "ok", 200)
    rule.read("second-run-of-another-key", ONE + locked_away(ONE), "no-match", 100)


def locked_away(before: bytes) -> bytes:
    header = PLAIN.header(PLAIN.key_slot(bytes(32)))
    return header + records(PLAIN, link_to(before), [pattern(50, 100)])


def incomplete(rule: Rule) -> None:
    rule.read("unfinished", ONE[:-FINISH], "incomplete", 100)
    rule.read("cut-in-a-record", ONE[: -FINISH - 1], "incomplete", 50)
    rule.read("bytes-after-the-end", ONE + b"torn", "incomplete", 100)
    rule.read("cut-in-the-second-header", TWO[: len(ONE) + 40], "incomplete", 100)
    rule.read("run-after-a-cut", continued(ONE[: -FINISH - 30], 50), "incomplete", 150)
    rule.read("trailer-cut", run(TRAILED)[:-1], "incomplete", 100)
    rule.read("record-signature-cut", run(SIGNED)[: -FINISH - SIGNATURE - 1], "incomplete", 50)


def damaged(rule: Rule) -> None:
    first = len(ONE) - FINISH - 2 * RECORD
    rule.read("no-run", PLAIN.header() + link_to(b"x"), "damaged")
    rule.read("wrong-link", ONE + run(PLAIN, flipped(ONE, -1), 100, id_of(PLAIN)), "damaged", 100)
    rule.read("record-changed", flipped(ONE, first + RECORD + 10), "damaged", 50)
    rule.read("length-changed", flipped(ONE, first), "damaged")
    rule.read("first-run-dropped", TWO[len(ONE) :], "damaged")
    rule.read("run-repeated", TWO + TWO[len(ONE) :], "damaged", 200)
    rule.read("trailer-changed", flipped(run(TRAILED), -40), "damaged", 100)
    second_signature = -FINISH - SIGNATURE - 40
    rule.read("record-signature-changed", flipped(run(SIGNED), second_signature), "damaged", 100)
    with_passphrase = PLAIN.header(PLAIN.passphrase_slot(cost_and_salt())) + ONE[first - LINK :]
    rule.read("passphrase-slot", with_passphrase, "damaged", passphrase_file=PASSPHRASE_FILE)

    lost_between = records(PLAIN, link_to(b""), [pattern(50), b"lost", pattern(50, 50)])
    log = flipped(PLAIN.header() + lost_between, first + RECORD + 7)
    rule.read("salvage-record", log, "damaged", 100, salvage=True)
    rule.read("salvage-header", flipped(TWO, first - LINK - 1), "damaged", 200, salvage=True)


def power_cuts(rule: Rule) -> None:
    rule.read("zeros-from-a-record-on", zeros_at_the_end(ONE, FINISH + 30), "incomplete", 50)
    in_the_link = FINISH + 2 * RECORD + 8
    rule.read("zeros-from-a-link-on", zeros_at_the_end(TWO, in_the_link), "incomplete", 100)
    trailed = run(TRAILED)
    assert all(trailed[-2:])
    rule.read("trailer-ends-in-two-zeros", zeros_at_the_end(trailed, 2), "incomplete", 100)
    rule.read("trailer-ends-in-one-zero", zeros_at_the_end(trailed, 1), "incomplete", 100)
    changed = zeros_at_the_end(flipped(trailed, -40), 1)
    rule.read("changed-trailer-ends-in-one-zero", changed, "damaged", 100)


def log_slots(rule: Rule) -> None:
    zeros, torn_start = bytes(32), ONE[:40]
    rule.read("no-log-slot", ONE + run(PLAIN, ONE, 100), "ok", 200)
    rule.read("slot-of-another-log", continued(ONE, 100, first=SIGNED), "damaged", 100)
    rule.read("zero-slot-after-records", ONE + run(PLAIN, ONE, 100, zeros), "damaged", 100)
    after_torn_start = torn_start + run(PLAIN, torn_start, 0, zeros)
    rule.read("zero-slot-after-a-torn-start", after_torn_start, "incomplete", 100)
    unproven = continued(ONE, 100, first=SIGNED)[: -FINISH - 2 * RECORD]
    rule.read("wrong-slot-with-no-record", unproven, "incomplete", 100)


def signers(rule: Rule) -> None:
    def read(name: str, log: bytes, result: str, length: int) -> None:
        rule.read(name, log, result, length, signer=SIGNERS_FILE)

    first = run(SIGNED)
    read("every-run-signed", continued(first, 100, TRAILED, SIGNED), "ok", 200)
    read("unsigned-run", continued(first, 100, PLAIN, SIGNED), "no-match", 100)
    strangers = replace(SIGNED, signer=STRANGER)
    read("run-of-another-signer", continued(first, 100, strangers, SIGNED), "no-match", 100)
    read("unfinished-with-signed-records", first[: -FINISH - SIGNATURE], "incomplete", 100)
    read("unfinished-with-a-trailer", run(TRAILED)[: -FINISH - SIGNATURE], "incomplete", 0)
    full_records = [pattern(65_535, start) for start in range(0, 5 * 65_535, 65_535)]
    long_run = TRAILED.header() + records(TRAILED, link_to(b""), full_records)
    read("long-run-with-a-trailer", long_run, "ok", 5 * 65_535)
    read("wrong-trailer-with-signers", flipped(run(TRAILED), -40), "damaged", 0)
    read("wrong-signature-with-signers", flipped(first, -FINISH - SIGNATURE - 40), "damaged", 50)
