"""When a writer finishes its file, and what it says when it does not."""

import contextlib
import gc
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import KEY, SEGMENT, noise, opened

import sivcrypt

TEXT_WRAPPERS = [io.TextIOWrapper, lambda file: io.TextIOWrapper(io.BufferedWriter(file))]


def python(script):
    start = f"import io, os, sys, sivcrypt\nKEY = {str(KEY)!r}\n"
    return subprocess.run([sys.executable, "-c", start + script], capture_output=True, timeout=60)


@pytest.mark.parametrize("wrap", [lambda file: file, io.BufferedWriter])
def test_a_block_that_raises_finishes_nothing(locks, keys, wrap):
    Path("a.siv").write_bytes(b"the old file")
    stream = io.BytesIO()
    for output in ["a.siv", "new.siv", stream]:
        with pytest.raises(KeyError), wrap(sivcrypt.open(output, "wb", locks=locks)) as file:
            file.write(noise(3 * SEGMENT))
            raise KeyError
    assert os.listdir() == ["a.siv"] and Path("a.siv").read_bytes() == b"the old file"
    with pytest.raises(sivcrypt.DamagedError, match="truncated"):
        sivcrypt.verify(io.BytesIO(stream.getvalue()), keys=keys)


def test_a_writer_works_inside_a_handler(locks, keys):
    try:
        raise KeyError
    except KeyError:
        file = sivcrypt.open("crash.siv", "wb", locks=locks)
        file.write(b"report")
        file.close()
    assert sivcrypt.open("crash.siv", keys=keys).read() == b"report"


def test_a_forgotten_writer_warns_and_leaves_nothing(locks):
    with pytest.warns(sivcrypt.SivcryptWarning, match="never closed"):
        sivcrypt.open("a.siv", "wb", locks=locks).write(b"lost")
    assert os.listdir() == []


@pytest.mark.parametrize("wrap", TEXT_WRAPPERS)
def test_an_abandoned_wrapper_finishes_nothing(locks, wrap):
    def export():
        text = wrap(sivcrypt.open("a.siv", "wb", locks=locks))
        text.write("half")
        raise KeyError

    def fail_and_go_on():
        with contextlib.suppress(KeyError):
            export()
        gc.collect()

    Path("a.siv").write_bytes(b"the old file")
    with pytest.warns(sivcrypt.SivcryptWarning, match="never closed"):
        fail_and_go_on()
    assert os.listdir() == ["a.siv"] and Path("a.siv").read_bytes() == b"the old file"


@pytest.mark.parametrize("wrap", [lambda file: file, *TEXT_WRAPPERS])
def test_close_in_a_handler_raises(locks, wrap):
    file = wrap(sivcrypt.open("a.siv", "wb", locks=locks))
    try:
        raise EOFError
    except EOFError:
        with pytest.raises(sivcrypt.IoError, match="finish"):
            file.close()
    assert os.listdir() == []


def test_finish_keeps_a_file_during_an_exception_but_not_after_abort(locks, keys):
    with pytest.raises(SystemExit), sivcrypt.open("a.siv", "wb", locks=locks) as file:
        try:
            file.write(b"whole")
            sys.exit(0)
        finally:
            file.finish()
    assert opened("a.siv", keys=keys) == b"whole"
    with sivcrypt.open("b.siv", "wb", locks=locks) as file:
        file.abort()
    with pytest.raises(sivcrypt.IoError):
        file.finish()


@pytest.mark.parametrize("wrap", ["", "io.TextIOWrapper"])
@pytest.mark.parametrize("code, status", [(0, 1), (None, 1), (7, 7)])
def test_exit_inside_with_is_no_success(wrap, code, status):
    done = python(f"with {wrap}(sivcrypt.open('a.siv', 'wb', key_file=KEY)): sys.exit({code})")
    assert done.returncode == status and os.listdir() == []


def test_a_generator_that_is_closed_inside_with_raises(locks):
    def consumer():
        with sivcrypt.open("a.siv", "wb", locks=locks) as file:
            file.write((yield))

    next(running := consumer())
    with pytest.raises(sivcrypt.IoError, match="GeneratorExit"):
        running.close()


@pytest.mark.parametrize("mode, options", [("wb", "compress=True, threads=2"), ("ab", "")])
def test_a_child_of_fork_leaves_the_file_to_its_parent(keys, mode, options):
    done = python(f"""
with sivcrypt.open("a.siv", "{mode}", key_file=KEY, {options}) as file:
    file.write(bytes(5_000_000))
    if not os.fork():
        try:
            file.write(b"child")
        except sivcrypt.UsageError:
            sys.exit(0)
        sys.exit(1)
    assert os.wait()[1] == 0
    file.write(b"parent")
""")
    assert done.returncode == 0, done.stderr
    assert opened("a.siv", keys=keys) == bytes(5_000_000) + b"parent"
