"""An example of a kind of experiment: how far a member lies from the infinite-width mean."""
