"""One ensemble, from the linear theory to everyday practice, one change at a time."""
