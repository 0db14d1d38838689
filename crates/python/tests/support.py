import io
import os
import random
import shutil
from pathlib import Path

import pytest

import sivcrypt

ROOT = Path(__file__).resolve().parents[3]
FIXTURES = ROOT / "fixtures"
KEY = FIXTURES / "v1/key.txt"
SEGMENT = 64 << 10
MIB = 1 << 20


def program(name):
    found = shutil.which(name)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not in PATH")
    return found


def noise(length, seed=0):
    return random.Random(seed).randbytes(length)


def pattern(length):
    """The plaintext of the fixtures."""
    return (bytes(range(251)) * (length // 251 + 1))[:length]


def sealed(plaintext, **options):
    output = io.BytesIO()
    sivcrypt.encrypt(io.BytesIO(plaintext), output, **(options or {"key_file": KEY}))
    return output.getvalue()


def opened(file, **options):
    output = io.BytesIO()
    sivcrypt.decrypt(io.BytesIO(file) if isinstance(file, bytes) else file, output, **options)
    return output.getvalue()


def flipped(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]


class Pipe:
    """It cannot seek, and gives little at a time."""

    def __init__(self, data):
        self._data = io.BytesIO(data)

    def read(self, size):
        return self._data.read(min(size, 5000))


class Counting(io.BytesIO):
    def __init__(self, data):
        super().__init__(data)
        self.requests = []

    def read(self, size=-1):
        self.requests.append(len(piece := super().read(size)))
        return piece
