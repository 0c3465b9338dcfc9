"""A module per trainer, each with the `train` and `predict` of `interface.Trainer`."""
