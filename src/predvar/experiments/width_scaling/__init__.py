"""The five terms of the variance against width."""
