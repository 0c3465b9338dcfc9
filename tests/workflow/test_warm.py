"""The process that forks a local build's jobs."""

import os
import re
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked only on Linux")

SCRIPT = """
import os, shlex, sys
from pathlib import Path
from predvar.pipeline import launch, warm

warm.start()
arguments = shlex.split(sys.argv[1])
def status(*more):
    print("status", launch.hand_over(os.environ[launch.ADDRESS], [*arguments, *more]), flush=True)

status()
status("--threads", "2")
status("--out", "a", "b")
Path("src/predvar/ensembles/linear.py").touch()
status()
"""


def test_a_forked_job_gives_the_bytes_of_a_fresh_one_and_an_edit_ends_the_forking(fresh):
    key = "train/toy_variance/depth1/h128/members-0-31.npz"
    log = fresh.snakemake("-p", str(fresh.path(key).relative_to(fresh.root)), "--config", "preset=quick").stdout
    (command,) = re.findall(r"^Shell command: .*\.launch (train .*) 2>&1", log, re.MULTILINE)
    fresh.path(key).unlink()
    fresh.run("python", "-m", "predvar.pipeline.launch", *command.split())
    alone = fresh.path(key).read_bytes()
    fresh.path(key).unlink()
    said = fresh.run("python", "-c", SCRIPT, command).stdout
    assert re.findall(r"status (\w+)", said) == ["0", "None", "1", "None"]
    assert "with 1 output(s)" in said and fresh.path(key).read_bytes() == alone


def test_the_process_ends_and_tidies_up_if_its_build_ends_abruptly(tmp_path):
    script = "import os; from predvar.pipeline import warm; warm.start(); os._exit(0)"
    # The output stays open, and so this call waits, for as long as the warm process lives.
    options = {"env": os.environ | {"TMPDIR": str(tmp_path)}, "capture_output": True, "timeout": 120}
    assert not subprocess.run([sys.executable, "-c", script], check=True, **options).stderr
    assert not list(tmp_path.iterdir())
