"""These tests use the package that Python finds, and hold it to the program in VOXGRAY_BINARY."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "apps"))  # for its writers of DICOM files
os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def program():
    """Runs the program. A dict among the arguments is written as an input file."""
    from program import BINARY

    def run(*arguments, status=0):
        for argument in arguments:
            if isinstance(argument, dict):
                Path("in.json").write_text(json.dumps(argument))
        words = ["in.json" if isinstance(argument, dict) else str(argument) for argument in arguments]
        done = subprocess.run([BINARY, *words], capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run
