"""The ordinary ensemble, with both noise sources.

g = f(x, theta), trained from theta_m
"""

from predvar.ensembles.constructions.base import Construction, Draw

PLAIN = Construction("plain", start=Draw.MEMBER)
