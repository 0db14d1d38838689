"""File encryption that stays safe when the random generator does not.

with sivcrypt.open("notes.siv", "wb", key_file="backup.key") as file:
    file.write(b"a backup")
"""

from ._archives import list_archive, unpack
from ._credentials import Keys, Locks, Secret
from ._errors import (
    DamagedError,
    Error,
    IncompleteError,
    IoError,
    LimitError,
    NoMatchError,
    SivcryptWarning,
    UsageError,
)
from ._files import Writer, open
from ._reports import Entry, RepairReport, Report, Span, Unpacked
from ._whole import decrypt, encrypt, repair, verify

__all__ = [
    "DamagedError",
    "Entry",
    "Error",
    "IncompleteError",
    "IoError",
    "Keys",
    "LimitError",
    "Locks",
    "NoMatchError",
    "RepairReport",
    "Report",
    "Secret",
    "SivcryptWarning",
    "Span",
    "Unpacked",
    "UsageError",
    "Writer",
    "decrypt",
    "encrypt",
    "list_archive",
    "open",
    "repair",
    "unpack",
    "verify",
]
