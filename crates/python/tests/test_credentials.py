import io
import os
import pickle
import shutil
from pathlib import Path

import pytest
from support import FIXTURES, KEY, ROOT, flipped, opened, pattern, sealed

import sivcrypt

V1, KEYS = FIXTURES / "v1", FIXTURES / "keys"
PASSPHRASE = V1 / "passphrase.txt"
KEY_TEXT = KEY.read_text().splitlines()[-1]
QUICK = {"kdf_memory": 64 << 10, "kdf_passes": 1}


@pytest.fixture
def mock_plugin(monkeypatch):
    monkeypatch.setenv("PATH", f"{ROOT}/cli/tests/plugins", prepend=os.pathsep)


@pytest.mark.parametrize(
    "file, options",
    [
        ("v1/aes-key-70000.siv", {"key": KEY_TEXT}),
        ("v1/psiv-key-70000.siv", {"key_file": [KEY]}),
        ("v1/aes-armored-context-1000.siv", {"key_file": KEY, "context": "host 7"}),
        ("v1/psiv-passphrase-1000.siv", {"passphrase_file": PASSPHRASE}),
        ("v1/aes-x25519-1000.siv", {"identity": [V1 / "x-wing.txt", V1 / "x25519.txt"]}),
        ("v1/aes-x-wing-1000.siv", {"identity": sivcrypt.Secret((V1 / "x-wing.txt").read_text())}),
        ("keys/ssh-1000.siv", {"identity": KEYS / "ssh"}),
        ("keys/mock-1000.siv", {"identity": KEYS / "mock.txt"}),
        (
            "v1/psiv-x25519-1000.siv",
            {"identity": KEYS / "protected-x25519.txt", "passphrase_file": PASSPHRASE},
        ),
    ],
)
def test_each_kind_of_credential_opens_its_fixture(mock_plugin, file, options):
    length = int(Path(file).stem.rpartition("-")[2])
    assert opened(FIXTURES / file, **options) == pattern(length)


def test_each_kind_of_lock_opens_in_the_command(command, mock_plugin):
    stored = sealed(
        b"data",
        key_file=KEY,
        passphrase=PASSPHRASE.read_text(),
        recipient=command("pubkey", V1 / "x25519.txt").decode(),
        recipients_file=[KEYS / "ssh.pub", KEYS / "mock.txt"],
        trust_rng=True,
        **QUICK,
    )
    identities = [["-i", file] for file in [V1 / "x25519.txt", KEYS / "ssh", KEYS / "mock.txt"]]
    for credential in [["-k", KEY], ["--passphrase-file", PASSPHRASE], *identities]:
        assert command("decrypt", *credential, stdin=stored) == b"data"


def test_variables(monkeypatch):
    monkeypatch.setenv("BACKUP_KEY", KEY_TEXT)
    monkeypatch.setenv("WORDS", "some words")
    stored = sealed(b"data", key_env="BACKUP_KEY", passphrase_env="WORDS", **QUICK)
    assert opened(stored, passphrase="some words") == b"data"
    monkeypatch.setenv("SIVCRYPT_KEY_FILE", str(KEY))
    assert opened(stored) == b"data"
    with pytest.raises(sivcrypt.IoError, match="UNSET_NAME"):
        opened(stored, key_env="UNSET_NAME")


def test_recipients_need_a_seed_which_advances():
    options = {"recipients_file": KEYS / "ssh.pub"}
    with pytest.raises(sivcrypt.UsageError, match="seed_file"):
        sealed(b"data", **options)
    shutil.copy(V1 / "seed.txt", "seed")
    seeds = {Path("seed").read_bytes()}
    for _ in range(2):
        assert (
            opened(sealed(b"data", seed_file="seed", **options), identity=KEYS / "ssh") == b"data"
        )
        seeds.add(Path("seed").read_bytes())
    assert len(seeds) == 3
    with pytest.raises(sivcrypt.IoError):
        sivcrypt.open("seed", "wb", seed_file="seed", **options)


def test_signatures(keys):
    signed = sealed(pattern(200_000), key_file=KEY, sign=KEYS / "ssh")
    assert sivcrypt.verify(io.BytesIO(signed), signer=KEYS / "ssh.pub").signature_verified
    assert not sivcrypt.verify(io.BytesIO(sealed(b"")), keys=keys).signature_verified
    for stored, signer in [(sealed(b""), "ssh.pub"), (signed, "ssh-passphrase.pub")]:
        with pytest.raises(sivcrypt.NoMatchError):
            sivcrypt.open(io.BytesIO(stored), key_file=KEY, signer=KEYS / signer)
    forged = flipped(signed, len(signed) - 1)
    with pytest.raises(sivcrypt.DamagedError):
        sivcrypt.verify(io.BytesIO(forged), signer=KEYS / "ssh.pub")
    with pytest.raises(sivcrypt.DamagedError):
        sivcrypt.open(io.BytesIO(forged), keys=keys).read()
    with pytest.raises(sivcrypt.UsageError):
        sivcrypt.Keys(key_file=KEY, signer=[])


def test_a_plugin_asks_through_the_callback(mock_plugin, monkeypatch):
    monkeypatch.setenv("MOCK", "asks")
    answers, asked = iter(["123456", "77", "Go"]), []

    def prompt(question, is_secret):
        asked.append(is_secret)
        return next(answers)

    file, identity = KEYS / "mock-1000.siv", KEYS / "mock.txt"
    assert opened(file, identity=identity, plugin_prompt=prompt) == pattern(1000)
    assert asked == [True, False, False]
    with pytest.raises(sivcrypt.IoError, match="no PIN"):
        opened(file, identity=identity)


@pytest.mark.parametrize("fault", ["dies", "hangs", "nonsense", "endless-line", "endless-talk"])
def test_a_bad_plugin_is_an_error(mock_plugin, monkeypatch, fault):
    monkeypatch.setenv("MOCK", fault)
    monkeypatch.setenv("SIVCRYPT_PLUGIN_TIMEOUT", "1")
    with pytest.raises(sivcrypt.IoError, match="age-plugin-mock"):
        opened(KEYS / "mock-1000.siv", identity=KEYS / "mock.txt")


def test_secrets_show_nowhere_and_are_pickled_only_if_asked():
    secret = sivcrypt.Secret(KEY_TEXT)
    for holder in [secret, sivcrypt.Keys(key=secret), sivcrypt.Locks(key=KEY_TEXT)]:
        assert KEY_TEXT[-20:] not in repr(holder) + str(holder)
        with pytest.raises(TypeError):
            pickle.dumps(holder)
    copy = pickle.loads(pickle.dumps(sivcrypt.Secret(KEY_TEXT, picklable=True)))
    assert opened(sealed(b"data"), key=copy) == b"data"


@pytest.mark.parametrize("option", ["key_file", "key_env", "recipient", "passphrase_env", "sign"])
def test_a_secret_in_the_wrong_place_stays_out_of_the_message(option):
    with pytest.raises(sivcrypt.IoError) as raised:
        sivcrypt.Locks(key=KEY_TEXT, **{option: KEY_TEXT})
    assert KEY_TEXT[-20:].lower() not in f"{raised.value} {raised.value.__cause__}".lower()


def test_keygen_makes_each_kind_and_rekey_changes_keys(command):
    recipient = sivcrypt.keygen("id", identity=True, pq=True)
    assert command("pubkey", "id").decode() == f"{recipient}\n"
    assert sivcrypt.keygen("new", protect=True, passphrase="pin", **QUICK) is None
    sivcrypt.keygen("seed", seed=True), sivcrypt.keygen("sign", signing=True)
    sivcrypt.encrypt(io.BytesIO(b"data"), "a.siv", recipient=recipient, seed_file="seed")
    change = sivcrypt.rekey("a.siv", identity="id", passphrase="pin", new_key_file="new")
    assert change == sivcrypt.KeyChange(slots_added=1, slots_dropped=1, payload_kept=False)
    new, output = {"key_file": "new", "passphrase": "pin"}, io.BytesIO()
    assert sivcrypt.rekey("a.siv", output, add=True, new_key=KEY_TEXT, **new).payload_kept
    assert opened(output.getvalue(), key_file=KEY) == opened("a.siv", **new) == b"data"
    for options in [{"pq": True}, {"seed": True, "signing": True}, {"passphrase": "pin"}]:
        with pytest.raises(sivcrypt.UsageError):
            sivcrypt.keygen("other", **options)


def test_a_plugin_that_hung_is_not_run_again(mock_plugin, monkeypatch):
    monkeypatch.setenv("MOCK", "hangs")
    monkeypatch.setenv("SIVCRYPT_PLUGIN_TIMEOUT", "1")
    keys = sivcrypt.Keys(identity=KEYS / "mock.txt")
    for cause in ["no answer", "not run again"]:
        with pytest.raises(sivcrypt.IoError, match=cause):
            opened(KEYS / "mock-1000.siv", keys=keys)
