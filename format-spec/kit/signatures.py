"""The cases of signatures.md."""

from dataclasses import replace

from restore import SEGMENT, SIGNATURE, SIGNATURE_SLOT, SIGNED, integer

from .case import SIGNERS_FILE, Kit, Rule, flipped, pattern
from .sealing import SIGNER, STRANGER, Sealer

PAGE = "signatures"
OURS, TEXT, LONG = Sealer(signer=SIGNER), pattern(100), SEGMENT + 100
GROUP_ORDER = 2**252 + 27742317777372353535851937790883648493


def add_cases(kit: Kit) -> None:
    slots(Rule(kit, PAGE, 1))

    rule, strangers = Rule(kit, PAGE, 2), Sealer(signer=STRANGER).file(TEXT)
    rule.read("listed-signer", OURS.file(TEXT), "ok", 100, signer=SIGNERS_FILE)
    rule.read("unsigned", Sealer().file(TEXT), "no-match", signer=SIGNERS_FILE)
    rule.read("another-signer", strangers, "no-match", signer=SIGNERS_FILE)
    rule.read("another-signer-and-no-list", strangers, "ok", 100)
    unflagged = Sealer().file(TEXT, Sealer().key_slot(), OURS.signature_slot())
    rule.read("slot-without-the-flag", unflagged, "no-match", signer=SIGNERS_FILE)

    # Whoever can open a file can seal other segments under its key.
    forged = OURS.file(pattern(LONG))[:-SIGNATURE] + OURS.file(TEXT)[-SIGNATURE:]
    rule = Rule(kit, PAGE, 3)
    rule.read("trailer-changed", flipped(OURS.file(TEXT), -40), "damaged")
    rule.read("trailer-cut-off", OURS.file(TEXT)[:-SIGNATURE], "damaged")
    rule.read("other-segments", forged, "damaged", SEGMENT)

    rule, good = Rule(kit, PAGE, 4), OURS.file(pattern(LONG))
    rule.read("other-segments-with-signers", forged, "damaged", signer=SIGNERS_FILE)
    rule.read("other-segments-in-a-range", forged, "damaged", signer=SIGNERS_FILE, length=10)
    rule.read("other-segments-in-a-salvage", forged, "damaged", signer=SIGNERS_FILE, salvage=True)
    rule.read("good-range", good, "ok", 10, signer=SIGNERS_FILE, offset=SEGMENT - 5, length=10)


def slots(rule: Rule) -> None:
    key, (_, slot) = OURS.key_slot(), OURS.signature_slot()

    def with_slots(*bodies: bytes) -> bytes:
        signatures = [(SIGNATURE_SLOT, body) for body in bodies]
        return OURS.exact_header(*signatures, key) + OURS.payload(TEXT)

    rule.read("good", OURS.file(TEXT), "ok", 100)
    rule.read("slot-first", with_slots(slot), "ok", 100)
    rule.read("no-slot", with_slots(), "damaged")
    rule.read("two-slots", with_slots(slot, slot), "damaged")
    rule.read("slot-changed", with_slots(flipped(slot, 100)), "damaged")
    unreduced = (integer(slot[96:]) + GROUP_ORDER).to_bytes(32, "little")
    rule.read("scalar-not-canonical", with_slots(slot[:96] + unreduced), "damaged")
    rule.read("signer-of-small-order", by_the_neutral_point(), "damaged")

    forger = replace(OURS, file_key=bytes(32))
    header = forger.exact_header(forger.key_slot(), OURS.signature_slot())
    long_payload = forger.payload(pattern(LONG))
    rule.read("slot-of-another-file", header + long_payload, "damaged")


def by_the_neutral_point() -> bytes:
    """A lax check takes this signature for any message."""
    neutral, sealer = (1).to_bytes(32, "little"), Sealer(SIGNED)
    signature = neutral + bytes(32)
    slot = SIGNATURE_SLOT, sealer.claim_of(neutral) + signature
    return sealer.file(TEXT, sealer.key_slot(), slot) + signature
