"""An ensemble's metrics, from the scores that its replicates have kept."""

from dataclasses import replace

import numpy as np

from predvar.analysis import ood, scoring
from predvar.analysis.claims import NO_TOLERANCE, UNCONVERGED
from predvar.analysis.metrics import METRICS
from predvar.settings.members import TableSpec
from predvar.stages.score_files import Column, ReplicateScores
from predvar.stages.task import Task


class Replicates:
    """Those of one ensemble. `counts` are the columns that every row of its table has."""

    def __init__(self, spec: TableSpec, task: Task, name: str) -> None:
        self.each = [ReplicateScores.load(task.input(spec.scores[key])) for key in spec.replicates()[name]]
        self.seed, self.ensemble, self.ood = spec.seed, spec.ensembles[name], spec.sets[1:]
        self.counts = {"members": self.ensemble.members, "replicates": len(self.each)}

    def whole(self, width: int) -> dict[str, Column]:
        return self.each[0].whole(width, self.ensemble.members)

    def values(self, column: Column, key: str) -> np.ndarray:
        """Each replicate's scores on one set."""
        return np.stack([replicate.values[key][column] for replicate in self.each])

    def of_members(self, quantity: str, key: str) -> np.ndarray:
        """A value for each member of every replicate, or for none if the quantity does not apply."""
        return np.concatenate([replicate.members.get(quantity, {}).get(key, []) for replicate in self.each])

    def trained(self, model: str) -> dict[str, float]:
        """`counts`, and the columns that a model trained by descent or SGD adds. A `tolerance` of 0 is none."""
        unconverged = int(self.of_members("unconverged", model).sum())
        return self.counts | {"unconverged": unconverged, "tolerance": self._tolerance or 0.0}

    def cautions(self, *models: str) -> list[str]:
        """Those of a verdict that rests on these trained models."""
        if self._tolerance is None:
            loss = np.mean([self.of_members("loss", model) for model in models])
            return [f"{NO_TOLERANCE}: final loss {loss:.2g}"]
        return [UNCONVERGED] if any(self.of_members("unconverged", model).any() for model in models) else []

    @property
    def _tolerance(self) -> float | None:
        training = self.ensemble.training
        assert training.trainer == "gd" or training.trainer == "sgd"
        return training.descent.tolerance if training.trainer == "gd" else training.sgd.stops_at

    def measure(self, metric: str, column: Column, key: str) -> ood.Measured:
        """`accuracy` on `test`, or an OOD metric against the set `key`."""
        if metric == "accuracy":
            found = ood.over_replicates(
                np.mean, ([scoring.fixed(1.0 * r.correct[column])] for r in self.each), self.seed
            )
        else:
            pairs = ([scoring.fixed(r.values[points][column]) for points in ("test", key)] for r in self.each)
            found = ood.over_replicates(METRICS[metric], pairs, self.seed)
        return replace(found, left_out=np.stack([r.left_out[metric][key][column] for r in self.each]))
