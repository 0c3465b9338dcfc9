"""Whether kernel noise survives training."""
