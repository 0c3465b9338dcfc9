"""A prepared set: all of a split's examples in content order, so that every subset is a prefix."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from predvar.data.own.examples import Layout
from predvar.data.subsets import content_order, eligible
from predvar.settings.data import Groups, Subset
from predvar.settings.fields import Amount
from predvar.store import arrays


class PreparedSet(NamedTuple):
    """`y` is class labels of shape (N,), or regression targets of shape (N, C)."""

    x: np.ndarray
    y: np.ndarray
    layout: Layout
    rows: np.ndarray | None
    """Each example's place in its source: an index, a line number or an image's path. Older files lack them."""

    @property
    def labels(self) -> np.ndarray:
        """Regression data counts as one class."""
        return self.y if self.y.ndim == 1 else np.zeros(len(self.y), np.int64)

    def take(self, indices: np.ndarray) -> "PreparedSet":
        return PreparedSet(
            self.x[indices], self.y[indices], self.layout, None if self.rows is None else self.rows[indices]
        )

    def subset(self, count: Amount, groups: Groups | None, skip: int = 0) -> "PreparedSet":
        """The first `count` examples of the groups' classes, after `skip` of them."""
        return self.take(eligible(self.labels, groups)[skip : None if count == "all" else skip + count])

    def training_subset(self, data: Subset) -> "PreparedSet":
        return self.subset(data.train, data.groups, data.skip)

    def ordered(self) -> "PreparedSet":
        return self.take(content_order(self.x, self.labels))


def numbered(shape: tuple[int, ...], classes: int) -> Layout:
    """The layout of a built-in set."""
    return Layout(shape, classes=tuple(map(str, range(classes))))


def save(path: Path, data_set: PreparedSet) -> None:
    arrays.save(path, {"x": data_set.x, "y": data_set.y, "layout": data_set.layout.to_json(), "rows": data_set.rows})


def load(path: Path) -> PreparedSet:
    tree = arrays.load(path)
    return PreparedSet(tree["x"], tree["y"], Layout.from_json(str(tree["layout"])), tree.get("rows"))
