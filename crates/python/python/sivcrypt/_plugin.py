"""Running an age plugin. Each pipe has a thread, so no call here waits for ever."""

import contextlib
import logging
import os
import queue
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Collection
from typing import IO

Prompt = Callable[[str, bool], str | None]


def _find(name: str) -> str:
    """Only in the absolute folders of PATH, so that the working folder cannot supply it."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if program := shutil.which(os.path.join(folder, name)):
            return program
    raise OSError("this plugin is in no folder of PATH")


class Session:
    def __init__(
        self, name: str, argument: str, *, withheld: Collection[str], prompt: Prompt | None
    ) -> None:
        seconds = os.environ.get("SIVCRYPT_PLUGIN_TIMEOUT") or "60"
        if not seconds.isdecimal() or int(seconds) == 0:
            raise OSError("SIVCRYPT_PLUGIN_TIMEOUT must be a number of seconds")
        self._name, self._prompt, self._timeout = name, prompt, int(seconds)
        self._last_sent, self._unread = time.monotonic(), b""
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._wanted: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._incoming: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._program = subprocess.Popen(
            [_find(name), argument],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={key: value for key, value in os.environ.items() if key not in withheld},
        )
        threading.Thread(target=self._feed, args=[self._program.stdin], daemon=True).start()
        threading.Thread(target=self._drain, args=[self._program.stdout], daemon=True).start()

    def _feed(self, stdin: IO[bytes]) -> None:
        # If the program has stopped reading, what it has written will say why.
        with contextlib.suppress(OSError), stdin:
            for piece in iter(self._outgoing.get, None):
                stdin.write(piece)
                stdin.flush()

    def _drain(self, stdout: IO[bytes]) -> None:
        with stdout:
            while self._wanted.get():
                self._incoming.put(os.read(stdout.fileno(), 4096))

    def send(self, piece: bytes) -> None:
        self._outgoing.put(piece)
        self._last_sent = time.monotonic()

    def read(self, size: int) -> bytes:
        if not self._unread:
            self._wanted.put(True)
            left = self._last_sent + self._timeout - time.monotonic()
            try:
                self._unread = self._incoming.get(timeout=max(left, 0))
            except queue.Empty:
                limit = "the limit of SIVCRYPT_PLUGIN_TIMEOUT"
                raise TimeoutError(f"it gave no answer in {self._timeout} s, {limit}") from None
        piece, self._unread = self._unread[:size], self._unread[size:]
        return piece

    def show(self, message: str) -> None:
        logging.getLogger("sivcrypt").warning("%s: %s", self._name, message)

    def ask(self, question: str, is_secret: bool) -> str | None:
        return self._prompt(f"{self._name}: {question}", is_secret) if self._prompt else None

    def confirm(self, question: str, yes: str, no: str | None) -> bool | None:
        choices = {yes: True} if no is None else {yes: True, no: False}
        answer = self.ask(f"{question} [{' / '.join(choices)}]", False)
        return None if answer is None else choices.get(answer)

    def close(self) -> None:
        """Gives it a second to let go of its hardware."""
        self._outgoing.put(None)
        self._wanted.put(False)
        try:
            self._program.wait(1)
        except subprocess.TimeoutExpired:
            self._program.kill()
            self._program.wait()
