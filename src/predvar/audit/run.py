"""Check every output of a run against its record."""

import shlex
from dataclasses import dataclass

from predvar.audit.published import Origin, Publication
from predvar.errors import PredvarError
from predvar.pipeline.config import runs
from predvar.pipeline.config.schema import PRESETS, Config
from predvar.pipeline.job import Job
from predvar.pipeline.plan import Plan
from predvar.pipeline.status import DAMAGED, STALE, UNBUILT, UNCHECKABLE, Finding, Status
from predvar.settings.present import PlotSpec
from predvar.store import raw, records
from predvar.store.folders import RunFolder, existing_run
from predvar.store.hashing import Hashes
from predvar.wording import some


@dataclass(frozen=True)
class Audit:
    """`mend` repairs the faults, once the data in `supply` is back. A published or reusing run has an `origin`."""

    run: str
    intact: int
    findings: list[Finding]
    mend: str | None
    supply: list[str]
    origin: Origin | None = None


def audit(folder: RunFolder) -> Audit:
    """Judge what has been built. Outputs that were never asked for are no fault."""
    if folder.is_published:
        return _of_published(existing_run(folder.name, folder.root))
    config, findings = _settings(folder)
    status = Status(folder, Hashes(), config.reuse)

    recorded = records.RunRecords(folder)
    used = recorded.inputs

    def prepared(job: Job) -> bool:
        return job.key in used or folder.path(job.key).exists() or folder.record(job.key).exists()

    jobs = Plan(config, folder, prepared).jobs()
    own = {key: status.findings(job) for key, job in jobs.items()}
    built = [job for key, job in jobs.items() if all(finding.state != UNBUILT for finding in own[key])]
    needed = {key for job in built for key in job.inputs}
    faulty: dict[str, str] = {}
    intact = 0
    for key, job in jobs.items():
        found, where = own[key], str(folder.path(key))
        if found and found[0].state == UNBUILT and not needed.isdisjoint(job.outputs):
            lost = Finding(DAMAGED, where, "the file and its record are missing")
            found = [lost if key in used else Finding(STALE, where, "the settings now ask for it")]
        causes = [faulty[name] for name in job.inputs if name in faulty]
        if causes and all(finding.state == UNCHECKABLE for finding in found):
            found = [Finding(STALE, where, f"follows from {some(dict.fromkeys(causes), 1)}")]
        if faults := [finding for finding in found if finding.is_fault]:
            faulty |= dict.fromkeys(job.outputs, causes[0] if causes else faults[0].path)
        if all(finding.state == UNCHECKABLE for finding in found):
            intact += len({str(folder.path(name)) for name in job.outputs} - {finding.path for finding in found})
        findings += found
    findings += _leftovers(folder, jobs)
    if not built and not any(finding.is_fault for finding in findings):
        raise PredvarError(f"{folder.results}: nothing has been built in this run yet")

    to_prepare = [job.raw_data for job in jobs.values() if job.key in faulty and job.raw_data]
    ends = [job for job in built if job.key in faulty and needed.isdisjoint(job.outputs)] or built[-1:]
    mend = _command(folder, config, ends) if any(finding.is_fault for finding in findings) else None
    supply = [raw.how_to_supply(spec) for spec in to_prepare if not raw.locate(spec)]
    reusing = {key: record for key, record in recorded.by_output.items() if config.reuse and key in jobs}
    return Audit(folder.name, intact, findings, mend, supply, Origin.of(reusing) if reusing else None)


def _of_published(folder: RunFolder) -> Audit:
    publication = Publication(folder)
    findings, mend = publication.findings(), None
    if any(finding.is_fault for finding in findings):
        if (folder.root / ".git").exists():
            mend = shlex.join(["git", "restore", str(folder.results), str(folder.figures)])
        else:
            mend = f"copy {folder.results} and {folder.figures} afresh from where you got them"
    intact = {str(folder.path(key)) for key in publication.records} - {finding.path for finding in findings}
    return Audit(folder.name, len(intact), findings, mend, [], Origin.of(publication.records))


def _settings(folder: RunFolder) -> tuple[Config, list[Finding]]:
    """A named run answers to its stored settings, and a preset's run to the preset as it is now."""
    if folder.name not in PRESETS or not folder.results.is_dir():
        return runs.stored(folder), []
    preset = runs.validate(runs.preset(folder.name))
    try:
        stored = runs.stored(folder)
    except PredvarError:
        return preset, [Finding(DAMAGED, str(folder.config), "the stored settings are missing or corrupt")]
    changed = runs.numerical_differences(stored, preset)
    findings = [Finding(STALE, str(folder.config), f"a setting differs from the preset: {some(changed)}")]
    return (
        (preset.model_copy(update={"plot": stored.plot, "reuse": stored.reuse}), findings) if changed else (stored, [])
    )


def _leftovers(folder: RunFolder, jobs: dict[str, Job]) -> list[Finding]:
    """Tables and figures that the settings no longer ask for."""
    planned = {folder.path(key) for job in jobs.values() for key in job.outputs}
    present = sorted([*folder.figures.glob("[!.]*"), *folder.results.glob("tables/[!.]*")])
    reason = "the run's settings and data do not lead to it"
    return [Finding(UNCHECKABLE, str(path), reason) for path in present if path not in planned]


def _command(folder: RunFolder, config: Config, ends: list[Job]) -> str:
    targets = []
    if all(job.stage != "report" for job in ends):
        targets = [job.spec.name if isinstance(job.spec, PlotSpec) else str(folder.path(job.key)) for job in ends]
    overrides = [f"run={folder.name}"]
    if folder.name == config.preset and config.plot != runs.validate(runs.preset(folder.name)).plot:
        overrides.append(f"plot={config.plot.model_dump_json()}")
    if folder.name == config.preset and config.reuse:
        overrides.append(f"reuse={config.reuse}")
    return shlex.join(["predvar", "run", *targets, "--config", *overrides])
