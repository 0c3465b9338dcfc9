"""Empirical and infinite-width kernels, and the solvers that invert them."""
