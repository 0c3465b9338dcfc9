"""Snakemake's real plugin for Slurm, with scripts in place of the cluster: `make test-all`."""

import os
import re
import sys
from pathlib import Path

import pytest
from official_files import write
from project import QUICK

pytestmark = pytest.mark.slow
KEY = "data/digits.test.npz"
COMMANDS = {
    # It runs the job at once, unless the file `full` exists.
    "sbatch": """
        echo "$@" >> "$CLUSTER/requests"
        [ -e "$CLUSTER/full" ] && { echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2; exit 1; }
        number=$(wc -l < "$CLUSTER/requests")
        for argument; do case $argument in --wrap=*) job=${argument#--wrap=};; esac; done
        SLURM_JOB_ID=$number sh -c "$job" >> "$CLUSTER/output" 2>&1 && state=COMPLETED || state=FAILED
        echo "$number|$state" >> "$CLUSTER/states"
        echo $number
    """,
    "srun": 'while [ "${1#-}" != "$1" ]; do shift; done; exec "$@"',
    "squeue": 'cat "$CLUSTER/states"',
    "sinfo": "echo 'main*'",
    "sacct": "",
    "scontrol": "echo 'MinJobAge = 3600 sec'",
    "scancel": "",
}
PROFILE = (
    *("--workflow-profile", "profiles/slurm", "--slurm-status-command=squeue", "--slurm-no-account"),
    *("--slurm-init-seconds-before-status-checks=1", "--seconds-between-status-checks=1"),
)


@pytest.fixture
def cluster(fresh, tmp_path):
    """The cluster's folder. `fresh` has built one file, and `fresh.submit` forces that job again."""
    pytest.importorskip("snakemake_executor_plugin_slurm")
    folder = tmp_path / "cluster"
    for name, script in COMMANDS.items():
        write(folder / name, f"#!/bin/sh\n{script}\n".encode()).chmod(0o755)
    env = {"CLUSTER": str(folder), "PATH": f"{folder}:{Path(sys.executable).parent}:{os.environ['PATH']}"}
    target = f"results/quick/{KEY}"
    fresh.snakemake(target, *QUICK)
    # The plugin would wait for ever if it could not read a job's state.
    forced = "timeout", "--signal=KILL", "120", "snakemake", target, "-f", *PROFILE
    fresh.submit = lambda *options: fresh.run(*forced, *options, *QUICK, env=env, check=False)
    return folder


def test_a_job_that_fails_on_its_node_keeps_its_earlier_output(fresh, cluster):
    before, source = fresh.path(KEY).read_bytes(), fresh.root / "src/predvar/stages/prepare.py"
    source.write_text(source.read_text() + "def run(*_): raise MemoryError\n")
    done = fresh.submit("--retries=0")
    assert done.returncode == 1 and "out of memory" in (cluster / "output").read_text(), done.stdout
    assert fresh.path(KEY).read_bytes() == before


def test_a_refused_job_keeps_its_earlier_output_and_asks_for_twice_the_time_at_most(fresh, cluster):
    before = fresh.path(KEY).read_bytes()
    (cluster / "full").touch()
    done = fresh.submit("--retries=3")
    assert done.returncode == 1 and "QOSMaxSubmitJobPerUserLimit" in done.stdout, done.stdout
    assert fresh.path(KEY).read_bytes() == before
    assert re.findall(r" -t (\d+)", (cluster / "requests").read_text()) == ["11", "22", "22", "22"]
