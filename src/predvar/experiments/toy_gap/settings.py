"""The section `toy_gap` of the config."""

from predvar.experiments.sections import Ensemble, NetworkAtWidth, ToyEntry
from predvar.settings.data import Line, ToySet
from predvar.settings.fields import GridSide, Positive
from predvar.settings.gd import Descent, GdTraining


class Settings(ToyEntry, NetworkAtWidth):
    keeps_weights = False

    grid: GridSide = 121
    extent: Positive = 2.4
    descent: Descent = Descent()

    def resolve(self) -> dict[str, Ensemble]:
        training = GdTraining(network=self.network, descent=self.descent)
        return {self.network.kind: self.ensemble(ToySet(toy="gap"), training)}

    def points(self) -> Line:
        return Line(points=self.grid, extent=self.extent)

    def data_title(self) -> str:
        return "A sine with a gap, N = 6"
