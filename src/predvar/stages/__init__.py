"""A module per stage, whose `run(spec, task)` reads files, calls the numerical code and writes files."""
