"""Typed settings: the sections of a config file, and what each stage is told."""
