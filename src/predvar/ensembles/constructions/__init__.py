"""The ways to build a member, for any trainer: a module each. `base.Construction` is their interface."""

from predvar.ensembles.constructions.functional import FUNCTIONAL
from predvar.ensembles.constructions.kernel import KERNEL
from predvar.ensembles.constructions.plain import PLAIN
from predvar.ensembles.constructions.prior import PRIOR

CONSTRUCTIONS = {construction.name: construction for construction in (PLAIN, FUNCTIONAL, KERNEL, PRIOR)}
