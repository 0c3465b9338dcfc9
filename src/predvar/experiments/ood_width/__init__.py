"""Each noise source as an OOD detector, against width."""
