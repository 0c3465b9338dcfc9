"""Own files give the clean file's result, or one line that names the place and the cause."""

import codecs

import numpy as np
import pytest
from PIL import Image

from predvar.data.own import limits
from predvar.data.own.examples import Layout
from predvar.data.own.images import conform
from predvar.data.own.load import files_of, load_like, load_training
from predvar.errors import PredvarError

CLEAN = "width,height,kind\n1.5,1200,pine\n-0.25,3,café\n6.125,45000,pine\n"
X = [[1200, 1.5], [3, -0.25], [45000, 6.125]]
TREES = Layout((2,), ("height", "width"), ("café", "pine"), "kind")
DIGITS = Layout((28, 28, 1), classes=tuple("0123456789"))
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SPREADSHEET_ERRORS = ("#N/A", "#NV", "#DIV/0!", "#WERT!", "#¿NOMBRE?", "#SPILL!", "Err:502")
RAMP = np.arange(48, dtype=np.uint8).reshape(6, 8) * 5


@pytest.fixture
def table(tmp_path):
    def write(content):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def npz(tmp_path):
    def write(**arrays):
        np.savez(tmp_path / "data.npz", **arrays)
        return tmp_path / "data.npz"

    return write


def save(path, image=RAMP, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(path, **options)


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "pets/cat/a.png")
    save(tmp_path / "pets/dog/b.png", RAMP + 1)
    return tmp_path / "pets"


def refusal(reader, path, *args, **options):
    with pytest.raises(PredvarError) as caught:
        reader(path, *args, **options)
    message = str(caught.value)
    assert str(path) in message and "\n" not in message
    return message


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS,
    "grouped with points": SEMICOLONS.replace("1200", "1.200").replace("45000", "45.000"),
    "grouped with commas": CLEAN.replace("1200", '"1,200"'),
    "grouped with spaces": SEMICOLONS.replace("45000", "45\u00a0000"),
    "quoted decimal commas": 'width,height,kind\n"1,5",1200,pine\n"-0,25",3,café\n"6,125",45000,pine\n',
    "minus sign and exponent": CLEAN.replace("-0.25", "\u22122.5E-1"),
    "exponent after three decimals": CLEAN.replace("1200", '"1,200e3"').replace("45000", '"4,500e4"'),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "utf-16 without mark": CLEAN.encode("utf-16-le"),
    "utf-16 big-endian without mark": CLEAN.replace(",", "\t").encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Trees, by size\n\n" + CLEAN,
    "padded title": "Trees;;\n;;\n" + SEMICOLONS,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "comments": "# " + CLEAN + "# the end\n",
    "repeated header": CLEAN.replace("6.125", "width,height,kind\n6.125"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "reordered": "kind,height,width\npine,1200,1.5\ncafé,3,-0.25\npine,45000,6.125\n",
    "pandas index": ",width,height,kind\n7,1.5,1200,pine\n2,-0.25,3,café\n0,6.125,45000,pine\n",
    "joined pandas tables": ",width,height,kind\n0,1.5,1200,pine\n1,-0.25,3,café\n0,6.125,45000,pine\n",
    "r subset": 'width\theight\tkind\n"14"\t1.5\t1200\tpine\n"50"\t-0.25\t3\tcafé\n"3"\t6.125\t45000\tpine\n',
    "quotes in a title": '"Best" trees\n# source: lab, "B" wing\n' + CLEAN,
    "comment that names the columns": "# columns: width, height, kind\n" + CLEAN,
    "title that names the target": "Target:,kind,\n" + CLEAN,
    "r row names": 'width,height,kind\n"1",1.5,1200,pine\n"2",-0.25,3,café\n"3",6.125,45000,pine\n',
}


@pytest.mark.parametrize("form", SAME)
def test_saved_forms_give_the_clean_result(table, form):
    path = table(SAME[form])
    for examples in load_training(path, "kind"), load_like(path, TREES, labelled=True):
        assert (examples.x.tolist(), examples.y.tolist(), examples.layout) == (X, [1, 0, 1], TREES)
        assert (examples.x.dtype, examples.y.dtype) == (np.float64, np.int64)


def test_letter_case_does_not_change_the_column_order(table):
    path = table(CLEAN.replace("width", "WIDTH"))
    assert load_training(path, "Kind").x.tolist() == load_like(path, TREES).x.tolist() == X


def test_rows_are_the_lines_that_an_editor_shows(table):
    path = table('Title\r\n\r\na,note,y\r\n1,"two\r\nlines",0\r\n\r\n2,,1\r\n')
    assert load_training(path, "y", ignore=["NOTE"]).rows == ("4", "7")


def test_a_row_may_be_wider_than_any_of_its_lines(table):
    path = table('a,"long\nnote",y\n1,"two\nlines",0\n2,"x;\ny",1\n')
    assert load_training(path, "y", ignore=["long note"]).x.tolist() == [[1], [2]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,y\n1,0\n,1\n", "line 3, column 'a': the value is missing"),
        ("a,y\n1,0\nNaN,1\n", "line 3, column 'a': the value is missing"),
        ("a,y\n1,0\ninf,1\n", "line 3, column 'a': 'inf' is not a plain"),
        ("a,y\n1,0\n1e999,1\n", "line 3, column 'a': '1e999' is too large"),
        ("a,y\n1,0\n1_0,1\n", "line 3, column 'a': '1_0' is not a plain"),
        ("a,y\n1,0\n2,?\n", "line 3, column 'y': the value is missing"),
        ("a,y\n1,cat\n2,NA\n3,dog\n", "line 3, column 'y': the value is missing"),
        ("a,y\n1,0\n2,1\n3,l\n", "line 4, column 'y': 'l' is text in a numeric target"),
        ("a,y\n1,5%\n2,7%\n", "line 2, column 'y': '5%' is text in a numeric target"),
        ("a,y\n1,cat\n2,Cat\n", "line 3, column 'y': the classes 'Cat' and 'cat' differ only"),
        ("a,y\n1,cat\n2,cat.\n", "line 3, column 'y': the classes 'cat.' and 'cat' differ only"),
        ("a,y\n1,cat\n2,\uff43at\n", "and 'cat' differ only"),
        ("a,y\n1,cat\n2,cat\n", "every example has the class 'cat'"),
        ("a;y\n1,234;0\n5;1\n", "line 2, column 'a': '1,234' could be 1234 or 1.234"),
        ("a;y\n1.234;0\n5;1\n", "line 2, column 'a': '1.234' could be"),
        ('a,y\n"1,234",0\n5,1\n', "line 2, column 'a': '1,234' could be"),
        ("a;b;c;y\n1,5;2.5;1.234;0\n1;2;3;1\n", "column 'c': '1.234' could be"),
        ("a;y\n1,5;0\n2.5;1\n", "line 3, column 'a': '2.5' does not fit the decimal comma"),
        ("id,a,y\nx1,1,0\nx2,2,1\n", "--ignore"),
        ("a,A,y\n1,2,0\n3,4,1\n", "line 1: 2 columns are named"),
        ("a,,y\n1,2,0\n3,4,1\n", "line 2: column 2 has a value but no name"),
        (",a,y\n1.5,2,0\n3.5,4,1\n", "line 2: column 1 has a value but no name"),
        ("a,y\n1,0\n2,5,1\n", "line 3: the header has 2 cells but this row has 3"),
        ("a,b,y\n1,2,0\n3,4,1\n5,6", "line 4: the header has 3 cells but this row has 2"),
        ('a,y\n1,"cat\n2,dog\n', "line 2: a quotation mark"),
        ("y,a\ncat,1\ndog,2\nTotal,3\n", "line 4: 'Total' starts a summary row"),
        ("id,a,y\nA,1,1.5\nB,2,2.5\nMean,1.5,2\nSD,0.7,0.7\n", "line 4: 'Mean' starts a summary row"),
        ("id;a;y\nA;1;1,5\nB;2;2,5\nSumme;3;4\n", "line 4: 'Summe' starts a summary row"),
        ("y,a\ncat,1\ndog,2\nAll,3\n", "line 4: 'All' starts a summary row"),
        *[(f"a,y\n1,cat\n2,{e}\n3,dog\n", "line 3, column 'y': the value is missing") for e in SPREADSHEET_ERRORS],
        ("y,a\ncat,1\n#REF!,\ndog,3\n", "line 3, column 'a': the value is missing"),
        ("y,a\ncat,1\n#1,\ndog,3\n", "line 3, column 'a': the value is missing"),
        (",a,y\n170,2,cat\n165,3,dog\n170,1,cat\n", "line 2: column 1 has a value but no name"),
        ('a,y\n1,"c"at\n2,dog\n', "line 2: a quotation mark"),
        ('y,a\ncat,1\n#2,"2"x\ndog,3\n', "line 3: a quotation mark"),
        ("1,0\na,y\n2,1\n3,0\n", "line 1: data above the header"),
        ("1,2,0\n3,4,1\n", "use --no-header"),
        ("a:y\n1:0\n", "--sep"),
        ("month,a,y\nMay,1,2,3\nJune,4,5,6\n", "line 1: the header has 3 cells but every row has 4"),
        ("year\ta\ty\n2001\t1\t2\t3\n2002\t4\t5\t6\n", "the first or the last column lacks its name"),
        ("a,y\n1,0\n2,\0\n", "line 3: a NUL byte"),
        ("a,y\n", "no rows of data"),
        ("", "empty"),
        ('\n,,\n""\n', "empty"),
    ],
)
def test_table_refusals(table, content, cause):
    assert cause in refusal(load_training, table(content), "y")


def test_wrong_column_names_list_the_columns(table):
    path = table(CLEAN)
    assert "'width', 'height', 'kind'" in refusal(load_training, path)
    assert "did you mean 'kind'?" in refusal(load_training, path, "knid")
    assert "did you mean 'width'?" in refusal(load_training, path, "kind", ignore=["widht"])


@pytest.mark.parametrize(
    ("values", "task", "classes", "y"),
    [
        ("10 2 -1 2.0", "auto", ("-1", "2", "10"), [2, 1, 0, 1]),
        ("b C a", "auto", ("a", "b", "C"), [1, 2, 0]),
        ("+ -", "auto", ("+", "-"), [0, 1]),
        ("1.125 2", "auto", (), [[1.125], [2]]),
        ("1 2", "regress", (), [[1], [2]]),
        ("1.5 0.5", "classify", ("0.5", "1.5"), [1, 0]),
        ("1 2 3+", "classify", ("1", "2", "3+"), [0, 1, 2]),
        (" ".join(map(str, range(20))), "auto", tuple(map(str, range(20))), list(range(20))),
        (" ".join(map(str, range(21))), "auto", (), [[n] for n in range(21)]),
    ],
)
def test_task_and_class_order(table, values, task, classes, y):
    path = table("a,y\n" + "".join(f"{row / 4},{value}\n" for row, value in enumerate(values.split())))
    examples = load_training(path, "y", task)
    assert (examples.layout.classes, examples.y.tolist()) == (classes, y)
    assert load_like(path, examples.layout, labelled=True).y.tolist() == y


def test_names_that_resemble_statistics_are_examples(table):
    assert load_training(table("y,a\naverage,1\ngood,2\naverage,3\nSD,4\n"), "y").y.tolist() == [0, 1, 0, 2]


def test_truth_values_are_features(table):
    assert load_training(table("a,y\nTrue,0\nFALSE,1\n"), "y").x.tolist() == [[1], [0]]


def test_evaluation_tables_are_matched_by_name(table):
    path = table("note,Width,kind,height\nfine,1.5,oak,2\n")
    examples = load_like(path, TREES)
    assert (examples.x.tolist(), examples.y) == ([[2, 1.5]], None)
    assert "line 2, column 'kind': 'oak' is not one" in refusal(load_like, path, TREES, labelled=True)
    assert "no column is named 'height'" in refusal(load_like, table("width,kind\n1,pine\n"), TREES)
    assert "line 2" in refusal(load_like, table("a\n1,5\n2,5\n"), Layout((1,), ("a",), target="y"))


def test_layout_survives_json():
    for layout in TREES, DIGITS:
        assert Layout.from_json(layout.to_json()) == layout


def test_arrays(npz):
    line = load_training(npz(X=np.arange(3), Y=[0.5, 1, 2]))
    assert (line.x.tolist(), line.y.tolist()) == ([[0], [1], [2]], [[0.5], [1], [2]])
    assert (line.x.dtype, line.rows) == (np.float64, ("0", "1", "2"))
    path = npz(images=np.stack([RAMP, RAMP + 1]), labels=[b"dog", b"cat"])
    pets = load_training(path)
    assert pets.layout == Layout((6, 8, 1), classes=("cat", "dog"))
    assert (pets.x.dtype, pets.y.tolist()) == (np.uint8, [1, 0])
    assert load_training(path, size=4).x.shape == (2, 4, 4, 1)
    assert load_training(npz(x=[1, 2], y=[[0, 1], [1, 0]])).y.tolist() == [1, 0]
    assert load_training(npz(x=[1, 2], y=[[3, 1], [1, 0]])).y.tolist() == [[3, 1], [1, 0]]
    digits = load_like(npz(x=np.zeros((2, 5, 5, 3), np.uint8), y=[7.0, 3.0]), DIGITS, labelled=True)
    assert (digits.x.shape, digits.y.tolist()) == ((2, 28, 28, 1), [7, 3])


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": [[1, 2], [3, np.nan]], "y": [0, 1]}, "array 'x', index [1, 1]: nan"),
        ({"x": [1, 2], "y": np.array(["a", None])}, "pickled"),
        ({"x": [1, 2, 3], "y": ["0", "1", "one"]}, "index 2: 'one' is text in a numeric target"),
        ({"x": [1, 2], "y": [0, 1, 1]}, "2 inputs need targets"),
        ({"data": [1, 2], "y": [0, 1]}, "holds 'data', 'y'"),
        ({"x": [1, 2]}, "named y or labels"),
        ({"x": [], "y": []}, "no examples"),
        ({"x": [1j, 2], "y": [0, 1]}, "complex"),
        ({"x": np.zeros((2, 3, 8, 8)), "y": [0, 1]}, "channels first"),
    ],
)
def test_array_refusals(npz, arrays, cause):
    assert cause in refusal(load_training, npz(**arrays))


def test_image_modes_give_the_same_pixels(folder):
    grey = Image.fromarray(RAMP)
    for mode in "RGB", "RGBA", "LA", "P":
        save(folder / f"cat/{mode}.PNG", grey.convert(mode))
    save(folder / "cat/deep.png", RAMP.astype(np.uint16) * 257)
    save(folder / "cat/deep.tif", RAMP.astype(np.uint16) * 257)
    exif = Image.Exif()
    exif[0x0112] = 6  # turn clockwise to view
    save(folder / "cat/turned.png", np.rot90(RAMP), exif=exif)
    examples = load_training(folder)
    assert examples.x.shape == (9, 6, 8, 1)
    assert (examples.x[:-1, ..., 0] == RAMP).all()


def test_strays_are_left_out(folder):
    for stray in ".DS_Store", "cat/._a.png", "dog/Thumbs.db", "notes/a.txt", "__MACOSX/cat/a.png":
        (folder / stray).parent.mkdir(parents=True, exist_ok=True)
        (folder / stray).write_bytes(b"stray")
    (folder / "cat/loop").symlink_to(folder)
    examples = load_training(folder)
    assert (examples.rows, examples.layout.classes) == (("cat/a.png", "dog/b.png"), ("cat", "dog"))
    assert files_of(folder) == [folder / row for row in examples.rows]


def test_images_are_found_without_a_suffix_or_a_utf_8_name(folder):
    save(folder / "cat/download", format="JPEG")
    save(folder / "caf\udce9/\udce9.png")
    (folder / "cat/LICENSE").write_text("stray")
    examples = load_training(folder)
    assert examples.rows == (r"caf\xe9/\xe9.png", "cat/a.png", "cat/download", "dog/b.png")
    assert examples.layout.classes == (r"caf\xe9", "cat", "dog")


def test_pillow_s_size_limit_does_not_apply(folder, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1)
    assert (load_training(folder).x[..., 0] == [RAMP, RAMP + 1]).all()
    assert Image.MAX_IMAGE_PIXELS == 1


def test_mixed_sizes_colour_and_transparency(folder):
    save(folder / "dog/c.png", Image.new("RGB", (100, 70), "red"))
    save(folder / "dog/d.png", Image.new("RGBA", (9, 9), (0, 0, 0, 0)))
    x = load_training(folder).x
    assert x.shape == (4, 32, 32, 3)
    assert (x[2] == (255, 0, 0)).all() and (x[3] == 255).all()
    assert load_training(folder, size=5).layout.shape == (5, 5, 3)
    assert (conform(x[2:3], (3, 4, 1)) == np.full((1, 3, 4, 1), 76)).all()


def test_evaluation_folders(tmp_path):
    save(tmp_path / "07/a.jpg")
    assert load_like(tmp_path, DIGITS, labelled=True).y.tolist() == [7]
    assert load_like(tmp_path / "07", DIGITS).x.shape == (1, 28, 28, 1)
    save(tmp_path / "cat/a.png")
    assert "'cat' is not one" in refusal(load_like, tmp_path, DIGITS, labelled=True)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cat/broken.png", "damaged"),
        ("cat/phone.HEIC", "convert it"),
        ("cat/camera.RAF", "convert it"),
        ("cat/.photo.jpg.icloud", "iCloud"),
        ("loose.png", "has no class"),
        ("train/cat/a.png", "nested too deep"),
    ],
)
def test_folder_refusals(folder, name, cause):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes((folder / "cat/a.png").read_bytes()[:50])
    message = refusal(load_training, folder)
    assert name in message and cause in message


def test_wrong_kinds_of_file(tmp_path, table, npz, folder):
    assert "folder of images" in refusal(load_like, table(CLEAN), DIGITS)
    assert "CSV or TSV" in refusal(load_like, folder, TREES)
    assert "no column names" in refusal(load_like, npz(x=X), TREES)
    assert "uint8" in refusal(load_like, npz(x=np.zeros((2, 5, 5))), DIGITS)
    assert "no such file" in refusal(files_of, tmp_path / "absent.csv")
    assert "are not read" in refusal(load_training, table(CLEAN).rename(tmp_path / "book.xlsx"))
    assert "not an .npz file" in refusal(load_training, table(CLEAN).rename(tmp_path / "text.npz"))


@pytest.mark.parametrize(
    ("limit", "kind"),
    [
        ("TABLE_BYTES", "table"),
        ("TABLE_CELLS", "table"),
        ("CLASSES", "table"),
        ("ARRAY_VALUES", "arrays"),
        ("IMAGES", "folder"),
        ("IMAGE_PIXELS", "folder"),
    ],
)
def test_limits(monkeypatch, table, npz, folder, limit, kind):
    monkeypatch.setattr(limits, limit, 1)
    path = {"table": table(CLEAN), "arrays": npz(x=[1, 2], y=[0, 1]), "folder": folder}[kind]
    assert "over the limit of 1" in refusal(load_training, path, "kind")
