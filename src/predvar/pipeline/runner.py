"""Run one stage on the files that the command names, and write the job's record."""

import argparse
import os
import platform
import shutil
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

from predvar.errors import PredvarError
from predvar.pipeline import devices, process
from predvar.pipeline.job import COMPILED, SCHEDULER, SHARED, SPECS, JobFile
from predvar.settings.gd import GdTraining
from predvar.settings.members import TrainSpec
from predvar.stages import environment
from predvar.stages.files import Inputs, Workspace
from predvar.store import lineage, locks, raw, records
from predvar.store.folders import RunFolder, replacing
from predvar.store.hashing import Hashes, of_json

INPUT_OPTIONS = {
    "data": "prepared data sets, or their features",
    "weights": "a pretrained network's weights",
    "members": "blocks of trained members",
    "predictions": "an experiment's predictions",
    "scores": "the scores of each replicate",
    "tables": "tables",
    "evidence": "the estimates behind the claims",
    "figures": "figures",
    "verdicts": "claims.csv and conclusions.csv",
}


def run(
    settings: JobFile,
    threads: int = 1,
    root: Path = Path(),
    inputs: Mapping[str, Path] | None = None,
    outputs: Sequence[Path] | None = None,
) -> None:
    """Run a job, by default on its run's own files. Outputs appear whole or not at all, and the record comes last."""
    started, clock = datetime.now(UTC).isoformat(timespec="seconds"), time.perf_counter()
    job, folder, hashes = settings.job, RunFolder(settings.run, root), Hashes()
    files = Inputs(inputs or {key: folder.path(key) for key in job.inputs})
    outputs, raw_data = outputs or [folder.path(key) for key in job.outputs], None
    if spec := job.raw_data:
        if (source := raw.locate(spec)) is None:
            raise PredvarError(f"the raw data of {spec.name} is not on this machine")
        files.raw, raw_data = source.files, raw.describe(spec, source, hashes)
    record = records.Record(
        stage=job.stage,
        outputs=dict.fromkeys(job.outputs),
        inputs={key: hashes(files[key]) for key in job.inputs},
        raw=raw_data,
        settings=job.spec.plain(),
        code=job.digest(),
        git=records.git_state(),
        python=platform.python_version(),
        xla_flags=settings.xla_flags if job.uses_jax else "",
    )
    if job.stage == "decompose":
        # A reused result is of no use if a file that it came from has been made again with other bytes.
        lineage.ancestry(folder, record)
    # A checkpoint is resumed only by a job with the same settings, inputs, code and flags.
    checkpoints = folder.results / "checkpoints" / of_json(job.key)[:16]
    stage = process.import_quickly(job.module)
    workspace = Workspace(
        label=job.key,
        folder=folder,
        record=record,
        variant=process.import_quickly(job.variant) if job.variant else None,
        checkpoints=checkpoints / of_json([record.settings, record.inputs, asdict(record.code), record.xla_flags])[:16],
        checkpoint_seconds=settings.checkpoint_seconds,
        shared=SHARED if job.shares_data else None,
    )
    with ExitStack() as stack:
        temporary = [stack.enter_context(replacing(path)) for path in outputs]
        losses = stage.run(job.spec, files, temporary, workspace)
        made = {key: hashes(path) for key, path in zip(job.outputs, temporary, strict=True)}
    # A record describes the files of its run, and none that were written elsewhere.
    if any(folder.key(path) == key for key, path in zip(job.outputs, outputs, strict=True)):
        execution = records.execution(started, time.perf_counter() - clock, threads, job.uses_jax)
        records.write(folder.record(job.key), replace(record, outputs=made, losses=losses or {}, execution=execution))
    shutil.rmtree(checkpoints, ignore_errors=True)


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="predvar-job", description=__doc__)
    parser.add_argument("stage", choices=list(SPECS))
    parser.add_argument("settings", type=Path, help="the job's file under results/RUN/jobs/")
    for name, meaning in INPUT_OPTIONS.items():
        parser.add_argument(f"--{name}", type=Path, nargs="*", default=[], metavar="FILE", help=meaning)
    parser.add_argument("--out", type=Path, nargs="+", required=True, metavar="FILE")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--gpus", type=int, default=0)
    parser.add_argument("--mem-mb", type=int, default=10**9)
    return parser


def _inputs(settings: JobFile, given: Sequence[Path]) -> dict[str, Path]:
    """Each of a job's inputs, among the files that its command names. A path outside the run must end in the key."""
    folder = RunFolder(settings.run)
    by_key = {folder.key(path): path for path in given}
    inputs = {}
    for key in settings.job.inputs:
        path = by_key.get(key) or next((path for path in given if path.match(key)), None)
        if path is None or not path.is_file():
            raise PredvarError(f"needs {folder.path(key)}, which " + ("is missing" if path else "no option names"))
        inputs[key] = path
    return inputs


def _run_command(settings: JobFile, options: argparse.Namespace) -> None:
    """The resources are those that Snakemake asked for, which `--set-resources` may have changed."""
    job = settings.job
    if (options.stage, len(options.out)) != (job.stage, len(job.outputs)):
        raise PredvarError(f"these are the settings of a `{job.stage}` job with {len(job.outputs)} output(s)")
    inputs = _inputs(settings, [path for name in INPUT_OPTIONS for path in getattr(options, name)])
    # Each step of a full-batch descent takes and frees the same large block.
    process.keep_freed_memory(large=isinstance(job.spec, TrainSpec) and isinstance(job.spec.training, GdTraining))
    process.die_with(int(os.environ.get(SCHEDULER, -1)))
    process.limit_threads(options.threads)
    devices.require_memory(settings, options.mem_mb)
    with locks.of_job(settings.run, job.key), devices.device(settings, options.gpus) as gpu:
        environment.prepare(settings.xla_flags, gpu)
        if gpu is not None:
            devices.require_jax_on_gpu()
        elif settings.local:
            environment.share_compilations(COMPILED, options.threads)
        run(settings, options.threads, inputs=inputs, outputs=options.out)


def main(arguments: Sequence[str] | None = None) -> int:
    options, place = parser().parse_args(arguments), ""
    try:
        settings = JobFile.read(options.settings)
        place = f"{settings.job.key}: "
        _run_command(settings, options)
    except (PredvarError, OSError, MemoryError) as error:
        print(f"predvar: {place}{str(error) or 'out of memory'}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
