"""Writing to an fsspec store, so that a name holds what it held until the new file is whole."""

import contextlib
import posixpath
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

from fsspec import AbstractFileSystem


@dataclass
class Upload:
    file: IO[bytes]
    commit: Callable[[], None]
    discard: Callable[[], None]

    def end(self, finished: bool) -> None:
        try:
            self.file.close()
            if finished:
                return self.commit()
        except BaseException:
            with contextlib.suppress(Exception):
                self.discard()
            raise
        self.discard()


def start_upload(store: AbstractFileSystem, path: str, mode: str, **options: Any) -> Upload:
    if mode == "xb" and store.exists(path):
        raise FileExistsError(path)
    # Many stores ignore `autocommit`. S3 honours it, and would have to copy in order to rename.
    if "s3" in store.protocol:
        file = store.open(path, mode, autocommit=False, **options)
        # fsspec would hold on to it for a transaction that never comes.
        store.transaction.files.remove(file)
        return Upload(file, file.commit, file.discard)

    if store.isdir(path):
        raise IsADirectoryError(path)
    # The hash of the name keeps two files apart even if the generator is dead.
    part = posixpath.join(posixpath.dirname(path), f".sivcrypt-{uuid.uuid5(uuid.uuid4(), path)}")

    def rename() -> None:
        if type(store).mv is AbstractFileSystem.mv:
            # That one would do the same, but take a folder such as `run[1]` for a pattern.
            store.cp_file(part, path)
            store.rm_file(part)
        else:
            store.mv(part, path)

    return Upload(store.open(part, "wb", **options), rename, lambda: store.rm_file(part))
