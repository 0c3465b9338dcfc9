"""The README's findings are those of the published study."""

import re

import pandas as pd
import pytest
from project import ROOT

import predvar
from predvar.analysis import claims as rules
from predvar.analysis import ood
from predvar.experiments.shared.removal import REMOVAL_HELPS
from predvar.experiments.shared.replicates import Replicates
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Results
from predvar.store import records
from predvar.store.folders import RunFolder

VERDICTS = ["reproduced", "not reproduced", "inconclusive"]
TRAININGS = {"gradient flow": ["flow"], "SGD": ["sgd_squared_error"], "": ["linear", "flow", "sgd_squared_error"]}

FINDINGS = (ROOT / "README.md").read_text().partition("## Findings")[2].partition("\n## ")[0]
ROWS = [[cell.strip() for cell in line.split("|")[1:-1]] for line in FINDINGS.splitlines() if re.match(r"\| .*`", line)]


def read(file):
    return pd.read_csv(ROOT / "results/reference-study" / file)


def about(statement, table):
    """The rows of the claims that a statement names, under the training that it names."""
    names = "|".join(re.findall(r"`([\w*]+)`", statement)).replace("*", ".+")
    trainings = TRAININGS[statement.partition(", under ")[2]]
    return table[table["claim"].str.fullmatch(names) & table["training"].isin(trainings)]


def ladder_rows():
    """The rungs `flow` and `sgd`, judged as rows of `removal_helps`."""
    study = RunFolder("reference-study", ROOT)
    for data in ("mnist", "cifar10"):
        spec = TableSpec.model_validate(records.read(study.record(f"tables/ladder_{data}.csv")).settings)
        for rung, plain, training in (("flow", "gd", "flow"), ("sgd", "sgd", "sgd_squared_error")):
            replicates = Replicates(
                spec, Results(spec, {file: study.path(file) for file in spec.scores.values()}), rung
            )
            columns = {detector.model: detector for detector in replicates.detectors()}
            for key, end in ((key, end) for key in replicates.ood for end in "ac"):
                pair = [replicates.measure("auroc", columns[model], key) for model in (f"{plain}_{end}", plain)]
                estimate = (pair[0] - pair[1]).estimate()
                judged = *estimate.interval(rules.level(6)), ood.detection(*pair)
                yield {"claim": "removal_helps", "training": training, "estimate": estimate.value} | {
                    "verdict": rules.judge(REMOVAL_HELPS, *judged),
                    "outcome": rules.outcome(*judged),
                }


def variance_ratios(name):
    variance = predvar.open_run("reference-study", ROOT).scores(name).sel(set="test").mean(["replicate", "point"])
    plain = "sgd" if "sgd" in name else "gd"
    return (variance[f"{plain}_c"] / variance[plain]).to_series()


def assert_bold_numbers(text, values):
    """Each to as many places as it is written."""
    written = re.findall(r"[-+]?\d+(?:\.\d+)?", " ".join(re.findall(r"\*\*(.+?)\*\*", text)))
    assert len(written) == len(values), text
    for number, value in zip(written, values, strict=True):
        assert float(number) == round(value, len(number.partition(".")[2])), text


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0])
def test_a_statement_has_its_published_verdict_size_and_counts(row):
    statement, verdict, size, counts = row
    claims, conclusions = about(statement, read("claims.csv")), about(statement, read("conclusions.csv"))
    if "removal_helps" in statement:
        claims = pd.concat([claims, about(statement, pd.DataFrame(ladder_rows()))])
    supporting, against, unsettled = ((claims["verdict"] == each).sum() for each in VERDICTS)
    assert counts == f"{supporting} / {against} / {unsettled}"
    if len(conclusions):
        holds = (conclusions["conclusion"] == "reproduced").all()
        assert verdict == ("holds in some settings" if holds else "open")
    else:
        assert verdict == ("mixed" if against else "holds") and supporting
    first = claims[(claims["claim"] == statement.split("`")[1]) & (claims["outcome"] != "neither detects")]
    assert_bold_numbers(size, [first["estimate"].min(), first["estimate"].max()])


def test_every_claim_was_run_and_stands_once():
    study = read("claims.csv")
    assert set(study["verdict"]) <= set(VERDICTS)
    listed = [index for statement, *_ in ROWS for index in about(statement, study).index]
    assert sorted(listed) == list(study.index[study["training"] != "sgd_cross_entropy"])


def cnn_changes(loss, claim, data="mnist"):
    claims = read("claims.csv").query(f"experiment == 'ood_sgd_{data}'").set_index("setting")
    return claims.loc[(claims["training"] == f"sgd_{loss}") & (claims["claim"] == claim), "estimate"]


def test_the_largest_gain_is_what_was_published():
    gains, prices = (cnn_changes("squared_error", claim) for claim in ("removal_helps", "accuracy_changes"))
    text = FINDINGS.partition("The largest gain")[2].partition("That gain should")[0]
    mnist, _, cifar10 = text.partition("On CIFAR-10")
    assert_bold_numbers(mnist, [gains.min(), gains.max(), *-100 * prices])
    changes, prices = (cnn_changes("squared_error", each, "cifar10") for each in ("removal_helps", "accuracy_changes"))
    on_svhn = changes.index.str.contains("SVHN")
    gains, losses = changes[~on_svhn], -changes[on_svhn]
    assert_bold_numbers(cifar10, [gains.min(), gains.max(), *-100 * prices, losses.min(), losses.max()])


def test_the_variance_ratios_are_those_of_the_published_scores():
    under_sgd = [variance_ratios(f"ood_sgd_{data}")["cnn-squared_error"] for data in ("mnist", "cifar10")]
    under_flow = pd.concat(variance_ratios(f"ood_trained_{data}") for data in ("mnist", "cifar10"))
    text = FINDINGS.partition("That gain should")[2].partition("### Outside")[0]
    assert_bold_numbers(text, [*under_sgd, under_flow.min(), under_flow.max()])


def test_what_changes_outside_the_paper_s_conditions_is_what_was_published():
    ladder = pd.concat({data: read(f"tables/ladder_{data}.csv") for data in ("mnist", "cifar10")})
    changes = ladder[ladder["metric"].str.endswith("_difference") & (ladder["score"] != "logits")]

    def on(rung):
        return changes[changes["rung"] == rung].droplevel(1).set_index(["model", "set"], append=True)["value"]

    def functional_only(rung):
        kept = on(rung).xs("sgd_a", level="model")
        return [kept["mnist", "fashion_mnist"], kept["cifar10", "isun"], *100 * kept.xs("test", level="set")]

    sizes = pd.concat(read(f"tables/ood_size_{data}.csv") for data in ("mnist", "cifar10"))
    at_most = sizes.query("train == 20000 and model == 'v_a' and metric == 'auroc'").set_index("set")["value"]
    recipe = on("recipe").drop("test", level="set")
    cnn = cnn_changes("cross_entropy", "removal_helps")
    scores = read("tables/ood_sgd_mnist.csv").query("set == 'fashion_mnist' and metric == 'auroc'")
    fashion = scores.set_index(["ensemble", "model"])["value"]
    assert_bold_numbers(
        FINDINGS.partition("### Outside")[2],
        [
            cnn.min(),
            cnn.max(),
            fashion["cnn-cross_entropy", "sgd"],
            fashion["cnn-squared_error", "sgd"],
            fashion["cnn-squared_error", "sgd_c"],
            fashion["cnn-cross_entropy", "entropy"],
            *functional_only("sgd"),
            (on("batches") - on("sgd")).drop("test", level="set").abs().max(),
            *functional_only("cross_entropy"),
            recipe.min(),
            recipe.max(),
            *at_most[["fashion_mnist", "svhn"]],
        ],
    )
