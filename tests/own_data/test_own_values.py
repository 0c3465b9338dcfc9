"""Files that are read rightly, but whose values would mislead: codes, counters, rounding, dim and resized images."""

import re
import struct
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from test_own_files import RAMP, refusal, save

from predvar.data import subsets
from predvar.data.own.examples import Layout
from predvar.data.own.load import load_like, load_training

both_kinds = pytest.mark.parametrize("name", ["data.csv", "data.npz"])


@pytest.fixture
def data(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    return pd.DataFrame(rng.uniform(300, 375, size=(30, 3)).round(2), columns=["a", "b", "y"])


def written(frame, name="data.csv", **options):
    if name.endswith(".npz"):
        np.savez(name, x=frame.drop(columns="y").to_numpy(np.float32), y=frame["y"].to_numpy())
    else:
        frame.to_csv(name, index=False, **options)
    return Path(name)


@both_kinds
@pytest.mark.parametrize("column", ["a", "y"])
@pytest.mark.parametrize("codes", [[-99.99], [9999], [-99, -999], [-999, 999]])
def test_a_repeated_far_value_is_refused_until_it_is_named(data, name, column, codes):
    coded = data.copy()
    coded.loc[:3, column] = np.resize(codes, 4)
    path, missing = written(coded, name), [f"{code:.3f}" for code in codes]
    assert f"{min(codes)} occurs" in refusal(load_training, path, "y")
    assert "--drop-missing" in refusal(load_training, path, "y", missing=missing)
    found = load_training(path, "y", missing=missing, drop_missing=True)
    assert_allclose(np.hstack([found.x, found.y]), data[4:], rtol=1e-6)
    assert "--missing" in refusal(load_like, path, found.layout, True)
    assert load_like(path, found.layout, True, missing=missing, drop_missing=True).rows == found.rows
    assert "--keep" in refusal(load_training, path, "y", missing=["12345"])
    keep = ["0" if (name, column) == ("data.npz", "a") else column]
    assert len(load_like(path, found.layout, True, keep=keep).x) == 30
    kept = load_training(path, "y", keep=keep)
    assert len(kept.x) == len(load_like(path, Layout.from_json(kept.layout.to_json()), True).x) == 30


@both_kinds
@pytest.mark.parametrize("far", [42.195, 0, 1000])
def test_a_far_value_that_is_no_code_is_read(data, name, far):
    values = [*np.linspace(8, 10, 27).round(2), far, far, far]
    examples = load_training(written(data.assign(a=values), name), "y")
    assert_allclose(examples.x[:, 0], values, rtol=1e-6)
    assert f"{far} occurs 3 times" in examples.notes[0]


def test_a_number_after_missing_leaves_the_usual_codes_on(data):
    data.loc[[0, 1], "a"] = -99.99
    path = written(data.assign(y=["red", "blue", "?", "N/A", "red"] * 6, soil=["clay", "sand"] * 14 + ["clay", "NA"]))
    examples = load_training(path, "y", missing=["-99.99"], drop_missing=True)
    assert (examples.layout.classes, examples.layout.categories) == (("blue", "red"), {"soil": ["clay", "sand"]})
    assert len(examples.x) == 15


@pytest.mark.parametrize(
    "values",
    [
        [0] * 24 + [250, 251, 252, 253, 254, 255],
        [*[0] * 22, 1, 2, 3, 4, 5, 6, 255, 255],
        [0, 1] * 15,
        [*range(70, 98), 99, 99],
        [*range(28), 5000, 7000],
    ],
    ids=["mostly zero", "a sparse pixel", "two values", "up to 99", "outliers that differ"],
)
def test_other_uneven_columns_are_numbers(data, values):
    assert load_training(written(data.assign(a=values)), "y").x[:, 0].tolist() == values


def test_the_codes_for_a_missing_value_can_be_replaced(data):
    path = written(data.assign(land=["NA", "DE", "unknown"] * 10, y=["NA", "EU"] * 15))
    assert "--missing" in refusal(load_training, path, "y")
    assert "'NA' is a name, list the words" in load_training(path, "b", drop_missing=True).notes[0]
    found = load_training(path, "y", missing=["unknown"], drop_missing=True)
    assert (len(found.x), found.layout.categories, found.layout.classes) == (20, {"land": ["DE", "NA"]}, ("EU", "NA"))
    path = written(data.astype(object).mask(data > 370, "none"), sep=";")
    assert len(load_training(path, "y", missing=["none"], drop_missing=True).x) == (data <= 370).all(axis=1).sum() < 30


@both_kinds
@pytest.mark.parametrize("count", [range(1, 31), range(60, 0, -2), np.arange(30) * 7 % 30], ids=["up", "down", "mixed"])
def test_a_column_that_numbers_the_rows_is_refused_until_it_is_kept_or_ignored(data, name, count):
    path, column = written(data.assign(a=count), name), "a" if name == "data.csv" else "0"
    assert re.search(f"column '?{column}.* --keep .* --ignore", refusal(load_training, path, "y"))
    found = load_training(path, "y", ignore=[column])
    assert_allclose(found.x, data[["b"]], rtol=1e-6)
    assert load_like(path, Layout.from_json(found.layout.to_json())).x.tolist() == found.x.tolist()
    assert load_training(path, "y", keep=[column]).x[:, 0].tolist() == list(count)
    assert load_training(written(data.assign(a=count).drop(columns="b"), name), "y").x[:, 0].tolist() == list(count)


def test_scattered_whole_numbers_are_left_out_if_named_as_an_id_and_doubted_if_dense_and_in_order(data, rng):
    numbers = rng.choice(1000, 30, replace=False)
    found = load_training(written(data.assign(grid=numbers, patient_id=numbers, rownames=numbers)), "y")
    assert found.layout.columns == ("a", "b", "grid")
    assert "column 'patient_id' only numbers the rows, so it is left out" in found.notes[0]
    filtered = data.assign(dose=range(0, 150, 5), patient=np.cumsum([1, 4] * 15))
    assert "column 'patient'" in refusal(load_training, written(filtered), "y")
    assert load_training(written(filtered), "y", ignore=["patient"]).layout.columns == ("a", "b", "dose")


def test_a_column_that_is_constant_up_to_rounding_is_not_magnified(rng):
    shares = rng.dirichlet([2, 2, 2], 40)
    train = np.column_stack([shares.sum(axis=1), 1.7e9 + np.arange(40), 1e-19 * shares[:, 0]])
    standardise = subsets.standardiser(train, "channel")
    assert np.ptp(train[:, 0]) > 0
    assert_allclose(standardise(train + np.array([1e-6, 0, 0]))[:, 0], 1e-6, rtol=1e-6)
    assert_allclose(standardise(train).std(axis=0)[1:], 1)


@both_kinds
def test_a_few_counts_are_not_taken_for_classes(data, name):
    path = written(data.assign(y=[*[7, 8, 9, 10, 11] * 5, 4, 5, 13, 16, 21]), name)
    assert "--task regress" in refusal(load_training, path, "y")
    assert load_training(path, "y", "regress").layout.classes == ()
    for labels, classes in ((list(range(15)) * 2, 15), ([*[5, 6] * 13, 3, 4, 7, 8], 6)):
        assert len(load_training(written(data.assign(y=labels), name), "y").layout.classes) == classes


@both_kinds
def test_inputs_that_are_all_the_same_are_refused(data, name):
    assert "the same inputs" in refusal(load_training, written(data.assign(a=1, b=2.5), name), "y")


def test_white_strokes_on_a_transparent_ground_are_refused(tmp_path):
    for name, alpha in (("a", RAMP), ("b", RAMP[::-1])):
        save(tmp_path / name / "1.png", np.dstack([np.full((6, 8, 3), 255, np.uint8), alpha]))
    assert "all images are the same" in refusal(load_training, tmp_path)


def colour_png(pixels):
    """Of 16 bits, which Pillow cannot write."""
    height, width, channels = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, 16, 2 if channels == 3 else 6, 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks
    )


def test_no_bit_of_a_16_bit_image_is_lost(tmp_path, rng):
    dim, colour = rng.integers(120, size=(6, 8, 1), dtype=np.uint16), rng.integers(2**16, size=(6, 8, 3))
    save(tmp_path / "a/1.png", dim[..., 0])
    save(tmp_path / "b/1.tif", dim[..., 0])
    (tmp_path / "b/2.png").write_bytes(colour_png(colour))
    (tmp_path / "b/3.png").write_bytes(colour_png(np.dstack([colour, np.full((6, 8), 2**16 - 1)])))
    assert ((257 * load_training(tmp_path).x).round() == [dim.repeat(3, 2), dim.repeat(3, 2), colour, colour]).all()
    small = 257 * load_like(tmp_path, Layout((3, 4, 1))).x
    assert_allclose(small.mean(axis=(1, 2, 3))[1:3], [dim.mean(), np.mean(colour @ [0.299, 0.587, 0.114])], rtol=0.05)


def test_each_set_that_is_resized_is_named_with_its_size(tmp_path):
    save(tmp_path / "train/a/1.png")
    save(tmp_path / "train/b/1.png", RAMP + 1)
    save(tmp_path / "large/1.png", RAMP.repeat(8, 0).repeat(8, 1))
    np.savez(tmp_path / "large.npz", x=RAMP.repeat(8, 0).repeat(8, 1)[None])
    train = load_training(tmp_path / "train")
    assert train.notes == load_like(tmp_path / "train", train.layout).notes == ()
    for name in ("large", "large.npz"):
        (note,) = load_like(tmp_path / name, train.layout).notes
        assert f"{name}: resized 1 of 1 images from 64 x 48 to 8 x 6. Resizing alone moves a score" in note
    assert "from 8 x 6 to 4 x 4" in load_training(tmp_path / "train", size=4).notes[0]
