import io
import os
from pathlib import Path

import pytest
from support import KEY, MIB, Pipe, noise, opened, sealed

import sivcrypt

DATA = noise(2 * MIB)
WHOLE = sealed(DATA, key_file=KEY, parity=5)


def zeroed(start, length):
    return WHOLE[:start] + bytes(length) + WHOLE[start + length :]


def test_a_file_is_checked_and_mended_without_a_key():
    Path("a.siv").write_bytes(zeroed(0, 20_000))
    with pytest.raises(sivcrypt.DamagedError, match="repair mends") as raised:
        sivcrypt.repair("a.siv", check=True)
    assert raised.value.report.repairable and raised.value.report.lost_blocks > 0
    with pytest.warns(sivcrypt.SivcryptWarning, match="repaired"):
        assert sivcrypt.repair("a.siv").rewritten
    assert Path("a.siv").read_bytes() == WHOLE
    inode = os.stat("a.siv").st_ino
    assert not sivcrypt.repair("a.siv").rewritten and os.stat("a.siv").st_ino == inode


def test_readers_mend_on_the_way(keys):
    damaged = zeroed(MIB, 20_000)
    with pytest.warns(sivcrypt.SivcryptWarning, match="mended"):
        assert opened(damaged, keys=keys) == DATA
    with pytest.warns(sivcrypt.SivcryptWarning, match="mended"):
        assert sivcrypt.open(io.BytesIO(damaged), keys=keys).read() == DATA
    with pytest.raises(sivcrypt.DamagedError, match="repair mends"):
        sivcrypt.verify(io.BytesIO(damaged), keys=keys)
    with pytest.warns(sivcrypt.SivcryptWarning, match="repaired"):
        sivcrypt.repair(Pipe(damaged), output := io.BytesIO())
    assert output.getvalue() == WHOLE


def test_past_the_limit_nothing_changes_unless_a_copy_helps():
    Path("a.siv").write_bytes(damaged := zeroed(100_000, 600_000))
    for output in [None, "b.siv"]:
        with pytest.raises(sivcrypt.DamagedError, match="beyond repair"):
            sivcrypt.repair("a.siv", output)
    assert os.listdir() == ["a.siv"] and Path("a.siv").read_bytes() == damaged
    with pytest.warns(sivcrypt.SivcryptWarning, match="repaired"):
        sivcrypt.repair("a.siv", copies=io.BytesIO(zeroed(MIB, 600_000)))
    assert Path("a.siv").read_bytes() == WHOLE


def test_parity_is_added_as_the_command_does_and_removed(command):
    Path("a.siv").write_bytes(bare := sealed(DATA))
    expected = command("repair", "--parity=10", "a.siv", "-o", "/dev/stdout")
    sivcrypt.repair("a.siv", parity=10)
    assert Path("a.siv").read_bytes() == expected
    assert sivcrypt.repair("a.siv", parity=0).rewritten
    assert not sivcrypt.repair("a.siv", parity=0).rewritten
    assert Path("a.siv").read_bytes() == bare


def test_a_second_file_behind_the_first_is_not_dropped():
    Path("a.siv").write_bytes(both := zeroed(MIB, 5000) + sealed(b"another"))
    with pytest.raises(sivcrypt.IoError, match="another"):
        sivcrypt.repair("a.siv")
    assert Path("a.siv").read_bytes() == both
