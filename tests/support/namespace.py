"""Running a test file again where the only network is loopback and HOME is a scratch folder."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

# A process namespace too, so that nothing the tests start can outlive them.
WALLS = ["bwrap", "--unshare-net", "--unshare-pid", "--die-with-parent"]
WALLS += ["--dev-bind", "/", "/", "--proc", "/proc"]
MARK = "RETINUE_TEST_NAMESPACE"


def inside():
    return MARK in os.environ and [name for _, name in socket.if_nameindex()] == ["lo"]


def run_inside(file, folder, *arguments):
    """Fails with the inner report unless every test of the file passes."""
    if not shutil.which("bwrap") or subprocess.run([*WALLS, "true"]).returncode:
        pytest.skip("bubblewrap is missing, or cannot make a network namespace here")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", file, *arguments]
    done = subprocess.run(
        [*WALLS, *command, f"--basetemp={folder / 'tests'}"],
        env={"PATH": os.defpath, "HOME": str(folder), "LANG": "C.UTF-8", MARK: "1"},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
