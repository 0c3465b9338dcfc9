"""What made each output, and whether it still holds. Never imports JAX."""
