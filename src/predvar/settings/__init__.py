"""The schema of a run's settings, the presets, and the settings that a run stores."""
