"""Nights: in a folder, behind fsspec, and through a program."""

import io
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import fsspec
import pytest
from support import KEY, noise

import sivcrypt

DATA = noise(300_000)


def night(number, **where):
    Path("tree").mkdir(exist_ok=True)
    Path("tree/data").write_bytes(DATA + bytes([number]) * number)
    Path(f"tree/{number}").touch()
    return sivcrypt.pack("tree", snapshot="state", key_file=KEY, **where)


@pytest.fixture(params=["path", "memory", "s3"])
def folder(request, tmp_path):
    if request.param == "s3":
        request.getfixturevalue("store")
        return f"s3://{request.getfixturevalue('bucket')}/cam7"
    return "backups" if request.param == "path" else f"memory://{tmp_path.name}/cam7"


def test_nights_are_written_shown_and_restored(folder):
    assert [night(number, output_dir=folder).night for number in [1, 2, 3]] == [1, 2, 3]
    (series,) = sivcrypt.history(folder, max_age=timedelta(hours=1))
    assert [(it.number, it.full, it.restorable) for it in series.nights] == [
        (1, True, True),
        (2, False, True),
        (3, False, True),
    ]
    assert series.nights[2].bytes < 10_000 and series.nights[2].marks is None
    assert sivcrypt.verify(folder, key_file=KEY).end_verified

    assert sivcrypt.unpack(folder, "newest", at=datetime.now(UTC), key_file=KEY).night == 3
    assert Path("newest/tree/data").read_bytes() == DATA + b"\3\3\3"
    sivcrypt.unpack(folder, at=2, only="tree/data", output=(one := io.BytesIO()), key_file=KEY)
    assert one.getvalue() == DATA + b"\2\2"
    changes = sivcrypt.list_archive(folder, at=series.nights[1].at, changes=True, key_file=KEY)
    assert [(it.change, it.path) for it in changes] == [
        ("changed", "tree"),
        ("added", "tree/2"),
        ("changed", "tree/data"),
    ]


def test_a_lost_night_is_named_and_the_next_is_full(folder):
    for number in [1, 2, 3]:
        night(number, output_dir=folder)
    store, path = fsspec.url_to_fs(folder)
    store.rm_file(sorted(store.ls(path, detail=False))[1])
    with pytest.raises(sivcrypt.DamagedError, match="newest whole night is 1") as raised:
        sivcrypt.history(folder)
    assert [it.restorable for it in raised.value.report[0].nights] == [True, False]
    with pytest.warns(sivcrypt.SivcryptWarning, match="full one"):
        assert night(4, output_dir=folder).sequence == 0


def test_only_a_program_that_succeeds_is_built_on():
    os.mkdir("remote")
    night(1, to_command=["sh", "-c", "cat >remote/{}"])
    with pytest.raises(sivcrypt.IoError, match="does not count as stored"):
        night(2, to_command=["sh", "-c", "cat >/dev/null; exit 1"])
    night(3, outbox="remote")
    (series,) = sivcrypt.history("remote")
    assert [(it.number, it.parent) for it in series.nights] == [(1, None), (3, 1)]


def test_a_mark_raises_with_the_listing():
    night(1, output_dir="backups")
    Path("other").touch()
    with pytest.raises(sivcrypt.IncompleteError, match="not named"):
        sivcrypt.pack("other", output_dir="backups", snapshot="state", key_file=KEY)
    with pytest.raises(sivcrypt.IncompleteError, match="night 1 is the last") as raised:
        sivcrypt.list_archive("backups", key_file=KEY)
    assert [entry.path for entry in raised.value.report] == ["other"]


def test_pruning_keeps_what_the_rules_say():
    for number in range(1, 6):
        night(number, output_dir="backups")
    with pytest.raises(sivcrypt.UsageError, match="keep_last"):
        sivcrypt.prune("backups", key_file=KEY)
    for dry_run, left in [(True, 5), (False, 3)]:
        (pruned,) = sivcrypt.prune("backups", keep_last=3, dry_run=dry_run, key_file=KEY)
        assert ([it.number for it in pruned.kept], pruned.dropped) == ([3, 4, 5], [1, 2])
        assert len(os.listdir("backups")) == left
    sivcrypt.unpack("backups", "third", at=3, key_file=KEY)
    assert Path("third/tree/data").read_bytes() == DATA + b"\3\3\3"
