"""What the user gave Snakemake after --configfile and --config, read again from the text.

Snakemake's own reading drops a repeated key, makes 7 of the name 007, and takes `null` for a word.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from snakemake.common.configfile import load_configfile
from snakemake.utils import update_config

from predvar.errors import PredvarError
from predvar.settings.reading import read_argument, read_file


def read(files: Iterable[Path], arguments: Iterable[str]) -> dict[str, Any]:
    """Later files override earlier ones, and the arguments override them all."""
    overrides: dict[str, Any] = {}
    for path in files:
        settings = read_file(path)
        # A YTE template is a program, which only Snakemake can run.
        update_config(overrides, load_configfile(path) if "__use_yte__" in settings else settings)
    for argument in arguments:
        key, equals, text = argument.partition("=")
        if not equals:
            raise PredvarError(f"--config {argument}: should be KEY=VALUE. Targets go before --config")
        if "." in key:
            top, *inner = key.split(".")
            nested = "".join(f"{{{name}: " for name in inner) + text + "}" * len(inner)
            raise PredvarError(f"--config {argument}: write a nested setting as {top}='{nested}'")
        update_config(overrides, {key: read_argument(key, text.strip("'\""))})
    return overrides
