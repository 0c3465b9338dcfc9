"""The pretrained networks whose features can stand in for an image's pixels."""

from typing import NamedTuple


class Pretrained(NamedTuple):
    """A network, and the file of its weights in a repository of the Hugging Face Hub."""

    title: str
    module: str
    """The module that defines `features(tensors, images)`."""
    features: int
    products: float
    """The multiply-adds for one image, from which the planner estimates the time."""
    repository: str
    file: str
    sha256: str
    credit: str


PRETRAINED = {
    "resnet18": Pretrained(
        title="ResNet-18",
        module="predvar.models.resnet",
        features=512,
        products=6e8,
        repository="timm/resnet18.a1_in1k",
        file="model.safetensors",
        sha256="80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        credit="trained on ImageNet-1k by Ross Wightman, for timm; Apache-2.0 licence",
    )
}
