"""Users' own files, through `predvar decompose` and through the workflow."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from pypdf import PdfReader
from sklearn.metrics import roc_auc_score

import predvar
from predvar.cli import main
from predvar.plots.typeset import latex_text, markdown_text

SMALL = ["--width", "32", "--members", "6"]
HOSTILE = r"<b>50% $\x$ & a_b|c"

pytestmark = pytest.mark.filterwarnings("ignore:The network is too narrow")


@pytest.fixture
def tables(tmp_path, rng, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = {}
    for name, size, scale in (("train", 30, 1), ("test", 9, 1), ("far", 7, 4)):
        frames[name] = pd.DataFrame(scale * rng.normal(size=(size, 5)).round(2), columns=list("abcde"))
        frames[name]["kind"] = np.resize(["oak", "elm", "yew"], size)
        frames[name].to_csv(f"{name}.csv", index=False)
    return frames


def decompose(*arguments):
    assert main(["decompose", *arguments, "--out", "out", *SMALL]) == 0
    return pd.read_csv("out/decomposition.csv")


@pytest.mark.long
def test_the_command_writes_the_library_s_numbers_and_their_auroc(tables):
    table = decompose("train.csv", "--eval", "test.csv", "--ood", "far.csv", "--target", "kind", "--seed", "3")
    assert table["file"].tolist() == ["test.csv"] * 9 + ["far.csv"] * 7
    assert table["row"].tolist() == [*range(2, 11), *range(2, 9)]
    x = tables["train"][list("abcde")].to_numpy()
    points = pd.concat([tables["test"], tables["far"]])[list("abcde")].to_numpy()
    x, points = ((values - x.mean(axis=0)) / x.std(axis=0) for values in (x, points))
    y = pd.get_dummies(tables["train"]["kind"]).to_numpy(float)
    expected = predvar.decompose(predvar.MLP(width=32, outputs=3), x, y, points, members=6, seed=3)
    assert_allclose(table[["mean[elm]", "mean[oak]", "mean[yew]"]], expected["mean"], rtol=1e-7)
    for name in set(expected) - {"mean", "mean_se", "half_width"}:
        assert_allclose(table[name], expected[name], rtol=1e-6)
    for row in pd.read_csv("out/auroc.csv").itertuples():
        assert row.auroc == pytest.approx(roc_auc_score(table["file"] == "far.csv", table[row.model]))


@pytest.mark.long
def test_the_auroc_s_interval_covers_the_choice_of_members(tables):
    # With one point a file, resampling the points changes nothing.
    first, *others = files = [f"{row}.csv" for row in range(9)]
    for row, file in enumerate(files):
        tables["test"].iloc[[row]].to_csv(file, index=False)
    decompose("train.csv", "--eval", first, "--ood", *others, "--target", "kind")
    assert pd.read_csv("out/auroc.csv").eval("high - low").max() > 0.5


@pytest.mark.long
def test_a_spreadsheet_s_export_gives_the_clean_file_s_result(tables):
    arguments = ("train.csv", "--eval", "test.csv", "--target", "kind")
    clean = decompose(*arguments)
    for name in ("train", "test"):
        text = tables[name].iloc[:, ::-1].rename(columns=str.upper).to_csv(index=False, sep=";", decimal=",")
        Path(f"{name}.csv").write_text(f"Trees\n\n{text};;;;;\n", "utf-8-sig", newline="\r\n")
    saved = decompose(*arguments)
    assert (saved["row"] == clean["row"] + 2).all()
    assert saved.drop(columns="row").equals(clean.drop(columns="row"))


@pytest.mark.long
def test_regression_is_reported_in_the_target_s_units(tables):
    tables["train"].assign(kind=1000 + 50.1 * tables["train"]["a"]).to_csv("train.csv", index=False)
    table = decompose("train.csv", "--eval", "train.csv", "--target", "kind", "--ridge", "0")
    assert_allclose(table["mean"], 1000 + 50.1 * tables["train"]["a"])


@pytest.mark.long
def test_first_order_outputs_can_be_traced_and_are_replaced_all_or_not_at_all(tables, capsys, monkeypatch):
    arguments = ("train.csv", "--eval", "test.csv", "--target", "kind", "--first-order")
    table = decompose(*arguments, "--ood", "far.csv")
    assert {"v_a", "v_cor_se"} < set(table) and not {"lin", "v_res"} & set(table)
    aurocs = pd.read_csv("out/auroc.csv").set_index("model")["auroc"]
    expected = {term: roc_auc_score(table["file"] == "far.csv", table[term]) for term in ("v_a", "v_c", "v_i", "limit")}
    assert aurocs.to_dict() == pytest.approx(expected)

    def sha256(path):
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()

    step = json.loads(Path("out/decomposition.json").read_text())["steps"][0]
    assert step["inputs"] == {name: sha256(name) for name in ("train.csv", "test.csv", "far.csv")}
    assert step["outputs"] == {path.name: sha256(path) for path in Path("out").iterdir() if path.suffix != ".json"}
    assert (step["settings"]["members"], step["settings"]["ridge"]) == (6, "auto")
    assert step["settings"]["chosen"]["ridge"] == pytest.approx(table["ridge"][0])
    for figure in ("out/decomposition.png", "out/decomposition.pdf"):
        capsys.readouterr()
        assert main(["trace", figure, "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["steps"][0]["inputs"] == step["inputs"]

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    before = {path: sha256(path) for path in Path("out").iterdir()}
    monkeypatch.setattr("predvar.plots.own_data.draw", full_disk)
    assert main(["decompose", *arguments, "--ood", "far.csv", "--out", "out", *SMALL, "--seed", "1"]) == 2
    assert "No space left" in capsys.readouterr().err
    assert {path: sha256(path) for path in Path("out").iterdir()} == before


def write_images(folder, rng, classes, count):
    for name in classes:
        (folder / name).mkdir(parents=True)
        for index in range(count):
            Image.fromarray(rng.integers(256, size=(9 + index, 12, 3), dtype=np.uint8)).save(
                folder / name / f"{index}.png"
            )
    (folder / ".DS_Store").write_bytes(b"\0")


@pytest.mark.long
def test_image_folders_and_awkward_names(tmp_path, rng, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_images(tmp_path / "pets", rng, ["cat", r"$\dog$"], 3)
    write_images(tmp_path / r"=$\x$", rng, ["@home"], 2)
    table = decompose("pets", "--eval", r"=$\x$", "--network", "cnn", "--size", "8")
    assert table[["file", "row"]].to_numpy().tolist() == [[r"./=$\x$", f"./@home/{i}.png"] for i in (0, 1)]
    assert r"$\dog$" in PdfReader("out/decomposition.pdf").pages[0].extract_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "knid"], "kind"),
        (["--target", "kind", "--ood", "test.csv"], "named twice"),
        (["--target", "kind", "--ood", "absent.csv"], "absent.csv: no such file"),
        (["--target", "kind", "--members", "1"], "at least 2"),
        (["--target", "kind", "--members", "1000000000"], "--members must be at most"),
        (["--target", "kind", "--network", "cnn"], "needs images"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(tables, tmp_path, capsys, arguments, message):
    assert main(["decompose", "train.csv", "--eval", "test.csv", "--out", "out", *arguments]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "out").exists()


def test_text_is_escaped():
    assert latex_text(HOSTILE) == r"\textless{}b\textgreater{}50\% \$\textbackslash{}x\$ \& a\_b\textbar{}c"
    assert markdown_text(HOSTILE) == r"\<b\>50% \$\\x\$ \& a\_b\|c"


def test_own_sets_go_through_every_stage_and_the_audit(tables, fresh, tmp_path, rng):
    odd = "far; $(touch x) {a}.csv"
    (tmp_path / "train.csv").rename(fresh.root / "train.csv")
    (tmp_path / "far.csv").rename(fresh.root / odd)
    write_images(fresh.root / "pets", rng, ["cat", "dog"], 5)
    settings = fresh.config(
        run="mine",
        experiments=["ood_sgd_trees", "ood_width_pets"],
        datasets={
            "trees": {"train": "train.csv", "target": "kind"},
            "far": {"test": odd, "title": HOSTILE},
            "pets": {"train": "pets", "size": 8},
        },
        ood_sgd={
            "trees": {"data": {"name": "trees", "train": "all", "test": "all"}, "ood": ["far"], "width": 8}
            | {"members": 3, "network": {"kind": "mlp", "depth": 1}}
        },
        ood_width={
            "pets": {"data": {"name": "pets", "train": 8, "test": 2}, "ood": ["digits"]}
            | {"ensembles": {"cnn": {"network": {"kind": "cnn"}, "widths": [4], "members": 3}}}
        },
    )
    fresh.snakemake(*settings)
    assert fresh.audit()["ok"]
    assert set(fresh.table("ood_sgd_trees", "mine")["set"]) == {"train", "test", "far"}
    held, kept = (np.load(fresh.path(f"data/trees.{split}.npz", "mine"))["x"] for split in ("test", "train"))
    assert (len(held), len(kept), len(np.unique(np.concatenate([held, kept]), axis=0))) == (6, 24, 30)
    page = fresh.path("report.html", "mine").read_text()
    assert "<b>50%" not in page
    assert "&lt;b&gt;50%" in page
    assert latex_text(HOSTILE) in fresh.path("tables/ood_sgd_trees.tex", "mine").read_text()

    fresh.edit(odd, "oak", "ash")
    (fresh.root / "pets/cat/0.png").rename(fresh.root / "pets/dog/9.png")
    changed = {f["path"]: f["reason"] for f in fresh.audit()["findings"] if "raw data changed" in f["reason"]}
    sources = {"far.test.like-trees": odd, "pets.train": "pets", "pets.test": "pets"}
    assert changed == {f"results/mine/data/{name}.npz": f"its raw data changed: {to}" for name, to in sources.items()}


def test_a_new_class_in_the_training_file_prepares_the_test_file_again(tables, fresh, tmp_path):
    sets = {"trees": {"train": str(tmp_path / "train.csv"), "test": str(tmp_path / "test.csv"), "target": "kind"}}
    entry = {
        "data": {"name": "trees", "train": "all", "test": "all"},
        "ensembles": {"mlp": {"widths": [4, 8], "members": 2}},
    }
    settings = fresh.config(run="mine", datasets=sets, width_scaling={"trees": entry})
    prepared = "data/trees.test.like-trees.npz"
    fresh.snakemake(f"results/mine/{prepared}", *settings)
    tables["train"].assign(kind=["ash", *tables["train"]["kind"][1:]]).to_csv("train.csv", index=False)
    assert prepared in fresh.scheduled("width_scaling_trees", *settings)
