"""The settings that maps of the plane share."""

import math
import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from predvar.data import toy
from predvar.experiments.sections import ToyEntry
from predvar.settings.data import Grid, OwnPoints, ToySet
from predvar.settings.fields import GridSide, Positive

MOST_POINTS = 1000


def _known(name: str) -> str:
    if not re.fullmatch(r"ring|star|random([1-9]\d{0,5})?", name):
        raise ValueError("should be ring, star, or a random set such as random or random2")
    return name


def _name_or_points(value: Any) -> Any:
    if isinstance(value, str):
        return _known(value)
    if not isinstance(value, list) or not 0 < len(value) <= MOST_POINTS:
        raise ValueError(f"should name a set, or list from 1 to {MOST_POINTS} points as [x1, x2, target]")
    points = [_point(number, row) for number, row in enumerate(value, 1)]
    if len({point[:2] for point in points}) < len(points):
        raise ValueError("holds a point twice")
    if not any(target for _, _, target in points):
        raise ValueError("needs a target other than 0, or there is no kernel noise to show")
    return points


def _point(number: int, row: Any) -> tuple[float, float, float]:
    try:
        x1, x2, target = map(float, row if isinstance(row, list | tuple) else ())
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"point {number} should be three numbers, [x1, x2, target]") from None
    if not all(map(math.isfinite, (x1, x2, target))):
        raise ValueError(f"point {number} should be finite")
    return x1, x2, target


SetName = Annotated[str, AfterValidator(_known)]


class MapEntry(ToyEntry):
    data: Annotated[str | OwnPoints, BeforeValidator(_name_or_points)] = "ring"
    grid: GridSide = 41
    extent: Positive = 6.0

    @property
    def training_set(self) -> ToySet:
        return ToySet(toy=self.data)

    def points(self) -> Grid:
        return Grid(grid=self.grid, extent=self.extent, cut=self.training_set)

    def data_title(self) -> str:
        return f"{self.training_set.title.capitalize()}, N = {len(toy.training_set(self.data)[0])}"

    @model_validator(mode="after")
    def _on_the_map(self) -> Self:
        if not isinstance(self.data, str):
            farthest = max(math.hypot(x1, x2) for x1, x2, _ in self.data)
            if farthest > self.extent:
                raise ValueError(f"a point lies {farthest:.4g} from the origin, off the map, so raise `extent`")
        return self
