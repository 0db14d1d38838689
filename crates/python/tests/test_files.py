import array
import io
import os
import random
import tarfile
import threading
import zipfile
from pathlib import Path

import pytest
from support import FIXTURES, KEY, MIB, SEGMENT, Counting, Pipe, flipped, noise, pattern, sealed

import sivcrypt

KINDS = [{}, {"compress": True}, {"pad": True}, {"parity": 5}, {"sign": FIXTURES / "keys/ssh"}]


@pytest.mark.parametrize("length", [0, 1, SEGMENT - 1, SEGMENT, 3 * SEGMENT + 1])
@pytest.mark.parametrize("options", [*KINDS, {"armor": True}])
def test_files_cross_between_python_and_the_command(command, length, options):
    data = noise(length)
    with sivcrypt.open("a.siv", "wb", key_file=KEY, **options) as file:
        assert file.write(data) == file.tell() == length
    assert command("decrypt", "-k", KEY, "-c", "a.siv") == data
    Path("b.siv").write_bytes(command("encrypt", "-k", KEY, stdin=data))
    for source in ["a.siv", Path("b.siv"), Pipe(Path("a.siv").read_bytes())]:
        with sivcrypt.open(source, key_file=KEY) as file:
            assert file.read() == data


@pytest.mark.parametrize("options", KINDS)
def test_seeks_and_reads_agree_with_a_plain_file(keys, options):
    data, rng = noise(2 * MIB + 77), random.Random(1)
    stored = io.BytesIO(b"in front" + sealed(data, key_file=KEY, **options))
    stored.seek(8)
    with sivcrypt.open(stored, keys=keys) as file:
        model = io.BytesIO(data)
        for _ in range(150):
            whence, to = rng.randrange(3), rng.randrange(len(data) + 1000)
            step = to - [0, model.tell(), len(data)][whence]
            assert file.seek(step, whence) == model.seek(step, whence)
            size = rng.choice([0, 1, 4096, SEGMENT, 300_000])
            assert file.read(size) == model.read(size)
            assert file.readline(500) == model.readline(500)
            assert file.tell() == model.tell()
        with pytest.raises((OSError, ValueError)):
            file.seek(-1)
    assert not stored.closed


def test_a_range_reads_little_and_a_whole_file_takes_few_requests(keys):
    data = noise(40 * MIB)
    stored = Counting(sealed(data))
    with sivcrypt.open(stored, keys=keys) as file:
        file.seek(20 * MIB)
        assert file.read(100) == data[20 * MIB :][:100]
    assert len(stored.requests) == 2 and sum(stored.requests) <= 4 * SEGMENT
    for read in [lambda: sivcrypt.open(stored, keys=keys).read(), lambda: verify(stored, keys)]:
        stored.seek(0), stored.requests.clear()
        read()
        assert len(stored.requests) <= 12 and sum(stored.requests) < 1.05 * len(data)


def verify(stored, keys):
    assert sivcrypt.verify(stored, keys=keys).end_verified


def test_what_cannot_seek_says_so(keys):
    armor = io.BytesIO(sealed(b"text", key_file=KEY, armor=True))
    for source in [Pipe(sealed(b"text")), armor, FIXTURES / "logs/two-runs.siv"]:
        with sivcrypt.open(source, keys=keys) as file:
            assert not file.seekable() and len(file.read(3)) == file.tell() == 3
            with pytest.raises(io.UnsupportedOperation):
                file.seek(0)


def test_the_standard_library_takes_these_files(keys, locks):
    with sivcrypt.open("t.siv", "wb", locks=locks) as file, tarfile.open(None, "w|", file) as tar:
        tar.add(KEY, "key")
    with sivcrypt.open("t.siv", keys=keys) as file, tarfile.open(None, "r", file) as tar:
        assert tar.extractfile("key").read() == KEY.read_bytes()
    with sivcrypt.open("z.siv", "wb", locks=locks) as file, zipfile.ZipFile(file, "w") as packed:
        packed.writestr("name", "content")
    with sivcrypt.open("z.siv", keys=keys) as file, zipfile.ZipFile(file) as packed:
        assert packed.read("name") == b"content"
    with io.TextIOWrapper(sivcrypt.open("l.siv", "wb", locks=locks), "utf-8") as text:
        text.writelines(["é\n", "two\n"])
    with io.TextIOWrapper(sivcrypt.open("l.siv", keys=keys), "utf-8") as text:
        assert list(text) == ["é\n", "two\n"]


def test_any_buffer_is_written_and_filled(keys, locks):
    numbers = array.array("I", range(50_000))
    with sivcrypt.open("a.siv", "wb", locks=locks) as file:
        assert file.write(numbers) == 200_000
        for no_buffer in ["text", 5]:
            with pytest.raises(TypeError):
                file.write(no_buffer)
    filled = array.array("I", bytes(200_000))
    with sivcrypt.open("a.siv", keys=keys) as file:
        assert file.readinto(filled) == 200_000 and filled == numbers


def test_a_closed_file_refuses_work(locks, keys):
    with sivcrypt.open("a.siv", "wb", locks=locks) as writer:
        pass
    with sivcrypt.open("a.siv", keys=keys) as reader:
        pass
    writer.close()
    for work in [lambda: writer.write(b"x"), writer.flush, reader.read]:
        with pytest.raises(ValueError, match="closed"):
            work()


@pytest.mark.parametrize("size", [-1, 1000, MIB])
@pytest.mark.parametrize("spoil", [lambda it: flipped(it, 150_000), lambda it: it[:150_000]])
def test_damage_is_an_error_for_good_and_never_a_short_read(keys, spoil, size):
    data, released = noise(5 * SEGMENT), b""
    with sivcrypt.open(io.BytesIO(spoil(sealed(data))), keys=keys) as file:
        for _ in range(2):
            with pytest.raises(sivcrypt.DamagedError):
                while True:
                    released += (piece := file.read(size))
                    assert len(piece) == size
    assert data[: 2 * SEGMENT].startswith(released)


def test_modes(locks):
    Path("a.siv").touch()
    with pytest.raises(FileExistsError):
        sivcrypt.open("a.siv", "xb", locks=locks)
    with pytest.raises(sivcrypt.UsageError, match="mode"):
        sivcrypt.open("a.siv", "rt", key_file=KEY)
    with pytest.raises(TypeError, match="binary"):
        sivcrypt.open(io.StringIO(), "wb", locks=locks)


def test_a_log_grows_by_runs_and_keeps_what_was_written(command, keys, locks):
    command("encrypt", "--log", "-k", KEY, "-o", "app.siv", stdin=b"one\n")
    with sivcrypt.open("app.siv", "ab", locks=locks) as log:
        log.write(b"two\n")
        log.flush()
        assert command("decrypt", "-k", KEY, "-c", "app.siv", status=6) == b"one\ntwo\n"
        with pytest.raises(sivcrypt.IoError, match="writ"):
            sivcrypt.open("app.siv", "ab", locks=locks)
    assert sivcrypt.open("app.siv", keys=keys).read() == b"one\ntwo\n"
    with pytest.raises(KeyError), sivcrypt.open("app.siv", "ab", locks=locks) as log:
        log.write(b"three\n")
        raise KeyError
    assert command("decrypt", "-k", KEY, "-c", "app.siv", status=6) == b"one\ntwo\nthree\n"


def test_a_log_refuses_other_files_and_options(locks):
    Path("a.siv").write_bytes(before := sealed(b"no log"))
    with pytest.raises(sivcrypt.IoError, match="log"):
        sivcrypt.open("a.siv", "ab", locks=locks)
    with pytest.raises(sivcrypt.UsageError):
        sivcrypt.open("b.siv", "ab", key_file=KEY, compress=True)
    assert os.listdir() == ["a.siv"] and Path("a.siv").read_bytes() == before


def test_a_log_with_a_gap_gives_its_records_and_then_raises(keys):
    released = b""
    log = sivcrypt.open(FIXTURES / "logs/torn.siv", keys=keys)
    with log, pytest.raises(sivcrypt.IncompleteError):
        while piece := log.read1():
            released += piece
    assert released == pattern(1100)


@pytest.mark.parametrize("whole", [True, False])
def test_other_threads_run_while_one_waits_inside(keys, whole):
    os.mkfifo("fifo")
    data, output = noise(4 * MIB), io.BytesIO()
    # The FIFO holds less than this, so the two threads must take turns.
    feeder = threading.Thread(target=Path("fifo").write_bytes, args=[sealed(data)])
    feeder.start()
    if whole:
        sivcrypt.decrypt("fifo", "out", keys=keys)
        output.write(Path("out").read_bytes())
    else:
        output.write(sivcrypt.open("fifo", keys=keys).read())
    feeder.join()
    assert output.getvalue() == data


def test_a_log_whose_first_header_is_torn_gives_its_later_runs(keys, locks):
    for text in [b"lost", b"kept"]:
        with sivcrypt.open("app.siv", "ab", locks=locks) as log:
            log.write(text)
        if text == b"lost":
            os.truncate("app.siv", 40)
    with sivcrypt.open("app.siv", keys=keys) as log:
        assert log.read1() == b"kept"
        with pytest.raises(sivcrypt.IncompleteError):
            log.read1()
