"""A construction applied to a Flax model: `linen.py` for Linen modules, and `nnx.py` for NNX ones."""
