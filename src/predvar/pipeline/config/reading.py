"""From YAML and `--config` to a tree of settings.

Snakemake's own reading drops a repeated key, makes 7 of the name 007, takes `null` for a word, and has no bound on
the size. So what the user gave it is read again here, from the text.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from snakemake.common.configfile import load_configfile
from snakemake.utils import update_config

from predvar.errors import PredvarError
from predvar.pipeline.config.schema import types_at
from predvar.store import config as stored_config

MOST_BYTES = 1_000_000
MOST_LEVELS = 20
MOST_VALUES = 100_000
"""These three are of one file, with its aliases written out."""


class WrittenScalar(NamedTuple):
    """A number, truth value or date, with the text that YAML read it from."""

    value: Any
    text: str


class _FileLoader(yaml.SafeLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        value = super().construct_object(node, deep)
        if isinstance(node, yaml.ScalarNode) and value is not None and not isinstance(value, str):
            return WrittenScalar(value, node.value)
        return value


# What `yaml.dump` writes for a tuple.
yaml.add_constructor("tag:yaml.org,2002:python/tuple", yaml.SafeLoader.construct_yaml_seq, _FileLoader)


class _ArgumentLoader(yaml.BaseLoader):
    """Snakemake leaves all that is nested in an argument as text. Here `null` is the one exception."""

    def construct_scalar(self, node: Any) -> Any:
        return None if node.style is None and node.value in ("", "~", "null", "Null", "NULL") else node.value


def read_file(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise PredvarError(f"{path}: cannot be read: {error.strerror}") from error
    if len(content) > MOST_BYTES:
        raise PredvarError(f"{path}: over the limit of {MOST_BYTES:,} bytes")
    if path.suffix == ".json":
        # JSON is YAML, but for the tabs that may indent it.
        content = content.replace(b"\t", b" ")
    settings = _load(content, _FileLoader, str(path))
    if not isinstance(settings, dict):
        raise PredvarError(f"{path}: should hold a mapping of settings")
    return _settle(settings, [])


def read_argument(key: str, text: str) -> Any:
    """The value in `--config KEY=TEXT`."""
    for number in (int, float):
        try:
            return _settle(WrittenScalar(number(text), text), [key])
        except ValueError:
            continue
    return _settle(_load(text, _ArgumentLoader, f"--config {key}"), [key])


def _load(content: bytes | str, loader: Any, source: str) -> Any:
    try:
        _check_outline(content)
        return yaml.load(content, loader)
    except PredvarError as error:
        raise PredvarError(f"{source}: {error}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise PredvarError(f"{source}: cannot be read as YAML: {' '.join(str(error).split())}") from error


def _settle(tree: Any, place: list[str]) -> Any:
    """Keys and names keep their spelling, so `007` is not 7. All else is what YAML makes of it."""
    if isinstance(tree, dict):
        named = {key.text if isinstance(key, WrittenScalar) else str(key): branch for key, branch in tree.items()}
        return {key: _settle(branch, [*place, key]) for key, branch in named.items()}
    if isinstance(tree, list):
        return [_settle(branch, [*place, str(index)]) for index, branch in enumerate(tree)]
    if isinstance(tree, WrittenScalar):
        return tree.text if str in types_at(place) else tree.value
    return tree


@dataclass
class _Branch:
    """What has been seen of one node. `values` and `levels` count it with its aliases written out."""

    anchor: str | None = None
    is_mapping: bool = False
    values: int = 1
    levels: int = 0
    children: int = 0
    key_lines: dict[str, int] = field(default_factory=dict)


def _check_outline(content: bytes | str) -> None:
    """It reads the parser's events, since building the tree is what takes too long or recurses too deep."""
    unfinished, anchored = [_Branch()], dict[str | None, _Branch]()
    for event in yaml.parse(content, yaml.SafeLoader):
        assert event.start_mark
        line, parent = event.start_mark.line + 1, unfinished[-1]
        if isinstance(event, yaml.CollectionStartEvent):
            unfinished.append(_Branch(event.anchor, isinstance(event, yaml.MappingStartEvent), levels=1))
            _require_within_limits(line, len(unfinished) - 1, parent.values)
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            child, parent = unfinished.pop(), unfinished[-1]
        elif isinstance(event, yaml.ScalarEvent):
            child = _Branch(event.anchor)
            if parent.is_mapping and parent.children % 2 == 0 and event.value != "<<":
                _note_key(parent, event.value, line)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                raise PredvarError(f"line {line}: *{event.anchor} must come after the block named &{event.anchor}")
            child = anchored[event.anchor]
        else:
            continue
        anchored[child.anchor] = child
        parent.children += 1
        parent.values += child.values
        parent.levels = max(parent.levels, child.levels + 1)
        _require_within_limits(line, len(unfinished) - 1 + child.levels, parent.values)


def _note_key(mapping: _Branch, key: str, line: int) -> None:
    if key in mapping.key_lines:
        raise PredvarError(
            f"line {line}: the key {key!r} is repeated from line {mapping.key_lines[key]}; put both under one key"
        )
    mapping.key_lines[key] = line


def _require_within_limits(line: int, levels: int, values: int) -> None:
    if levels > MOST_LEVELS:
        raise PredvarError(f"line {line}: nested deeper than the limit of {MOST_LEVELS} levels")
    if values > MOST_VALUES:
        raise PredvarError(f"line {line}: over the limit of {MOST_VALUES:,} keys and values, with aliases written out")


def read_overrides(files: Iterable[Path], arguments: Iterable[str]) -> dict[str, Any]:
    """Later files override earlier ones, and the arguments override them all."""
    overrides: dict[str, Any] = {}
    for path in files:
        settings = read_file(path)
        if "format" in settings:  # It is what a run stored.
            settings = stored_config.opened(settings)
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


def refuse_repeated_options(arguments: Sequence[str]) -> None:
    """Snakemake would keep only the last, however each is spelt."""
    for name, spellings in {"--config": r"--config(=.*)?|-[npkfF]*C.*", "--configfile": r"--configf\w*(=.*)?"}.items():
        if sum(bool(re.fullmatch(spellings, argument, re.DOTALL)) for argument in arguments) > 1:
            raise PredvarError(f"{name} is given twice, and the first would be dropped: list all after one")
