import json
import os
from pathlib import Path

import pytest
from support import KEY, MIB, Pipe, flipped, noise, sealed

import sivcrypt

ODD_NAME = os.fsdecode(b"tree/not-utf8-\xff")


def contents(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture
def pack(command):
    Path("tree/inner").mkdir(parents=True)
    Path("tree/inner/large").write_bytes(noise(4 * MIB))
    Path("tree/small").write_bytes(b"small")
    Path(ODD_NAME).write_bytes(b"odd")
    os.symlink("small", "tree/link")
    return lambda name: command("pack", "-k", KEY, "tree", "--snapshot", "state", "-o", name)


def test_a_listing_is_that_of_the_command(command, pack, keys):
    pack("a.siv")
    entries = sivcrypt.list_archive("a.siv", keys=keys)
    lines = command("list", "-k", KEY, "--json", "a.siv").splitlines()
    assert len(entries) == 6 and ODD_NAME in [entry.path for entry in entries]
    for entry, theirs in zip(entries, map(json.loads, lines), strict=True):
        for field in ["type", "size", "uid", "gid", "user", "group", "target"]:
            assert getattr(entry, field) == theirs[field]
        stat = os.lstat(entry.path)
        assert (entry.mtime_ns, entry.mode) == (stat.st_mtime_ns, stat.st_mode & 0o7777)
    assert sivcrypt.list_archive(Pipe(Path("a.siv").read_bytes()), keys=keys) == entries


def test_a_chain_restores_the_newest_tree(pack, keys):
    pack("1.siv")
    os.remove(ODD_NAME)
    Path("tree/new").write_bytes(b"new")
    pack("2.siv")
    with open("2.siv", "rb") as second:
        assert sivcrypt.unpack([second, "1.siv"], "out", keys=keys).bytes == 4 * MIB + 8
    assert contents("out/tree") == contents("tree")
    with pytest.raises(FileExistsError):
        sivcrypt.unpack(["1.siv", "2.siv"], "out", keys=keys)
    with pytest.warns(sivcrypt.SivcryptWarning, match="not from the archive, such as tree/new"):
        sivcrypt.unpack("1.siv", "out", keys=keys, force=True, only=ODD_NAME)
    assert Path("out", ODD_NAME).read_bytes() == b"odd"


def test_only_restores_what_it_names(pack, keys):
    pack("a.siv")
    sivcrypt.unpack("a.siv", "out", keys=keys, only="tree/small")
    assert contents("out") == {Path("tree/small"): b"small"}
    with pytest.raises(sivcrypt.IoError, match="absent"):
        sivcrypt.unpack("a.siv", "other", keys=keys, only="absent")
    with pytest.raises(sivcrypt.UsageError):
        sivcrypt.unpack("a.siv", "other", keys=keys, only=[])


def test_damage_restores_nothing_unless_salvaged(pack, keys):
    pack("a.siv")
    Path("a.siv").write_bytes(flipped(Path("a.siv").read_bytes(), 2 * MIB))
    with pytest.raises(sivcrypt.DamagedError, match="a.siv"):
        sivcrypt.unpack("a.siv", "out", keys=keys)
    assert contents("out") == {}
    with pytest.raises(sivcrypt.DamagedError, match="inner/large"):
        sivcrypt.unpack("a.siv", "out", keys=keys, salvage=True)
    assert Path("out/tree/small").read_bytes() == b"small"
    assert not Path("out/tree/inner/large").exists()


def test_an_ordinary_file_is_no_archive(keys):
    with pytest.raises(sivcrypt.Error, match="archive"):
        sivcrypt.list_archive(Pipe(sealed(b"data")), keys=keys)


def test_pack_makes_chains(pack, keys):
    first = sivcrypt.pack("tree", "1.siv", key_file=KEY, snapshot="state", exclude="large")
    assert (first.sequence, first.entries, first.bytes) == (0, 5, 8)
    os.remove(ODD_NAME)
    locks = sivcrypt.Locks(key_file=KEY, compress=True)
    second = sivcrypt.pack([Path("tree")], "2.siv", locks=locks, snapshot="state")
    assert (second.sequence, second.deleted) == (1, 1)
    sivcrypt.unpack(["1.siv", "2.siv"], "out", keys=keys)
    assert contents("out/tree") == contents("tree")
    with pytest.raises(sivcrypt.UsageError, match="compress"):
        sivcrypt.pack("tree", "3.siv", locks=sivcrypt.Locks(key_file=KEY))
