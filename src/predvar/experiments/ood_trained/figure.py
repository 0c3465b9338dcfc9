"""What removing a noise source does to ensembles trained by gradient descent."""

from predvar.plots.removal import draw
from predvar.plots.typeset import typeset

__all__ = ["draw", "typeset"]
