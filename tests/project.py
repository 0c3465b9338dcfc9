"""A scratch checkout, driven through its commands as a user would."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml

ROOT = Path(__file__).resolve().parents[1]
QUICK = ("--config", "preset=quick")
IGNORED = shutil.ignore_patterns(".snakemake")


class Project:
    def __init__(self, root):
        self.root, self.data = root, root / "data"

    def create(self):
        for folder in ("config", "profiles", "src", "workflow"):
            shutil.copytree(ROOT / folder, self.root / folder)
        shutil.copy(ROOT / "Snakefile", self.root)
        self.data.mkdir()
        return self

    def copy(self, root):
        shutil.copytree(self.root, root, ignore=IGNORED)
        return Project(root)

    def start(self, *command, **options):
        environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(self.root / "src"),
            "PREDVAR_DATA": str(self.data),
        }
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        environment |= options.pop("env", {})
        return subprocess.Popen(command, env=environment, **{"cwd": self.root} | streams | options)

    def run(self, *command, check=True, **options):
        process = self.start(*command, **options)
        output = process.communicate()[0]
        assert not check or process.returncode == 0, output
        return subprocess.CompletedProcess(command, process.returncode, output)

    def snakemake(self, *arguments, **options):
        return self.run("snakemake", *arguments, **options)

    def scheduled(self, *arguments, **options):
        """The keys of the jobs that a dry run lists."""
        return jobs(self.snakemake("-n", *(arguments or QUICK), **options).stdout)

    def audit(self, *arguments):
        done = self.run("predvar", "audit", "--json", *arguments, check=False)
        report = json.loads(done.stdout)
        assert done.returncode == (0 if report["ok"] else 1)
        return report

    def path(self, key, run="quick"):
        top, _, rest = key.partition("/")
        return self.root / "figures" / run / rest if top == "figures" else self.root / "results" / run / key

    def table(self, name, run="quick"):
        return pd.read_csv(self.path(f"tables/{name}.csv", run))

    def edit(self, file, old, new):
        path = self.root / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def config(self, **settings):
        (self.root / "my.yaml").write_text(yaml.safe_dump({"preset": "quick"} | settings))
        return "--configfile", "my.yaml"

    def outputs(self, run="quick"):
        """The bytes of every table and figure."""
        files = [*self.path("figures/", run).iterdir(), *self.path("tables", run).iterdir()]
        return {file.name: file.read_bytes() for file in files}


def jobs(output):
    found = re.findall(r"^Job \d+: \w+ (?:results/|(figures/))[^/]+/(\S+)$", output, re.MULTILINE)
    return set(map("".join, found))
