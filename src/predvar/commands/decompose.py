"""The arguments of `predvar decompose`. `own_data.py` does its work."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from predvar.choices.activations import ACTIVATIONS

HELP = "decompose the variance on your own data"
DEFAULT = "default: %(default)s"


def _ridge(text: str) -> float | str:
    try:
        return text if text == "auto" else float(text)
    except ValueError:
        raise ArgumentTypeError(f"must be a number or auto, not {text!r}") from None


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "train", type=Path, metavar="TRAIN", help="a table, an .npz file, or a folder with a subfolder per class"
    )
    files: dict[str, Any] = {"type": Path, "nargs": "+", "action": "extend", "metavar": "FILE"}
    parser.add_argument("--eval", required=True, help="the points to decompose at", **files)
    parser.add_argument("--ood", default=[], help="unfamiliar points, scored against --eval", **files)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--target", metavar="COLUMN", help="the column to predict")
    parser.add_argument(
        "--ridge", type=_ridge, default="auto", metavar="VALUE|auto", help="0 is an exact fit; default: auto"
    )
    parser.add_argument(
        "--first-order", action="store_true", help="only v_a, v_c, v_i and v_cor, which is far faster on large sets"
    )
    parser.add_argument("--no-header", action="store_true", help="name columns by their number from 1, or `last`")
    parser.add_argument("--drop-missing", action="store_true", help="leave out rows with a missing value")
    parser.add_argument(
        "--missing",
        nargs="*",
        action="extend",
        metavar="CODE",
        help="what marks a missing value; numbers add to NA and the like, and words replace them",
    )
    parser.add_argument("--encoding", metavar="NAME", help="such as cp1251; default: Unicode or Windows-1252")
    parser.add_argument("--sep", metavar="MARK", help="one character, `tab` or `space`; default: detected")
    parser.add_argument(
        "--ignore", nargs="+", action="extend", default=[], metavar="COLUMN", help="columns that are no features"
    )
    parser.add_argument(
        "--keep",
        nargs="+",
        action="extend",
        metavar="COLUMN",
        help="columns whose values are real, though they look like row numbers or codes",
    )
    parser.add_argument(
        "--task", choices=("auto", "classify", "regress"), default="auto", help="default: by the target"
    )
    parser.add_argument("--size", type=int, metavar="PIXELS", help="resize images to this side")
    parser.add_argument(
        "--standardise", choices=("channel", "image", "sphere", "none"), default="channel", help=DEFAULT
    )
    parser.add_argument("--network", choices=("mlp", "cnn"), default="mlp", help=DEFAULT)
    parser.add_argument("--activation", choices=list(ACTIVATIONS), default="relu", help=DEFAULT)
    parser.add_argument("--width", type=int, help="default: 512, or 32 for a CNN")
    for name, default in (("depth", 2), ("members", 64), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default, help=DEFAULT)


def main(options: Namespace) -> int:
    from predvar.commands import own_data

    own_data.run(options)
    return 0
