"""`predvar compare`, on changed copies of the run that the released version made."""

import hashlib
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from releases import FORMAT_1

from predvar.cli import main
from predvar.store import records
from predvar.store.folders import RunFolder

LINEAR, SGD = "tables/ood_width_trees.csv", "tables/ood_sgd_trees.csv"


class Pair:
    """The runs `a` and `b`, at first the same."""

    def __init__(self, root, capsys):
        self.a, self.b, self.capsys = RunFolder("a", root), RunFolder("b", root), capsys
        for run in (self.a, self.b):
            shutil.copytree(FORMAT_1 / "results/old", run.results)

    def table(self, key):
        return pd.read_csv(self.b.path(key), keep_default_na=False)

    def rebuild(self, key, table, run=None, **settings):
        """As if the run's job had made this table."""
        run = run or self.b
        table.to_csv(run.path(key), index=False)
        place = run.record("claims.csv" if key == "conclusions.csv" else key)
        record, made = records.read(place), {key: hashlib.sha256(run.path(key).read_bytes()).hexdigest()}
        records.write(place, replace(record, outputs=record.outputs | made, settings=record.settings | settings))

    def compare(self, *options):
        status = main(["compare", str(self.a.results), str(self.b.results), *options])
        return status, "".join(self.capsys.readouterr())

    def expect(self, status, text, *options):
        found, output = self.compare(*options)
        assert (found, text in output) == (status, True), output


@pytest.fixture
def pair(tmp_path, capsys):
    return Pair(tmp_path, capsys)


def test_rounding_and_order_agree_and_a_changed_number_does_not(pair):
    table = pair.table(LINEAR).iloc[::-1]
    pair.rebuild(LINEAR, table.assign(value=table["value"] * (1 + 1e-8)))
    pair.expect(0, "The runs agree: ")
    table.loc[table.index[0], "value"] += 1e-5
    pair.rebuild(LINEAR, table)
    pair.expect(1, "1 value(s) of `value` differ")
    pair.expect(0, "The runs agree", "--atol", "1e-4")


@pytest.mark.parametrize("bad", ["inf", "nan", "-1"])
def test_a_tolerance_that_checks_nothing_is_refused(pair, bad):
    pair.expect(2, "--atol: should be a finite number", f"--atol={bad}")


DAMAGE = {
    "last row cut": (lambda text: text[: text.rindex("\n", 0, -1) + 1], "differs from its record"),
    "header only": (lambda text: text.partition("\n")[0], "differs from its record"),
    "empty": (lambda text: "", "differs from its record"),
}


@pytest.mark.parametrize("key", [LINEAR, "claims.csv"])
@pytest.mark.parametrize("case", DAMAGE)
def test_a_damaged_table_is_a_difference_even_if_both_have_it(pair, case, key):
    damage, reason = DAMAGE[case]
    for run in (pair.a, pair.b):
        run.path(key).write_text(damage(run.path(key).read_text()))
        pair.expect(1, f"damaged: {run.path(key)}: the file {reason}")


def test_a_lost_table_is_damage_and_one_never_built_is_not(pair):
    pair.b.path(LINEAR).unlink()
    pair.expect(1, "the file is missing")
    pair.b.record(LINEAR).unlink()
    pair.expect(1, "the file is missing")
    for key in ("figures/ood_width_trees.png", "report.html"):
        pair.b.record(key).unlink()
    pair.expect(0, f"b lacks {LINEAR}")


@pytest.mark.parametrize("key", [LINEAR, "claims.csv"])
def test_rows_lost_under_the_same_settings_are_a_difference(pair, key):
    table = pair.table(key)
    pair.rebuild(key, table.iloc[1:])
    pair.expect(1, f"b has lost 1 row(s) of {key}")
    pair.rebuild(key, table.iloc[1:], asked="for less")
    pair.expect(0, f"b lacks 1 row(s) of {key}")


def test_rows_that_lack_their_data_are_no_difference(pair):
    table, claims = pair.table(SGD), pair.table("claims.csv")
    pair.rebuild(SGD, table[table["set"] != "far"])
    pair.expect(1, "has lost")
    pair.rebuild(
        SGD, table[table["set"] != "far"], predictions={"test": "predict/ood_sgd_trees/test.npz"}, sets=["test"]
    )
    pair.rebuild("claims.csv", claims.assign(verdict=claims["verdict"].where(claims.index > 0, "not run")))
    pair.expect(0, "agree where both have data")


def test_comparing_nothing_is_no_pass(pair):
    pair.rebuild(LINEAR, pair.table(LINEAR).assign(ensemble="another"), asked="for another")
    pair.expect(1, "no row in common")
    shutil.rmtree(pair.b.results)
    pair.b.results.mkdir()
    pair.expect(2, "no number in common")


def test_the_columns_that_both_runs_have_are_compared(pair):
    table = pair.table(SGD).assign(replicates=1)
    table.insert(1, "data.standardise", "channel")
    pair.rebuild(SGD, table, swept="standardise")
    pair.rebuild("claims.csv", pair.table("claims.csv").assign(outcome="same"), outcomes=True)
    pair.expect(0, "a lacks the column(s) data.standardise")
    pair.rebuild(SGD, table.assign(low=table["low"] - 1))
    pair.expect(1, "of `low` differ")


def test_conclusions_are_compared_if_they_rest_on_the_same_rows(pair):
    ours = pd.DataFrame({"claim": ["removal_helps"], "rows": 4, "supporting": 1, "conclusion": "reproduced"})
    pair.rebuild("conclusions.csv", ours, pair.a)
    pair.expect(0, "b lacks conclusions.csv")
    pair.rebuild("conclusions.csv", ours.assign(conclusion="inconclusive"))
    pair.expect(1, "reproduced against inconclusive")
    claims = pair.table("claims.csv")
    claims.loc[claims["setting"].str.startswith("ood_sgd"), "verdict"] = "not run"
    pair.rebuild("claims.csv", claims)
    pair.expect(0, "the conclusions on removal_helps rest on other rows")


@pytest.mark.parametrize(
    ("key", "share", "processor", "precision", "status"),
    [
        (SGD, 0.5, "another", "float32", 0),
        (SGD, 1.5, "another", "float32", 1),
        (SGD, 0.1, None, "float32", 1),
        (SGD, 0.5, "another", "float64", 0),
        (LINEAR, 0.001, "another", "float32", 1),
    ],
    ids=["rounding", "too far", "same machine", "float64", "linear"],
)
def test_only_training_in_steps_on_another_machine_may_differ_more(pair, key, share, processor, precision, status):
    for run in (pair.a, pair.b):
        for path in (run.records / "train/ood_sgd_trees").rglob("*.json"):
            record = records.read(path)
            record.settings["training"]["sgd"]["precision"] = precision
            moved = {"processor": processor} if processor and run is pair.b else {}
            records.write(path, replace(record, execution=replace(record.execution, **moved), format=records.FORMAT))
    claims = pair.table("claims.csv")
    own = claims["setting"].str.startswith(key.removeprefix("tables/").removesuffix(".csv"))
    claims["estimate"] += share * (claims["high"] - claims["low"]).where(own, 0)
    pair.rebuild("claims.csv", claims)
    pair.rebuild(key, pair.table(key).eval(f"value = value + {share} * (high - low)"))
    assert pair.compare()[0] == status
