import os
import subprocess

import pytest
from support import KEY, program

import sivcrypt

pytest_plugins = ["storage"]


@pytest.fixture(autouse=True)
def empty_folder_and_no_defaults(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["SIVCRYPT_KEY_FILE", "SIVCRYPT_SEED_FILE", "SIVCRYPT_TRUST_RNG"]:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def keys():
    return sivcrypt.Keys(key_file=KEY)


@pytest.fixture(scope="session")
def locks():
    return sivcrypt.Locks(key_file=KEY)


@pytest.fixture(scope="session")
def command():
    """Runs the real command, checks its status, and gives its output."""
    binary = program("sivcrypt")

    def run(*words, stdin=b"", status=0):
        done = subprocess.run([binary, *map(os.fspath, words)], input=stdin, capture_output=True)
        assert done.returncode == status, done.stderr
        return done.stdout

    return run
