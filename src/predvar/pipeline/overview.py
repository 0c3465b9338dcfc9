"""Each figure of a run: whether it is current, and what building it would cost. It writes and downloads nothing."""

from contextlib import suppress
from typing import NamedTuple

from snakemake.utils import available_cpu_count

from predvar.errors import PredvarError
from predvar.experiments.kind import Kind
from predvar.pipeline import figures, forecast
from predvar.pipeline.config import runs
from predvar.pipeline.config.schema import PRESETS, Config
from predvar.pipeline.costs import Costs
from predvar.pipeline.inventory import Contents, Inventory, prepare_jobs
from predvar.pipeline.job import Job
from predvar.pipeline.plan import Plan
from predvar.pipeline.status import Status
from predvar.store.folders import RunFolder, run_names
from predvar.store.hashing import Hashes
from predvar.wording import some, suggestion


class Listed(NamedTuple):
    """`seconds` is what is left to do for this figure alone."""

    name: str
    kind: Kind
    state: str
    seconds: float


class Overview(NamedTuple):
    """`seconds` is for all that the data on this machine allows, with each shared job counted once."""

    figures: list[Listed]
    cores: int
    seconds: float
    jobs: int
    reuse: str | None
    """How much comes from the run that `reuse` names, in words."""


def overview(config: Config) -> Overview:
    folder, cores = RunFolder(config.run), available_cpu_count()
    # Nothing is built in a published run, so its cost is that of a new one.
    building = RunFolder(f".{folder.name}", folder.root) if folder.is_published else folder
    status = Status(building, Hashes(), config.reuse, taking=True)
    inventory = Inventory(config.model_copy(update={"require_all": False}), status, may_download=False)
    here, complete = Plan(config, building, inventory.have), Plan(config, building, lambda job: True)
    listed, remaining, planned = [], dict[str, forecast.Work](), dict[str, Job]()
    for name, experiment in here.experiments.items():
        possible = here.of_experiment(name)
        jobs = possible or complete.of_experiment(name)
        due = status.out_of_date(jobs) if possible else set(jobs)
        work = _work(jobs, due, config, inventory, cores)
        if possible:
            remaining |= work
            planned |= possible
        if folder.is_published:
            state = "published" if name in figures.names(folder) else "not published"
        else:
            state = _state(folder.path(experiment.figure_outputs[0]).exists(), bool(due))
            sets = prepare_jobs(config, experiment).values()
            lacking = [job.raw_data.name for job in sets if job.raw_data and not inventory.have(job)]
            if lacking:
                state += f"; {'lacks' if possible else 'needs'} the data of {some(dict.fromkeys(lacking))}"
        listed.append(Listed(name, experiment.kind, state, forecast.wall_seconds(work.values(), cores)))
    seconds = forecast.wall_seconds(remaining.values(), cores)
    return Overview(listed, cores, seconds, len(remaining), status.reuse_in_words(planned, remaining))


def settings_of(folder: RunFolder) -> Config:
    """A preset's run answers to the preset, whether or not it has been started."""
    if folder.name in PRESETS:
        reuse = None
        with suppress(PredvarError):
            reuse = runs.stored(folder).reuse
        return runs.validate(runs.preset(folder.name) | {"reuse": reuse})
    if folder.name not in run_names(folder.root):
        known = [*run_names(folder.root), *PRESETS]
        raise PredvarError(f"there is no run or preset {folder.name!r}; {suggestion(folder.name, known)}")
    return runs.stored(folder)


def _work(
    jobs: dict[str, Job], due: set[str], config: Config, inventory: Inventory, cores: int
) -> dict[str, forecast.Work]:
    def contents(key: str) -> Contents:
        """A built-in set has its published size, which spares reading it."""
        spec = jobs[key].raw_data
        return inventory.contents(key) if spec and spec.path else inventory.official(key)

    costs = Costs(contents)
    return {key: forecast.work(jobs[key], costs(jobs[key], jobs), config.compute, cores) for key in due}


def _state(exists: bool, is_due: bool) -> str:
    if not exists:
        return "not built"
    return "out of date" if is_due else "current"
