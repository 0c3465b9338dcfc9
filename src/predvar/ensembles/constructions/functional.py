"""Functional noise alone: members share their kernel, and each starts as its own function.

g = f(x, theta) - f(x, theta_s) + f(x, theta_m), trained from theta_s
"""

from predvar.ensembles.constructions.base import Construction, Draw, Frozen

FUNCTIONAL = Construction("a", start=Draw.SHARED, frozen=(Frozen(Draw.SHARED, -1), Frozen(Draw.MEMBER, 1)))
