"""A digest of the code that a job runs: its modules, what they import, and the packages beneath.

Modules are parsed, never imported. Comments, docstrings and layout do not count, nor does the version of
Python. Settings reach a job already resolved, so the modules that plan and record jobs stay out.
"""

import ast
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from predvar.errors import PredvarError
from predvar.folders import PACKAGE
from predvar.provenance.hashing import of_json

BOOKKEEPING = ("predvar.config", "predvar.provenance", "predvar.folders", "predvar.job")

DISTRIBUTIONS = {
    "PIL": ["pillow"],
    "jax": ["jax", "jaxlib"],
    "orbax": ["orbax-checkpoint"],
    "seaborn": ["seaborn", "matplotlib"],
    "sklearn": ["scikit-learn"],
    "yaml": ["pyyaml"],
}
"""Where a package's name differs from its import's, or another does its work."""


def fingerprint(roots: Sequence[str]) -> dict[str, Any]:
    """`modules` maps each module or template to its hash, and `packages` each library to its version."""
    modules: dict[str, str] = {}
    packages: dict[str, str | None] = {}
    waiting = list(roots)
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if name in modules or name.startswith(BOOKKEEPING) or top in sys.stdlib_module_names:
            continue
        if "/" in name:
            modules[name] = of_json((PACKAGE / name).read_text("utf-8"))[:16]
        elif top != "predvar":
            packages |= {package: _version(package) for package in DISTRIBUTIONS.get(top, [top])}
        elif _file(name).is_file():
            modules[name], imports = _parse(_file(name))
            waiting += imports
    return {
        "digest": of_json(modules),
        "modules": dict(sorted(modules.items())),
        "packages": dict(sorted(packages.items())),
    }


def _file(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


@cache
def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


@cache
def _parse(file: Path) -> tuple[str, list[str]]:
    """The hash of what a module means, and what it imports."""
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError as error:
        raise PredvarError(f"{file}, line {error.lineno}: {error.msg}") from error
    return of_json(_meaning(tree))[:16], list(_imports(tree, file))


def _imports(tree: ast.AST, file: Path) -> Iterator[str]:
    """Every name that may be an imported module, inside functions too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = file.relative_to(PACKAGE.parent).parts[: -node.level] if node.level else ()
            module = ".".join([*above, *filter(None, [node.module])])
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _meaning(node: Any) -> Any:
    """A syntax tree as plain lists, without the empty fields and pieces in which Pythons differ."""
    if isinstance(node, list):
        return [_meaning(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return ["f", *(piece for piece in _meaning(node.values) if piece != "''")]
    if not isinstance(node, ast.AST):
        return node
    fields = {name: _meaning(value) for name, value in ast.iter_fields(node)}
    return [type(node).__name__, {name: value for name, value in fields.items() if value not in (None, [])}]


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)
