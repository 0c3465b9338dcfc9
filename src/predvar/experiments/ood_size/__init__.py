"""The first-order terms as OOD detectors, against the number of training images."""
