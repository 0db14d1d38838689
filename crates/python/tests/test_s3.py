import io
import os
from pathlib import Path

import fsspec
import pandas
import pytest
import s3fs
from support import KEY, MIB, noise, opened, sealed

import sivcrypt


def through(relay):
    store = s3fs.S3FileSystem(skip_instance_cache=True, **relay.options)
    store.retries = 1
    return store


def test_one_file_of_a_gibibyte_archive_costs_under_a_hundredth(
    command, store, bucket, relay, keys
):
    os.mkdir("tree")
    # Frames are compressed apart, so repeating this does not shrink the archive.
    block = noise(2 * MIB)
    for number in range(1024):
        Path(f"tree/{number:04}").write_bytes(block[number % 2 * MIB :][:MIB])
    command("pack", "-k", KEY, "tree", "--no-compress", "--no-sync", "-o", "tree.siv")
    size = os.path.getsize("tree.siv")
    store.put_file("tree.siv", f"{bucket}/tree.siv")
    for path in ["tree.siv", *Path("tree").iterdir()]:
        os.remove(path)

    with through(relay).open(f"{bucket}/tree.siv") as stored:
        sivcrypt.unpack(stored, "out", only="tree/0701", keys=keys)
    assert Path("out/tree/0701").read_bytes() == block[MIB:]
    assert size > 1 << 30 and MIB < relay.downloaded < size / 100 and relay.requests < 16


def test_a_range_takes_two_small_requests(store, bucket, relay):
    store.pipe_file(f"{bucket}/a.siv", sealed(data := noise(20 * MIB)))
    url = f"sivcrypt::s3://{bucket}/a.siv"
    with fsspec.open(url, sivcrypt={"key_file": KEY}, s3=relay.options) as file:
        file.seek(9 * MIB)
        assert file.read(1000) == data[9 * MIB :][:1000]
    assert relay.requests == 2 and relay.downloaded < 300_000


READERS = {
    "read": lambda stored, keys: sivcrypt.open(stored, keys=keys).read(),
    "pieces": lambda stored, keys: b"".join(sivcrypt.open(stored, keys=keys)),
    "decrypt": lambda stored, keys: opened(stored, keys=keys),
    "salvage": lambda stored, keys: opened(stored, keys=keys, salvage=True),
    "verify": lambda stored, keys: sivcrypt.verify(stored, keys=keys),
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("options", [{}, {"parity": 100}, {"compress": 1}], ids=str)
def test_a_dropped_connection_is_an_error(store, bucket, relay, keys, reader, options):
    store.pipe_file(f"{bucket}/a.siv", sealed(noise(3 * MIB), key_file=KEY, **options))
    relay.limit = MIB
    with through(relay).open(f"{bucket}/a.siv") as stored, pytest.raises(sivcrypt.IoError):
        READERS[reader](stored, keys)
    assert relay.downloaded > MIB // 2


def test_a_drop_that_the_client_retries_costs_nothing(store, bucket, relay, keys):
    store.pipe_file(f"{bucket}/a.siv", sealed(data := noise(3 * MIB)))
    relay.limit, relay.drops = MIB, 1
    with s3fs.S3FileSystem(**relay.options).open(f"{bucket}/a.siv") as stored:
        assert opened(stored, keys=keys) == data
    assert relay.drops == 0


def test_an_object_that_is_replaced_midway_is_an_error(store, bucket, keys):
    store.pipe_file(f"{bucket}/a.siv", sealed(noise(3 * MIB)))
    with store.open(f"{bucket}/a.siv") as stored, sivcrypt.open(stored, keys=keys) as file:
        store.pipe_file(f"{bucket}/a.siv", sealed(noise(3 * MIB, seed=1)))
        with pytest.raises(sivcrypt.IoError):
            file.read()


def test_a_large_upload_goes_in_parts(store, bucket, keys):
    data, url = noise(12 * MIB), f"sivcrypt::s3://{bucket}/a.siv"
    options = {"sivcrypt": {"key_file": KEY}, "s3": {"default_block_size": 5 * MIB}}
    with fsspec.open(url, "wb", **options) as file:
        file.write(data)
    assert "-" in store.info(f"{bucket}/a.siv")["ETag"]
    assert opened(io.BytesIO(store.cat_file(f"{bucket}/a.siv")), keys=keys) == data


def test_open_hands_its_options_to_the_store(store, bucket):
    store.call_s3(
        "put_bucket_versioning", Bucket=bucket, VersioningConfiguration={"Status": "Enabled"}
    )
    options = {"sivcrypt": {"key_file": KEY}, "s3": {"version_aware": True}}
    ours, path = fsspec.url_to_fs(f"sivcrypt::simplecache::s3://{bucket}/a.siv", **options)
    with ours.open(path, "wb", block_size=5 * MIB, ContentType="text/x-old") as file:
        file.write(old := noise(11 * MIB))
    head = store.call_s3("head_object", Bucket=bucket, Key="a.siv")
    assert head["ContentType"] == "text/x-old" and head["ETag"].endswith('-3"')
    ours.pipe_file(path, b"new")
    assert ours.cat_file(path) == b"new"
    version = {"version_id": head["VersionId"]}
    assert ours.open(path, **version).read() == ours.cat_file(path, **version) == old
    assert ours.info(path, **version)["size"] == len(old)
    for it in store.call_s3("list_object_versions", Bucket=bucket)["Versions"]:
        store.call_s3("delete_object", Bucket=bucket, Key="a.siv", VersionId=it["VersionId"])


def test_a_wrong_account_is_a_permission_error_under_pandas(store, bucket):
    store.pipe_file(f"{bucket}/a.csv.siv", sealed(b"a,b\n1,2\n"))
    options = {"sivcrypt": {"key_file": KEY}, "s3": {"key": "sivcrypt-tests", "secret": "wrong"}}
    with pytest.raises(PermissionError):
        pandas.read_csv(f"sivcrypt::s3://{bucket}/a.csv.siv", storage_options=options)
