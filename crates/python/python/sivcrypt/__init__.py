"""File encryption that stays safe when the random generator does not.

with sivcrypt.open("notes.siv", "wb", key_file="backup.key") as file:
    file.write(b"a backup")
"""

from ._archives import list_archive, pack, unpack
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
from ._keys import keygen, rekey
from ._reports import (
    Entry,
    History,
    Kept,
    KeyChange,
    Night,
    Packed,
    Pruned,
    RepairReport,
    Report,
    Span,
    Unpacked,
)
from ._series import history, prune
from ._whole import decrypt, encrypt, repair, verify

__all__ = [
    "DamagedError",
    "Entry",
    "Error",
    "History",
    "IncompleteError",
    "IoError",
    "Kept",
    "KeyChange",
    "Keys",
    "LimitError",
    "Locks",
    "Night",
    "NoMatchError",
    "Packed",
    "Pruned",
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
    "history",
    "keygen",
    "list_archive",
    "open",
    "pack",
    "prune",
    "rekey",
    "repair",
    "unpack",
    "verify",
]
