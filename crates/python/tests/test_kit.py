"""The conformance kit, against the package and against restore.py."""

import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import FIXTURES, ROOT, pattern, program

import sivcrypt

INDEX = json.loads((FIXTURES / "kit/index.json").read_text())
FILES = ["key_file", "passphrase_file", "identity", "signer", "sign"]
PARTS = {"offset", "length", "salvage"}


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=[case["name"] for case in cases])


def options_of(case):
    names = [*FILES, *PARTS, "context", "armor", "parity"]
    return {it: FIXTURES / case[it] if it in FILES else case[it] for it in names if it in case}


def expand(output, offset=0):
    content = bytearray(pattern(offset + output["bytes"])[offset:])
    for start, length in output.get("zeros", []):
        content[start : start + length] = bytes(length)
    return content


def copied(case):
    Path("in").mkdir()
    return [shutil.copy(FIXTURES / it, f"in/{at}.siv") for at, it in enumerate(case["files"])]


def judge(case, status, message, released):
    assert status == INDEX["statuses"][case["result"]], message
    assert ("a newer" in message) == (case["result"] == "newer"), message
    most = case.get("gives", case.get("at_most"))
    if case["task"] == "repair":
        assert Path("in/0.siv").read_bytes() == (FIXTURES / case["becomes"]).read_bytes()
    elif case["task"] == "unpack":
        restored = {it.name: it.read_bytes() for it in Path().glob("out/*")}
        assert restored == {it: expand(most[it]) for it in (most if "gives" in case else restored)}
    else:
        most = expand(most, case.get("offset", 0))
        assert most == released if "gives" in case else most.startswith(released)


@pytest.mark.filterwarnings("ignore::sivcrypt.SivcryptWarning")
@each(INDEX["readers"])
def test_the_package(case):
    file, output, status, message = copied(case)[0], io.BytesIO(), 0, ""
    try:
        if case["task"] == "read":
            sivcrypt.decrypt(file, output, **options_of(case))
        elif case["task"] == "unpack":
            sivcrypt.unpack("in", "out", no_sync=True, **options_of(case))
        else:
            sivcrypt.repair(file, no_sync=True)
    except sivcrypt.Error as error:
        status, message = error.status, str(error)
    judge(case, status, message, output.getvalue())


@each([case for case in INDEX["writers"] if "noise" not in case])
def test_the_package_writes(case):
    output, plaintext = io.BytesIO(), io.BytesIO(pattern(case["bytes"]))
    cipher = ["aes-256-gcm-siv", "chacha20-poly1305-psiv"][case["suite"] - 1]
    sivcrypt.encrypt(plaintext, output, deterministic=True, cipher=cipher, **options_of(case))
    assert output.getvalue() == (FIXTURES / case["file"]).read_bytes()


# It has no ranges and no salvage, and rewrites no file.
@each([it for it in INDEX["readers"] if it["task"] != "repair" and not PARTS & it.keys()])
def test_restore_py(case):
    program("zstd")
    words = [f"--{name.replace('_', '-')}={value}" for name, value in options_of(case).items()]
    words += ["--into=out"] * (case["task"] == "unpack") + copied(case)
    script = ROOT / "format-spec/restore.py"
    done = subprocess.run([sys.executable, script, *words], capture_output=True)
    judge(case, done.returncode, done.stderr.decode(), done.stdout)


def test_the_generator_gives_the_stored_files(tmp_path):
    def tree(folder):
        files = [*folder.rglob("*.siv"), *folder.glob("*.json"), *folder.glob("*.txt")]
        return {file.relative_to(folder): file.read_bytes() for file in files}

    subprocess.run([sys.executable, "-m", "kit", tmp_path], cwd=ROOT / "format-spec", check=True)
    assert tree(tmp_path / "kit") == tree(FIXTURES / "kit")


def test_each_numbered_rule_has_a_case():
    wanted = set()
    for page in (ROOT / "format-spec").glob("*.md"):
        rules = page.read_text().partition("## What a reader must do\n")[2].partition("\n## ")[0]
        numbers = [line.partition(". ")[0] for line in rules.splitlines()]
        wanted |= {(page.stem, int(number)) for number in numbers if number.isdigit()}
    covered = {(case["name"].partition("/")[0], case["rule"]) for case in INDEX["readers"]}
    assert wanted and wanted <= covered
