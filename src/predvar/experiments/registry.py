"""Every kind of experiment, in the order of the report."""

from predvar.experiments.kind import Kind

KINDS = [
    Kind("toy_variance"),
    Kind("toy_theory"),
    Kind("toy_trained"),
    Kind("toy_gap"),
    Kind("width_scaling"),
    Kind("ood_width"),
    Kind("survival"),
    Kind("erasure"),
    Kind("ood_trained"),
    Kind("ensemble_size", reuses="ood_trained"),
    Kind("ood_sgd"),
]
