import os
import pickle
import shutil
from pathlib import Path

import fsspec
import pandas
import pytest
from support import KEY, SEGMENT, flipped, noise, opened, sealed

import sivcrypt

DATA = noise(5 * SEGMENT)
OURS = {"sivcrypt": {"key_file": str(KEY)}}


def stored_at(url):
    store, path = fsspec.url_to_fs(url)
    store.invalidate_cache()
    return store.cat_file(path) if store.exists(path) else None


def test_a_chained_url_writes_reads_and_seeks(folder, keys):
    with fsspec.open(f"sivcrypt::{folder}/a.siv", "wb", **OURS) as file:
        file.write(DATA)
    assert opened(stored_at(f"{folder}/a.siv"), keys=keys) == DATA
    with fsspec.open(f"sivcrypt::{folder}/a.siv", **OURS) as file:
        file.seek(-10, os.SEEK_END)
        assert file.read() == DATA[-10:]

    store, path = fsspec.url_to_fs(f"sivcrypt::{folder}/a.siv", **OURS)
    assert store.size(path) == len(DATA)
    assert store.cat_file(path, 70_000, -5) == DATA[70_000:-5]
    assert store.glob(path.replace("a.siv", "*.siv")) == [path]
    store.get(path, "local")
    store.put("local", path + "2")
    assert Path("local").read_bytes() == store.cat(path + "2") == DATA
    store.rm(path)
    assert not store.exists(path)
    with pytest.raises(FileNotFoundError):
        store.open(path)


@pytest.mark.parametrize("mode, data", [("wb", noise(6 << 20)), ("wt", "text")], ids=["wb", "wt"])
def test_a_block_that_raises_leaves_the_old_object(folder, mode, data):
    with fsspec.open(f"{folder}/old.siv", "wb") as file:
        file.write(b"old")
    for name in ["old.siv", "new.siv"]:
        url = f"sivcrypt::{folder}/{name}"
        with pytest.raises(KeyError), fsspec.open(url, mode, **OURS) as file:
            file.write(data)
            raise KeyError
    assert [stored_at(f"{folder}/{name}") for name in ["old.siv", "new.siv"]] == [b"old", None]
    store, path = fsspec.url_to_fs(folder)
    assert len(store.find(path)) == 1


def test_only_wb_replaces_and_a_name_is_no_pattern(folder, keys):
    store, top = fsspec.url_to_fs(f"sivcrypt::{folder}", **OURS)
    store.makedirs(path := f"{top}/run[1]", exist_ok=True)
    for mode, data in [("xb", b"one"), ("wb", b"two")]:
        with store.open(f"{path}/a[1].siv", mode) as file:
            file.write(data)
    with pytest.raises(FileExistsError), store.open(f"{path}/a[1].siv", "xb") as file:
        file.write(b"three")
    assert store.cat_file(f"{path}/a[1].siv") == b"two" and len(store.find(top)) == 1


def test_pandas(folder, keys):
    table = pandas.DataFrame({"host": ["a", "b"] * 20_000, "bytes": range(40_000)})
    url = f"sivcrypt::{folder}/table.csv.siv"
    options = {"sivcrypt": {"key_file": str(KEY), "compress": True}}
    table.to_csv(url, index=False, storage_options=options)
    assert opened(stored_at(f"{folder}/table.csv.siv"), keys=keys).startswith(b"host,bytes\na,0\n")
    assert pandas.read_csv(url, storage_options=options).equals(table)


def test_a_pickled_file_holds_the_name_of_its_key_and_no_key(tmp_path):
    url = f"sivcrypt::file://{tmp_path}/a.siv"
    pickled = pickle.dumps(fsspec.open(url, "wb", sivcrypt={"key_file": "later"}))
    shutil.copy(KEY, "later")
    with pickle.loads(pickled) as file:
        file.write(b"data")
    text = KEY.read_text().splitlines()[-1]
    given = fsspec.open(url, sivcrypt={"key": text})
    assert given.open().read() == b"data"
    assert text not in repr(given.fs.storage_options)
    with pytest.raises(TypeError, match="picklable"):
        pickle.dumps(given)


def test_a_cache_in_front_does_not_mix_up_secrets(command, tmp_path):
    url = f"simplecache::sivcrypt::file://{tmp_path}"
    for name in "ab":
        command("keygen", "-o", name)
        options = {"key": sivcrypt.Secret(Path(name).read_text())}
        with fsspec.open(f"{url}/{name}.siv", "wb", sivcrypt=options) as file:
            file.write(b"data")
        assert opened(f"{name}.siv", key_file=name) == b"data"


def test_a_file_system_in_front_never_holds_a_bare_secret(tmp_path):
    url = f"simplecache::sivcrypt::file://{tmp_path}/a.siv"
    with pytest.raises(sivcrypt.UsageError, match="Secret") as raised:
        fsspec.open(url, sivcrypt={"passphrase": "some words"})
    assert "some words" not in str(raised.value)
    with pytest.raises(TypeError, match="picklable"):
        pickle.dumps(fsspec.open(url, sivcrypt={"passphrase": sivcrypt.Secret("some words")}))


def test_a_cache_in_front_keeps_no_part_of_a_damaged_file(tmp_path):
    Path("a.siv").write_bytes(flipped(sealed(noise(100 * SEGMENT)), 99 * SEGMENT))
    store, path = fsspec.url_to_fs(f"simplecache::sivcrypt::file://{tmp_path}/a.siv", **OURS)
    for _ in range(2):
        with pytest.raises(sivcrypt.DamagedError):
            store.open(path)


@pytest.mark.parametrize("cache", ["simplecache", "filecache", "blockcache"])
def test_a_cache_behind_follows_each_change(bucket, cache):
    store, top = fsspec.url_to_fs(f"sivcrypt::{cache}::s3://{bucket}", **OURS)
    a, b = f"{top}/a.siv", f"{top}/b.siv"
    for data in [b"old", b"newer"]:
        store.pipe_file(a, data)
        assert store.cat_file(a) == data
    for change in [store.copy, store.mv]:
        store.pipe_file(b, b"other")
        assert store.cat_file(b) == b"other"
        change(a, b)
        assert store.cat_file(b) == b"newer"
    store.rm(f"{top}/*.siv")
    for path in [a, b]:
        with pytest.raises(FileNotFoundError):
            store.cat_file(path)


def test_open_files_does_not_go_around_the_encryption(folder, keys):
    urls = [f"sivcrypt::simplecache::{folder}/{name}.siv" for name in "ab"]
    with fsspec.open_files(urls, "wb", **OURS) as files:
        for file in files:
            file.write(b"secret")
    assert opened(stored_at(f"{folder}/b.siv"), keys=keys) == b"secret"
    with fsspec.open_files(urls, **OURS) as files:
        assert [file.read() for file in files] == [b"secret"] * 2


def test_mv_and_read_block(folder):
    store, top = fsspec.url_to_fs(f"sivcrypt::{folder}", **OURS)
    store.pipe_file(f"{top}/a.siv", b"one\ntwo\nthree\n")
    store.mv(f"{top}/a.siv", f"{top}/b.siv")
    assert store.find(top) == [f"{top}/b.siv"]
    assert store.read_block(f"{top}/b.siv", 1, 5, delimiter=b"\n") == b"two\n"
