"""An ensemble's metrics, from the scores that its replicates have kept."""

from dataclasses import replace

import numpy as np

from predvar.analysis import ood, scoring
from predvar.analysis.claims import NO_TOLERANCE, UNCONVERGED
from predvar.analysis.detectors import MEAN, Detector, detectors_of
from predvar.analysis.metrics import METRICS
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Results


class Replicates:
    """One ensemble's stored scores. `counts` are the columns that every row of its table has."""

    def __init__(self, spec: TableSpec, results: Results, name: str) -> None:
        self.scores = results[name]
        self.seed, self.ensemble, self.ood = spec.seed, spec.first_part(name), spec.sets[1:]
        self.counts = {"members": self.ensemble.members, "replicates": len(self.scores)}
        self._rows = [{detector: row for row, detector in enumerate(detectors_of(each))} for each in self.scores]

    def detectors(self, width: int | None = None) -> list[Detector]:
        """The scores from all members at one width, by default the largest, and those that need no members."""
        sizes = (width or self.ensemble.widths[-1], self.ensemble.members), (0, 0)
        return [each for each in self._rows[0] if (each.width, each.members) in sizes and each.role != MEAN]

    def classifies(self, detector: Detector) -> bool:
        """Whether it has an accuracy."""
        return detector in self._rows[0] and bool(self._stored("classifies", detector)[0])

    def _stored(self, variable: str, detector: Detector) -> np.ndarray:
        """A variable for one detector, with a first axis over the replicates."""
        pairs = zip(self.scores, self._rows, strict=True)
        return np.stack([scores[variable].isel(detector=rows[detector]).values for scores, rows in pairs])

    def values(self, detector: Detector, key: str) -> np.ndarray:
        """Each replicate's scores on one set."""
        return self._stored("score", detector)[:, self.scores[0]["set"].values == key]

    def of_members(self, variable: str, detector: Detector) -> np.ndarray:
        """A value for each replicate and member."""
        return self._stored(variable, detector)[..., : detector.members]

    def trained(self, detector: Detector) -> dict[str, float]:
        """`counts`, and the columns that a model trained by descent or SGD adds. A `tolerance` of 0 is none."""
        unconverged = int(self.of_members("unconverged", detector).sum())
        return self.counts | {"unconverged": unconverged, "tolerance": self._tolerance or 0.0}

    def cautions(self, *detectors: Detector) -> list[str]:
        """The cautions of a verdict that rests on these trained models."""
        if self._tolerance is None:
            loss = np.mean([self.of_members("final_loss", detector) for detector in detectors])
            return [f"{NO_TOLERANCE}: final loss {loss:.2g}"]
        return [UNCONVERGED] if any(self.of_members("unconverged", each).any() for each in detectors) else []

    @property
    def _tolerance(self) -> float | None:
        training = self.ensemble.training
        assert training.trainer == "gd" or training.trainer == "sgd"
        return training.descent.tolerance if training.trainer == "gd" else training.sgd.stops_at

    def mean_score(self, detector: Detector) -> ood.Measured:
        """The mean of its scores on `test`."""
        measured = ood.over_replicates(
            np.mean, ([scoring.fixed(row)] for row in self.values(detector, "test")), self.seed
        )
        return replace(measured, left_out=self.of_members("mean_left_out", detector))

    def measure(self, metric: str, detector: Detector, key: str) -> ood.Measured:
        """`accuracy` on `test`, or an OOD metric against the set `key`."""
        if metric == "accuracy":
            correct = ([scoring.fixed(1.0 * row)] for row in self._stored("correct", detector))
            measured = ood.over_replicates(np.mean, correct, self.seed)
            return replace(measured, left_out=self.of_members("accuracy_left_out", detector))
        pairs = zip(*(map(scoring.fixed, self.values(detector, points)) for points in ("test", key)), strict=True)
        measured = ood.over_replicates(METRICS[metric], pairs, self.seed)
        labels = self.scores[0].indexes
        place = labels["metric"].get_loc(metric), labels["against"].get_loc(key)
        return replace(measured, left_out=self.of_members("left_out", detector)[:, *place])
