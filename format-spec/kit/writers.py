"""What a writer must give when its noise is known: "How a writer gets the file key"."""

import hmac
import struct
from dataclasses import asdict, dataclass, replace

import restore
from blake3 import blake3
from restore import KEY_SLOT, LOG, PASSPHRASE_SLOT, SEGMENT, SIGNED_RECORDS, X25519_SLOT, derive

from . import logs
from .case import IDENTITY_FILE, KEY_FILE, PASSPHRASE_FILE, Kit, Rule, pattern
from .container import armored
from .repair import blocks_of
from .sealing import (
    FIXTURES,
    KEK,
    PASSPHRASE,
    RECIPIENT,
    SIGNER,
    SIGNING_FILE,
    Sealer,
    cost_and_salt,
)

SEED_FILE, DEAD = "v1/seed.txt", "dead"


@dataclass
class Vector:
    bytes: int = 100
    suite: int = 1
    noise: str | None = DEAD  # None is deterministic mode.
    key_file: str | None = KEY_FILE
    passphrase_file: str | None = None
    identity: str | None = None
    seed_file: str | None = None
    sign: str | None = None
    context: str | None = None
    log: bool | None = None
    armor: bool | None = None
    parity: int | None = None


VECTORS = {
    "key": Vector(),
    "key-and-no-noise": Vector(noise=""),
    "empty": Vector(bytes=0),
    "two-segments": Vector(bytes=SEGMENT + 100),
    "suite-2": Vector(suite=2),
    "context": Vector(context="host 7"),
    "seed": Vector(seed_file=SEED_FILE),
    "passphrase": Vector(key_file=None, passphrase_file=PASSPHRASE_FILE),
    "recipient": Vector(key_file=None, identity=IDENTITY_FILE, seed_file=SEED_FILE),
    "every-lock": Vector(
        passphrase_file=PASSPHRASE_FILE, identity=IDENTITY_FILE, seed_file=SEED_FILE
    ),
    "signed": Vector(sign=SIGNING_FILE),
    "log": Vector(log=True),
    "signed-log": Vector(log=True, sign=SIGNING_FILE),
    "deterministic": Vector(noise=None, bytes=SEGMENT + 100),
    "deterministic-suite-2": Vector(noise=None, suite=2, context="host 7"),
    "deterministic-signed-armor": Vector(noise=None, sign=SIGNING_FILE, armor=True),
    "deterministic-parity": Vector(noise=None, bytes=5000, parity=5),
}


def extract(label: str, *fields: bytes) -> bytes:
    message = b"".join(struct.pack("<Q", len(field)) + field for field in fields)
    return hmac.digest(f"sivcrypt/v1 {label}".encode(), message, "sha256")


def written(vector: Vector) -> bytes:
    plaintext, link, noise = pattern(vector.bytes), logs.link_to(b""), (vector.noise or "").encode()
    seed = vector.seed_file and restore.read_key(FIXTURES / vector.seed_file, "sivcrypt-seed-")
    device = derive(seed, "seed use") if seed else b""
    flags = LOG | SIGNED_RECORDS * bool(vector.sign) if vector.log else 0
    signer = SIGNER if vector.sign else None
    sealer = Sealer(flags, vector.suite, (vector.context or "").encode(), signer=signer)

    cost = cost_and_salt(salt=derive(extract("salt", device, noise), "salt", length=16))
    locks = {KEY_SLOT: KEK} if vector.key_file else {}
    if vector.passphrase_file:
        locks[PASSPHRASE_SLOT] = restore.passphrase_kek(PASSPHRASE, cost)
    if vector.identity:
        locks[X25519_SLOT] = RECIPIENT
    materials = [bytes([kind]) + material for kind, material in locks.items()]
    materials += [b"\5" + signer.public_key().public_bytes_raw()] if signer else []

    purpose, hashed = b"\1", link + plaintext if vector.log else plaintext[:SEGMENT]
    if vector.noise is None:
        purpose, hashed = b"\2", plaintext
    start = purpose, sealer.params, sealer.context
    root = extract("seed", *start, *materials, device, noise, blake3(hashed).digest())
    sealer, slots = replace(sealer, file_key=derive(root, "file key")), []
    for place, kind in enumerate(locks):
        randomness = derive(root, "slot", bytes([place]))
        if kind == X25519_SLOT:
            slots.append(sealer.recipient_slot(randomness))
        elif kind == PASSPHRASE_SLOT:
            slots.append(sealer.passphrase_slot(cost, randomness[:12]))
        else:
            slots.append(sealer.key_slot(nonce=randomness[:12]))

    rest = logs.records(sealer, link, [plaintext]) if vector.log else sealer.payload(plaintext)
    file = sealer.header(*slots) + rest
    if vector.parity:
        return b"".join(blocks_of(file, vector.parity))
    return armored(file) if vector.armor else file


def add_cases(kit: Kit) -> None:
    rule = Rule(kit, "writers", "opens")
    for name, vector in VECTORS.items():
        file, fields = written(vector), asdict(vector)
        opening = {
            key: fields[key] for key in ["key_file", "passphrase_file", "identity", "context"]
        }
        rule.read(name, file, "ok", vector.bytes, **opening)
        given = {key: value for key, value in fields.items() if value is not None}
        kit.writers.append({"name": name, "file": rule.store(name, file)} | given)
