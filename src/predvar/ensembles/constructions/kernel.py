"""Kernel noise alone: members all start as the zero function, and each has its own kernel.

g = f(x, theta) - f(x, theta_m), trained from theta_m
"""

from predvar.ensembles.constructions.base import Construction, Draw, Frozen

KERNEL = Construction("c", start=Draw.MEMBER, frozen=(Frozen(Draw.MEMBER, -1),))
