"""Every job of a run: from prepare to plot for each experiment, then claims and report."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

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


class Replicate(NamedTuple):
    """By the name of each of its parts: the `members`, and the file of their `scores`. `jobs` make both."""

    members: dict[str, EnsembleSpec]
    scores: dict[str, str]
    jobs: list[Job]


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
        points = _points(experiment, prepared, features)
        replicates = {
            label: [
                self._replicate(experiment, label, number, data, points)
                for number, data in enumerate(_training_sets(experiment, ensemble, prepared, features))
            ]
            for label, ensemble in experiment.ensembles.items()
        }
        yield from features.jobs.values() if features else ()
        yield from self._up_to_table(experiment, replicates, points)
        yield Job(
            stage="plot",
            module="predvar.stages.plot",
            variant=experiment.kind.module("figure"),
            outputs=experiment.figure_outputs,
            inputs=_table_files(experiment),
            spec=plot_spec(experiment, [name for name in experiment.ood if name in prepared], self.config.plot),
        )

    def _replicate(
        self, experiment: Experiment, label: str, number: int, data: Subset | ToySet, points: dict[str, Points]
    ) -> Replicate:
        """One replicate of the ensemble `label`, in as many parts as the scores that are already kept call for."""
        ensemble, home, name = experiment.ensembles[label], _home(experiment), replicate_name(label, number)
        whole = TrainSpec(
            key=experiment.trained_as,
            data=data,
            training=ensemble.training,
            width=ensemble.widths[0],
            seed=self.config.seed + number * SEEDS_APART,
            members=(0, ensemble.members - 1),
            evaluate=points["test"] if _predicts_in_training(experiment, ensemble) else None,
        )
        kept = kept_parts(self._folders, home, name, whole) if experiment.ood else ()
        replicate = Replicate({}, {}, [])
        for part in parts(name, ensemble.training.constructions, ensemble.baselines, kept):
            members, blocks = self._members(f"train/{home}/{part.name}", ensemble, whole, part)
            replicate.members[part.name] = members
            for file, block in blocks.items():
                replicate.jobs.append(_compute("train", [ensemble], [file], _files(data, whole.evaluate), block))
            if isinstance(experiment.entry, DetectionEntry):
                score = ScoreSpec(
                    ensemble=members,
                    sets={key: each for key, each in points.items() if isinstance(each, SetPoints)},
                    keep_predictions=experiment.entry.keep_predictions,
                    baselines=part.baselines,
                    with_members=bool(part.constructions),
                )
                outputs = [f"scores/{home}/{part.name}.npz", f"predict/{home}/{part.name}/members.npz"]
                inputs = [*_files(data, *points.values()), *blocks]
                replicate.scores[part.name] = outputs[0]
                replicate.jobs.append(_compute("score", [ensemble], outputs, inputs, score))
        return replicate

    def _up_to_table(
        self, experiment: Experiment, replicates: dict[str, list[Replicate]], points: dict[str, Points]
    ) -> Iterator[Job]:
        """The jobs of each ensemble's replicates, any that evaluates them all, and the one that tabulates them."""
        ensembles, scores, predictions = dict[str, EnsembleSpec](), dict[str, str](), {}
        for replicate in chain.from_iterable(replicates.values()):
            yield from replicate.jobs
            ensembles |= replicate.members
            scores |= replicate.scores
        trained = [block.file for each in ensembles.values() for block in each.blocks]
        if experiment.entry.keeps_weights and not scores:
            predictions["test"] = f"predict/{_home(experiment)}/test.npz"
            predict = PredictSpec(ensembles=ensembles, evaluate=points["test"])
            # The ensembles of one experiment take their subsets from one file.
            inputs = [*_files(next(iter(ensembles.values())).data, points["test"]), *trained]
            yield _compute("predict", list(experiment.ensembles.values()), [predictions["test"]], inputs, predict)
        groups = {
            label: Group(
                stem=ensemble.stem or label,
                constructions=list(ensemble.training.constructions),
                baselines=list(ensemble.baselines),
                replicates=[list(replicate.members) for replicate in replicates[label]],
                drawn=ensemble.drawn,
            )
            for label, ensemble in experiment.ensembles.items()
        }
        yield Job(
            stage="decompose",
            module="predvar.stages.decompose",
            variant=experiment.kind.module("table"),
            outputs=_table_files(experiment),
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


def _training_sets(
    experiment: Experiment, ensemble: Ensemble, prepared: dict[str, Job], features: Features | None
) -> list[Subset | ToySet]:
    """What each replicate trains on."""
    data = ensemble.data
    if not isinstance(data, Data):
        return [data] * ensemble.replicates
    first = Subset(
        file=prepared["train"].key, train=data.train, groups=experiment.groups(data), standardise=data.standardise
    )
    apart = data.train if ensemble.fresh_data and data.train != "all" else 0
    subsets = [first.model_copy(update={"skip": number * apart}) for number in range(ensemble.replicates)]
    return [features.of_subset(subset) if features else subset for subset in subsets]


def _home(experiment: Experiment) -> str:
    """The folder of its members and scores, which two experiments share if they show the same members."""
    return experiment.trained_as.replace(".", "_")


def _table_files(experiment: Experiment) -> list[str]:
    return [f"tables/{experiment.name}.csv", f"evidence/{experiment.name}.json"]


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
