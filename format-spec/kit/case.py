"""The entries of the index, which `fixtures/kit/README.md` describes."""

from dataclasses import dataclass, field

STATUSES = {"ok": 0, "no-match": 3, "damaged": 4, "newer": 5, "limit": 5, "incomplete": 6}
KEY_FILE, PASSPHRASE_FILE, IDENTITY_FILE = "v1/key.txt", "v1/passphrase.txt", "v1/x25519.txt"
SIGNERS_FILE = "kit/signers.txt"

Output = dict[str, object]


def pattern(length: int, start: int = 0) -> bytes:
    return (bytes(range(251)) * (length // 251 + 2))[start % 251 :][:length]


def output(length: int, *zeros: tuple[int, int]) -> Output:
    """So many bytes of the pattern, with zeros for each offset and length."""
    return {"bytes": length, "zeros": zeros} if zeros else {"bytes": length}


def flipped(data: bytes, position: int) -> bytes:
    changed = bytearray(data)
    changed[position] ^= 1
    return bytes(changed)


@dataclass
class Kit:
    files: dict[str, bytes] = field(default_factory=dict)
    readers: list[dict[str, object]] = field(default_factory=list)
    writers: list[dict[str, object]] = field(default_factory=list)

    def store(self, path: str, content: bytes) -> str:
        """Cases share a file if they can."""
        first = next((name for name, known in self.files.items() if known == content), path)
        self.files[first] = content
        return first


@dataclass
class Rule:
    kit: Kit
    page: str
    rule: int | str

    def read(
        self, name: str, file: bytes, result: str, most: Output | int = 0, /, **options: object
    ) -> None:
        most = output(most) if isinstance(most, int) else most
        is_exact = result in ("ok", "incomplete") or options.get("salvage")
        expected = {"gives" if is_exact else "at_most": most}
        self.add(name, "read", [self.store(name, file)], result, options | expected)

    def unpack(
        self, name: str, files: list[bytes], result: str, tree: dict[str, Output], **options: object
    ) -> None:
        paths = [self.store(f"{name}-{at}", file) for at, file in enumerate(files, 1)]
        is_exact = result in ("ok", "incomplete") or options.get("salvage")
        self.add(
            name, "unpack", paths, result, options | {"gives" if is_exact else "at_most": tree}
        )

    def repair(self, name: str, file: bytes, result: str, becomes: bytes) -> None:
        paths = [self.store(name, file), self.store(f"{name}-after", becomes)]
        self.add(name, "repair", paths[:1], result, {"key_file": None, "becomes": paths[1]})

    def store(self, name: str, file: bytes) -> str:
        return self.kit.store(f"kit/{self.page}/{name}.siv", file)

    def add(
        self, name: str, task: str, files: list[str], result: str, rest: dict[str, object]
    ) -> None:
        entry: dict[str, object] = {"name": f"{self.page}/{name}", "rule": self.rule}
        assert result in STATUSES and all(it["name"] != entry["name"] for it in self.kit.readers)
        entry |= {"task": task, "files": files, "result": result, "key_file": KEY_FILE} | rest
        self.kit.readers.append({key: value for key, value in entry.items() if value is not None})
