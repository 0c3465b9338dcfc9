"""What training erases of a finer description of the variance."""
