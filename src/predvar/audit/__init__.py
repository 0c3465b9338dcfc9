"""Check a run, compare two, and publish one. Never imports JAX."""
