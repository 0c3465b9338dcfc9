"""From settings to jobs: what to build, what it costs, what is out of date, and running one. Never imports JAX."""
