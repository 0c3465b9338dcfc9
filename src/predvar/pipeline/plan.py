"""Every job of a run: from prepare to plot for each experiment, then claims and report."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from predvar.experiments.experiment import Experiment, claim_rows, plot_spec
from predvar.experiments.sections import Data, DetectionEntry, Ensemble, ToyEntry
from predvar.pipeline.config.schema import Config
from predvar.pipeline.features import Features
from predvar.pipeline.inventory import prepare_jobs
from predvar.pipeline.job import Job, Stage
from predvar.pipeline.parts import Part, kept_parts, parts, replicate_name
from predvar.settings.data import WEIGHTS, Points, SetPoints, Subset, ToySet
from predvar.settings.fields import Section
from predvar.settings.linear import LinearTraining
from predvar.settings.members import Block, EnsembleSpec, Group, PredictSpec, ScoreSpec, TableSpec, TrainSpec
from predvar.settings.present import ClaimsSpec, FigureEntry, PlotSpec, ReportSpec
from predvar.store import records
from predvar.store.code import DATA
from predvar.store.folders import RunFolder
from predvar.trees import differences

SEEDS_APART = 2**64
"""Each replicate has a seed of its own, and with it its own members, shared draw and batches."""


class Plan:
    """`have(job)` says whether a prepare job's data can be had. What cannot is left out, never replaced."""

    def __init__(self, config: Config, folder: RunFolder, have: Callable[[Job], bool]) -> None:
        self.config, self.folder, self.have = config, folder, have
        self.experiments = config.experiments()
        self._folders = [folder, *([RunFolder(config.reuse, folder.root)] if config.reuse else [])]
        self._planned: dict[str, list[Job]] = {}

    @property
    def left_out(self) -> list[str]:
        """The experiments that were asked for, but lack their data."""
        return [name for name in self.experiments if self._planned.get(name) == []]

    def of_experiment(self, name: str) -> dict[str, Job]:
        """An experiment's jobs by key, each after those that it needs."""
        if name not in self._planned:
            self._planned[name] = list(self._experiment(self.experiments[name]))
        return {job.key: job for job in self._planned[name]}

    def jobs(self) -> dict[str, Job]:
        """The jobs of the whole run by key, each after those that it needs."""
        jobs = {key: job for name in self.experiments for key, job in self.of_experiment(name).items()}
        return jobs | {job.key: job for job in self.summaries()}

    def _experiment(self, experiment: Experiment) -> Iterator[Job]:
        wanted = prepare_jobs(self.config, experiment)
        # Ask about every set, so that one run lists all that is missing.
        prepared = {name: job for name, job in wanted.items() if self.have(job)}
        if not wanted.keys() - set(experiment.ood) <= prepared.keys():
            return
        if experiment.ood and prepared.keys().isdisjoint(experiment.ood):
            return
        yield from prepared.values()

        features = Features(prepared.pop(WEIGHTS)) if experiment.data and experiment.data.features else None
        later = list(self._from_data_to_figure(experiment, prepared, features))
        yield from features.jobs.values() if features else ()
        yield from later

    def _from_data_to_figure(
        self, experiment: Experiment, prepared: dict[str, Job], features: Features | None
    ) -> Iterator[Job]:
        points, groups, ensembles, scores = _points(experiment, prepared, features), {}, {}, {}
        home = experiment.trained_as.replace(".", "_")
        for label, ensemble in experiment.ensembles.items():
            replicates = []
            for replicate in range(ensemble.replicates):
                whole = TrainSpec(
                    key=experiment.trained_as,
                    data=_training_data(experiment, ensemble, prepared, replicate, features),
                    training=ensemble.training,
                    width=ensemble.widths[0],
                    seed=self.config.seed + replicate * SEEDS_APART,
                    members=(0, ensemble.members - 1),
                    evaluate=points["test"] if _predicts_in_training(experiment, ensemble) else None,
                )
                name = replicate_name(label, replicate)
                kept = kept_parts(self._folders, home, name, whole) if experiment.ood else ()
                of_replicate = parts(name, ensemble.training.constructions, ensemble.baselines, kept)
                for part in of_replicate:
                    ensembles[part.name], blocks = self._members(f"train/{home}/{part.name}", ensemble, whole, part)
                    for file, block in blocks.items():
                        yield _compute("train", [ensemble], [file], _files(whole.data, whole.evaluate), block)
                    if isinstance(entry := experiment.entry, DetectionEntry):
                        scores[part.name] = f"scores/{home}/{part.name}.npz"
                        score = ScoreSpec(
                            ensemble=ensembles[part.name],
                            sets={key: each for key, each in points.items() if isinstance(each, SetPoints)},
                            keep_predictions=entry.keep_predictions,
                            baselines=part.baselines,
                            with_members=bool(part.constructions),
                        )
                        outputs = [scores[part.name], f"predict/{home}/{part.name}/members.npz"]
                        inputs = [*_files(whole.data, *points.values()), *blocks]
                        yield _compute("score", [ensemble], outputs, inputs, score)
                replicates.append([part.name for part in of_replicate])
            groups[label] = Group(
                stem=ensemble.stem or label,
                constructions=list(ensemble.training.constructions),
                baselines=list(ensemble.baselines),
                replicates=replicates,
                drawn=ensemble.drawn,
            )
        trained, predictions = [block.file for each in ensembles.values() for block in each.blocks], {}
        if experiment.entry.keeps_weights and not scores:
            predictions["test"] = f"predict/{home}/test.npz"
            predict = PredictSpec(ensembles=ensembles, evaluate=points["test"])
            inputs = [*_files(whole.data, points["test"]), *trained]
            yield _compute("predict", list(experiment.ensembles.values()), [predictions["test"]], inputs, predict)
        table, evidence = f"tables/{experiment.name}.csv", f"evidence/{experiment.name}.json"
        yield Job(
            stage="decompose",
            module="predvar.stages.decompose",
            variant=experiment.kind.module("table"),
            outputs=[table, evidence],
            inputs=[*scores.values(), *predictions.values()] or trained,
            spec=TableSpec(
                ensembles=ensembles,
                groups=groups,
                seed=self.config.seed,
                evaluate=points["test"],
                predictions=predictions,
                scores=scores,
                sets=list(points) if scores else [],
            ),
        )
        yield Job(
            stage="plot",
            module="predvar.stages.plot",
            variant=experiment.kind.module("figure"),
            outputs=experiment.figure_outputs,
            inputs=[table, evidence],
            spec=plot_spec(experiment, [name for name in experiment.ood if name in prepared], self.config.plot),
        )

    def _members(
        self, folder: str, ensemble: Ensemble, whole: TrainSpec, part: Part
    ) -> tuple[EnsembleSpec, dict[str, TrainSpec]]:
        """The members of one part of a replicate, and the spec of each of their train jobs by its file."""
        training = whole.training
        if part.constructions and part.constructions != training.constructions:
            training = training.model_copy(update={"constructions": part.constructions})
        blocks = {}
        if part.constructions and training.trainer != "expansion":
            blocks = dict(self._blocks(folder, ensemble, whole.model_copy(update={"training": training})))
        members = EnsembleSpec(
            data=whole.data,
            training=training,
            widths=ensemble.widths,
            members=ensemble.members,
            seed=whole.seed,
            blocks=[Block(file=file, width=block.width, members=block.members) for file, block in blocks.items()],
            swept=dict(ensemble.swept),
        )
        return members, blocks

    def _blocks(self, folder: str, ensemble: Ensemble, spec: TrainSpec) -> Iterator[tuple[str, TrainSpec]]:
        """Each block's file and spec. Finished blocks keep their bounds, so a new block size retrains nothing."""
        for width in ensemble.widths:
            stem, whole = f"{folder}/h{width}", spec.model_copy(update={"width": width})
            finished, first = list(self._finished(stem, whole)), 0
            while first < ensemble.members:
                usual = min((first // ensemble.block + 1) * ensemble.block, ensemble.members) - 1
                last = max((b for a, b in finished if a == first and b < ensemble.members), default=usual)
                yield f"{stem}/members-{first}-{last}.npz", whole.model_copy(update={"members": (first, last)})
                first = last + 1

    def _finished(self, stem: str, spec: TrainSpec) -> Iterator[tuple[int, int]]:
        """The bounds of each recorded block that differs from `spec` in nothing else."""
        for path in (path for folder in self._folders for path in (folder.records / stem).glob("*.json")):
            with suppress(records.CorruptRecord):
                record = records.read(path)
                if record and set(differences(spec.plain(), record.settings)) <= {"members"}:
                    yield TrainSpec.model_validate(record.settings).members

    def summaries(self, unbuilt: Collection[str] = ()) -> Iterator[Job]:
        """The claims, and then the report. The rows of `unbuilt` experiments stay in both, as not run."""
        built = [name for name in self.experiments if name not in unbuilt]
        jobs = {key: job for name in built for key, job in self.of_experiment(name).items()}
        tests = [test for experiment in self.experiments.values() for test in claim_rows(experiment)]
        claims = sorted(dict.fromkeys(claim for claim, _ in tests), key=lambda claim: claim.position)
        yield Job(
            stage="claims",
            module="predvar.stages.claims",
            outputs=["claims.csv", "conclusions.csv"],
            inputs=[job.outputs[1] for job in jobs.values() if job.stage == "decompose"],
            spec=ClaimsSpec(claims=claims, rows=[row for _, row in tests]),
        )

        figures, inputs = {}, ["claims.csv", "conclusions.csv"]
        for job in jobs.values():
            if isinstance(plot := job.spec, PlotSpec):
                experiment = self.experiments[plot.name]
                inputs += [job.key, job.inputs[0]]
                figures[plot.name] = FigureEntry(
                    caption=experiment.kind.caption, line=plot.line, lacks=plot.lacks, settings=experiment.entry.plain()
                )
        yield Job(
            stage="report",
            module="predvar.stages.report",
            files=("stages/report.html.j2",),
            outputs=["report.html"],
            inputs=inputs,
            spec=ReportSpec(
                run=self.config.run,
                preset=self.config.preset,
                seed=self.config.seed,
                claims=claims,
                figures=figures,
                left_out=self.left_out,
                unbuilt=tuple(unbuilt),
            ),
        )


def _points(experiment: Experiment, prepared: dict[str, Job], features: Features | None) -> dict[str, Points]:
    """Where the members are evaluated: at `test`, and on each OOD set."""
    if isinstance(experiment.entry, ToyEntry):
        return {"test": experiment.entry.points()}
    assert experiment.data
    points: dict[str, Points] = {}
    for name in (name for name in prepared if name != "train"):
        images = SetPoints(file=prepared[name].key, test=experiment.data.test, familiar=name == "test")
        points[name] = features.of_points(images, experiment.groups(experiment.data)) if features else images
    return points


def _predicts_in_training(experiment: Experiment, ensemble: Ensemble) -> bool:
    """Drawing a linear member's weights for images costs more than all else, so with one set it is done once."""
    linear_on_one_set = isinstance(ensemble.training, LinearTraining) and bool(experiment.data) and not experiment.ood
    return linear_on_one_set or not experiment.entry.keeps_weights


def _training_data(
    experiment: Experiment, ensemble: Ensemble, prepared: dict[str, Job], replicate: int, features: Features | None
) -> Subset | ToySet:
    data = ensemble.data
    if not isinstance(data, Data):
        return data
    skip = replicate * data.train if ensemble.fresh_data and data.train != "all" else 0
    groups = experiment.groups(data)
    subset = Subset(
        file=prepared["train"].key, train=data.train, groups=groups, standardise=data.standardise, skip=skip
    )
    return features.of_subset(subset) if features else subset


def _files(*specs: Subset | ToySet | Points | None) -> list[str]:
    """The prepared sets that these read."""
    return [spec.file for spec in specs if isinstance(spec, Subset | SetPoints)]


def _compute(stage: Stage, ensembles: list[Ensemble], outputs: list[str], inputs: list[str], spec: Section) -> Job:
    """A job that computes with the networks of these ensembles, which have one trainer."""
    ensemble, network = ensembles[0], ensembles[0].training.network
    data = [DATA + file for file in getattr(network, "files", None) or ()]
    return Job(
        stage=stage,
        module=f"predvar.stages.{stage}",
        variant=f"predvar.stages.trainers.{ensemble.training.trainer}",
        networks=tuple(sorted({each.training.network.architecture.module.partition(":")[0] for each in ensembles})),
        files=(network.file, *data) if network.file else (),
        shares_data=ensemble.replicates > 1 and not ensemble.fresh_data,
        outputs=outputs,
        inputs=inputs,
        spec=spec,
    )
