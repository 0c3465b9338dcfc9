"""A regression on one input, with a gap in its data."""
