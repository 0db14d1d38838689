"""An exception for each of the command's exit statuses."""

import logging
import os
import sys
import warnings
from typing import ClassVar

from ._reports import Entry, History, Packed, Pruned, RepairReport, Report, Unpacked

Findings = Report | RepairReport | Packed | Unpacked | list[Entry] | list[History] | list[Pruned]


class Error(Exception):
    """Any failure. If the work ran to its end, `report` has what it found."""

    status: ClassVar[int]
    report: Findings | None = None


class IoError(Error, OSError):
    """An input, an output or a credential could not be read or written."""

    status = 1


class UsageError(Error, ValueError):
    """The options do not go together, or no credential was given."""

    status = 2


class NoMatchError(Error):
    """No credential fits, or the context or the signer does not."""

    status = 3


class DamagedError(Error):
    """The file is damaged, truncated, or no sivcrypt file."""

    status = 4


class LimitError(Error):
    """The file needs a newer sivcrypt, or more memory than is allowed."""

    status = 5


class IncompleteError(Error):
    """The output is kept and all of it is authentic, but something may be missing."""

    status = 6


class SivcryptWarning(UserWarning):
    """What the command would print as a warning."""


class _NotFoundError(IoError, FileNotFoundError):
    pass


class _ExistsError(IoError, FileExistsError):
    pass


class _PermissionError(IoError, PermissionError):
    pass


_BY_STATUS = {kind.status: kind for kind in Error.__subclasses__()}
_BY_CAUSE: dict[type, type[Error]] = {
    FileNotFoundError: _NotFoundError,
    FileExistsError: _ExistsError,
    PermissionError: _PermissionError,
}


def exception(status: int, message: str, cause: BaseException | None) -> BaseException:
    """What the native module raises. Ctrl-C and its like pass as they are."""
    if cause is not None and not isinstance(cause, Exception):
        return cause
    error = _BY_CAUSE.get(type(cause), _BY_STATUS[status])(message)
    if isinstance(error, OSError) and isinstance(cause, OSError):
        error.errno = cause.errno
    error.__cause__ = cause
    return error


def raise_with(error: BaseException | None, report: Findings | None) -> None:
    if isinstance(error, Error):
        error.report = report
    if error:
        raise error


def log(message: str) -> None:
    logging.getLogger("sivcrypt").warning("%s", message)


def warn(message: str) -> None:
    """Warns in the name of the first caller outside this package."""
    level, frame, folder = 1, sys._getframe(), os.path.dirname(__file__)
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == folder:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, SivcryptWarning, stacklevel=level)
