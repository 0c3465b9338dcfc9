"""A folder per kind of experiment. `kind.py` lists them, and says what one provides."""
