import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import memorandum

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def m(tmp_path):
    with memorandum.open(tmp_path / "memories") as store:
        yield store


@pytest.fixture
def python(tmp_path):
    """Runs a program outside the checkout, with no other program on its PATH."""

    def run(program, *words, interpreter=sys.executable):
        done = subprocess.run(
            [interpreter, "-I", "-c", program, *words],
            cwd=tmp_path,
            env=os.environ | {"PATH": ""},
            capture_output=True,
            text=True,
            timeout=300 * float(os.environ.get("TEST_SLOWNESS", "1")),
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def examples():
    """The examples under a heading of the manual."""

    def under(heading, language="python"):
        section = (ROOT / "docs/integrations.md").read_text().split(f"\n## {heading}\n")[1]
        return re.findall(rf"```{language}\n(.*?)```", section.split("\n## ")[0], re.DOTALL)

    return under


@pytest.fixture
def secret():
    """In two halves, so that secret scanners leave this file alone."""
    return "ghp_" + "Zq3vK8mN2xR7tY5wB9cD4fH6jL1pS0aE3gU8"


@pytest.fixture
def holds():
    """Whether a text is in the bytes of any file under a folder."""
    return lambda folder, text: any(
        text.encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file()
    )
