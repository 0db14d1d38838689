import os
import pickle
import shutil
from pathlib import Path

import fsspec
import pandas
import pytest
from support import KEY, SEGMENT, noise, opened

import sivcrypt

DATA = noise(5 * SEGMENT)
OURS = {"sivcrypt": {"key_file": str(KEY)}}


@pytest.fixture(params=["file", "memory", "s3"])
def folder(request, tmp_path):
    if request.param == "s3":
        return f"s3://{request.getfixturevalue('bucket')}"
    return f"{request.param}://{tmp_path}"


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
def test_a_block_that_raises_leaves_the_old_object(folder, recwarn, mode, data):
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
    store, path = fsspec.url_to_fs(f"sivcrypt::{folder}", **OURS)
    for mode, data in [("xb", b"one"), ("wb", b"two")]:
        with store.open(f"{path}/a[1].siv", mode) as file:
            file.write(data)
    with pytest.raises(FileExistsError), store.open(f"{path}/a[1].siv", "xb") as file:
        file.write(b"three")
    assert store.cat_file(f"{path}/a[1].siv") == b"two" and len(store.find(path)) == 1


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
