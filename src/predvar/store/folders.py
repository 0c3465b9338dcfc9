"""Where things are, and how a file is written so that no reader sees half of it."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from predvar.errors import PredvarError
from predvar.wording import suggestion

PACKAGE = Path(__file__).resolve().parents[1]
WORKFLOW = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
"""The folder of the Snakefile and the presets: inside an installed package, or the checkout."""

SCRATCH = Path(".snakemake/predvar")
REFERENCE = "reference"
STUDY = f"{REFERENCE}-study"
SEAL = "config.yaml"
"""Only a published run has a record for this file. Its input is the report, so every other record hangs from it."""
PARTIAL = ".partial"


@dataclass(frozen=True)
class RunFolder:
    """The files of one run. A *key* names one of them without the run, such as `tables/toy_variance.csv`."""

    name: str
    root: Path = Path()

    @property
    def is_published(self) -> bool:
        """Such a run is a copy of a finished one, and is never built in place."""
        return self.name.lower() in (REFERENCE, STUDY) or self.record(SEAL).exists()

    @property
    def results(self) -> Path:
        return self.root / "results" / self.name

    @property
    def figures(self) -> Path:
        return self.root / "figures" / self.name

    @property
    def config(self) -> Path:
        return self.results / "config.yaml"

    @property
    def records(self) -> Path:
        return self.results / "records"

    def path(self, key: str) -> Path:
        return self.figures / key.removeprefix("figures/") if key.startswith("figures/") else self.results / key

    def key(self, path: Path) -> str | None:
        """The inverse of `path`. None for a file outside this run."""
        for folder, prefix in ((self.figures, "figures/"), (self.results, "")):
            if path.resolve().is_relative_to(folder.resolve()):
                return prefix + path.resolve().relative_to(folder.resolve()).as_posix()
        return None

    def record(self, key: str) -> Path:
        """The record of the job whose first output is `key`."""
        return self.records / f"{key}.json"

    def job_file(self, key: str) -> Path:
        """That job's settings, which its command reads."""
        return self.results / "jobs" / f"{key}.json"

    def log(self, key: str) -> Path:
        """What that job printed."""
        return self.results / "logs" / f"{key}.log"


def run_names(root: Path = Path()) -> list[str]:
    """The runs in a folder."""
    return sorted({path.parent.name for name in ("config.yaml", "records") for path in root.glob(f"results/*/{name}")})


DEFAULT_RUN_HELP = f"unless given: `default`, or your only run, or `{STUDY}`"


def default_run(root: Path = Path()) -> str:
    """The run that is meant where none is named: `default`, or else the user's only run, or else the study."""
    names = run_names(root)
    own = [name for name in names if not RunFolder(name, root).is_published]
    if "default" in own or not names:
        return "default"
    if not own and (published := [name for name in (STUDY, REFERENCE) if name in names]):
        return published[0]
    if len(choices := own or names) > 1:
        raise PredvarError(f"choose a run with --run: {', '.join(names)}")
    return choices[0]


def existing_run(name: str, root: Path = Path()) -> RunFolder:
    """A run that a user named, which has to be there."""
    folder = RunFolder(name, root)
    if name and folder.results.is_dir():
        return folder
    if names := run_names(root):
        raise PredvarError(f"there is no run {name!r} in {folder.root / 'results'}; {suggestion(name, names)}")
    raise PredvarError(f"there is no run {name!r} in {folder.root / 'results'}, nor any other")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A unique temporary name, which becomes `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex}{PARTIAL}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Replace a file whole, unless it already holds `text`."""
    if not path.is_file() or path.read_bytes() != text.encode():
        with replacing(path) as temporary:
            temporary.write_bytes(text.encode())
