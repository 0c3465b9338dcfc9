"""Builds through a one-node Slurm on loopback: `make test-all`. Needs Debian's slurm-wlm and munge."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from official_files import write
from project import QUICK, jobs

pytestmark = pytest.mark.slow

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}({address})
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
GresTypes=gpu
NodeName={host} NodeAddr={address} CPUs={cores} RealMemory=8000 Gres=gpu:1
PartitionName=main Nodes=ALL Default=YES State=UP
PartitionName=plain Nodes=ALL State=UP
PartitionName=cards Nodes=ALL State=UP
"""

# This cluster keeps no accounts, and is near enough to ask often.
PROFILE = (
    *("--workflow-profile", "profiles/slurm", "--slurm-status-command=squeue", "--slurm-no-account"),
    *("--slurm-init-seconds-before-status-checks=2", "--seconds-between-status-checks=2"),
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.5)


@pytest.fixture
def slurm(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin")
    if not all(map(shutil.which, ("munged", "slurmctld", "slurmd", "sbatch"))):
        pytest.skip("needs Slurm and munge")
    # Slurm can be told to listen on the host name's address alone, but not on any other.
    address = socket.gethostbyname(socket.gethostname())
    if not address.startswith("127."):
        pytest.skip("needs a host name that resolves to loopback")
    with ExitStack() as stack:
        # A socket's path must be short.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def start(*command):
            process = stack.enter_context(subprocess.Popen(command))
            stack.callback(process.terminate)

        (folder / "key").write_bytes(os.urandom(128))
        (folder / "key").chmod(0o600)
        host, ports = socket.gethostname().partition(".")[0], (free_port(), free_port())
        settings = CONFIGURATION.format(
            host=host, address=address, ports=ports, user=getpass.getuser(), folder=folder, cores=os.cpu_count()
        )
        (folder / "slurm.conf").write_text(settings)
        # Any device file stands in for a GPU, so that Slurm takes requests for one.
        (folder / "gres.conf").write_text("Name=gpu File=/dev/null\n")
        monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        # The plugin hides SLURM_CONF from srun, which would then look for the system's cluster.
        srun = f'#!/bin/sh\nSLURM_CONF={folder}/slurm.conf exec {shutil.which("srun")} "$@"\n'
        (folder / "srun").write_text(srun)
        (folder / "srun").chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
        files = [f"--{name}-file={folder / name}" for name in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge", *files)
        wait_for((folder / "munge").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: subprocess.getoutput("sinfo --noheader --partition=main --format=%T") == "idle")
        yield


def test_quick_through_slurm_matches_the_local_run(built, slurm, fresh):
    planned = fresh.scheduled()
    done = fresh.snakemake(*PROFILE, *QUICK)
    assert jobs(done.stdout) == planned <= jobs(built.log)
    assert subprocess.getoutput("squeue --noheader --states=COMPLETED").count("\n") + 1 == len(planned)
    assert fresh.audit()["ok"]
    # This run has the embedded data alone. Its tables and claims are compared, but its conclusions rest on fewer rows.
    tables = 1 + sum(key.startswith("tables/") for key in planned)
    assert f" in {tables} tables" in fresh.run("predvar", "compare", "quick", str(built.path(""))).stdout


def test_a_gpu_job_goes_to_its_partition_and_its_failure_holds_up_no_other(slurm, fresh):
    block, data = "train/toy_variance/depth2/h16/members-0-2.npz", "data/digits.test.npz"
    toy = {"ensembles": {"depth2": {"width": 16, "members": 3}}}
    fresh.edit("src/predvar/pipeline/costs.py", "cost.seconds - cost.host > 600", "True")
    fresh.edit("profiles/slurm/config.yaml", "retries: 5", "retries: 0")
    with (fresh.root / "profiles/slurm/config.yaml").open("a") as profile:
        profile.write("default-resources:\n  slurm_partition: plain\n  gpu_partition: cards\n")
    settings = fresh.config(run="mine", compute={"gpu": True}, toy_variance=toy)
    targets = f"results/mine/{block}", f"results/mine/{data}"
    hide_gpus = {"PATH": f"{fresh.root / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}"}
    write(fresh.root / "bin/nvidia-smi", b"#!/bin/sh\nexit 6\n").chmod(0o755)
    said = fresh.snakemake(*targets, *settings, *PROFILE, check=False, env=hide_gpus).stdout
    ended = subprocess.getoutput("squeue --noheader --states=all --sort=P --format=%P:%T").split()
    assert ended == ["cards:FAILED", "plain:COMPLETED"], said
    assert "a GPU is asked for" in fresh.path(f"logs/{block}.log", "mine").read_text()
    assert fresh.path(data, "mine").exists()


def test_a_job_cut_off_at_its_time_limit_is_submitted_again_and_resumes_to_the_same_bytes(slurm, fresh):
    key = "train/toy_trained/mlp/h256/members-0-1.npz"
    settings = {"members": 2, "width": 256, "descent": {"method": "momentum", "tolerance": 1e-30, "max_steps": 400}}

    def command(run, seconds):
        return f"results/{run}/{key}", *fresh.config(
            run=run, compute={"checkpoint_seconds": seconds}, toy_trained=settings
        )

    fresh.snakemake(*command("unbroken", 1000))
    process = fresh.start("snakemake", *command("broken", 0), *PROFILE)
    try:
        steps = "results/broken/checkpoints/*/*/member-1/gd_a/*/sha256"
        wait_for(lambda: process.poll() is not None or any(fresh.root.glob(steps)))
        assert process.poll() is None, process.communicate()[0]
        # Slurm looks at time limits twice a minute, so the job is held still until then.
        for each in psutil.process_iter(["cmdline", "cwd"]):
            if each.info["cwd"] == str(fresh.root) and "predvar.pipeline.launch" in each.info["cmdline"]:
                each.send_signal(signal.SIGSTOP)
        subprocess.run(["scontrol", "update", "JobId=1", "EndTime=now+2"], check=True)
        said = process.communicate(timeout=600)[0]
    finally:
        process.kill()
    assert process.returncode == 0, said
    assert subprocess.getoutput("squeue --noheader --states=all --sort=i --format=%T").split() == [
        "TIMEOUT",
        "COMPLETED",
    ]
    assert "member 1: resuming from step" in fresh.path(f"logs/{key}.log", "broken").read_text()
    assert fresh.path(key, "broken").read_bytes() == fresh.path(key, "unbroken").read_bytes()
