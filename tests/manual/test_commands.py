"""`predvar draw` and `predvar list`, on the run that the first release made."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from releases import FORMAT_1

from predvar import cli

RELEASED = FORMAT_1


@pytest.fixture
def predvar(tmp_path, capsys):
    """Calls the command in a folder that has that run's tables and records, and no data or members."""
    kept = shutil.ignore_patterns("*.npz")
    shutil.copytree(RELEASED / "results", tmp_path / "results", ignore=kept)

    def call(*arguments, status=0):
        assert cli.main([*arguments, "--directory", str(tmp_path)]) == status
        return "".join(capsys.readouterr())

    return call


@pytest.mark.long
def test_draw_needs_no_jax_and_its_figure_can_be_traced(predvar, tmp_path):
    script = "import sys; from predvar import cli; assert cli.main() == 0; assert 'jax' not in sys.modules"
    arguments = ["draw", "ood_width_trees", "--out", "paper/figure.pdf", "--width", "3.3"]
    subprocess.run([sys.executable, "-c", script, *arguments], cwd=tmp_path, check=True)
    assert PdfReader(tmp_path / "paper/figure.pdf").pages[0].mediabox.width == pytest.approx(3.3 * 72)
    assert "tables/ood_width_trees.csv" in predvar("trace", "paper/figure.pdf")


@pytest.mark.long
def test_draw_takes_a_style_sheet_and_can_leave_out_the_note(predvar, tmp_path):
    (tmp_path / "red.mplstyle").write_text("figure.facecolor: red\nsavefig.dpi: 50\n")
    predvar("draw", "ood_width_trees", "--out", "red.png", "--style", "red.mplstyle", "--width", "4")
    image = np.asarray(Image.open(tmp_path / "red.png").convert("RGB"))
    assert (image.shape[1], list(image[0, 0])) == (200, [255, 0, 0])
    predvar("draw", "ood_width_trees", "--out", "noted.svg")
    predvar("draw", "ood_width_trees", "--out", "bare.svg", "--no-caption")
    assert ["intervals" in (tmp_path / name).read_text() for name in ("noted.svg", "bare.svg")] == [True, False]


def test_draw_typesets_the_rows_that_were_picked(predvar, tmp_path):
    predvar("draw", "ood_trained_trees", "--out", "a.tex", "--only", "model=gd", "--only", "model=gd_c", "--no-caption")
    text = (tmp_path / "a.tex").read_text()
    assert r"\label{tab:ood_trained_trees-differences}" in text
    assert [words in text for words in ("kernel noise only", "functional noise", "N = ")] == [True, False, False]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("draw toy_varience --out a.png", "no figure 'toy_varience'; the nearest is 'toy_variance'"),
        ("draw toy_variance --run odl --out a.png", "the nearest is 'old'"),
        ("draw toy_variance --out a.jpg", "ends in .png, .pdf or .svg"),
        ("draw toy_variance --out a.png --width 0", "should be from 3 to 40 inches"),
        ("draw toy_variance --out a.png --style absent", "absent: cannot be read as a Matplotlib style sheet"),
        ("draw ood_sgd_trees --out a.tex --width 4", "--width and --style are for figures"),
        ("draw ood_sgd_trees --out a.png --only mlp", "should be COLUMN=VALUE"),
        ("draw ood_sgd_trees --out a.png --only net=mlp", "no column 'net'; its columns are ensemble, model,"),
        ("draw ood_sgd_trees --out a.png --only set=near", "no row has set=near; the values there are test, far"),
        ("draw ood_sgd_trees --out a.png --only set=far --only metric=accuracy", "no row has set=far and metric="),
        ("draw toy_variance --out a.png --only model=target", "leaves too few of the rows that toy_variance shows"),
        ("list --run quik", "the nearest is 'quick'"),
        ("audit --run odl", "the nearest is 'old'"),
    ],
)
def test_a_slip_is_named_and_writes_nothing(predvar, tmp_path, arguments, message):
    assert message in predvar(*arguments.split(), status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["results"]


def listed(output):
    """Each figure's minutes and state."""
    rows = re.findall(r"^  (\w+) +(?:([\d,]+) min)? +(\S.*)$", output, re.MULTILINE)
    return {name: (int(minutes.replace(",", "") or 0), state) for name, minutes, state in rows}


@pytest.mark.long
def test_list_gives_the_cost_of_a_preset_that_was_never_built(predvar, tmp_path):
    quick, paper = (listed(predvar("list", "--run", preset)) for preset in ("quick", "paper"))
    assert quick["toy_variance"][1] == "not built"
    assert quick["ood_sgd_cifar10"][1].startswith("not built; needs the data of cifar10")
    assert 0 < 100 * quick["ood_sgd_cifar10"][0] < paper["ood_sgd_cifar10"][0]
    assert [path.name for path in tmp_path.glob("*/*")] == ["old"]


@pytest.mark.long
def test_list_names_the_command_that_starts_a_preset(predvar):
    assert "`predvar run --config preset=study` builds" in predvar("list", "--run", "study")


def test_list_tells_a_current_figure_from_one_that_is_out_of_date(copy):
    with copy.path("tables/toy_theory.csv").open("a") as table:
        table.write("\n")
    figures = listed(copy.run("predvar", "list").stdout)
    minutes, state = figures.pop("toy_theory")
    assert minutes > 0 and state == "out of date"
    assert set(figures.values()) == {(0, "current")}
