"""The forms that options take."""

import os
from collections.abc import Sequence
from typing import TypeAlias, TypeVar

from ._errors import UsageError

T = TypeVar("T")
Path: TypeAlias = str | os.PathLike[str]
Many: TypeAlias = T | Sequence[T] | None


def each(values: Many[T]) -> list[T]:
    if isinstance(values, Sequence) and not isinstance(values, str | bytes | bytearray):
        return list(values)
    return [] if values is None else [values]


def within(name: str, value: int, lowest: int, highest: int = 2**63 - 1) -> int:
    if not isinstance(value, int) or not lowest <= value <= highest:
        raise UsageError(f"{name} must be a whole number from {lowest} to {highest}")
    return value


def parity_percent(parity: int) -> int:
    return 5 if parity is True else within("parity", parity, 0, 100)
