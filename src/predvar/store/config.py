"""A run's config.yaml: its resolved settings, with a format version."""

from typing import Any

import yaml

from predvar.store.folders import RunFolder, write_text
from predvar.store.migrate import settings as migrate

FORMAT = migrate.FORMAT


def opened(stored: dict[str, Any]) -> dict[str, Any]:
    """The contents of a config.yaml of any release, without the version, as today's schema takes them."""
    return {key: value for key, value in migrate.config(stored).items() if key != "format"}


def write(folder: RunFolder, settings: dict[str, Any]) -> None:
    """The version comes last, so that a cut file is noticed."""
    text = yaml.safe_dump(settings | {"format": FORMAT}, sort_keys=False, default_flow_style=None, width=110)
    write_text(folder.config, text)
