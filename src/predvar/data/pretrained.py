"""Find or download the weights of a pretrained network."""

from pathlib import Path

from predvar.choices.pretrained import PRETRAINED
from predvar.data import sources


def locate(name: str) -> sources.Source | None:
    """Look in PREDVAR_DATA and then in Hugging Face's cache, opening no connection."""
    network, root = PRETRAINED[name], sources.data_folder()
    if root and (supplied := root / name / network.file).is_file():
        return sources.Source("PREDVAR_DATA", (supplied,))

    from huggingface_hub import try_to_load_from_cache  # slow to import

    cached = try_to_load_from_cache(network.repository, network.file)
    return sources.Source("Hugging Face's cache", (Path(cached),)) if isinstance(cached, str) else None


def obtain(name: str) -> sources.Source | str:
    """Locate the weights or else download them. A string says why neither worked."""
    if source := locate(name):
        return source
    if sources.offline():
        return sources.OFFLINE

    from huggingface_hub import hf_hub_download

    network = PRETRAINED[name]
    try:
        return sources.Source("Hugging Face's cache", (Path(hf_hub_download(network.repository, network.file)),))
    except Exception as error:  # The errors of the library's HTTP client have no other base class in common.
        return "the download failed: " + str(error).strip().partition("\n")[0]


def address(name: str) -> str:
    return "https://huggingface.co/{0.repository}/resolve/main/{0.file}".format(PRETRAINED[name])


def how_to_supply(name: str) -> str:
    return f"put {PRETRAINED[name].file} in $PREDVAR_DATA/{name}/, from {address(name)}"
