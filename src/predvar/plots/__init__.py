"""The style, and the panels that figures share. Never imports JAX."""
