"""Tables as researchers get them: no header, spaces, text columns, gaps, noise and IDs."""

import csv
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from test_own_files import refusal

from predvar.cli import main
from predvar.data.own.examples import Layout
from predvar.data.own.load import load_like, load_training
from predvar.settings.data import PrepareSpec, Reading
from predvar.stages import prepare_own
from predvar.store import prepared

ROWS = [["6.10", "3.16", "oak"], ["1.13", "7.51", "elm"], ["5.85", "6.84", "oak"], ["8.48", "7.53", "elm"]]
X = [[float(cell) for cell in row[:2]] for row in ROWS]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(content, name="data.csv", encoding="utf-8"):
    Path(name).write_text(content, encoding)
    return Path(name)


def joined(rows, separator=",", margin=""):
    return "".join(f"{margin}{separator.join(row)}{margin}\n" for row in rows)


@pytest.mark.parametrize("top", ["", "# made by a script\n", "Trees\n\n"])
@pytest.mark.parametrize(("separator", "margin"), [(",", ""), (" ", ""), ("   ", "  "), (" \t", " "), (";", "")])
def test_any_separator_with_and_without_a_header(separator, margin, top):
    path = table(top + joined(ROWS, separator, margin))
    for target in ("last", "3"):
        found = load_training(path, target, no_header=True)
        assert (found.x.tolist(), found.y.tolist(), found.layout.target) == (X, [1, 0, 1, 0], "3")
    for target in ("oak", "last", "3"):
        assert "--no-header" in refusal(load_training, path, target)
    path = table(top + joined([["u", "v", "kind"], *ROWS], separator, margin))
    assert load_training(path, "kind").x.tolist() == X
    assert "leave out --no-header" in refusal(load_training, path, "last", no_header=True)


@pytest.mark.parametrize(
    "content", ['"u" "v" "y"\n"1" 1 2 "red oak"\n"2" 3 4 "elm"\n', '# u v y\n1 2 "red oak"\n# a note\n3 4 elm\n']
)
def test_spaces_as_r_and_numpy_write_them(content):
    found = load_training(table(content), "y")
    assert (found.x.tolist(), found.layout.classes) == ([[1, 2], [3, 4]], ("elm", "red oak"))


@pytest.mark.parametrize(
    ("header", "target"), [("0,1,2", "2"), ("400,450,y", "y"), ("a,b,y", "y"), ("1990,2000,2020", "2020")]
)
def test_numbers_and_class_names_may_be_column_names(header, target):
    assert load_training(table(f"{header}\n7,1,x\n3,5,z\n"), target).x.tolist() == [[7, 1], [3, 5]]


def test_without_a_header_other_files_go_by_position_and_may_lack_the_target():
    columns = [str(number) for number in range(12)]
    train = load_training(
        table(joined([["oak", *columns], ["elm", *columns[::-1]]])), "1", no_header=True, ignore=["2"]
    )
    assert train.x[0].tolist() == list(range(1, 12))
    for row in (["yew", *columns], columns):
        found = load_like(table(joined([row])), train.layout)
        assert (found.x.tolist(), found.ignored) == ([list(range(1, 12))], (("2", ["0"]),))
    assert "needs the training table's 13" in refusal(load_like, table("1,2\n"), train.layout)


def test_three_decimals_have_a_point_unless_the_files_say_otherwise():
    path = table("a\ty\n1.234\tu\n2.345\tv\n")
    plain = load_training(path, "y")
    assert plain.x.tolist() == load_like(path, plain.layout).x.tolist() == [[1.234], [2.345]]
    assert load_training(table("a\tb\ty\n1.234\t0,5\tu\n2\t1\tv\n", "b.tsv"), "y").x.tolist() == [[1234, 0.5], [2, 1]]
    commas = load_training(table("a\ty\n0,5\tu\n2\tv\n", "c.tsv"), "y")
    assert "could be 1234 or 1.234" in refusal(load_like, path, Layout.from_json(commas.layout.to_json()))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("cp1251", ("кот", "собака")), ("cp1253", ("γάτα", "σκύλος")), ("gbk", ("小狗", "小猫"))],
)
def test_other_encodings_are_read_by_name_and_a_guess_is_said(encoding, names):
    path = table(f"a,y\n1,{names[0]}\n2,{names[1]}\n3,{names[0]}\n" + "4.25,pine\n" * 99, encoding=encoding)
    assert re.search("read as Windows-1252; .* --encoding", load_training(path, "y").notes[0])
    assert load_training(path, "y", encoding=encoding).layout.classes == ("pine", *names)
    for wrong in ("utf-8", "no-such-code", "hex"):
        assert "--encoding" in refusal(load_training, path, "y", encoding=wrong)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("y,a\nred,1\nblue,3\n#red,7\n", "line 4: '#red' could start a comment or an example"),
        ("y,a\nred,1\n# blue,3\nblue,7\n", "line 3: '# blue' could start a comment"),
        ("n,a,y\n1,1,u\n#2,3,v\n3,7,v\n", "line 3: '#2' could start a comment"),
        ("n,a,y\nA1,1,u\n#A2,3,v\nA3,7,v\n", "line 3: '#A2' could start a comment"),
        ("a,y\n1,01\n2,1\n3,2\n", "line 3, column 'y': '1' and '01' are one number"),
        ("a,y\n1,1.1\n2,1.10\n3,2\n", "'1.10' and '1.1' are one number"),
        ("a,y\n1,90071992547409921\n2,90071992547409922\n3,2\n", "are one number"),
        ("n,a,y\nx,1,2.5\nz,3,4.5\nw,2,1.5\n,6,8.5\n", "line 5: holds the sums"),
        ("n,a,y\n,2,2.83\nx,1,2.5\nz,3,4.5\nw,2,1.5\n", "line 2: holds the means"),
        ("n,a,y\n" + "x,1,2\nz,2,5\n" * 3 + "Yhteensä,9,21\n", "line 8: holds the sums"),
    ],
)
def test_rows_that_may_be_no_examples_and_codes_that_may_be_two_classes_are_refused(content, cause):
    ignore = ["n"] if content.startswith("n") else []
    assert cause in refusal(load_training, table(content), "y", "classify", ignore=ignore, drop_missing=True)


def test_rows_that_only_resemble_those_are_examples():
    assert load_training(table("y,a\n#f00,1\n#00f,3\n"), "y").layout.classes == ("#00f", "#f00")
    assert load_training(table('y,a\nred,1\n"#red",3\n'), "y").layout.classes == ("#red", "red")
    assert load_training(table("a,y\n1,01\n2,02\n3,01\n"), "y").y.tolist() == [0, 1, 0]
    assert len(load_training(table("a,y\n1,1.5\n2,3\n3,4.5\n"), "y").x) == 3


@pytest.mark.parametrize(
    "content",
    [
        "id a y\nA 1 u\nB 2 v\n#end\n",
        "id,a,y\n#1,1,u\nB,2,v\n",
        "id,a,y\nred,1,u\n#00ff00,2,v\n",
        "Trees, by size\n\n# a\ty\tid\n1\tu\ta;b;c\n2\tv\ta;b\n# end\n",
        "My set of trees\nmade in May\nby us\n# a|y|id\n1|u|\n2|v|\n",
    ],
)
def test_names_and_headers_that_start_with_a_hash_are_no_comments(content):
    assert load_training(table(content), "y", ignore=["id"]).x.tolist() == [[1], [2]]


def test_text_columns_are_one_hot_and_an_unseen_category_is_named():
    train = load_training(table("soil,a,y\nsand,1,0\nclay,2,1\nsand,3,0\nloam,4,1\n"), "y")
    assert train.x.tolist() == [[1, 0, 0, 1], [2, 1, 0, 0], [3, 0, 0, 1], [4, 0, 1, 0]]
    found = load_like(table("a,Soil\n5,LOAM\n6,peat\n"), Layout.from_json(train.layout.to_json()))
    assert found.x.tolist() == [[5, 0, 1, 0], [6, 0, 0, 0]]
    assert "line 3, column 'soil': the training data has no category 'peat'; 1 row(s)" in found.notes[0]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("1 2 l", "line 4, column 'a': 'l' is not a plain"),
        ("5% 7% 5%", "'5%' is not a plain number"),
        ("3kg 4kg 3kg", "'3kg' is not a plain number"),
        ("ann bob cy", "so it is no set of categories; leave it out with --ignore"),
        ("sand Sand sand", "the categories 'Sand' and 'sand' differ only"),
        ("sand NA sand", "line 3, column 'a': the value is missing ('NA'); fill it in or drop such rows with --drop"),
        ("NA NA NA", "this column holds no values"),
    ],
)
def test_text_that_is_no_set_of_categories_is_refused(cells, cause):
    content = "a,y\n" + joined(zip(cells.split(), "010", strict=True))
    assert cause in refusal(load_training, table(content), "y")


def test_dropped_rows_are_counted_and_gaps_in_ignored_columns_drop_nothing():
    path = table("a,soil,note,y\n1,sand,,u\nNA,peat,x,u\n3,,x,v\n4,sand,,\n5,clay,?,v\n6,sand,x,v\n")
    found = load_training(path, "y", ignore=["note"], drop_missing=True)
    assert (found.rows, found.x.tolist()) == (("2", "6", "7"), [[1, 0, 1], [5, 1, 0], [6, 0, 1]])
    assert found.notes == (
        "data.csv: dropped 3 of 6 rows for missing values (1 in 'a', 1 in 'soil', 1 in 'y'), on line(s) 3, 4, 5",
    )
    assert load_like(path, found.layout, drop_missing=True).rows == ("2", "5", "6", "7")


def test_an_own_test_set_keeps_its_class_shares(rng):
    pd.DataFrame({"a": rng.normal(size=200), "y": ["ok"] * 190 + ["rare"] * 10}).to_csv("data.csv", index=False)
    spec = PrepareSpec(name="mine", split="test", path="data.csv", options=Reading(target="y"), hold_out=True)
    prepare_own.run(spec, SimpleNamespace(raw=()), [Path("prepared.npz")], None)
    assert np.bincount(prepared.load(Path("prepared.npz")).subset(20, None).labels).tolist() == [19, 1]


def decompose(capsys, arguments):
    """The two tables, and the warnings but that of a narrow network."""
    assert main(["decompose", *shlex.split(arguments), "--out", "out", "--width", "64", "--members", "4"]) == 0
    warnings = re.findall("Warning: (?!The network is too narrow).*", capsys.readouterr().err)
    return pd.read_csv("out/decomposition.csv"), pd.read_csv("out/fit.csv"), warnings


@pytest.fixture
def no_figure(monkeypatch):
    monkeypatch.setattr("predvar.commands.own_output.FIGURES", ())
    monkeypatch.setattr("predvar.plots.own_data.draw", lambda *_: None)


@pytest.mark.long
def test_a_fit_worse_than_the_mean_is_said_aloud_and_the_default_ridge_mends_it(rng, capsys, no_figure):
    x = rng.uniform(0, 6, 200)
    data = pd.DataFrame({"x": x, "y": 40 + 10 * np.sin(x) + 5 * rng.normal(size=200)})
    data[:100].to_csv("train.csv", index=False)
    data[100:].to_csv("test.csv", index=False)
    baseline = np.sqrt(np.mean((data["y"][100:] - data["y"][:100].mean()) ** 2))
    for ridge in ("--ridge 0", ""):
        points, fit, warnings = decompose(capsys, f"train.csv --target y --eval test.csv {ridge}")
        errors = points["mean"] - data["y"][100:].to_numpy()
        error = np.sqrt(np.mean(errors**2))
        assert fit.iloc[0].tolist() == ["test.csv", "rmse", pytest.approx(error), pytest.approx(baseline)]
        assert fit.columns.tolist() == ["file", "metric", "value", "baseline"]
        if ridge:
            assert error > baseline
            assert re.match("Warning: test.csv: the fit is worse than .* mean .* --ridge auto", warnings[-1])
    assert error < baseline and not warnings
    deviation = np.sqrt(points["lin"] + points["noise_variance"])
    expected = {
        "nll": -norm.logpdf(errors, scale=deviation).mean(),
        "coverage": np.mean(abs(errors) < 1.96 * deviation),
    }
    assert fit.set_index("metric")["value"][1:].to_dict() == pytest.approx(expected)
    assert 0.9 <= expected["coverage"] < 1

    data[["x"]].to_csv("test.csv", index=False)
    points, fit, _ = decompose(capsys, "train.csv --target y --eval test.csv --ridge auto")
    assert fit[["file", "metric"]].to_numpy().tolist() == [["train.csv", "leave_one_out_rmse"]]
    assert fit["value"][0] ** 2 == pytest.approx(points["noise_variance"][0])


@pytest.mark.long
def test_accuracy_is_over_the_rows_with_a_label_and_near_rows_are_named_by_line(capsys, no_figure):
    table("a,y\n-3,u\n-2,u\n-1,u\n2,v\n3,v\n", "train.csv")
    table("a,y\n-3,u\n-2,\n2,v\n3,v\n-1,v\n", "test.csv")
    points, fit, warnings = decompose(capsys, "train.csv --target y --eval test.csv")
    assert (len(points), fit.to_numpy().tolist(), warnings) == (5, [["test.csv", "accuracy", 0.75, 0.25]], [])
    table("a,y\n-3,u\n\n2.001,u\n-1,u\n2,v\n3,v\n", "train.csv")
    _, _, warnings = decompose(capsys, "train.csv --target y --eval test.csv --ridge 0")
    assert re.match("Warning: train.csv: lines 4 and 6 have nearly the same .* --ridge auto", warnings[0])


def test_ignored_columns_come_through_as_text_that_no_spreadsheet_runs(capsys, no_figure):
    ids = ["007", "=1+1", "@SUM(A1)", "-2+3", "-5", "two\nlines, too", "dropped"]
    data = pd.DataFrame({"id": ids, "a": [1, 2, 3, 4, 5, 6, None], "mean": "x", "=b": "", "y": list("uvuvuvu")})
    data.to_csv("train.csv", index=False)
    table("a\n9\n", "far.csv")
    reading = "--target y --ignore id mean =b --drop-missing"
    decompose(capsys, f"train.csv {reading} --eval train.csv --ood far.csv --ridge 0")
    with Path("out/decomposition.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows] == ["007", "'=1+1", "'@SUM(A1)", "'-2+3", "-5", "two\nlines, too", ""]
    assert list(rows[0])[-3:] == ["id", "mean_input", "'=b"]
    assert (float(rows[0]["mean"]), rows[0]["mean_input"]) == (pytest.approx(-1), "x")


@pytest.mark.long
def test_one_output_s_unit_changes_no_other_output(rng, capsys, no_figure):
    x, found = rng.normal(size=(30, 3)), {}
    np.savez("far.npz", x=2 * x[:9])
    for units in ((1, 1), (1000, 1), (1, 1000)):
        y = np.sin(x[:, :2]) * units
        np.savez("train.npz", x=x[:20], y=y[:20])
        np.savez("test.npz", x=x[20:], y=y[20:])
        found[units] = *decompose(capsys, "train.npz --eval test.npz --ood far.npz"), pd.read_csv("out/auroc.csv")
    (plain, plain_fit, _, plain_auroc), (first, fit, _, auroc), (second, *_) = found.values()
    assert_allclose(first[["mean[0]", "mean[1]"]], plain[["mean[0]", "mean[1]"]] * [1000, 1], rtol=1e-6)
    assert_allclose(fit["value"][:2], plain_fit["value"][:2] * [1000, 1], rtol=1e-6)
    widths = ["half_width[0]", "half_width[1]"]
    assert_allclose(first[widths], plain[widths] * [1000, 1], rtol=1e-6)
    assert_allclose(auroc["auroc"], plain_auroc["auroc"])
    # A variance is the mean of the outputs' own.
    assert_allclose(first["lin"] + second["lin"], plain["lin"] * (1 + 1000**2), rtol=1e-6)


def test_a_title_above_decimal_commas_does_not_make_the_comma_the_separator(rng):
    values = rng.normal(size=(14, 3)).round(3)
    text = pd.DataFrame(values, columns=["a", "b", "y"]).to_csv(sep=";", decimal=",", index=False)
    found = load_training(table(f"Trial 2\n\n{text}"), "y")
    assert (np.hstack([found.x, found.y]).tolist(), found.notes) == (values.tolist(), ())


@pytest.mark.parametrize(("sep", "mark"), [(":", ":"), ("tab", "\t"), ("space", " ")])
def test_the_separator_can_be_named(sep, mark):
    path = table(joined([["u,1", "v,2", "y"], *ROWS], mark))
    assert load_training(path, "y", sep=sep).x.tolist() == X
    assert "should be one character" in refusal(load_training, path, "y", sep=2 * sep)
