"""One module per figure, from its table to a Figure. Never imports JAX."""
