"""Restore a suite 1 sivcrypt file from the specification alone, with the `cryptography` package.

    python restore.py --key-file KEY [--context TEXT] FILE >PLAINTEXT
    python restore.py --passphrase-file PASSPHRASE [--context TEXT] FILE >PLAINTEXT

It takes key and passphrase slots, and clean UTF-8 credential files. The output is whole only if
the exit status is 0.
"""

import argparse
import base64
import hashlib
import hmac
import io
import os
import struct
import sys
import unicodedata
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import BinaryIO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCMSIV
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

MAGIC = b"\x89SIV\r\n\x1a\n"
STORED_SEGMENT = 65536 + 16
KEY_SLOT, PASSPHRASE_SLOT = 1, 2
SLOT_LENGTHS = {KEY_SLOT: 60, PASSPHRASE_SLOT: 85, 3: 80, 4: 1168}
BECH32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"

Slot = tuple[int, bytes]


def derive(key: bytes, label: str, extra: bytes = b"") -> bytes:
    return HKDFExpand(SHA256(), 32, b"sivcrypt/v1 " + label.encode() + b"\0" + extra).derive(key)


def read_key(path: Path) -> bytes:
    """Skips the Bech32 checksum: a mistyped key simply opens no slot."""
    for line in path.read_text("utf-8-sig").lower().splitlines():
        prefix, _, data = line.strip().rpartition("1")
        if prefix == "sivcrypt-key-" and len(data) == 58 and set(data) <= set(BECH32):
            bits = "".join(f"{BECH32.index(letter):05b}" for letter in data)
            return int(bits[:256], 2).to_bytes(32, "big")
    raise ValueError("the key file has no SIVCRYPT-KEY- line")


def read_passphrase(path: Path) -> bytes:
    return unicodedata.normalize("NFC", path.read_text("utf-8-sig").split("\n")[0]).encode()


def without_armor(file: io.BufferedReader) -> BinaryIO:
    if not file.peek(5).startswith(b"-----"):
        return file
    body = file.read().partition(b"-----BEGIN SIVCRYPT FILE-----")[2]
    return io.BytesIO(base64.b64decode(body.partition(b"-----END")[0]))


def read_header(file: BinaryIO) -> tuple[bytes, list[Slot]]:
    header = bytearray()

    def take(length: int) -> bytes:
        data = file.read(length)
        if len(data) < length:
            raise ValueError("the header is truncated")
        header.extend(data)
        return data

    if take(9) != MAGIC + b"\x01":
        raise ValueError("not a sivcrypt file of version 1")
    suite, flags, slot_count = take(3)
    slots = []
    for _ in range(slot_count):
        kind, length = struct.unpack("<BH", take(3))
        if kind == 0 or length > 4096 or length != SLOT_LENGTHS.get(kind, length):
            raise ValueError("the header is damaged")
        slots.append((kind, take(length)))
    take(32)
    checksum = hashlib.sha256(header).digest()[:4]
    if take(4) != checksum or sum(kind == PASSPHRASE_SLOT for kind, _ in slots) > 1:
        raise ValueError("the header is damaged")
    if suite != 1 or flags > 1:
        raise ValueError("only suite 1 is supported")
    return bytes(header), slots


def passphrase_kek(passphrase: bytes, body: bytes) -> bytes:
    memory, passes, lanes, salt = struct.unpack("<IIB16s", body[:25])
    if memory > 2 << 20 or memory * passes > 16 << 20:
        raise ValueError("the passphrase slot is past the limit")
    argon2 = Argon2id(salt=salt, length=32, iterations=passes, lanes=lanes, memory_cost=memory)
    return derive(argon2.derive(passphrase), "passphrase slot")


def unwrap(slots: list[Slot], kind: int, secret: bytes, binding: bytes) -> Iterator[bytes]:
    for body in (body for slot_kind, body in slots if slot_kind == kind):
        kek = derive(secret, "key slot") if kind == KEY_SLOT else passphrase_kek(secret, body)
        try:
            yield AESGCMSIV(kek).decrypt(body[-60:-48], body[-48:], binding)
        except InvalidTag:
            continue


def restore(file: BinaryIO, kind: int, secret: bytes, context: bytes) -> Iterator[bytes]:
    header, slots = read_header(file)
    binding = header[8:11] + context
    for file_key in unwrap(slots, kind, secret, binding):
        mac = hmac.digest(derive(file_key, "header", binding), header[:-36], "sha256")
        if hmac.compare_digest(mac, header[-36:-4]):
            break
    else:
        raise ValueError("wrong key, passphrase or context")

    cipher, tag = AESGCMSIV(derive(file_key, "payload", binding)), bytes(16)
    for index in count():
        stored = file.read(STORED_SEGMENT)
        if len(stored) < 16:
            raise ValueError("the file is truncated")
        try:
            yield cipher.decrypt(index.to_bytes(12, "little"), stored, tag)
        except InvalidTag:
            raise ValueError(f"segment {index} is damaged") from None
        if len(stored) < STORED_SEGMENT:
            return
        tag = stored[-16:]


def main() -> None:
    parser = argparse.ArgumentParser(description="Restore a suite 1 sivcrypt file.")
    credential = parser.add_mutually_exclusive_group(required=True)
    credential.add_argument("--key-file", type=Path)
    credential.add_argument("--passphrase-file", type=Path)
    parser.add_argument("--context", type=os.fsencode, default=b"")
    parser.add_argument("file", type=Path)
    args = parser.parse_args()
    try:
        if args.key_file:
            kind, secret = KEY_SLOT, read_key(args.key_file)
        else:
            kind, secret = PASSPHRASE_SLOT, read_passphrase(args.passphrase_file)
        with open(args.file, "rb") as file:
            sys.stdout.buffer.writelines(restore(without_armor(file), kind, secret, args.context))
        sys.stdout.buffer.flush()
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
