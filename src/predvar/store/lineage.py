"""The lineage of an output: every step from the raw data, as figures embed it and `trace` prints it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from predvar.errors import PredvarError
from predvar.store import records
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes
from predvar.store.records import Git, Record
from predvar.wording import flatten

FORMAT = 1
PNG_KEY = "predvar-lineage"


class Step(BaseModel):
    """A record without its times, memory and devices. `code` is the digest."""

    stage: str
    outputs: dict[str, str | None]
    inputs: dict[str, str | None]
    raw: records.RawData | None
    settings: dict[str, Any]
    git: Git
    python: str
    code: str
    packages: dict[str, str | None]


class Lineage(BaseModel):
    """The output's own step comes first."""

    format: int = FORMAT
    steps: list[Step]


def _find(folder: RunFolder, key: str) -> Record:
    """The record that lists `key`; a job's later outputs share the name of its first."""
    name = Path(key).stem
    for first in (key, f"tables/{name}.csv", f"figures/{name}.png", "claims.csv"):
        try:
            record = records.read(folder.record(first))
        except records.CorruptRecord as error:
            raise PredvarError(str(error)) from error
        if record and key in record.outputs:
            return record
    raise PredvarError(f"{folder.path(key)}: has no record under {folder.records}")


def matching_record(folder: RunFolder, key: str) -> Record:
    """The record of an output. It is an error if the file has changed since."""
    record = _find(folder, key)
    if Hashes()(folder.path(key)) != record.outputs[key]:
        raise PredvarError(
            f"{folder.path(key)}: differs from its record, so its lineage is unknown; run `predvar audit`"
        )
    return record


def ancestry(folder: RunFolder, record: Record) -> list[Record]:
    """A record, then those of the jobs that led to it."""
    chain, seen = [record], set(record.outputs)
    for step in chain:
        for key in step.inputs:
            if key not in seen:
                chain.append(_find(folder, key))
                seen.update(chain[-1].outputs)
    return chain


def of_record(folder: RunFolder, record: Record) -> Lineage:
    steps = [
        vars(step) | {"code": step.code.digest, "packages": step.code.packages} for step in ancestry(folder, record)
    ]
    return Lineage(steps=[Step.model_validate(step) for step in steps])


def of_file(path: Path) -> Lineage:
    """From the file alone for a figure; from its run's records for any other output."""
    if not path.is_file():
        raise PredvarError(f"{path}: no such file")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic in (b"\x89PNG", b"%PDF"):
        return _embedded(path, magic == b"%PDF")
    for results in path.resolve().parents:
        if results.parent.name == "results" and (results / "records").is_dir():
            folder, key = RunFolder(results.name, results.parents[1]), path.resolve().relative_to(results).as_posix()
            return of_record(folder, matching_record(folder, key))
    raise PredvarError(f"{path}: is no figure, and lies in no run's folder under results/")


def _embedded(path: Path, pdf: bool) -> Lineage:
    try:
        if pdf:
            from pypdf import PdfReader

            text = dict(PdfReader(path).metadata or {})["/Keywords"]
        else:
            from PIL import Image

            with Image.open(path) as image:
                text = image.info[PNG_KEY]
        fields = json.loads(str(text))
        if (version := fields["format"]) <= FORMAT:
            return Lineage.model_validate(fields)
    except Exception as error:
        raise PredvarError(
            f"{path}: holds no lineage; it is damaged, was saved again, or was not built by the workflow"
        ) from error
    raise PredvarError(f"{path}: written by a newer predvar (lineage format {version}), so upgrade")


def describe(lineage: Lineage) -> str:
    """One paragraph per step, without repeating what the step before it said."""
    paragraphs, previous = [], set()
    for step in lineage.steps:
        lines = list(_facts(step))
        outputs = [f"{key}  sha256 {sha}" if sha else key for key, sha in step.outputs.items()]
        fresh = [line for line in lines if (step.stage, line) not in previous]
        same = ["otherwise as above"] if len(fresh) < len(lines) else []
        paragraphs.append("\n    ".join([f"{step.stage}: {outputs[0]}", *outputs[1:], *fresh, *same]))
        previous = {(step.stage, line) for line in lines}
    return "\n".join(paragraphs)


def _facts(step: Step) -> Iterator[str]:
    yield f"commit {step.git.commit or 'unknown'}{' with uncommitted changes' if step.git.dirty else ''}"
    yield f"code {step.code}"
    yield ", ".join(f"{name} {version}" for name, version in {"Python": step.python, **step.packages}.items())
    for key, value in flatten(step.settings).items():
        text = json.dumps(value, ensure_ascii=False)
        yield f"{key} = {text if len(text) <= 200 else text[:200] + ' ...'}"
    if raw := step.raw:
        yield f"raw data: {raw.count} file(s) from {raw.origin}; published as {', '.join(raw.published)}"
        yield from (f"  {name}  sha256 {sha}" for name, sha in (raw.files or {"all files": raw.sha256}).items())
