"""The lineage of an output: every step from the raw data, as figures embed it and `trace` prints it."""

import base64
import json
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from predvar.errors import PredvarError
from predvar.store import records
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes
from predvar.store.records import Git, Record
from predvar.trees import flatten
from predvar.wording import counted, some

FORMAT = 1
SCREEN_LINES, SCREEN_COLUMNS = 24, 120
MOST_BYTES = 2**28
MAIN_PACKAGES = ("jax", "flax", "numpy")
PNG_KEY = "predvar-lineage"
COMMENTS = {"md": "<!-- {key}\n{lines}-->\n", "tex": "% {key}\n{lines}"}
COMMENT = re.compile(rf"^(?:<!--|%) {PNG_KEY}\r?\n((?:% [\w+/=]+\r?\n)+)".encode(), re.MULTILINE)
"""The lineage at the end of a typeset table."""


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
    name, replicate = Path(key).stem, key.replace("predict/", "scores/", 1).replace("/members.npz", ".npz")
    for first in (key, f"tables/{name}.csv", f"figures/{name}.png", "claims.csv", replicate):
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
    """A record, then those of the jobs that led to it. Each must be of the very files that the next one read."""
    chain, made = [record], dict(record.outputs)
    for step in chain:
        for key, read in step.inputs.items():
            if key not in made:
                chain.append(_find(folder, key))
                made |= chain[-1].outputs
            if made[key] != read:
                raise PredvarError(
                    f"{folder.path(next(iter(step.outputs)))}: was made from {key}, which has changed since; "
                    f"`predvar audit --run {folder.name}` says how to bring the run up to date"
                )
    return chain


def of_record(folder: RunFolder, record: Record) -> Lineage:
    steps = [
        vars(step) | {"code": step.code.digest, "packages": step.code.packages} for step in ancestry(folder, record)
    ]
    return Lineage(steps=[Step.model_validate(step) for step in steps])


def packed(lineage: Lineage) -> str:
    """The lineage as lines of base64. It is compressed, since its JSON dwarfs a table and rivals a PNG."""
    return base64.encodebytes(zlib.compress(lineage.model_dump_json().encode())).decode()


def _unpacked(text: str | bytes) -> str:
    return zlib.decompressobj().decompress(base64.b64decode(text), MOST_BYTES).decode()


def as_comment(lineage: Lineage, form: str) -> str:
    """The lineage as a comment for an `md` or `tex` file."""
    return "\n" + COMMENTS[form].format(key=PNG_KEY, lines="".join(f"% {line}\n" for line in packed(lineage).split()))


def of_file(path: Path) -> Lineage:
    """The lineage that a figure or a table of `predvar draw` holds, or else that of its run's records."""
    if not path.is_file():
        raise PredvarError(f"{path}: no such file")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic in (b"\x89PNG", b"%PDF"):
        return _embedded(path, _pdf_text if magic == b"%PDF" else _png_text)
    if path.suffix.lower().removeprefix(".") in COMMENTS and COMMENT.search(path.read_bytes()):
        return _embedded(path, _comment_text)
    for results in path.resolve().parents:
        if results.parent.name == "results" and (results / "records").is_dir():
            folder, key = RunFolder(results.name, results.parents[1]), path.resolve().relative_to(results).as_posix()
            return of_record(folder, matching_record(folder, key))
    raise PredvarError(f"{path}: holds no lineage, and lies in no run's folder under results/")


def _pdf_text(path: Path) -> str:
    from pypdf import PdfReader

    return str(dict(PdfReader(path).metadata or {})["/Keywords"])


def _png_text(path: Path) -> str:
    from PIL import Image

    with Image.open(path) as image:
        text = str(image.info[PNG_KEY])
    # The figures of version 0.2 and earlier hold plain JSON.
    return text if text.startswith("{") else _unpacked(text)


def _comment_text(path: Path) -> str:
    (lines,) = COMMENT.findall(path.read_bytes())
    return _unpacked(lines)


def _embedded(path: Path, read: Callable[[Path], str]) -> Lineage:
    try:
        fields = json.loads(read(path))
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


def summarise(lineage: Lineage) -> str:
    """All steps if they fit on a screen. Otherwise a line for each stage, and then what the steps have in common."""
    if len((whole := describe(lineage)).splitlines()) <= SCREEN_LINES:
        return whole
    steps, by_stage = lineage.steps, defaultdict(list)
    for step in steps:
        by_stage[step.stage].append(step)
    lines = []
    for stage, own in by_stage.items():
        key, sha = next(iter(own[0].outputs.items()))
        rest = f" and {len(own) - 1} more" if len(own) > 1 else f"  sha256 {sha[:16]}" if sha else ""
        lines.append(f"{stage}: {key}{rest}")
    commits = Counter(step.git.in_words() for step in steps)
    lines.append(some(f"{commit} ({counted(count, 'job')})" for commit, count in commits.most_common()))
    versions = {
        f"{name} {version}" for step in steps for name, version in step.packages.items() if name in MAIN_PACKAGES
    }
    lines.append(", ".join([*sorted({f"Python {step.python}" for step in steps}), *sorted(versions)]))
    if trained := by_stage.get("train"):
        lines.append(f"seed = {min(step.settings['seed'] for step in trained)}")
    sources = {f"{step.raw.set}, from {step.raw.origin}  sha256 {step.raw.sha256[:16]}" for step in steps if step.raw}
    room = SCREEN_LINES - len(lines) - 2
    lines += [f"raw data: {source}" for source in sorted(sources)[:room]]
    if len(sources) > room:
        lines.append(f"and {len(sources) - room} more")
    lines.append(f"`predvar trace --full` prints all {len(steps)} steps, with their settings and hashes.")
    return "\n".join(line if len(line) <= SCREEN_COLUMNS else line[: SCREEN_COLUMNS - 3] + "..." for line in lines)


def _facts(step: Step) -> Iterator[str]:
    yield step.git.in_words(40)
    yield f"code {step.code}"
    yield ", ".join(f"{name} {version}" for name, version in {"Python": step.python, **step.packages}.items())
    for key, value in flatten(step.settings).items():
        text = json.dumps(value, ensure_ascii=False)
        yield f"{key} = {text if len(text) <= 200 else text[:200] + ' ...'}"
    if raw := step.raw:
        yield f"raw data: {raw.count} file(s) from {raw.origin}; published as {', '.join(raw.published)}"
        yield from (f"  {name}  sha256 {sha}" for name, sha in (raw.files or {"all files": raw.sha256}).items())
