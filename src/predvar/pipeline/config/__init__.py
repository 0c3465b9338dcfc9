"""From presets, config files and `--config` to the checked settings of a whole run."""
