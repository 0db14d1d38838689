import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from support import KEY, MIB, ROOT, flipped, noise, sealed

import sivcrypt


@pytest.fixture(scope="module")
def cluster(s3_port):
    """Only the workers are told of the key."""
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=logging.ERROR,
        env={"SIVCRYPT_KEY_FILE": str(KEY)},
    ) as cluster:
        yield cluster


def example(cluster, *words):
    assert "SIVCRYPT_KEY_FILE" not in os.environ
    script = ROOT / "crates/python/examples/cluster.py"
    words = [sys.executable, script, cluster.scheduler_address, *words]
    done = subprocess.run(words, stdout=subprocess.PIPE, text=True, timeout=300)
    return done.returncode, done.stdout.splitlines()


def test_a_bucket_is_verified(cluster, store, bucket):
    good = sealed(noise(MIB))
    backups = {f"{bucket}/camera-{number}/good.siv": (good, 0) for number in range(6)}
    backups[f"{bucket}/flipped.siv"] = flipped(good, 500_000), 4
    backups[f"{bucket}/stranger.siv"] = sealed(b"", key=noise(32).hex()), 3
    store.pipe({name: stored for name, (stored, _) in backups.items()})
    expected = [f"{status} s3://{name}" for name, (_, status) in backups.items()]
    assert example(cluster, "verify", f"s3://{bucket}") == (4, expected)


def test_a_large_file_is_split_between_both_workers(cluster, store, bucket):
    store.pipe_file(f"{bucket}/large.siv", sealed(data := noise(24 * MIB + 3)))
    with Client(cluster) as client:
        before = client.run(lambda dask_worker: dask_worker.state.executed_count)
        result = example(cluster, "lines", f"s3://{bucket}/large.siv", "--piece", "1000000")
        after = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert result == (0, [str(data.count(b"\n"))])
    assert len(after) == 2 and all(after[worker] > before[worker] for worker in after)


def test_a_bucket_of_devices_is_reported_on(cluster, store, bucket):
    Path("data").write_bytes(noise(50_000))
    for device in ["broken", "good"]:
        for _ in range(2):
            folder = f"s3://{bucket}/{device}"
            sivcrypt.pack("data", output_dir=folder, snapshot=device, key_file=KEY)
    store.invalidate_cache()
    store.rm_file(min(store.ls(f"{bucket}/broken")))
    status, (broken, good) = example(cluster, "fleet", f"s3://{bucket}")
    assert status == 4 and broken.startswith(f"4 s3://{bucket}/broken") and "missing" in broken
    assert good.startswith(f"0 s3://{bucket}/good night 2, ")
