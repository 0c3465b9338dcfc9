"""OOD detection against the number of members, from the members that `ood_trained` has trained."""
