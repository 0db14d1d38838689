"""Writing to an fsspec store, so that a name holds what it held until the new file is whole."""

import contextlib
import posixpath
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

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


def start_upload(store: AbstractFileSystem, path: str, mode: str) -> Upload:
    if mode == "xb" and store.exists(path):
        raise FileExistsError(path)
    # Many stores ignore `autocommit`. S3 honours it, and would have to copy in order to rename.
    if "s3" in store.protocol:
        file = store.open(path, mode, autocommit=False)
        # fsspec would hold on to it for a transaction that never comes.
        store.transaction.files.remove(file)

        def commit() -> None:
            file.commit()
            store.invalidate_cache(path)

        return Upload(file, commit, file.discard)

    if store.isdir(path):
        raise IsADirectoryError(path)
    # `mv` would take the name itself for a pattern. Its hash keeps two files apart even if the
    # generator is dead.
    part = posixpath.join(posixpath.dirname(path), f".sivcrypt-{uuid.uuid5(uuid.uuid4(), path)}")
    return Upload(store.open(part, "wb"), lambda: store.mv(part, path), lambda: store.rm_file(part))
