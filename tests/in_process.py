"""Build a tiny run in this process, job by job, without the start-up costs of Snakemake and JAX."""

from contextlib import chdir

from predvar.pipeline import reuse, runner
from predvar.pipeline.config import runs
from predvar.pipeline.job import JobFile
from predvar.pipeline.plan import Plan
from predvar.pipeline.status import Status
from predvar.stages import environment
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes

LAST_STAGES = ("plot", "claims", "report")


def configure(**settings):
    """The run `mine`, with no experiment but those given."""
    return runs.validate({"preset": "quick", "run": "mine"} | settings)


def out_of_date(root, config, without=LAST_STAGES):
    """The jobs that have to run after taking what can be reused. Unless told, only those up to each table."""
    with chdir(root):
        folder = RunFolder(config.run)
        jobs = Plan(config, folder, lambda job: True).jobs()
        status = Status(folder, Hashes(), config.reuse, taking=True)
        keys = status.out_of_date(jobs)
        for record in status.to_take.values():
            reuse.take(record, folder)
    return {key: job for key, job in jobs.items() if key in keys and job.stage not in without}


def build(root, config, without=LAST_STAGES):
    """Gives the keys of the jobs that ran."""
    jobs = out_of_date(root, config, without)
    with chdir(root):
        runs.store(config, RunFolder(config.run))
        for job in jobs.values():
            runner.run(JobFile(run=config.run, job=job, xla_flags=environment.xla_flags()))
    return list(jobs)
