"""From settings to jobs: what to build, what it costs, and what is out of date. Never imports JAX."""
