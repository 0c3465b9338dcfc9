"""The randomised-prior ensemble: both noise sources, and more functional noise from a second draw theta_p.

g = f(x, theta) + f(x, theta_p), trained from theta_m
"""

from predvar.ensembles.constructions.base import Construction, Draw, Frozen

PRIOR = Construction("prior", start=Draw.MEMBER, frozen=(Frozen(Draw.PRIOR, 1),))
