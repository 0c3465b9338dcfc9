"""A run's files: where they lie, how they are written, and the records of what made them. Never imports JAX."""
