"""A folder per kind of experiment. `registry.py` lists them, and `kind.py` says what one provides."""
