"""Restore a sivcrypt file from the specification alone, with the packages `cryptography` and `blake3`.

    python restore.py --key-file KEY FILE >PLAINTEXT
    python restore.py --passphrase-file PASSPHRASE --context TEXT FILE >PLAINTEXT
    python restore.py --identity IDENTITY --signer PUBLIC_KEYS FILE >PLAINTEXT
    python restore.py --key-file KEY --into FOLDER ARCHIVE...

It checks signatures, and mends with repair data. With --into, it restores the newest night's files,
folders and links, with their permissions and times. That takes memory for all archives and files at
once. The exit status is that of the command, and the output is whole only if it is 0.

An identity is X25519, OpenSSH Ed25519 with no passphrase, or that of an age plugin that asks
nothing. Restore a protected key first. It takes only clean UTF-8 credential files, and only signers
whose line starts with `ssh-ed25519`. A compressed or padded file, or an archive, also needs the `zstd` program.
A pipe, repair data and --signer each take a temporary copy of the ciphertext. Suite 2 is slow here.
"""

import argparse
import base64
import hashlib
import hmac
import io
import mmap
import os
import re
import struct
import subprocess
import sys
import tarfile
import tempfile
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise
from pathlib import Path
from typing import IO, NamedTuple

from blake3 import blake3
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCMSIV, ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand
from cryptography.hazmat.primitives.poly1305 import Poly1305
from cryptography.hazmat.primitives.serialization import load_ssh_private_key

MAGIC, END_MARK = b"\x89SIV\r\n\x1a\n", b"\x89SIVEND\n"
SEGMENT, STORED_SEGMENT, SIGNATURE, LINK, MIB = 65536, 65536 + 16, 64, 24, 1 << 20
CONTEXT, FRAMES, SIGNED, LOG, SHORT_FRAMES, SIGNED_RECORDS, MARKED = (1 << bit for bit in range(7))
KEY_SLOT, PASSPHRASE_SLOT, X25519_SLOT, X_WING_SLOT = 1, 2, 3, 4
SIGNATURE_SLOT, PLUGIN_SLOT, LOG_SLOT, PLACE_SLOT = 5, 6, 7, 8
SLOT_LENGTHS = {KEY_SLOT: 60, PASSPHRASE_SLOT: 85, X25519_SLOT: 80, X_WING_SLOT: 1168}
DATA_FRAME, PADDING_FRAME, INDEX_FRAME = 0xFD2FB528, 0x184D2A50, 0x184D2A51
TABLE_FRAME, TABLE_END = 0x184D2A5E, 0x8F92EAB1
BLOCK, BODY, GROUP_BLOCKS = 4096, 4064, 4096
INCOMPLETE = 6
BECH32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"

Slot = tuple[int, bytes]


class Refusal(Exception):
    status: int


class NoMatch(Refusal):
    status = 3


class Damaged(Refusal):
    status = 4


class Unsupported(Refusal):
    status = 5


def require(condition: object, fault: str) -> None:
    if not condition:
        raise Damaged(fault)


def take(file: IO[bytes], length: int) -> bytes:
    data = file.read(length)
    require(len(data) == length, "the file is truncated")
    return data


def integer(data: bytes | bytearray) -> int:
    return int.from_bytes(data, "little")


def xor(left: bytes, right: bytes) -> bytes:
    return (integer(left) ^ integer(right)).to_bytes(len(left), "little")


def derive(key: bytes, label: str, extra: bytes = b"", length: int = 32) -> bytes:
    info = b"sivcrypt/v1 " + label.encode() + b"\0" + extra
    return HKDFExpand(SHA256(), length, info).derive(key)


# Credentials


@dataclass
class Credentials:
    secrets: list[Slot]  # Each with the type of slot that it opens, cheapest first.
    context: bytes
    signers: list[bytes] | None


def read_key(path: Path, wanted: str = "sivcrypt-key-") -> bytes:
    """Skips the Bech32 checksum: a mistyped key simply opens no slot."""
    for line in path.read_text("utf-8-sig").lower().splitlines():
        prefix, _, data = line.partition("#")[0].strip().rpartition("1")
        if prefix == wanted and len(data) == 58 and set(data) <= set(BECH32):
            bits = "".join(f"{BECH32.index(letter):05b}" for letter in data)
            return int(bits[:256], 2).to_bytes(32, "big")
    raise ValueError(f"the file has no {wanted.upper()} line")


def read_identity(path: Path) -> tuple[int, bytes]:
    text = path.read_bytes()
    if plugin := re.search(rb"^AGE-PLUGIN-[\w.+-]+", text, re.MULTILINE):
        return PLUGIN_SLOT, plugin[0]
    if b"-----BEGIN OPENSSH" not in text:
        return X25519_SLOT, read_key(path, "age-secret-key-")
    key = load_ssh_private_key(text, None)
    if not isinstance(key, Ed25519PrivateKey):
        raise ValueError("the SSH key is not Ed25519")  # noqa: TRY004 (a bad file)
    return X25519_SLOT, hashlib.sha512(key.private_bytes_raw()).digest()[:32]


def read_passphrase(path: Path) -> bytes:
    return unicodedata.normalize("NFC", path.read_text("utf-8-sig").split("\n")[0]).encode()


def read_signers(path: Path) -> list[bytes]:
    keys = re.findall(r"(?m)^ssh-ed25519 (\S+)", path.read_text("utf-8-sig"))
    return [base64.b64decode(key)[-32:] for key in keys]


# format-v1.md


class Psiv:
    """Suite 2."""

    def __init__(self, key: bytes) -> None:
        self.key = key

    def block(self, constants: str, nonce: bytes, tail: bytes) -> bytes:
        key, extra = self.key, bytes.fromhex(constants)
        rows = [key[0:3], key[4:7], key[8:11], key[3:12:4]]
        stretched = b"".join(row + extra[at : at + 1] for at, row in enumerate(rows)) + key[12:]
        start = struct.unpack("<16I", stretched + nonce + tail)
        state = list(start)
        for slant in [0, 1] * 10:
            for a in range(4):
                b, c, d = (4 * row + (a + slant * row) % 4 for row in (1, 2, 3))
                for x, y, z, turn in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
                    state[x] = (state[x] + state[y]) % 2**32
                    word = state[z] ^ state[x]
                    state[z] = (word << turn | word >> 32 - turn) % 2**32
        return struct.pack("<16I", *((x + y) % 2**32 for x, y in zip(state, start, strict=True)))

    def tag(self, nonce: bytes, plaintext: bytes, before: bytes) -> bytes:
        padded = b"".join(part + bytes(-len(part) % 16) for part in (before, plaintext))
        message = padded + struct.pack("<QQ", len(before), len(plaintext))
        digest = Poly1305.generate_tag(self.block("030c30c0", bytes(12), bytes(16))[:32], message)
        return self.block("050a50a0", nonce, digest)[:16]

    def mask(self, nonce: bytes, data: bytes, tag: bytes) -> bytes:
        counts = ((integer(tag[:8]) + j) % 2**64 for j in range(len(data) // 64 + 1))
        blocks = (self.block("06096090", nonce, struct.pack("<Q", it) + tag[8:]) for it in counts)
        return xor(data, b"".join(blocks)[: len(data)])

    def encrypt(self, nonce: bytes, plaintext: bytes, before: bytes) -> bytes:
        tag = self.tag(nonce, plaintext, before)
        return self.mask(nonce, plaintext, tag) + tag

    def decrypt(self, nonce: bytes, stored: bytes, before: bytes) -> bytes:
        plaintext = self.mask(nonce, stored[:-16], stored[-16:])
        if not hmac.compare_digest(self.tag(nonce, plaintext, before), stored[-16:]):
            raise InvalidTag
        return plaintext


SUITES: dict[int, type[AESGCMSIV | Psiv]] = {1: AESGCMSIV, 2: Psiv}


@dataclass
class Header:
    stored: bytes
    slots: list[Slot]

    @property
    def params(self) -> bytes:
        return self.stored[8:11]

    def has(self, flags: int) -> bool:
        return self.stored[10] & flags == flags

    def bodies(self, wanted: int) -> list[bytes]:
        return [body for kind, body in self.slots if kind == wanted]

    @property
    def position(self) -> Slot | None:
        kind = LOG_SLOT if self.has(LOG) else PLACE_SLOT if self.has(SHORT_FRAMES) else 0
        return next(((kind, body) for body in self.bodies(kind)), None)


def stored_slot(slot: Slot | None) -> bytes:
    return struct.pack("<BH", slot[0], len(slot[1])) + slot[1] if slot else b""


def read_header(file: IO[bytes]) -> Header:
    """It has a good checksum, and may still break the rules."""
    start, slots = take(file, 9), []
    require(start[:8] == MAGIC and start[8], "not a sivcrypt file")
    if start[8] != 1:
        raise Unsupported("the file needs a newer reader")
    start += take(file, 3)
    for _ in range(start[11]):
        kind, length = struct.unpack("<BH", take(file, 3))
        require(length <= 4096, "the header is damaged")
        slots.append((kind, take(file, length)))
    stored = start + b"".join(map(stored_slot, slots)) + take(file, 36)
    require(stored[-4:] == hashlib.sha256(stored[:-4]).digest()[:4], "the header is damaged")
    return Header(stored, slots)


def check_header(header: Header) -> None:
    needs = {SHORT_FRAMES: FRAMES, MARKED: SHORT_FRAMES, SIGNED_RECORDS: LOG | SIGNED}
    is_odd = any(header.has(flag) and not header.has(others) for flag, others in needs.items())
    if is_odd or header.has(0x80) or header.has(FRAMES | LOG) or header.params[1] not in SUITES:
        raise Unsupported("the file needs a newer reader")
    for kind, body in header.slots:
        require(kind and len(body) == SLOT_LENGTHS.get(kind, len(body)), "a slot is malformed")
    costs = [struct.unpack_from("<IIB", body) for body in header.bodies(PASSPHRASE_SLOT)]
    require(header.slots and len(costs) <= (not header.has(LOG)), "the slots break the rules")
    for memory, passes, lanes in costs:
        require(passes and lanes and memory >= 8 * lanes, "the passphrase slot is malformed")
    if header.has(SIGNED):
        lengths = [len(body) for body in header.bodies(SIGNATURE_SLOT)]
        require(lengths == [128] and len(header.slots) > 1, "the signature's slot is malformed")


def passphrase_kek(passphrase: bytes, body: bytes) -> bytes:
    memory, passes, lanes, salt = struct.unpack("<IIB16s", body[:25])
    if memory > 2 << 20 or memory * passes > 16 << 20:
        raise Unsupported("the passphrase slot is past the limit")
    argon2 = Argon2id(salt=salt, length=32, iterations=passes, lanes=lanes, memory_cost=memory)
    return derive(argon2.derive(passphrase), "passphrase slot")


def hpke_schedule(exchanged: bytes, enc: bytes, recipient: bytes) -> tuple[ChaCha20Poly1305, bytes]:
    """The cipher and the nonce of base mode in RFC 9180."""
    kem, suite = b"HPKE-v1KEM\0\x20", b"HPKE-v1HPKE\0\x20\0\1\0\3"
    prk = hpke_extract(b"", kem + b"eae_prk" + exchanged)
    shared = hpke_expand(prk, kem + b"shared_secret" + enc + recipient, 32)
    info = hpke_extract(b"", suite + b"info_hash" + b"sivcrypt/v1 recipient slot")
    schedule = b"\0" + hpke_extract(b"", suite + b"psk_id_hash") + info
    secret = hpke_extract(shared, suite + b"secret")
    cipher = ChaCha20Poly1305(hpke_expand(secret, suite + b"key" + schedule, 32))
    return cipher, hpke_expand(secret, suite + b"base_nonce" + schedule, 12)


def hpke_extract(salt: bytes, labelled: bytes) -> bytes:
    return hmac.digest(salt, labelled, "sha256")


def hpke_expand(key: bytes, labelled: bytes, length: int) -> bytes:
    return HKDFExpand(SHA256(), length, length.to_bytes(2, "big") + labelled).derive(key)


def open_hpke(private_key: bytes, body: bytes) -> bytes:
    ours, enc = X25519PrivateKey.from_private_bytes(private_key), body[:32]
    exchanged = ours.exchange(X25519PublicKey.from_public_bytes(enc))
    cipher, nonce = hpke_schedule(exchanged, enc, ours.public_key().public_bytes_raw())
    return cipher.decrypt(nonce, body[32:], b"")


def plugin_kek(identity: bytes, stanzas: bytes) -> bytes:
    """If the plugin gives no secret, the result simply opens nothing."""
    name = identity.rpartition(b"-1")[0].lower().decode()
    command, secret = [name, "--age-plugin=identity-v1"], b""
    with subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as plugin:
        assert plugin.stdin and plugin.stdout
        stanzas = re.sub(rb"(?m)^-> ", b"-> recipient-stanza 0 ", stanzas)
        plugin.stdin.write(b"-> add-identity " + identity + b"\n\n" + stanzas + b"-> done\n\n")
        while (words := plugin.stdout.readline().split()[1:]) and words[0] != b"done":
            body = b""
            while len(line := plugin.stdout.readline().strip()) == 64:
                body += line
            if words[0] == b"file-key":
                secret = base64.b64decode(body + line + b"==")
            is_known = words[0] in (b"file-key", b"error")
            plugin.stdin.write(b"-> ok\n\n" if is_known else b"-> unsupported\n\n")
    return derive(hashlib.sha256(secret).digest(), "plugin slot")


def open_slot(kind: int, secret: bytes, body: bytes, binding: bytes) -> bytes:
    if kind == X25519_SLOT:
        return open_hpke(secret, body)
    if kind == PLUGIN_SLOT:
        kek, body = plugin_kek(secret, body[60:]), body[:60]
    else:
        kek = derive(secret, "key slot") if kind == KEY_SLOT else passphrase_kek(secret, body)
    return AESGCMSIV(kek).decrypt(body[-60:-48], body[-48:], binding)


def header_mac(key: bytes, covered: bytes, context: bytes) -> bytes:
    return hmac.digest(derive(key, "header", covered[8:11] + context), covered, "sha256")


def file_key(header: Header, given: Credentials) -> bytes:
    check_header(header)
    check_signer(header, given)
    for kind, secret in given.secrets:
        for body in header.bodies(kind):
            with suppress(InvalidTag, ValueError):
                key = open_slot(kind, secret, body, header.params + given.context)
                mac = header_mac(key, header.stored[:-36], given.context)
                if hmac.compare_digest(mac, header.stored[-36:-4]):
                    check_commitment(header, key, given.context)
                    return key
    raise NoMatch("wrong key, passphrase or context")


def stored_segments(file: IO[bytes], header: Header) -> Iterator[bytes]:
    """Gives the last one only if the trailer and the end mark are good."""
    end_mark, transcript = END_MARK * header.has(MARKED), blake3()
    after = SIGNATURE * header.has(SIGNED) + len(end_mark)
    left = file.seek(0, os.SEEK_END) - file.seek(len(header.stored)) - after
    for _ in range(left // STORED_SEGMENT):
        stored = take(file, STORED_SEGMENT)
        transcript.update(blake3(stored).digest())
        yield stored
    require(left > 0 and left % STORED_SEGMENT >= 16, "the file is truncated")
    stored, trailer = take(file, left % STORED_SEGMENT), take(file, after - len(end_mark))
    require(file.read() == end_mark, "the end mark is missing")
    transcript.update(blake3(stored).digest())
    is_good = not trailer or is_signed(header, "payload", transcript.digest(), trailer)
    require(is_good, "the signature is wrong")
    yield stored


def segments(file: IO[bytes], header: Header, given: Credentials) -> Iterator[bytes]:
    key, tag = derive(file_key(header, given), "payload", header.params + given.context), bytes(16)
    if given.signers is not None:
        for _ in stored_segments(file, header):
            pass
    cipher = SUITES[header.params[1]](key)
    for index, stored in enumerate(stored_segments(file, header)):
        try:
            yield cipher.decrypt(index.to_bytes(12, "little"), stored, tag)
        except InvalidTag:
            raise Damaged(f"segment {index} is damaged") from None
        tag = stored[-16:]


# signatures.md


def signed_data(message: bytes) -> bytes:
    """What OpenSSH gives to Ed25519."""
    fields = [b"sivcrypt", b"", b"sha512", hashlib.sha512(message).digest()]
    return b"SSHSIG" + b"".join(len(field).to_bytes(4, "big") + field for field in fields)


def is_weak_point(encoded: bytes) -> bool:
    """Not canonical, or of small order, which X25519 refuses."""
    prime, y = 2**255 - 19, integer(encoded) % 2**255
    u = (1 + y) * pow(1 - y, prime - 2, prime) % prime
    try:
        point = X25519PublicKey.from_public_bytes(u.to_bytes(32, "little"))
        X25519PrivateKey.from_private_bytes(bytes(32)).exchange(point)
    except ValueError:
        return True
    return y >= prime


def is_signed(header: Header, label: str, digest: bytes, signature: bytes) -> bool:
    slot = header.bodies(SIGNATURE_SLOT)[0]
    message = label.encode() + b"\0" + header.params + slot[32:64] + digest
    try:
        signer = Ed25519PublicKey.from_public_bytes(slot[:32])
        signer.verify(signature, signed_data(message + stored_slot(header.position)))
    except InvalidSignature:
        return False
    return not is_weak_point(slot[:32]) and not is_weak_point(signature[:32])


def check_signer(header: Header, given: Credentials) -> None:
    slot = header.bodies(SIGNATURE_SLOT)[0] if header.has(SIGNED) else b""
    require(not slot or is_signed(header, "header", b"", slot[64:]), "the signature is wrong")
    if given.signers is not None and slot[:32] not in given.signers:
        raise NoMatch("none of the signers signed it")


def check_commitment(header: Header, key: bytes, context: bytes) -> None:
    for slot in header.bodies(SIGNATURE_SLOT) if header.has(SIGNED) else []:
        commitment = derive(key, "commitment", header.params + slot[:32] + context)
        require(hmac.compare_digest(commitment, slot[32:64]), "the signature is another file's")


# repair-data.md


def crc_entry(byte: int) -> int:
    for _ in range(8):
        byte = byte >> 1 ^ 0x82F63B78 * (byte & 1)
    return byte


CRC_TABLE = [crc_entry(byte) for byte in range(256)]


def crc32c(data: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in data:
        crc = CRC_TABLE[crc & 255 ^ byte] ^ crc >> 8
    return struct.pack("<I", crc ^ 0xFFFFFFFF)


@cache
def products(factor: int) -> bytes:
    """Each byte times `factor`, in GF(2^8)."""
    row = [0]
    for _ in range(8):
        row += [product ^ factor for product in row]
        factor = factor << 1 ^ 0x11D * (factor >> 7)
    return bytes(row)


def divided(data: bytes, divisor: int) -> bytes:
    return data.translate(products(products(divisor).index(1)))


def shape(group: int, length: int, percent: int) -> tuple[int, int, int]:
    """A group's data blocks, columns and rows."""
    blocks = min(GROUP_BLOCKS, length // BODY + 1)
    nominal = GROUP_BLOCKS if group else blocks
    return blocks, min(nominal, 32), ((nominal + 31) // 32 * percent + 99) // 100


class Block(NamedTuple):
    offset: int
    percent: int
    position: int
    group: int
    length: int
    id: bytes


def good_blocks(stored: mmap.mmap) -> Iterator[Block]:
    for found in re.finditer(re.escape(MAGIC + b"\x81"), stored):
        raw = stored[found.start() : found.start() + BLOCK]
        if len(raw) == BLOCK and crc32c(raw[:-4]) == raw[-4:]:
            block = Block(found.start(), *struct.unpack_from("<BHII8s", raw, 9))
            blocks, columns, rows = shape(block.group, block.length, block.percent)
            is_last_or_parity = 0 <= block.position + 1 - blocks <= rows * columns
            is_placed = is_last_or_parity or block.length == (block.position + 1) * BODY
            if is_placed and 1 <= block.percent <= 100 and block.length <= GROUP_BLOCKS * BODY:
                yield block


def rebuild(bodies: dict[int, bytes], data: range, parity: range) -> None:
    """Adds a column's lost data blocks, if enough of its parity is left."""
    lost = [position for position in data if position not in bodies]
    rows = [row for row, position in enumerate(parity) if position in bodies][: len(lost)]
    if len(rows) < len(lost):
        return
    # Each has a factor for each lost block, and then their sum.
    equations = []
    for row in rows:
        total = bodies[parity[row]]
        for position in bodies.keys() & data:
            total = xor(total, divided(bodies[position], 128 + row ^ position // 32))
        equations.append(b"".join(divided(b"\1", 128 + row ^ it // 32) for it in lost) + total)
    # Every square part of a Cauchy matrix has an inverse, so no pivot is zero.
    for at in range(len(lost)):
        pivot = divided(equations[at], equations[at][at])
        equations = [xor(it, pivot.translate(products(it[at]))) for it in equations]
        equations[at] = pivot
    bodies.update(zip(lost, (it[len(lost) :] for it in equations), strict=True))


def mended(stored: mmap.mmap, blocks: list[Block]) -> Iterator[bytes]:
    """The stream, with zeros for what cannot be rebuilt."""

    def is_at_home(block: Block) -> bool:
        full, columns, rows = shape(1, GROUP_BLOCKS * BODY, block.percent)
        return block.offset == BLOCK * (block.group * (full + rows * columns) + block.position)

    voters = list(islice(filter(is_at_home, blocks), 16)) or blocks[:16]
    ((percent, chosen), _), *_ = Counter((it.percent, it.id) for it in voters).most_common()
    groups: dict[int, dict[int, Block]] = defaultdict(dict)
    for block in sorted(blocks, key=is_at_home, reverse=True):
        if (block.percent, block.id) == (percent, chosen):
            groups[block.group].setdefault(block.position, block)
    for group in range(max(groups) + 1):
        require(group * GROUP_BLOCKS * BODY <= 2 * len(stored), "most of the file is missing")
        length = max((it.length for it in groups[group].values()), default=0)
        last = max(groups[group], default=-1)
        is_stated = last + 1 >= shape(group, length, percent)[0]
        if not is_stated and group < max(groups):
            length = GROUP_BLOCKS * BODY
        data, columns, rows = shape(group, length, percent)
        bodies = {at: stored[it.offset + 28 : it.offset + 4092] for at, it in groups[group].items()}
        for column in range(columns):
            parity = range(data + (column - data) % columns, data + rows * columns, columns)
            rebuild(bodies, range(column, data, columns), parity)
        yield b"".join(bodies.get(at, bytes(BODY)) for at in range(data))[:length]
        if length < GROUP_BLOCKS * BODY:
            return


def spooled(pieces: Iterable[bytes]) -> IO[bytes]:
    copy = tempfile.TemporaryFile()  # noqa: SIM115 (it is the result)
    copy.writelines(pieces)
    copy.seek(0)
    return copy


def binary(file: IO[bytes], given: Credentials) -> IO[bytes]:
    """The container, without armor or repair data."""
    # Only a copy of our own is sure to be the same on a second read.
    if given.signers is not None or not file.seekable():
        file = spooled(iter(lambda: file.read(MIB), b""))
    with suppress(Refusal):
        read_header(file)
        return file
    file.seek(0)
    start = file.read(40 * MIB + BLOCK)
    if MAGIC + b"\x81" in start:
        stored = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if (blocks := list(good_blocks(stored))) and blocks[0].offset < 40 * MIB:
            return spooled(mended(stored, blocks))
    if not start.startswith(b"-----BEGIN SIVCRYPT FILE-----"):
        return file
    text, end, _ = (start + file.read())[29:].partition(b"-----END SIVCRYPT FILE-----")
    require(end, "the file is truncated")
    return io.BytesIO(base64.b64decode(text))


# logs.md


def log_headers(log: bytes) -> Iterator[tuple[int, Header]]:
    file = io.BytesIO(log)
    for magic in re.finditer(re.escape(MAGIC), log):
        file.seek(magic.start())
        with suppress(Refusal):
            if (header := read_header(file)).has(LOG):
                yield magic.start(), header


def splits(log: bytes) -> list[tuple[int, Header]]:
    def is_linked(offset: int, header: Header) -> bool:
        return log.startswith(struct.pack("<Q", offset), offset + len(header.stored))

    return [found for found in log_headers(log) if is_linked(*found)]


class Run:
    def __init__(self, header: Header, rest: bytes, given: Credentials) -> None:
        """`rest` starts at the link."""
        binding = header.params + rest[:LINK] + given.context
        self.cipher = SUITES[header.params[1]](derive(file_key(header, given), "log", binding))
        self.header, self.rest, self.given = header, rest, given
        self.end, self.is_finished = LINK, False

    def record(self, start: int) -> bytes | None:
        rest = self.rest
        if crc32c(rest[start - 16 : start + 2]) != rest[start + 2 : start + 6]:
            return None
        stored = rest[start + 6 : start + 22 + integer(rest[start : start + 2])]
        with suppress(InvalidTag):
            nonce = (start - LINK).to_bytes(12, "little")
            return self.cipher.decrypt(nonce, stored, rest[start - 16 : start])
        return None

    def is_vouched_for(self, label: str, digest: bytes) -> bool:
        """Takes the signature that comes next, and is false if a power cut explains it."""
        signature = self.rest[self.end : self.end + SIGNATURE]
        self.end += SIGNATURE
        if len(signature) < SIGNATURE:
            return False
        if is_signed(self.header, label, digest, signature):
            return True
        endings = (signature[:-1] + bytes([last]) for last in range(256))
        is_zero_filled = signature[-1] == 0 and (
            signature[-2] == 0 or any(is_signed(self.header, label, digest, it) for it in endings)
        )
        require(is_zero_filled, "the signature is wrong")
        return False

    def records(self) -> Iterator[bytes]:
        transcript = blake3(blake3(self.rest[:LINK]).digest())
        held: list[bytes] = []
        has_trailer = self.header.has(SIGNED) and not self.header.has(SIGNED_RECORDS)
        while (record := self.record(start := self.end)) is not None:
            self.end += 22 + len(record)
            transcript.update(blake3(self.rest[start : self.end]).digest())
            is_covered = self.header.has(SIGNED_RECORDS)
            if is_covered and not self.is_vouched_for("record", transcript.digest()):
                return
            if not record:
                if not has_trailer or self.is_vouched_for("payload", transcript.digest()):
                    self.is_finished = True
                    yield from held
                return
            if has_trailer and self.given.signers is not None:
                held.append(record)
            else:
                yield record


def restore_log(log: bytes, given: Credentials) -> bool:
    """Says whether it is whole."""

    def refuse_misplaced(torn: bytes) -> None:
        for offset, header in log_headers(torn):
            with suppress(NoMatch):
                run = Run(header, torn[offset + len(header.stored) :], given)
                require(run.record(LINK) is None, "a run is out of place")

    found, has_records = splits(log), False
    require(found, "the log has no run")
    refuse_misplaced(log[: found[0][0]])
    is_whole, ends = found[0][0] == 0, [offset for offset, _ in found[1:]] + [len(log)]
    for (offset, header), end in zip(found, ends, strict=True):
        run = Run(header, log[offset + len(header.stored) : end], given)
        if run.record(LINK) is not None:
            before = log[max(offset - 16, 0) : offset].rjust(16, b"\0")
            require(run.rest[8:LINK] == before, "a run's link is wrong")
            ids = [blake3(found[0][1].stored).digest(), *([] if has_records else [bytes(32)])]
            require(not header.position or header.position[1] in ids, "a run is another log's")
            has_records = True
        sys.stdout.buffer.writelines(run.records())
        torn = range(run.end, len(run.rest))
        require(all(run.record(at) is None for at in torn), "records follow damage")
        refuse_misplaced(run.rest[run.end :])
        is_whole &= run.is_finished and not torn
    return is_whole


# frames.md


class Joined:
    """Reads across the ends of pieces."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self.pieces, self.ahead = pieces, bytearray()

    def has(self, length: int) -> bool:
        while len(self.ahead) < length and (piece := next(self.pieces, None)) is not None:
            self.ahead += piece
        return len(self.ahead) >= length

    def take(self, length: int) -> bytes:
        require(self.has(length), "the frames end early")
        taken = bytes(self.ahead[:length])
        del self.ahead[:length]
        return taken


def zstd_frame(source: Joined) -> tuple[int, bytes]:
    """Takes one frame from its magic on, and gives its stored length and its content."""
    frame = bytearray(source.take(5))
    flags, is_single = frame[4], frame[4] >> 5 & 1
    window, width = source.take(1 - is_single), [is_single, 2, 4, 8][flags >> 6]
    frame += window + source.take(width)
    size = integer(frame[len(frame) - width :]) + 256 * (width == 2)
    is_allowed = width and size <= MIB and integer(window) <= 10 << 3 and not flags & 3
    require(integer(frame[:4]) == DATA_FRAME and is_allowed, "a frame is malformed")
    block = 0
    while not block & 1:
        block = integer(start := source.take(3))
        frame += start + source.take(1 if block & 6 == 2 else block >> 3)
        require(len(frame) <= 2 * MIB, "a frame is too long")
    frame += source.take(flags & 4)
    done = subprocess.run(["zstd", "-dcq"], input=frame, capture_output=True, check=False)
    require(done.returncode == 0 and len(done.stdout) == size, "a frame is malformed")
    return len(frame), done.stdout


def frames(pieces: Iterator[bytes], header: Header, index: bytearray) -> Iterator[bytes]:
    """Gives the data frames, the last only if the table is right, and fills `index`."""
    source, table, has_padding = Joined(pieces), bytearray(), False
    while True:
        length, last = zstd_frame(source)
        table += struct.pack("<II", length, len(last))
        if len(last) < (1 if header.has(SHORT_FRAMES) else MIB):
            break
        yield last
    while (start := struct.unpack("<II", source.take(8)))[0] != TABLE_FRAME:
        magic, length = start
        require(length <= 2 * MIB - 8, "a frame is too long")
        if magic == INDEX_FRAME and not has_padding:
            inner, content = zstd_frame(source)
            require(inner == length and content, "a frame of the index is malformed")
            index += content
        else:
            has_padding = True
            require(magic == PADDING_FRAME and not any(source.take(length)), "a frame is malformed")
        table += struct.pack("<II", 8 + length, 0)
    table += struct.pack("<IBI", len(table) // 8, 0, TABLE_END)
    is_right = start[1] == len(table) and source.take(len(table)) == table and not source.has(1)
    require(is_right, "the seek table is wrong")
    yield last


def plaintext(file: IO[bytes], given: Credentials, index: bytearray) -> Iterator[bytes]:
    header = first_header(file)
    pieces = segments(file, header, given)
    return frames(pieces, header, index) if header.has(FRAMES) else pieces


def first_header(file: IO[bytes]) -> Header:
    file.seek(0)
    return read_header(file)


def number(fields: IO[bytes]) -> int:
    value = 0
    for shift in range(0, 64, 7):
        (byte,) = take(fields, 1)
        value |= (byte & 127) << shift
        if byte < 128:
            return value
    raise Damaged("a number is too long")


def string(fields: IO[bytes]) -> str:
    return os.fsdecode(take(fields, min(number(fields), MIB)))


def key_of(name: str) -> str:
    require(not name.startswith("/") and ".." not in name.split("/"), f"{name!r} is unsafe")
    return os.path.normpath(name)


@dataclass
class Archive:
    tar: bytes
    sizes: dict[str, int]
    notes: dict[str, int]
    sequence: int
    parent: bytes
    id: bytes
    has_marks: bool


def read_archive(file: IO[bytes], given: Credentials) -> Archive:
    stored = bytearray()
    tar, sizes, notes = b"".join(plaintext(file, given, stored)), {}, {}
    index = io.BytesIO(stored)
    require(stored, "not an archive")
    if index.read(1) not in (b"\1", b"\2"):
        raise Unsupported("the archive needs a newer reader")
    while name := string(index):
        for _ in range(3):
            string(index)
        record_type, *_, sizes[key_of(name)], _ = [number(index) for _ in range(10)]
        if record_type & 16:
            string(index)
            take(index, 32)
    while name := string(index):
        notes[key_of(name)] = number(index)
    sequence, parent, own_id = number(index), take(index, 32), take(index, 32)
    return Archive(tar, sizes, notes, sequence, parent, own_id, bool(index.read()))


# series.md


def content_hash(content: bytes) -> bytes:
    pages, numbers = blake3(), blake3()
    for start in range(0, len(content), 4096):
        if any(page := content[start : start + 4096]):
            pages.update(page.ljust(4096, b"\0"))
            numbers.update(struct.pack("<Q", start // 4096))
    return blake3(pages.digest() + numbers.digest() + struct.pack("<Q", len(content))).digest()


def patched(steps: bytes, base: bytes, size: int, expected: bytes) -> bytes:
    fields, content, copies = io.BytesIO(steps), bytearray(), []
    while step := fields.read(1):
        length = number(fields)
        require(step <= b"\2" and 0 < length <= size - len(content), "a step is malformed")
        if step == b"\2":
            copies.append((start := number(fields), start + length))
            require(start + length <= len(base), "a patch needs bytes that its base lacks")
            content += base[start : start + length]
        else:
            content += take(fields, length) if step == b"\0" else bytes(length)
    require(all(a[1] <= b[0] for a, b in pairwise(sorted(copies))), "a patch copies a byte twice")
    is_right = len(content) == size and content_hash(bytes(content)) == expected
    require(is_right, "a patch does not give its file")
    return bytes(content)


# By key: each entry with its content. Hard links share one pair.
Tree = dict[str, tuple[tarfile.TarInfo, bytes]]


def members(archive: Archive, before: Tree) -> Iterator[tuple[str, tarfile.TarInfo, bytes]]:
    # Python takes a global header with no member after it for damage.
    if not archive.tar[1024]:
        return
    steps = b""
    with tarfile.open(fileobj=io.BytesIO(archive.tar), mode="r:") as tar:
        for member in tar:
            records, file = member.pax_headers, tar.extractfile(member) if member.isfile() else None
            key = key_of(records.get("SIVCRYPT.name", member.name))
            content = file.read() if file else b""
            if "SIVCRYPT.part" in records:
                steps += content
                continue
            if "SIVCRYPT.hash" in records:
                require(any(archive.parent), "a full archive has a patch")
                _, base = before.get(key_of(records.get("SIVCRYPT.base", key)), (None, b""))
                size, digest = int(records["SIVCRYPT.size"]), records["SIVCRYPT.hash"]
                expected = digest.encode(errors="surrogateescape")
                content, steps = patched(steps + content, base, size, expected), b""
            yield key, member, content


def next_tree(before: Tree, archive: Archive) -> Tree:
    tree, sizes = {key: it for key, it in before.items() if archive.notes.get(key) != 0}, {}
    for key, member, content in members(archive, before):
        sizes[key] = len(content)
        require(not member.islnk() or key_of(member.linkname) in tree, "a hard link has no target")
        # A partial file gives way to an earlier one.
        if archive.notes.get(key) != 1 or key not in tree or not tree[key][0].isfile():
            tree[key] = tree[key_of(member.linkname)] if member.islnk() else (member, content)
    require(sizes == archive.sizes, "the index disagrees with the tar")
    return tree


def newest_chain(files: Iterable[IO[bytes]], given: Credentials) -> list[Archive]:
    """From the full archive on. A damaged archive counts only if nothing can take its place."""
    series, labels = set(), defaultdict(set)
    copies: dict[int, list[Archive]] = defaultdict(list)
    fault = Damaged("the archives are not one whole chain")
    for file in files:
        position, found = first_header(file).position, []
        try:
            found.append(read_archive(file, given))
        except Damaged as error:
            if not position:
                raise
            fault = error
        night = integer(position[1][16:24]) if position else found[0].sequence + 1
        copies[night] += found
        labels[night].add(position[1][24:40] if position else found[0].id)
        series |= {position[1][:16]} if position else set()
    require(len(series) <= 1, "the archives are of several series")
    require(all(len(it) == 1 for it in labels.values()), "two nights have one number")
    chains: dict[bytes, list[Archive]] = {bytes(32): []}
    for night in sorted(copies):
        whole = [[*chains[it.parent], it] for it in copies[night] if it.parent in chains]
        chains.update({chain[-1].id: chain for chain in sorted(whole, key=len, reverse=True)})
    if not whole:
        raise fault
    return min(whole, key=len)


def restore_chain(archives: list[Archive], folder: Path) -> bool:
    """Says whether the last night has no mark, and no partial file."""
    tree: Tree = {}
    for archive in archives:
        tree = next_tree(tree, archive)
    folder.mkdir(0o700)
    made: dict[tarfile.TarInfo, Path] = {}
    # Links come last, so that nothing is written through one.
    for key, (member, content) in sorted(tree.items(), key=lambda it: (it[1][0].issym(), it[0])):
        path = folder / key
        is_direct = path.parent.resolve() == folder.resolve() / os.path.dirname(key)
        require(is_direct or key == ".", f"{key!r} lies behind a link")
        path.parent.mkdir(parents=True, exist_ok=True)
        if member in made:
            os.link(made[member], path, follow_symlinks=False)
        elif member.issym():
            path.symlink_to(member.linkname)
        elif member.isdir():
            path.mkdir(exist_ok=True)
        elif member.isfile():
            path.write_bytes(content)
        else:
            continue
        made[member] = path
    for member, path in reversed(made.items()):
        os.utime(path, (member.mtime, member.mtime), follow_symlinks=False)
        if not member.issym():
            path.chmod(member.mode & 0o777)
    return not archives[-1].has_marks and 1 not in archives[-1].notes.values()


# The program


def is_log(file: IO[bytes]) -> bool:
    try:
        header = first_header(file)
    except Refusal:
        file.seek(0)
        if splits(file.read(4 * MIB)):
            return True
        raise
    check_header(header)
    return header.has(LOG)


def restore(args: argparse.Namespace) -> bool:
    """Says whether nothing is missing."""
    secrets = [(KEY_SLOT, read_key(path)) for path in args.key_file]
    secrets += map(read_identity, args.identity)
    secrets += [(PASSPHRASE_SLOT, read_passphrase(path)) for path in args.passphrase_file]
    given = Credentials(secrets, args.context, args.signer and read_signers(args.signer))
    files = (binary(path.open("rb"), given) for path in args.files)
    if args.into:
        return restore_chain(newest_chain(files, given), args.into)
    if is_log(file := next(files)):
        file.seek(0)
        return restore_log(file.read(), given)
    sys.stdout.buffer.writelines(plaintext(file, given, bytearray()))
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description="Restore a sivcrypt file.")
    for option in "--key-file", "--identity", "--passphrase-file":
        parser.add_argument(option, type=Path, action="append", default=[])
    parser.add_argument("--context", type=os.fsencode, default=b"")
    parser.add_argument("--signer", type=Path, help="take only what one of these keys signed")
    parser.add_argument("--into", type=Path, metavar="FOLDER", help="a new folder")
    parser.add_argument("files", type=Path, nargs="+")
    args = parser.parse_args()
    if not (args.key_file or args.identity or args.passphrase_file):
        parser.error("give a key, an identity or a passphrase")
    if args.files[1:] and not args.into:
        parser.error("several files need --into")
    try:
        is_whole = restore(args)
        sys.stdout.buffer.flush()
    except (Refusal, OSError, ValueError, LookupError, tarfile.TarError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(getattr(error, "status", 1))
    if not is_whole:
        print(f"the {'night' if args.into else 'log'} is incomplete", file=sys.stderr)
        sys.exit(INCOMPLETE)


if __name__ == "__main__":
    main()
