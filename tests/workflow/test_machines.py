"""What a job is given. A script stands in for nvidia-smi, and a folder for the kernel's cgroups."""

import os
import platform
import re
import subprocess
import sys
import threading
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from official_files import write

from predvar.errors import PredvarError
from predvar.pipeline import costs, devices
from predvar.pipeline.config.schema import Compute
from predvar.pipeline.job import Resources
from predvar.stages import environment
from predvar.store import machine, records

MB, MIB = 10**6, 2**20
BLOCK = "train/toy_variance/depth1/h16/members-0-2.npz"
TOY = {"ensembles": {"depth1": {"width": 16, "members": 3}, "depth2": None}}


@pytest.fixture(autouse=True)
def plain_machine(tmp_path, monkeypatch):
    """No cgroup, allocation or GPU, and variables that are put back afterwards."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM_", "CUDA_"))}
    variables["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{variables['PATH']}"
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path / "cgroups")
    monkeypatch.chdir(tmp_path)
    list_gpus(tmp_path, "echo 'No devices were found'; exit 6")
    with patch.dict(os.environ, variables, clear=True):
        yield


def list_gpus(folder, script="echo GPU-a; echo GPU-b"):
    write(folder / "bin/nvidia-smi", f"#!/bin/sh\n{script}\n".encode()).chmod(0o755)


def planned(local=True, uses_jax=True):
    asked = Resources(threads=1, mem_mb=500, runtime=10, gpu=1)
    return SimpleNamespace(local=local, resources=asked, job=SimpleNamespace(uses_jax=uses_jax))


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/", {"memory.max": 300 * MB}),
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": 300 * MB, "other/memory.max": MB}),
        ("4:memory:/job\n2:cpu:/other", {"memory/job/memory.limit_in_bytes": 300 * MB, "other/memory.max": MB}),
        ("4:memory:/as/the/host/sees/it", {"memory/memory.limit_in_bytes": 300 * MB}),
    ],
)
def test_memory_is_the_tightest_cgroup_above_this_process(own, files, tmp_path):
    assert machine.machine_bytes() > 300 * MB
    machine.OWN_CGROUPS.write_text(f"{own}\n")
    for name, limit in files.items():
        write(machine.CGROUPS / name, f"{limit}\n".encode())
    assert machine.machine_bytes() == 300 * MB


def test_memory_is_what_slurm_allocated():
    whole = machine.machine_bytes()
    os.environ["SLURM_MEM_PER_NODE"] = "0"
    assert machine.machine_bytes() == whole
    os.environ.update(SLURM_MEM_PER_CPU="100", SLURM_CPUS_ON_NODE="3")
    assert machine.machine_bytes() == 300 * MIB
    os.environ["SLURM_MEM_PER_NODE"] = "200"
    assert machine.machine_bytes() == 200 * MIB


def test_a_job_on_a_cluster_is_refused_if_its_request_was_lowered_too_far():
    devices.require_memory(planned(local=False), 500)
    with pytest.raises(PredvarError, match=r"0\.5 GB.*0\.3 GB.*mem_mb"):
        devices.require_memory(planned(local=False), 300)


@pytest.mark.parametrize(
    ("visible", "expected"),
    [(None, ["GPU-a", "GPU-b"]), ("1", ["1"]), ("GPU-b, 0", ["GPU-b", "0"]), ("0,5,1", ["0"]), ("", []), ("-1", [])],
)
def test_only_visible_gpus_count(visible, expected, tmp_path):
    if visible is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = visible
    assert machine.gpus() == []
    list_gpus(tmp_path)
    assert machine.gpus() == expected


def test_each_gpu_job_has_a_device_of_its_own_and_one_more_waits(tmp_path):
    list_gpus(tmp_path)
    later = []

    def third_job():
        with devices.device(planned(), 1) as device:
            later.append(device)

    third = threading.Thread(target=third_job, daemon=True)
    with devices.device(planned(), 1) as first:
        with devices.device(planned(), 1) as second:
            third.start()
            third.join(0.2)
            assert (first, second, later) == ("GPU-a", "GPU-b", [])
        third.join(60)
    assert later == ["GPU-b"]


def test_other_jobs_get_no_device(tmp_path):
    list_gpus(tmp_path)
    with devices.device(planned(), 0) as small, devices.device(planned(uses_jax=False), 1) as plot:
        assert (small, plot) == (None, None)
    os.environ.update(JAX_PLATFORMS="cuda", CUDA_VISIBLE_DEVICES="0")
    environment.prepare("")
    assert (os.environ["JAX_PLATFORMS"], machine.gpus()) == ("cpu", [])


def test_a_gpu_job_asks_for_cuda_s_host_memory_too():
    job, cost = SimpleNamespace(uses_jax=True), costs.Cost(seconds=3600, bytes=1e9)
    asked = [costs.resources(job, cost, Compute(gpu=gpu)) for gpu in (False, True)]
    assert [(request.gpu, request.mem_mb) for request in asked] == [(0, 1000), (1, 5000)]


def test_a_cluster_that_gives_no_gpu_is_refused():
    with pytest.raises(PredvarError, match="a GPU is asked for"), devices.device(planned(local=False), 1):
        pass


def test_precision_and_determinism_are_chosen_and_recorded():
    os.environ["JAX_DEFAULT_MATMUL_PRECISION"] = "tensorfloat32"
    environment.prepare("--xla_gpu_autotune_level=0", "GPU-b")
    on_gpu = records.execution("", 0, 1, uses_jax=False)
    assert (on_gpu.matmul_precision, os.environ["CUDA_VISIBLE_DEVICES"]) == ("highest", "GPU-b")
    assert on_gpu.gpu_xla_flags == "--xla_gpu_deterministic_ops=true --xla_gpu_autotune_level=0"
    environment.prepare("")
    on_cpu = records.execution("", 0, 1, uses_jax=False)
    assert (on_cpu.matmul_precision, on_cpu.gpu_xla_flags) == (None, None)


@pytest.mark.long
def test_jax_takes_the_gpu_settings(fresh):
    """XLA aborts on a flag that it does not know, even on a CPU."""
    code = (
        "import os; from predvar.stages import environment; environment.prepare('', '0');"
        "os.environ['JAX_PLATFORMS'] = 'cpu'; import jax; x = jax.numpy.ones((2, 2));"
        "print(jax.make_jaxpr(jax.numpy.dot)(x, x))"
    )
    assert "Precision.HIGHEST" in fresh.run(sys.executable, "-c", code).stdout


def test_a_gpu_on_a_machine_with_none_is_refused_before_any_job(fresh):
    done = fresh.snakemake("toy_variance", *fresh.config(compute={"gpu": True}), check=False)
    assert done.returncode == 1
    assert "a GPU is asked for" in done.stdout
    assert not (fresh.root / "results").exists()


def test_a_local_run_is_capped_and_a_gpu_job_never_falls_back_to_the_cpu(fresh, tmp_path):
    list_gpus(tmp_path)
    command = f"results/mine/{BLOCK}", "--set-resources", "train:gpu=1", *fresh.config(run="mine", toy_variance=TOY)
    done = fresh.snakemake(*command, env={"SLURM_MEM_PER_NODE": "3000"}, check=False)
    assert re.search(rf"Provided resources: mem_mb=\D*{3000 * MIB // MB}\)?, gpu=\D*2\b", done.stdout)
    assert "JAX cannot open the GPU" in done.stdout
    assert not fresh.path(BLOCK, "mine").exists()


@pytest.mark.long
def test_a_compiled_program_is_loaded_by_the_next_job_and_a_torn_one_is_passed_over(tmp_path):
    code = (
        "from pathlib import Path; from predvar.stages import environment;"
        "environment.prepare(''); environment.share_compilations(Path('compiled'), 1); import jax, numpy;"
        "jax.monitoring.register_event_listener(lambda name: name.endswith('/cache_hits') and print('loaded'));"
        "print(jax.jit(lambda x: jax.numpy.tanh(x @ x).sum())(numpy.arange(9.0).reshape(3, 3) / 99).item())"
    )

    def job():
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
        return done.stdout + done.stderr

    os.environ.pop("JAX_COMPILATION_CACHE_DIR", None)
    compiled = job()
    assert job() == f"loaded\n{compiled}"
    (entry,) = tmp_path.glob("compiled/threads-1/*")
    entry.write_bytes(entry.read_bytes()[:200])
    assert job() == compiled


ALLOCATING_JOB = """
import os, resource, sys, threading, time
from unittest.mock import Mock
from predvar.pipeline import runner

def steps():
    for _ in range(2):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        bytearray(2**27)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)

def job(*_, **__):
    time.sleep(0.1)
    for _ in range(4):
        (thread := threading.Thread(target=steps)).start()
        thread.join()

descent = Mock(stage="train", inputs=[], outputs=["out"], uses_jax=False)
descent.spec = Mock(runner.TrainSpec, training=Mock(runner.GdTraining))
runner.JobFile.read = lambda path: Mock(job=descent, run="run", resources=Mock(mem_mb=1), xla_flags="")
runner.locks.of_job = lambda run, key: threading.Lock()
runner.run = job
os.environ[runner.SCHEDULER] = str(os.getppid())
sys.exit(runner.main(["train", "settings", "--out", "out"]))
"""


@pytest.mark.skipif(platform.libc_ver() < ("glibc", "2.36"), reason="only a newer glibc keeps such large blocks")
def test_a_descent_s_second_step_maps_no_new_pages_on_any_thread():
    done = subprocess.run([sys.executable, "-c", ALLOCATING_JOB], capture_output=True, text=True, check=True)
    assert [int(faults) < 32 for faults in done.stdout.split()] == [True] * 4
