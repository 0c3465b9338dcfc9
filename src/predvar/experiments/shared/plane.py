"""The settings that maps of the plane share."""

from typing import Annotated

from pydantic import Field

from predvar.experiments.sections import ToyEntry
from predvar.specs.data import Grid
from predvar.specs.fields import Positive, Whole


class MapEntry(ToyEntry):
    grid: Annotated[Whole, Field(ge=2)] = 41
    extent: Positive = 6.0

    def points(self) -> Grid:
        return Grid(grid=self.grid, extent=self.extent)

    def data_title(self) -> str:
        return "The star, N = 12"
