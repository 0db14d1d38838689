import re
import shutil
import subprocess
from pathlib import Path

from support import ROOT, program


def test_the_examples_of_the_manual_run():
    """Blocks that need a bucket are marked `py`."""
    page = (ROOT / "docs/python.md").read_text()
    shell, python = (re.findall(rf"(?ms)^```{kind}\n(.*?)^```", page) for kind in ["sh", "python"])
    program("sivcrypt")
    shutil.copytree(ROOT / "docs", "photos")
    shutil.copy(ROOT / "README.md", "notes.txt")
    subprocess.run(["sh", "-e", "-c", "".join(shell)], check=True)
    exec("".join(python), {})
    assert Path("copy.txt").read_bytes() == Path("notes.txt").read_bytes()
    assert len(list(Path("restored/photos").iterdir())) == 1
