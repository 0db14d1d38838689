"""Restore a suite 1 sivcrypt file from the specification alone, with the packages `cryptography` and `blake3`.

    python restore.py --key-file KEY [--context TEXT] FILE >PLAINTEXT
    python restore.py --passphrase-file PASSPHRASE [--context TEXT] FILE >PLAINTEXT
    python restore.py --identity IDENTITY [--context TEXT] FILE >PLAINTEXT
    python restore.py --key-file KEY --into FOLDER ARCHIVE...

With --into, the archives are a chain, in any order, and the last one's files, folders and links are
restored, with their permissions and times. That takes memory for all archives and files at once.

An identity is X25519, OpenSSH Ed25519 with no passphrase, or that of an age plugin that asks
nothing. Restore a protected key first. It takes only clean UTF-8 credential files. A compressed or padded file,
or an archive, also needs the `zstd` program. Repair data is taken off, and not used to mend.
Signatures are not checked. The output is whole only if the exit status is 0; a log with anything
missing or out of place gives every record that it can follow, and status 6.
"""

import argparse
import base64
import hashlib
import hmac
import io
import os
import re
import struct
import subprocess
import sys
import tarfile
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from blake3 import blake3
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCMSIV, ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand
from cryptography.hazmat.primitives.serialization import load_ssh_private_key

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MAGIC = b"\x89SIV\r\n\x1a\n"
STORED_SEGMENT = 65536 + 16
CONTEXT_FLAG, FRAMES_FLAG, SIGNATURE_FLAG, LOG_FLAG = 1, 2, 4, 8
END_MARK_FLAG, SIGNED_RECORDS_FLAG, UNKNOWN_FLAGS = 0x40, 0x20, 0x80
TRAILER, END_MARK, LINK, INCOMPLETE = 64, 8, 24, 6
BLOCK, BODY, GROUP_BLOCKS = 4096, 4064, 4096
KEY_SLOT, PASSPHRASE_SLOT, X25519_SLOT, PLUGIN_SLOT, LOG_SLOT = 1, 2, 3, 6, 7
SLOT_LENGTHS = {KEY_SLOT: 60, PASSPHRASE_SLOT: 85, X25519_SLOT: 80, 4: 1168}
BECH32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"

Slot = tuple[int, bytes]


def derive(key: bytes, label: str, extra: bytes = b"") -> bytes:
    return HKDFExpand(SHA256(), 32, b"sivcrypt/v1 " + label.encode() + b"\0" + extra).derive(key)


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


def binary(file: io.BufferedReader) -> BinaryIO:
    if file.peek(9).startswith(MAGIC + b"\x81"):
        return io.BufferedReader(Unwrapped(file))
    if not file.peek(5).startswith(b"-----"):
        return file
    body = file.read().partition(b"-----BEGIN SIVCRYPT FILE-----")[2]
    return io.BytesIO(base64.b64decode(body.partition(b"-----END")[0]))


def data_blocks(file: BinaryIO) -> Iterator[bytes]:
    """Takes repair data off, and mends nothing: the cipher notices any damage."""
    while len(block := file.read(BLOCK)) == BLOCK:
        position, _, length = struct.unpack_from("<HII", block, 10)
        length -= position * BODY
        if position < GROUP_BLOCKS and 0 <= length <= BODY:
            yield block[28 : 28 + length]
            if length < BODY:
                return


class Unwrapped(io.RawIOBase):
    def __init__(self, file: BinaryIO) -> None:
        self.bodies, self.body = filter(None, data_blocks(file)), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if not (length := self.body.readinto(buffer)):
            self.body = io.BytesIO(next(self.bodies, b""))
        return length or self.body.readinto(buffer)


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
    if suite != 1 or flags & UNKNOWN_FLAGS:
        raise ValueError("only suite 1 is supported")
    return bytes(header), slots


def passphrase_kek(passphrase: bytes, body: bytes) -> bytes:
    memory, passes, lanes, salt = struct.unpack("<IIB16s", body[:25])
    if memory > 2 << 20 or memory * passes > 16 << 20:
        raise ValueError("the passphrase slot is past the limit")
    argon2 = Argon2id(salt=salt, length=32, iterations=passes, lanes=lanes, memory_cost=memory)
    return derive(argon2.derive(passphrase), "passphrase slot")


def open_hpke(private_key: bytes, body: bytes) -> bytes:
    """Base mode of RFC 9180."""
    kem, suite = b"HPKE-v1KEM\0\x20", b"HPKE-v1HPKE\0\x20\0\1\0\3"

    def extract(salt: bytes, labelled: bytes) -> bytes:
        return hmac.digest(salt, labelled, "sha256")

    def expand(key: bytes, labelled: bytes, length: int) -> bytes:
        return HKDFExpand(SHA256(), length, length.to_bytes(2, "big") + labelled).derive(key)

    ours, enc = X25519PrivateKey.from_private_bytes(private_key), body[:32]
    prk = extract(b"", kem + b"eae_prk" + ours.exchange(X25519PublicKey.from_public_bytes(enc)))
    shared = expand(prk, kem + b"shared_secret" + enc + ours.public_key().public_bytes_raw(), 32)
    info = extract(b"", suite + b"info_hash" + b"sivcrypt/v1 recipient slot")
    schedule = b"\0" + extract(b"", suite + b"psk_id_hash") + info
    secret = extract(shared, suite + b"secret")
    cipher = ChaCha20Poly1305(expand(secret, suite + b"key" + schedule, 32))
    return cipher.decrypt(expand(secret, suite + b"base_nonce" + schedule, 12), body[32:], b"")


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


def unwrap(slots: list[Slot], kind: int, secret: bytes, binding: bytes) -> Iterator[bytes]:
    for body in (body for slot_kind, body in slots if slot_kind == kind):
        try:
            yield open_slot(kind, secret, body, binding)
        except InvalidTag:
            continue


def file_key(header: bytes, slots: list[Slot], kind: int, secret: bytes, context: bytes) -> bytes:
    binding = header[8:11] + context
    for key in unwrap(slots, kind, secret, binding):
        mac = hmac.digest(derive(key, "header", binding), header[:-36], "sha256")
        if hmac.compare_digest(mac, header[-36:-4]):
            return key
    raise ValueError("wrong key, passphrase or context")


def trailer_length(header: bytes) -> int:
    return TRAILER * bool(header[10] & SIGNATURE_FLAG) + END_MARK * bool(header[10] & END_MARK_FLAG)


def segments(file: BinaryIO, key: bytes, trailer: int) -> Iterator[bytes]:
    cipher, tag, ahead = AESGCMSIV(key), bytes(16), file.read(trailer)
    for index in count():
        ahead += file.read(STORED_SEGMENT)
        stored, ahead = ahead[: max(len(ahead) - trailer, 0)], ahead[len(ahead) - trailer :]
        if len(stored) < 16:
            raise ValueError("the file is truncated")
        try:
            yield cipher.decrypt(index.to_bytes(12, "little"), stored, tag)
        except InvalidTag:
            raise ValueError(f"segment {index} is damaged") from None
        if len(stored) < STORED_SEGMENT:
            return
        tag = stored[-16:]


def runs(log: bytes) -> Iterator[tuple[int, bytes, list[Slot]]]:
    """Each good header of a log whose link gives its own offset."""
    file = io.BytesIO(log)
    for magic in re.finditer(re.escape(MAGIC), log):
        offset = file.seek(magic.start())
        try:
            header, slots = read_header(file)
        except ValueError:
            continue
        if header[10] & LOG_FLAG and file.read(8) == offset.to_bytes(8, "little"):
            yield offset, header, slots


def restore_run(run: bytes, key: bytes, header: bytes) -> bool:
    """Takes a run from its link on, and says whether it is finished with nothing torn."""
    cipher, start = AESGCMSIV(key), LINK
    while True:
        end = start + 22 + int.from_bytes(run[start : start + 2], "little")
        nonce, before = (start - LINK).to_bytes(12, "little"), run[start - 16 : start]
        try:
            record = cipher.decrypt(nonce, run[start + 6 : end], before)
        except InvalidTag:
            return False
        if not record:
            return end + trailer_length(header) == len(run)
        sys.stdout.buffer.write(record)
        start = end + (TRAILER if header[10] & SIGNED_RECORDS_FLAG else 0)


def restore_log(log: bytes, kind: int, secret: bytes, context: bytes) -> bool:
    found = list(runs(log))
    is_whole = bool(found) and found[0][0] == 0
    ends = [offset for offset, _, _ in found[1:]] + [len(log)]
    for (offset, header, slots), end in zip(found, ends, strict=False):
        run, first = log[offset + len(header) : end], blake3(found[0][1]).digest()
        if offset > found[0][0] and dict(slots).get(LOG_SLOT, first) not in (first, bytes(32)):
            raise ValueError("a run belongs to another log")
        key = file_key(header, slots, kind, secret, context)
        key = derive(key, "log", header[8:11] + run[:LINK] + context)
        is_whole &= run[8:LINK] == log[max(offset - 16, 0) : offset].rjust(16, b"\0")
        is_whole &= restore_run(run, key, header)
    return is_whole


def is_log(path: Path) -> bool:
    with open(path, "rb") as file:
        try:
            return bool(read_header(binary(file))[0][10] & LOG_FLAG)
        except ValueError:
            file.seek(0)
            return any(runs(binary(file).read(4 << 20)))


def payload(
    file: BinaryIO, kind: int, secret: bytes, context: bytes
) -> tuple[bool, Iterator[bytes]]:
    """Whether it is frames, and its segments."""
    header, slots = read_header(file)
    key = derive(file_key(header, slots, kind, secret, context), "payload", header[8:11] + context)
    return bool(header[10] & FRAMES_FLAG), segments(file, key, trailer_length(header))


def restore(file: BinaryIO, kind: int, secret: bytes, context: bytes) -> None:
    has_frames, pieces = payload(file, kind, secret, context)
    if not has_frames:
        sys.stdout.buffer.writelines(pieces)
        return
    # It skips the index, the padding and the seek table.
    with subprocess.Popen(["zstd", "-dcq", "--memory=1MiB"], stdin=subprocess.PIPE) as zstd:
        assert zstd.stdin
        zstd.stdin.writelines(pieces)
    if zstd.returncode:
        raise ValueError("the frames are malformed")


def number(fields: BinaryIO) -> int:
    low = fields.read(1)[0]
    return low if low < 0x80 else low - 0x80 + (number(fields) << 7)


def expand(frames: bytes) -> bytes:
    return subprocess.run(["zstd", "-dcq"], input=frames, stdout=subprocess.PIPE, check=True).stdout


def key_of(name: str) -> str:
    if name.startswith("/") or ".." in name.split("/"):
        raise ValueError(f"the name {name!r} is unsafe")
    return os.path.normpath(name)


@dataclass
class Archive:
    tar: bytes
    notes: dict[str, int]
    sequence: int
    parent: bytes
    id: bytes
    has_marks: bool


def read_archive(frames: bytes) -> Archive:
    count = int.from_bytes(frames[-9:-5], "little")
    start, inner = 0, b""
    for length, _ in struct.iter_unpack("<II", frames[-9 - 8 * count : -9]):
        if frames[start : start + 4] == bytes.fromhex("512a4d18"):
            inner += frames[start + 8 : start + length]
        start += length
    index, notes = io.BytesIO(expand(inner)), {}
    if index.read(1) not in (b"\1", b"\2"):
        raise ValueError("not an archive, or a newer one")
    while index.read(number(index)):
        for _ in range(3):
            index.read(number(index))
        record_type, *_ = [number(index) for _ in range(10)]
        if record_type & 16:
            index.read(number(index) + 32)
    while name := index.read(number(index)):
        notes[key_of(os.fsdecode(name))] = number(index)
    return Archive(
        expand(frames), notes, number(index), index.read(32), index.read(32), bool(index.read())
    )


def patched(steps: bytes, base: bytes, expected: bytes) -> bytes:
    fields, content = io.BytesIO(steps), bytearray()
    while step := fields.read(1):
        length = number(fields)
        if step == b"\2":
            start = number(fields)
            content += base[start : start + length]
        else:
            content += fields.read(length) if step == b"\0" else bytes(length)
    pages, numbers = blake3(), blake3()
    for start in range(0, len(content), 4096):
        if any(page := content[start : start + 4096]):
            pages.update(bytes(page).ljust(4096, b"\0"))
            numbers.update((start // 4096).to_bytes(8, "little"))
    if (
        blake3(pages.digest() + numbers.digest() + len(content).to_bytes(8, "little")).digest()
        != expected
    ):
        raise ValueError("a patch does not give its file")
    return bytes(content)


# By key: each entry with its content. Hard links share one pair.
Tree = dict[str, tuple[tarfile.TarInfo, bytes]]


def next_tree(before: Tree, archive: Archive) -> Tree:
    tree, steps = {key: it for key, it in before.items() if archive.notes.get(key) != 0}, b""
    # Python takes a global header with no member after it for damage.
    if not archive.tar[1024]:
        return tree
    with tarfile.open(fileobj=io.BytesIO(archive.tar), mode="r:") as tar:
        for member in tar:
            records, file = member.pax_headers, tar.extractfile(member) if member.isfile() else None
            key, content = (
                key_of(records.get("SIVCRYPT.name", member.name)),
                file.read() if file else b"",
            )
            if "SIVCRYPT.part" in records:
                steps += content
                continue
            if "SIVCRYPT.hash" in records:
                base = before[key_of(records.get("SIVCRYPT.base", key))][1]
                expected = records["SIVCRYPT.hash"].encode(errors="surrogateescape")
                content, steps = patched(steps + content, base, expected), b""
            # A partial file gives way to an earlier one.
            if archive.notes.get(key) != 1 or key not in tree or not tree[key][0].isfile():
                tree[key] = tree[key_of(member.linkname)] if member.islnk() else (member, content)
    return tree


def restore_chain(archives: list[Archive], folder: Path) -> bool:
    """Says whether the last night has no mark, and no partial file."""
    archives.sort(key=lambda archive: archive.sequence)
    tree: Tree = {}
    for archive, parent in zip(archives, [bytes(32), *(it.id for it in archives)], strict=False):
        if archive.parent != parent:
            raise ValueError("the archives are not one whole chain")
        tree = next_tree(tree, archive)
    folder.mkdir(0o700)
    made: dict[tarfile.TarInfo, Path] = {}
    # Links come last, so that nothing is written through one.
    for key, (member, content) in sorted(tree.items(), key=lambda it: (it[1][0].issym(), it[0])):
        path = folder / key
        if path.parent.resolve() != folder.resolve() / os.path.dirname(key) and key != ".":
            raise ValueError(f"the name {key!r} lies behind a link")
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


def main() -> None:
    parser = argparse.ArgumentParser(description="Restore a suite 1 sivcrypt file.")
    credential = parser.add_mutually_exclusive_group(required=True)
    credential.add_argument("--key-file", type=Path)
    credential.add_argument("--passphrase-file", type=Path)
    credential.add_argument("--identity", type=Path)
    parser.add_argument("--context", type=os.fsencode, default=b"")
    parser.add_argument("--into", type=Path, metavar="FOLDER", help="a new folder")
    parser.add_argument("files", type=Path, nargs="+")
    args = parser.parse_args()
    if args.files[1:] and not args.into:
        parser.error("several files need --into")
    try:
        if args.key_file:
            kind, secret = KEY_SLOT, read_key(args.key_file)
        elif args.identity:
            kind, secret = read_identity(args.identity)
        else:
            kind, secret = PASSPHRASE_SLOT, read_passphrase(args.passphrase_file)
        is_whole, archives = True, []
        for path in args.files:
            with open(path, "rb") as file:
                if args.into:
                    _, pieces = payload(binary(file), kind, secret, args.context)
                    archives.append(read_archive(b"".join(pieces)))
                elif path.is_file() and is_log(path):
                    is_whole = restore_log(binary(file).read(), kind, secret, args.context)
                else:
                    restore(binary(file), kind, secret, args.context)
        if args.into:
            is_whole = restore_chain(archives, args.into)
        sys.stdout.buffer.flush()
        if not is_whole:
            print(f"the {'night' if args.into else 'log'} is incomplete", file=sys.stderr)
            sys.exit(INCOMPLETE)
    except (
        OSError,
        ValueError,
        LookupError,
        tarfile.TarError,
        subprocess.CalledProcessError,
    ) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
