import io
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import FIXTURES, KEY, MIB, SEGMENT, Pipe, flipped, noise, opened, pattern, sealed

import sivcrypt

DATA = noise(3 * MIB + 5)


def test_paths_keep_times_and_plaintext_is_private(command):
    Path("a").write_bytes(DATA)
    os.utime("a", ns=(0, 1_500_000_000_123_456_789))
    assert sivcrypt.encrypt("a", "a.siv", key_file=KEY) == len(DATA)
    assert command("decrypt", "-k", KEY, "-c", "a.siv") == DATA
    assert sivcrypt.decrypt("a.siv", "b", key_file=KEY) == len(DATA)
    assert Path("b").read_bytes() == DATA
    assert os.stat("b").st_mtime_ns == os.stat("a").st_mtime_ns
    assert os.stat("b").st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "options, field, value",
    [
        ({"cipher": "chacha20-poly1305-psiv"}, "cipher", "chacha20-poly1305-psiv"),
        ({"cipher": "aes-256-gcm-siv"}, "cipher", "aes-256-gcm-siv"),
        ({"armor": True}, "armored", True),
        ({"compress": 9}, "frames", True),
        ({"pad": True}, "frames", True),
        ({"parity": True}, "parity_percent", 5),
        ({"parity": 20}, "parity_percent", 20),
        ({"context": "host 7"}, "has_context", True),
    ],
)
def test_options_reach_the_file(command, options, field, value):
    stored = sealed(DATA, key_file=KEY, **options)
    assert json.loads(command("inspect", "--json", "-", stdin=stored))[field] == value
    assert opened(Pipe(stored), key_file=KEY, context=options.get("context")) == DATA


def test_deterministic_files_are_those_of_the_command(command):
    Path("a").write_bytes(DATA)
    expected = command("encrypt", "-k", KEY, "--deterministic", "-c", "a")
    assert sealed(DATA, key_file=KEY, deterministic=True) == expected
    sivcrypt.encrypt(Pipe(DATA), piped := io.BytesIO(), key_file=KEY, deterministic=True)
    assert piped.getvalue() == expected
    with pytest.raises(sivcrypt.UsageError):
        sivcrypt.open("b", "wb", key_file=KEY, deterministic=True)
    assert os.listdir() == ["a"]


@pytest.mark.parametrize(
    "options",
    [
        {"cipher": "rot13"},
        {"compress": 23},
        {"parity": 101},
        {"parity": -1},
        {"threads": -1},
        {"context": "x" * 513},
        {"force": True, "skip_existing": True},
    ],
)
def test_bad_options_are_wrong_usage(options):
    with pytest.raises(sivcrypt.UsageError):
        sivcrypt.encrypt(io.BytesIO(), "a.siv", key_file=KEY, **options)
    assert os.listdir() == []


def test_an_unknown_option_is_named():
    with pytest.raises(TypeError, match="paritty"):
        sealed(b"", key_file=KEY, paritty=5)


def test_ranges(keys):
    stored = sealed(DATA)
    assert opened(stored, keys=keys, offset=MIB, length=10) == DATA[MIB:][:10]
    assert opened(stored, keys=keys, offset=-7) == DATA[-7:]
    assert opened(stored, keys=keys, length=0) == b""


def test_an_output_that_exists_is_replaced_only_if_asked(locks, keys):
    Path("a").write_bytes(b"new")
    Path("a.siv").write_bytes(b"old")
    os.utime("a.siv", (0, 0))
    with pytest.raises(FileExistsError):
        sivcrypt.encrypt("a", "a.siv", locks=locks)
    assert sivcrypt.encrypt("a", "a.siv", locks=locks, skip_existing=True) is None
    assert Path("a.siv").read_bytes() == b"old"
    assert sivcrypt.encrypt("a", "a.siv", locks=locks, update=True) == 3
    assert sivcrypt.encrypt("a", "a.siv", locks=locks, update=True) is None
    assert sivcrypt.encrypt(io.BytesIO(b"newer"), "a.siv", locks=locks, force=True) == 5
    assert opened("a.siv", keys=keys) == b"newer"


def test_no_output_replaces_an_input_or_a_credential():
    shutil.copy(KEY, "key")
    os.symlink("key", "link")
    Path("a").write_bytes(b"plain")
    for output in ["a", "key", "link"]:
        with pytest.raises(sivcrypt.IoError):
            sivcrypt.encrypt("a", output, key_file="key", force=True)
    with pytest.raises(sivcrypt.IoError):
        sivcrypt.open("key", "wb", key_file="key")
    assert (Path("a").read_bytes(), Path("key").read_bytes()) == (b"plain", KEY.read_bytes())


def test_each_status_of_the_command_has_its_exception(command):
    command("keygen", "-o", "other")
    stored = sealed(DATA)
    Path("good").write_bytes(stored)
    Path("damaged").write_bytes(flipped(stored, 2 * MIB))
    Path("newer").write_bytes(stored[:8] + b"\x7f" + stored[9:])
    for kind, file, key in [
        (sivcrypt.IoError, "missing", KEY),
        (sivcrypt.UsageError, "good", None),
        (sivcrypt.NoMatchError, "good", "other"),
        (sivcrypt.DamagedError, "damaged", KEY),
        (sivcrypt.LimitError, "newer", KEY),
        (sivcrypt.IncompleteError, FIXTURES / "logs/torn.siv", KEY),
    ]:
        command("verify", *(["-k", key] if key else []), file, status=kind.status)
        Path("out").write_bytes(b"old")
        for work in [
            sivcrypt.verify,
            lambda *it, **keys: sivcrypt.decrypt(*it, "out", force=True, **keys),
        ]:
            with pytest.raises(kind) as raised:
                work(file, key_file=key)
            copy = pickle.loads(pickle.dumps(raised.value))
            assert (copy.status, str(copy)) == (kind.status, str(raised.value))
        assert Path("out").read_bytes() == (pattern(1100) if kind.status == 6 else b"old")


def test_verify_and_salvage_name_the_damage(keys):
    stored = sealed(DATA)
    assert sivcrypt.verify(io.BytesIO(stored), keys=keys).plaintext_bytes == len(DATA)
    damaged = flipped(stored, SEGMENT + 5000)
    with pytest.raises(sivcrypt.DamagedError) as verifying:
        sivcrypt.verify(io.BytesIO(damaged), keys=keys)
    with pytest.raises(sivcrypt.DamagedError) as salvaging:
        sivcrypt.decrypt(io.BytesIO(damaged), "out", keys=keys, salvage=True)
    for raised in [verifying, salvaging]:
        assert raised.value.report.damaged == ((SEGMENT, SEGMENT),)
    assert Path("out").read_bytes() == DATA[:SEGMENT] + bytes(SEGMENT) + DATA[2 * SEGMENT :]


class Failing(io.BytesIO):
    def __init__(self, data, error):
        super().__init__(data)
        self.error = error

    def read(self, size):
        if self.tell() > MIB:
            raise self.error
        return super().read(size)

    def write(self, data):
        raise self.error


def test_what_a_file_object_raises_is_the_cause(keys, locks):
    for error in [ConnectionResetError(), InterruptedError(), ZeroDivisionError()]:
        for work in [
            lambda it: sivcrypt.encrypt(Failing(DATA, it), "out", locks=locks),
            lambda it: sivcrypt.encrypt(io.BytesIO(DATA), Failing(b"", it), locks=locks),
            lambda it: sivcrypt.decrypt(Failing(sealed(DATA), it), "out", keys=keys, salvage=True),
            lambda it: sivcrypt.open(Failing(sealed(DATA), it), keys=keys).read(),
        ]:
            with pytest.raises(sivcrypt.IoError) as raised:
                work(error)
            assert raised.value.__cause__ is error
    assert os.listdir() == []


@pytest.mark.parametrize(
    "call", ["encrypt('fifo', '/dev/null'", "verify('fifo'", "unpack('fifo', 'out'"]
)
def test_ctrl_c_ends_endless_work(call):
    os.mkfifo("fifo")
    Path("large").write_bytes(noise(16 * MIB))
    sivcrypt.pack("large", stored := io.BytesIO(), key_file=KEY)
    script = f"import sivcrypt; sivcrypt.{call}, key_file={str(KEY)!r})"
    script = "import signal; signal.signal(2, signal.default_int_handler);" + script
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as child:
        with open("fifo", "wb", buffering=0) as fifo:
            fifo.write(stored.getvalue()[: 8 * MIB])
            child.send_signal(signal.SIGINT)
            assert child.wait(60) == -signal.SIGINT
        assert child.stderr.read().endswith(b"KeyboardInterrupt\n")
