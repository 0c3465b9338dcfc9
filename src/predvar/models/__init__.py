"""Flax modules and the draw of their initial weights."""
