"""One table of cases, against the command and against Python."""

import os
import shutil
import subprocess
import warnings
from pathlib import Path

import pytest
from support import FIXTURES, KEY, flipped, program, sealed

import sivcrypt

K = {"key_file": "key"}
PIN = {"passphrase_file": "pin"}
QUICK = {"kdf_memory": 64 << 10, "kdf_passes": 1}
TO_DEVICE = {"recipients_file": "id.pub", "seed_file": "seed"}

# The verb, its input, its output, its options, the status, the files that change, and what it says.
CASES = [
    ("encrypt", "data", "out", K, 0, {"out"}, ""),
    ("encrypt", "data", "out", {}, 2, set(), ""),
    ("encrypt", "data", "key", K | {"force": True}, 1, set(), "same file"),
    ("encrypt", "data", "out", TO_DEVICE, 0, {"out", "seed"}, ""),
    ("encrypt", "data", "data.siv", TO_DEVICE, 1, set(), "exists"),
    ("encrypt", "absent", "out", TO_DEVICE, 1, set(), "absent"),
    ("encrypt", "data", "out", K | {"deterministic": True, "seed_file": "seed"}, 2, set(), "seed"),
    ("encrypt", "data", "out", K | {"SIVCRYPT_TRUST_RNG": "ture"}, 2, set(), "must be 1"),
    ("encrypt", "data", "out", K | {"SIVCRYPT_BACKEND": "portabel"}, 2, set(), "no kernel"),
    ("encrypt", "data", "out", K | {"SIVCRYPT_BACKEND": "portable"}, 0, {"out"}, ""),
    (
        "encrypt",
        "data",
        "out",
        {"recipients_file": "id.pub", "sign": "sign"} | PIN,
        2,
        set(),
        "generator",
    ),
    (
        "encrypt",
        "data",
        "out",
        {"recipients_file": ["id.pub", "pq.pub"], "trust_rng": True},
        2,
        set(),
        "quantum",
    ),
    ("encrypt", "data", "out", {"key_file": ["outer", "inner"]} | PIN, 3, set(), "inner"),
    ("decrypt", "data.siv", "data", {"key_file": "other", "skip_existing": True}, 0, set(), ""),
    ("decrypt", "data.siv", "data", K | {"update": True}, 0, set(), "newer"),
    ("decrypt", "data.siv", "out", {"key_file": "other"}, 3, set(), "wrong key"),
    ("decrypt", "mendable.siv", "out", K, 0, {"out"}, "mended"),
    ("decrypt", "damaged.siv", "out", K, 4, set(), "salvage"),
    ("decrypt", "damaged.siv", "out", K | {"salvage": True}, 4, {"out"}, "zeros"),
    ("decrypt", "torn.siv", "out", K, 6, {"out"}, "gap"),
    ("verify", "data.siv", None, K | {"signer": "sign.pub"}, 3, set(), "not signed"),
    ("verify", "mendable.siv", None, K, 4, set(), "repair"),
    ("repair", "mendable.siv", None, {}, 0, {"mendable.siv"}, "repaired"),
    ("rekey", "data.siv", None, K | {"new_key_file": "other"}, 0, {"data.siv"}, ""),
    ("rekey", "data.siv", None, K | {"remove": True}, 2, set(), "last"),
    ("rekey", "data.siv", None, K | {"new_recipients_file": "id.pub"}, 2, set(), "generator"),
    ("pack", "data", "out", K | {"snapshot": "state"}, 0, {"out", "state"}, ""),
    ("pack", "data", "/dev/null", K | {"snapshot": "state"}, 0, {"state"}, "does not advance"),
    ("pack", "data", "data.siv", TO_DEVICE, 1, set(), "exists"),
    ("keygen", None, "out", {"identity": True}, 0, {"out"}, ""),
    ("keygen", None, "key", {}, 1, set(), "exists"),
]


@pytest.fixture(scope="module")
def furnished(tmp_path_factory):
    home = tmp_path_factory.mktemp("furnished")
    for name, source in {"key": KEY, "torn.siv": FIXTURES / "logs/torn.siv"}.items():
        shutil.copy(source, home / name)
    data = bytes(200_000)
    stored, pin = sealed(data), {"passphrase": "1234", **QUICK}
    mendable = flipped(sealed(data, key_file=KEY, parity=5), 100_000)
    files = {"data.siv": stored, "damaged.siv": flipped(stored, 100_000), "mendable.siv": mendable}
    for name, content in (files | {"data": data, "pin": b"1234"}).items():
        (home / name).write_bytes(content)
    os.utime(home / "data.siv", (0, 1_000_000_000))
    for name in ["id", "pq"]:
        recipient = sivcrypt.keygen(home / name, identity=True, pq=name == "pq")
        (home / f"{name}.pub").write_text(recipient)
    sivcrypt.keygen(home / "other"), sivcrypt.keygen(home / "seed", seed=True)
    sivcrypt.encrypt(FIXTURES / "keys/ssh", home / "sign", **pin)
    shutil.copy(FIXTURES / "keys/ssh.pub", home / "sign.pub")
    sivcrypt.encrypt(KEY, home / "outer", **pin)
    sivcrypt.encrypt(home / "other", home / "inner", key_file=KEY)
    return home


def as_command(verb, source, output, options):
    words = [
        program("sivcrypt"),
        verb,
        *filter(None, [source]),
        *(["-o", output] if output else []),
    ]
    for name, given in options.items():
        for value in given if isinstance(given, list) else [given]:
            words += ["--" + name.replace("_", "-"), *([] if value is True else [value])]
    done = subprocess.run(words, capture_output=True, text=True, start_new_session=True)
    return done.returncode, done.stderr


def as_python(verb, source, output, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            getattr(sivcrypt, verb)(*filter(None, [source, output]), **options)
        except sivcrypt.Error as error:
            return error.status, str(error)
    return 0, " ".join(str(warning.message) for warning in caught)


def files():
    return {(path.name, path.read_bytes()) for path in Path().iterdir()}


@pytest.mark.parametrize("front_end", [as_command, as_python])
@pytest.mark.parametrize("verb, source, output, options, status, changed, words", CASES)
def test_both_do_the_same(
    furnished, monkeypatch, front_end, verb, source, output, options, status, changed, words
):
    shutil.copytree(furnished, ".", dirs_exist_ok=True)
    for name in filter(str.isupper, options):
        monkeypatch.setenv(name, options[name])
    before, options = files(), {name: it for name, it in options.items() if name.islower()}
    ended, said = front_end(verb, source, output, options)
    assert (ended, {name for name, _ in files() ^ before}) == (status, changed), said
    assert words in said and (said == "") == (status == 0 and not words)
