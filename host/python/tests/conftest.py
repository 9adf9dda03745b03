"""The command, as an independent caller of the library, and a fresh interpreter."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[3] / "testbench" / "samples"


@pytest.fixture
def samples():
    return SAMPLES


@pytest.fixture
def command(tmp_path):
    """Runs the binary that MILLRACE names in the test's folder. With rows=True it returns the rows of its result."""
    binary = Path(os.environ["MILLRACE"]).resolve()

    def run(*words, rows=False):
        words = [binary, *map(str, words), *["--format", "json"] * rows]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if rows else done.stdout

    return run


@pytest.fixture
def script():
    """Runs some Python in a process of its own, and returns what it prints."""

    def run(text, **environment):
        words = [sys.executable, "-c", textwrap.dedent(text)]
        done = subprocess.run(words, env=os.environ | environment, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
