"""A writer of containers, whose every part can be made wrong."""

import hashlib
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import restore
from blake3 import blake3
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCMSIV
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    PublicFormat,
    load_ssh_private_key,
)
from restore import SEGMENT, Slot, derive, stored_slot

from .case import IDENTITY_FILE, KEY_FILE, PASSPHRASE_FILE

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
SIGNING_FILE = "signed/signing-key.txt"
KEK = derive(restore.read_key(FIXTURES / KEY_FILE), "key slot")
PASSPHRASE = restore.read_passphrase(FIXTURES / PASSPHRASE_FILE)
IDENTITY = X25519PrivateKey.from_private_bytes(restore.read_identity(FIXTURES / IDENTITY_FILE)[1])
RECIPIENT = IDENTITY.public_key().public_bytes_raw()
STRANGER = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))


def signing_key() -> Ed25519PrivateKey:
    key = load_ssh_private_key((FIXTURES / SIGNING_FILE).read_bytes(), None)
    assert isinstance(key, Ed25519PrivateKey)
    return key


SIGNER = signing_key()


def signer_line() -> bytes:
    return SIGNER.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH) + b"\n"


def cost_and_salt(memory: int = 32, passes: int = 1, lanes: int = 1, salt: bytes = b"") -> bytes:
    return struct.pack("<IIB16s", memory, passes, lanes, salt)


def with_checksum(start: bytes) -> bytes:
    return start + hashlib.sha256(start).digest()[:4]


def hashes(pieces: Sequence[bytes]) -> bytes:
    return blake3(b"".join(blake3(piece).digest() for piece in pieces)).digest()


@dataclass(frozen=True)
class Sealer:
    flags: int = 0
    suite: int = 1
    context: bytes = b""
    file_key: bytes = bytes(range(100, 132))
    signer: Ed25519PrivateKey | None = None
    position: Slot | None = None

    @property
    def params(self) -> bytes:
        implied = restore.CONTEXT * bool(self.context) | restore.SIGNED * bool(self.signer)
        return bytes([1, self.suite, self.flags | implied])

    def wrap(self, kek: bytes, nonce: bytes) -> bytes:
        return nonce + AESGCMSIV(kek).encrypt(nonce, self.file_key, self.params + self.context)

    def key_slot(self, kek: bytes = KEK, nonce: bytes = bytes(12)) -> Slot:
        return restore.KEY_SLOT, self.wrap(kek, nonce)

    def passphrase_slot(self, start: bytes, nonce: bytes = bytes(12)) -> Slot:
        kek = restore.passphrase_kek(PASSPHRASE, start)
        return restore.PASSPHRASE_SLOT, start + self.wrap(kek, nonce)

    def recipient_slot(self, randomness: bytes = bytes(32)) -> Slot:
        kem = b"HPKE-v1KEM\0\x20"
        prk = restore.hpke_extract(b"", kem + b"dkp_prk" + randomness)
        ours = X25519PrivateKey.from_private_bytes(restore.hpke_expand(prk, kem + b"sk", 32))
        enc = ours.public_key().public_bytes_raw()
        exchanged = ours.exchange(X25519PublicKey.from_public_bytes(RECIPIENT))
        cipher, nonce = restore.hpke_schedule(exchanged, enc, RECIPIENT)
        return restore.X25519_SLOT, enc + cipher.encrypt(nonce, self.file_key, b"")

    def claim_of(self, public: bytes) -> bytes:
        """The signer and the commitment."""
        return public + derive(self.file_key, "commitment", self.params + public + self.context)

    def claim(self) -> bytes:
        assert self.signer
        return self.claim_of(self.signer.public_key().public_bytes_raw())

    def sign(self, label: str, digest: bytes = b"") -> bytes:
        if not self.signer:
            return b""
        message = label.encode() + b"\0" + self.params + self.claim()[32:] + digest
        return self.signer.sign(restore.signed_data(message + stored_slot(self.position)))

    def signature_slot(self) -> Slot:
        return restore.SIGNATURE_SLOT, self.claim() + self.sign("header")

    def exact_header(self, *slots: Slot) -> bytes:
        start = restore.MAGIC + self.params + bytes([len(slots)])
        covered = start + b"".join(map(stored_slot, slots))
        return with_checksum(covered + restore.header_mac(self.file_key, covered, self.context))

    def header(self, *locks: Slot) -> bytes:
        slots = [*(locks or [self.key_slot()]), *filter(None, [self.position])]
        return self.exact_header(*slots, *([self.signature_slot()] if self.signer else []))

    def segments(self, plaintext: bytes) -> list[bytes]:
        key = derive(self.file_key, "payload", self.params + self.context)
        cipher, stored = restore.SUITES.get(self.suite, AESGCMSIV)(key), [bytes(16)]
        for index in range(len(plaintext) // SEGMENT + 1):
            piece = plaintext[index * SEGMENT :][:SEGMENT]
            stored.append(cipher.encrypt(index.to_bytes(12, "little"), piece, stored[-1][-16:]))
        return stored[1:]

    def payload(self, plaintext: bytes) -> bytes:
        segments = self.segments(plaintext)
        end_mark = restore.END_MARK if self.flags & restore.MARKED else b""
        return b"".join(segments) + self.sign("payload", hashes(segments)) + end_mark

    def file(self, plaintext: bytes, *locks: Slot) -> bytes:
        return self.header(*locks) + self.payload(plaintext)
