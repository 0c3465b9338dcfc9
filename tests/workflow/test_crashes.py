"""Builds give the same bytes, whatever happens on the way."""

import os
import signal
import time

import psutil
import pytest
from project import QUICK, jobs

TOY = ("toy_variance", *QUICK)


def wait_for(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None, process.communicate()[0]
        assert time.monotonic() < deadline
        time.sleep(0.02)


def after(statement):
    """A prefix that runs a command in a process that the statement has prepared."""
    return "python", "-c", f"import os, resource, signal, sys; {statement}; os.execvp(sys.argv[1], sys.argv[1:])"


def running_jobs(process):
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        try:
            if "predvar.pipeline.launch" in child.cmdline():
                found.append(child)
        except psutil.Error:
            continue
    return found


def assert_finishes_like(built, project):
    project.snakemake(*TOY)
    assert project.outputs() == {name: data for name, data in built.outputs().items() if "toy_variance" in name}
    assert project.audit()["ok"]
    assert not list(project.root.rglob("*.partial"))


@pytest.mark.parametrize("cores", [pytest.param("1", marks=pytest.mark.slow), "2"])
def test_clean_builds_are_byte_identical_and_a_second_run_is_refused(built, fresh, cores):
    first = fresh.start("snakemake", "--cores", cores, *TOY)
    wait_for(lambda: running_jobs(first), first)
    first.send_signal(signal.SIGSTOP)
    second = fresh.snakemake(*TOY, check=False)
    first.send_signal(signal.SIGCONT)
    assert second.returncode == 1
    assert "another run is under way" in second.stdout
    assert len(jobs(first.communicate()[0])) == 8
    assert first.returncode == 0
    assert_finishes_like(built, fresh)


@pytest.mark.parametrize(
    "stop",
    [
        pytest.param(lambda pid: os.killpg(pid, signal.SIGINT), id="ctrl-c", marks=pytest.mark.slow),
        pytest.param(lambda pid: os.kill(pid, signal.SIGKILL), id="kill -9, leaving an orphan"),
    ],
)
def test_the_same_command_finishes_an_interrupted_run(built, fresh, stop):
    # A test run in the background would pass on its deafness to Ctrl-C.
    listening = after("signal.signal(signal.SIGINT, signal.SIG_DFL)")
    process = fresh.start(*listening, "snakemake", *TOY, start_new_session=True)
    wait_for(lambda: any("predict" in " ".join(job.cmdline()) for job in running_jobs(process)), process)
    stop(process.pid)
    process.wait()
    assert not fresh.path("figures/toy_variance.png").exists()
    assert_finishes_like(built, fresh)
    process.communicate()


@pytest.mark.slow
def test_the_same_command_finishes_after_a_write_fails(built, fresh):
    # A limit on the size of files stands in for a full disk: the predictions are larger than it.
    done = fresh.run(
        *after("resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5))"), "snakemake", *TOY, check=False
    )
    assert done.returncode == 1
    assert "predvar: predict/toy_variance/test.npz: [Errno 27] File too large" in done.stdout
    assert_finishes_like(built, fresh)


TRAININGS = {
    "gd": ("toy_trained", {"members": 2, "width": 256, "descent": {"tolerance": 1e-30, "max_steps": 400}}),
    "sgd": (
        "ood_sgd",
        {
            "mnist": {"network": {"kind": "wrn", "depth": 10, "dropout": 0.1}, "width": 1, "block": 1}
            | {"constructions": ["plain", "a"], "data": {"train": 16}}
            | {"sgd": {"epochs": 12, "batch": 8, "crop": 0, "clip": 2}}
        },
    ),
}


# SIGTERM is what a cluster sends at a job's time limit. test_slurm.py has a real one do so.
@pytest.mark.parametrize(
    ("trainer", "stop"), [("gd", signal.SIGTERM), pytest.param("sgd", signal.SIGKILL, marks=pytest.mark.slow)]
)
def test_killed_training_resumes_to_the_same_weights(fresh, trainer, stop):
    kind, settings = TRAININGS[trainer]
    key = {"gd": "train/toy_trained/mlp/h256/members-0-1.npz", "sgd": "train/ood_sgd_mnist/wrn/h1/members-0-0.npz"}[
        trainer
    ]

    def command(run, seconds):
        return f"results/{run}/{key}", *fresh.config(
            run=run, compute={"checkpoint_seconds": seconds}, **{kind: settings}
        )

    fresh.snakemake(*command("unbroken", 1000))
    process = fresh.start("snakemake", *command("broken", 0), start_new_session=True)
    # In the second construction, so that one finished training and one checkpoint are both taken up.
    # A checkpoint is whole only once it has its checksum.
    steps = f"results/broken/checkpoints/*/*/member-0/{trainer}_a/*/sha256"
    wait_for(lambda: any(fresh.root.glob(steps)), process)
    os.killpg(process.pid, stop)
    process.communicate()
    assert f"{trainer}_a, member 0: resuming from step" in fresh.snakemake(*command("broken", 1000)).stdout
    assert fresh.path(key, "broken").read_bytes() == fresh.path(key, "unbroken").read_bytes()
    assert not list(fresh.path("checkpoints", "broken").iterdir())
