"""The theory of one hidden layer, against sampled ensembles."""
