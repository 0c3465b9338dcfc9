"""Classifiers in standard parametrisation for SGD, a module each. `base.Trainable` is their interface."""

from predvar.models.classifiers.base import Classifier, Trainable
from predvar.models.classifiers.dense import DenseClassifier
from predvar.models.classifiers.small_cnn import SmallCNN
from predvar.models.classifiers.wide_resnet import WideResNet
from predvar.specs import networks as specs

CLASSIFIERS: dict[str, type[Classifier]] = {"mlp": DenseClassifier, "cnn": SmallCNN, "wrn": WideResNet}


def build(spec: specs.Classifier, width: int, classes: int) -> Trainable:
    """The classifier that a `network` section describes."""
    if spec.factory:
        from predvar.models.classifiers.custom import load  # NNX is slow to import

        return load(spec, width, classes)
    return CLASSIFIERS[spec.kind](width, spec.depth, classes, spec.dropout)
