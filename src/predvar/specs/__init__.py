"""Typed values: the sections that settings are made of, and what each stage is told. Never imports JAX."""
