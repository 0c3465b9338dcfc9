"""The tables of what a config file can name: activations, constructions, losses and networks. Never imports JAX."""
