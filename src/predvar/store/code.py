"""A digest of the code that a job runs: its modules, what they import, and the packages beneath.

Modules are parsed, never imported. Comments, docstrings and layout do not count, nor does the version of Python.
"""

import ast
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from predvar.data import catalogue
from predvar.errors import PredvarError
from predvar.store.folders import PACKAGE
from predvar.store.hashing import Hashes, of_json

BOOKKEEPING = {"predvar.store.folders", "predvar.store.hashing", "predvar.store.records"}
"""These place and record a job's files, and have no part in what the files hold."""

WORDING = {"predvar.errors", "predvar.wording"}
SPEAKING = {"print", "warn", "say", "_say"}
FOR_DISPLAY = {"title", "label", "drawn"}
"""A digest without words leaves out those modules, what is raised or given to those functions, and the keyword
arguments and functions with these names."""

SET = "catalogue:"
"""With a built-in set's name, this stands for that entry of the catalogue alone."""
DATA = "file:"
"""With a path, this stands for the bytes of a file that a user's code reads."""
_data_hashes = Hashes()

DISTRIBUTIONS = {
    "PIL": ["pillow"],
    "huggingface_hub": ["huggingface-hub"],
    "jax": ["jax", "jaxlib"],
    "orbax": ["orbax-checkpoint"],
    "sklearn": ["scikit-learn"],
    "yaml": ["pyyaml"],
}
"""Where a package's name differs from its import's, or another does its work."""


class UnreadableUserCode(PredvarError):
    """A Python file of the user's is missing, or does not parse."""


@dataclass(frozen=True)
class Digest:
    """`modules` maps each module or template to its hash, and `packages` each library to its version."""

    digest: str
    modules: dict[str, str]
    packages: dict[str, str | None]


def digest(roots: Sequence[str], words: bool = True) -> Digest:
    """The digest of modules by name, of templates by their path in the package, and of a user's files, ending in .py.

    Without `words`, the messages and titles in predvar's own modules do not count.
    """
    modules: dict[str, str] = {}
    packages: dict[str, str | None] = {}
    waiting = list(roots)
    while waiting:
        name = waiting.pop()
        if name.endswith(".py") and name in roots and not name.startswith(DATA):
            own, imports = _user_files(Path(name))
            modules |= own
            waiting += imports
            continue
        if name.startswith((SET, DATA)):
            modules[name] = _of_data(name)
            continue
        top = name.partition(".")[0]
        if name in modules or name in BOOKKEEPING or (name in WORDING and not words) or top in sys.stdlib_module_names:
            continue
        if "/" not in name and top != "predvar":
            packages |= {package: _version(package) for package in _distributions(top)}
            continue
        file = _file(name)
        if file is None:
            raise PredvarError(f"a job needs {name}, which is not in {PACKAGE}")
        modules[name], imports = _parse(file, words)
        waiting += imports
        if "." in name and "/" not in name:
            # Importing a module runs the `__init__.py` of the package above it.
            waiting.append(name.rpartition(".")[0])
    return Digest(of_json(modules), dict(sorted(modules.items())), dict(sorted(packages.items())))


def is_unchanged(name: str, recorded: str) -> bool:
    """Whether `Digest.modules` could hold this hash for this name today, with words or without."""
    with suppress(PredvarError):
        if name.endswith(".py"):
            return _user_files(Path(name))[0][name] == recorded
        if name.startswith((SET, DATA)):
            return _of_data(name) == recorded
        if file := _file(name):
            return any(_parse(file, words)[0] == recorded for words in (True, False))
    return False


def is_users(name: str) -> bool:
    """Whether a name in `Digest.modules` is that of a user's own file."""
    return name.endswith(".py") or name.startswith(DATA)


def _of_data(name: str) -> str:
    if name.startswith(SET):
        return of_json(catalogue.lookup(name.removeprefix(SET), "test").reading)[:16]
    if found := _data_hashes(Path(name.removeprefix(DATA)).expanduser().absolute()):
        return found[:16]
    raise UnreadableUserCode(
        f"a job needs {name.removeprefix(DATA)}, and there is no such file, seen from {Path.cwd()}"
    )


def _user_files(first: Path) -> tuple[dict[str, str], list[str]]:
    """The hashes of a user's file and of the files beside it that it imports, and all else that they import."""
    hashes, others, waiting = {}, [], [first]
    if not first.expanduser().is_file():
        raise UnreadableUserCode(f"a job needs {first}, and there is no such file, seen from {Path.cwd()}")
    while waiting:
        file = waiting.pop()
        if str(file) in hashes:
            continue
        tree = _syntax(file.expanduser(), UnreadableUserCode)
        hashes[str(file)] = of_json(_meaning(tree))[:16]
        for name in _imports(tree, ()):
            beside = first.parent / name.partition(".")[0]
            if beside.with_suffix(".py").expanduser().is_file():
                waiting.append(beside.with_suffix(".py"))
            elif any(beside.expanduser().glob("**/*.py")):
                # A package of the user's counts whole.
                waiting += [
                    beside / path.relative_to(beside.expanduser()) for path in beside.expanduser().rglob("*.py")
                ]
            else:
                others.append(name)
    return hashes, others


@cache
def _file(name: str) -> Path | None:
    """The file of one of predvar's own modules, packages or templates."""
    if "/" in name:
        candidates = [PACKAGE / name]
    else:
        path = PACKAGE.joinpath(*name.split(".")[1:])
        candidates = [path / "__init__.py", path.with_suffix(".py")]
    # The folder's listing decides, since a file system may ignore letter case.
    return next((file for file in candidates if file.is_file() and file in file.parent.iterdir()), None)


@cache
def _distributions(top: str) -> list[str]:
    """The installed packages behind an import. Asking for all of them is slow, so that comes last."""
    if top in DISTRIBUTIONS:
        return DISTRIBUTIONS[top]
    return [top] if _version(top) else metadata.packages_distributions().get(top, [top])


@cache
def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _syntax(file: Path, fault: type[PredvarError] = PredvarError) -> ast.Module:
    try:
        return ast.parse(file.read_bytes())
    except SyntaxError as error:
        raise fault(f"{file}, line {error.lineno}: {error.msg}") from error


@cache
def _parse(file: Path, words: bool) -> tuple[str, list[str]]:
    """The hash of what one of predvar's modules or templates means, and what it imports."""
    if file.suffix != ".py":
        return of_json(file.read_text("utf-8"))[:16], []
    tree = _syntax(file) if words else _WithoutWords().visit(_syntax(file))
    return of_json(_meaning(tree))[:16], list(_imports(tree, file.relative_to(PACKAGE.parent).parts))


class _WithoutWords(ast.NodeTransformer):
    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Raise(node.exc.func if isinstance(node.exc, ast.Call) else node.exc)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.Assert(node.test)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if ast.unparse(node.func).rpartition(".")[2] in SPEAKING:
            return ast.Call(node.func, [], [])
        node.keywords = [keyword for keyword in node.keywords if keyword.arg not in FOR_DISPLAY]
        return self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST | None:
        return None if node.name in FOR_DISPLAY else self.generic_visit(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        return None if node.module in WORDING else node


def _imports(node: ast.AST, place: tuple[str, ...]) -> Iterator[str]:
    """Every module that is imported, inside functions too. Relative imports need the file's `place` in its package."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and (place or not node.level):
        above = place[: -node.level] if node.level else ()
        module = ".".join([*above, *filter(None, [node.module])])
        yield module
        if module.partition(".")[0] == "predvar":
            yield from (f"{module}.{alias.name}" for alias in node.names if _file(f"{module}.{alias.name}"))
    elif isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        # Its body never runs.
        for statement in node.orelse:
            yield from _imports(statement, place)
    else:
        for child in ast.iter_child_nodes(node):
            yield from _imports(child, place)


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
