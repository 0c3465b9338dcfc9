"""A column of dates is a number of days."""

import pandas as pd
import pytest
from test_own_files import refusal

from predvar.data.own.examples import Layout
from predvar.data.own.load import load_like, load_training

DATES = pd.to_datetime(["1970-01-02", "1970-02-01", "1971-01-25", "1970-01-02"])
DAYS = [1, 31, 389, 1]


def table(folder, dates, name="data.csv"):
    pd.DataFrame({"date": dates, "y": [1.5, 2.5, 0.5, 3.5][: len(dates)]}).to_csv(folder / name, index=False)
    return folder / name


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%b-%Y", "%B %d, %Y", "%m/%d/%Y %H:%M"]
)
def test_each_usual_form_gives_the_same_days_in_both_files(tmp_path, form):
    train = load_training(table(tmp_path, DATES.strftime(form)), "y")
    assert train.x[:, 0].tolist() == DAYS and "holds dates" in train.notes[0]
    # Alone, the first two dates could have the day or the month first.
    for dates in (DATES[:2].strftime(form), DATES[:2].strftime("%Y-%m-%d")):
        test = load_like(table(tmp_path, dates, "test.csv"), Layout.from_json(train.layout.to_json()))
        assert test.x[:, 0].tolist() == DAYS[:2]


def test_times_zones_months_and_gaps(tmp_path):
    path = table(tmp_path, ["1970-01-02T13:00+01:00", "1970-03", "NA", "1970-01-03 06:00"])
    assert load_training(path, "y", drop_missing=True).x[:, 0].tolist() == [1.5, 59, 2.25]


@pytest.mark.parametrize(
    ("dates", "cause"),
    [
        (["01/01/2024", "01/02/2024"] * 2, "line 3, column 'date': '01/02/2024' could have the day or the month first"),
        (["13/02/24", "14/02/24"] * 2, "its year is not written in full"),
        (["2024-02-01", "2024-02-30"] * 2, "line 3, column 'date': '2024-02-30' is no date"),
        (["13/02/2024", "02/13/2024"] * 2, "line 3, column 'date': '02/13/2024' is no date in the form of the others"),
    ],
)
def test_dates_in_doubt_are_refused(tmp_path, dates, cause):
    assert cause in refusal(load_training, table(tmp_path, dates), "y")


@pytest.mark.parametrize("names", [["June", "May"], ["2011-12", "2012-13"]])
def test_names_of_months_and_seasons_are_categories(tmp_path, names):
    assert load_training(table(tmp_path, names * 2), "y").layout.categories == {"date": names}
