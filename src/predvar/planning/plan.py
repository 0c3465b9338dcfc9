"""Every job of a run: prepare, train, predict, decompose and plot for each experiment, then claims and report."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from predvar.config import TOYS, Config
from predvar.folders import RunFolder
from predvar.job import Job
from predvar.planning import claim_rows, describe
from predvar.planning.experiments import Experiment, experiments
from predvar.planning.sets import prepare_job
from predvar.provenance import records
from predvar.wording import differences

TRAINERS = {"toy_trained": "gd", "survival": "gd", "ood_trained": "gd", "ood_sgd": "sgd"}
"""Other kinds are trained linearly."""

PREDICT_IN_TRAINING = ("toy_trained", "survival")
"""These keep no weights, so their training jobs make the predictions too."""


class Plan:
    """`have(job)` says whether a prepare job's data can be had. What cannot is left out, never replaced."""

    def __init__(self, config: Config, folder: RunFolder, have: Callable[[Job], bool]) -> None:
        self.config, self.folder, self.have = config, folder, have
        self.experiments = experiments(config)
        self.left_out: list[str] = []

    def jobs(self, names: Iterable[str] | None = None) -> dict[str, Job]:
        """The jobs of the named experiments or of the whole run, by key, each after those it needs."""
        jobs = {job.key: job for name in names or self.experiments for job in self._experiment(self.experiments[name])}
        return jobs if names else jobs | {job.key: job for job in self._summaries(jobs)}

    def _experiment(self, experiment: Experiment) -> Iterator[Job]:
        prepared = self._prepared(experiment)
        if prepared is None:
            self.left_out.append(experiment.name)
            return
        yield from prepared.values()
        trainer = TRAINERS.get(experiment.kind, "linear")
        evaluations = self._evaluations(experiment, prepared)
        ensembles = {name: self._ensemble(experiment, name, prepared) for name in experiment.ensembles}
        training_set = [prepared["train"].key] if prepared else []

        blocks = []
        for name, ensemble in ensembles.items():
            extra: dict[str, Any] = {"expand": experiment.kind in ("width_scaling", "toy_theory")}
            inputs = training_set
            if trainer != "linear":
                extra = {"key": experiment.key} | experiment.entry.model_dump(include={"descent", "sgd"})
            if experiment.kind in PREDICT_IN_TRAINING:
                extra |= {"evaluate": evaluations["test"], "survival": experiment.kind == "survival"}
                inputs = [job.key for job in prepared.values()]
            for width in ensemble["widths"]:
                shared = {field: ensemble[field] for field in ("data", "network")}
                shared |= {"width": width, "seed": self.config.seed} | extra
                for key, members in self._blocks(experiment, name, shared):
                    settings = shared | {"members": members}
                    blocks.append({"file": key, "ensemble": name, "width": width, "members": members})
                    yield Job("train", [f"predvar.stages.train_{trainer}"], [key], inputs, settings)

        common = {"ensembles": ensembles, "seed": self.config.seed}
        trained = [block["file"] for block in blocks]
        if experiment.kind in PREDICT_IN_TRAINING:
            table, inputs = {"blocks": blocks, "evaluate": evaluations["test"]}, trained
        else:
            predictions = {name: f"predict/{experiment.name}/{name}.npz" for name in evaluations}
            for name, evaluate in evaluations.items():
                settings = common | {"blocks": blocks, "evaluate": evaluate}
                inputs = [*training_set, *([prepared[name].key] if prepared else []), *trained]
                yield Job("predict", [f"predvar.stages.predict_{trainer}"], [predictions[name]], inputs, settings)
            table, inputs = {"predictions": predictions, "evaluate": evaluations["test"]}, list(predictions.values())
        outputs = [f"tables/{experiment.name}.csv", f"evidence/{experiment.name}.json"]
        yield Job("decompose", [f"predvar.stages.tables.{experiment.kind}"], outputs, inputs, common | table)
        yield self._plot(experiment, outputs[0], prepared)

    def _prepared(self, experiment: Experiment) -> dict[str, Job] | None:
        """The prepare jobs of `train`, `test` and each OOD set that is there; None if too little is."""
        if experiment.kind in TOYS:
            return {}
        name = experiment.entry.data.name
        jobs = {split: prepare_job(self.config, name, split, name) for split in ("train", "test")}
        # Ask about every set, so that one run lists all that is missing.
        trainable = [self.have(job) for job in jobs.values()] == [True, True]
        ood = {other: prepare_job(self.config, other, "test", name) for other in experiment.ood}
        ood = {other: job for other, job in ood.items() if self.have(job)}
        return jobs | ood if trainable and (ood or not experiment.ood) else None

    def _ensemble(self, experiment: Experiment, name: str, prepared: dict[str, Job]) -> dict[str, Any]:
        ensemble = experiment.ensembles[name]
        data: dict[str, Any] = {"toy": name if experiment.kind == "toy_theory" else "star"}
        if prepared:
            data = {
                "file": prepared["train"].key,
                "train": experiment.train_size(name),
                "groups": experiment.groups(self.config),
                "standardise": experiment.entry.data.standardise,
            }
        network = ensemble.network.model_dump(exclude={"stride"} if ensemble.network.kind != "cnn" else None)
        return {"data": data, "network": network, "widths": ensemble.widths, "members": ensemble.members}

    def _evaluations(self, experiment: Experiment, prepared: dict[str, Job]) -> dict[str, dict[str, Any]]:
        if not prepared:
            return {"test": experiment.entry.model_dump(include={"grid", "extent", "probes", "radius"})}
        return {
            name: {"file": job.key, "test": experiment.entry.data.test, "familiar": name == "test"}
            for name, job in prepared.items()
            if name != "train"
        }

    def _blocks(self, experiment: Experiment, name: str, settings: dict[str, Any]) -> Iterator[tuple[str, list[int]]]:
        """Each block's file, and its first and last member.

        Finished blocks keep their bounds, so more members or another block size retrain nothing.
        """
        ensemble, stem = experiment.ensembles[name], f"train/{experiment.name}/{name}/h{settings['width']}"
        existing = []
        for path in (self.folder.records / stem).glob("*.json"):
            with suppress(records.CorruptRecord):
                recorded = (records.read(path) or {})["settings"]
                if differences(settings, recorded) == ["members"]:
                    existing.append(recorded["members"])
        first = 0
        while first < ensemble.members:
            usual = min((first // ensemble.block + 1) * ensemble.block, ensemble.members) - 1
            last = max((b for a, b in existing if a == first <= b < ensemble.members), default=usual)
            yield f"{stem}/members-{first}-{last}.npz", [first, last]
            first = last + 1

    def _plot(self, experiment: Experiment, table: str, prepared: dict[str, Job]) -> Job:
        sets = {name: self.config.title(name) for name in experiment.ood if name in prepared}
        settings = {
            "name": experiment.name,
            "kind": experiment.kind,
            "line": describe.line(self.config, experiment),
            "ensembles": {name: describe.network(ensemble) for name, ensemble in experiment.ensembles.items()},
            "sets": {"test": self.config.title(experiment.entry.data.name)} | sets if sets else {},
            "lacks": [self.config.title(name) for name in experiment.ood if name not in prepared],
            "plot": self.config.plot.model_dump(),
        }
        code = ["predvar.stages.plot", f"predvar.plots.{experiment.kind}"]
        return Job("plot", code, experiment.figure_outputs, [table], settings)

    def _summaries(self, jobs: dict[str, Job]) -> Iterator[Job]:
        rows = [row for experiment in self.experiments.values() for row in claim_rows.rows(self.config, experiment)]
        evidence = [job.outputs[1] for job in jobs.values() if job.stage == "decompose"]
        yield Job("claims", ["predvar.stages.claims"], ["claims.csv"], evidence, {"rows": rows})

        plots = [job for job in jobs.values() if job.stage == "plot"]
        figures = {
            job.settings["name"]: {
                "caption": describe.caption(job.settings["kind"]),
                "line": job.settings["line"],
                "lacks": job.settings["lacks"],
                "settings": self.experiments[job.settings["name"]].entry.model_dump(mode="json", exclude_none=True),
            }
            for job in plots
        }
        settings = {
            "preset": self.config.preset,
            "seed": self.config.seed,
            "figures": figures,
            "left_out": self.left_out,
        }
        inputs = ["claims.csv", *(key for job in plots for key in (job.key, *job.inputs))]
        yield Job("report", ["predvar.stages.report", "stages/report.html.j2"], ["report.html"], inputs, settings)
