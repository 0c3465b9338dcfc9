"""Data sets: where they come from, how their files are read, and which examples are used."""
