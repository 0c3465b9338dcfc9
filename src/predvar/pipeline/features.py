"""The jobs that put a pretrained network's features in place of an experiment's images."""

from pathlib import PurePosixPath

from predvar.choices.pretrained import PRETRAINED
from predvar.pipeline.job import Job
from predvar.settings.data import FeaturesSpec, Groups, SetPoints, Subset
from predvar.settings.fields import Amount
from predvar.store.hashing import of_json


class Features:
    """Redirects subsets of images to files of their features, and gathers in `jobs` those that make the files.

    Each subset has a file of its own, named after it, so that a further size or replicate leaves the others current.
    """

    def __init__(self, weights: Job) -> None:
        assert weights.raw_data
        self.network, self.weights = weights.raw_data.name, weights.key
        self.jobs: dict[str, Job] = {}

    def of_subset(self, subset: Subset) -> Subset:
        file = self._file(subset.file, subset.train, subset.groups, subset.skip)
        return subset.model_copy(update={"file": file, "skip": 0})

    def of_points(self, points: SetPoints, groups: Groups | None) -> SetPoints:
        file = self._file(points.file, points.test, groups if points.familiar else None)
        return points.model_copy(update={"file": file})

    def _file(self, images: str, count: Amount, groups: Groups | None, skip: int = 0) -> str:
        span = "all" if count == "all" else f"{skip}-{skip + count - 1}"
        among = f".classes-{of_json(groups)[:8]}" if groups else ""
        key = f"features/{self.network}/{PurePosixPath(images).stem}/{span}{among}.npz"
        self.jobs[key] = Job(
            stage="features",
            module="predvar.stages.features",
            variant=PRETRAINED[self.network].module,
            outputs=[key],
            inputs=[images, self.weights],
            spec=FeaturesSpec(
                network=self.network, weights=self.weights, file=images, count=count, groups=groups, skip=skip
            ),
        )
        return key
