"""Write the manual's tables of results from the published runs: `make docs`.

A page asks for a table with a line such as `<!-- table: removal study ood_sgd_mnist -->`, which names a function of
this file and its arguments. The table goes between that line and the next `<!-- end -->`.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import pandas as pd

import predvar
from predvar.analysis.claims import VERDICTS
from predvar.analysis.scoring import BASELINES
from predvar.choices.constructions import CONSTRUCTIONS
from predvar.data.catalogue import CATALOGUE
from predvar.store import records
from predvar.store.folders import RunFolder

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "docs/results.md"]
RUNS = {"study": "reference-study", "default": "reference"}
MARKS = {"better": "**{}**", "worse": "**{}**", "unresolved": "({})", "neither detects": "*{}*"}
Rows = Iterator[dict[str, str]]


@cache
def table(run: str, experiment: str) -> pd.DataFrame:
    return predvar.open_run(RUNS[run], ROOT).table(experiment)


@cache
def claims(run: str) -> pd.DataFrame:
    """The rows of claims.csv, each with its `subject` and `ood` set, and the words for its `data` and `network`."""
    asked = pd.DataFrame(records.read(RunFolder(RUNS[run], ROOT).record("claims.csv")).settings["rows"])
    keys = ["claim", "experiment", "ensemble", "setting"]
    rows = predvar.open_run(RUNS[run], ROOT).claims
    # A claim's rows keep their order, and several may have one setting.
    asked, rows = (each.assign(turn=each.groupby(keys).cumcount()) for each in (asked, rows))
    rows = rows.merge(asked[[*keys, "turn", "subject", "ood"]], on=[*keys, "turn"], validate="1:1")
    return rows.join(rows["setting"].str.extract(r": (?P<data>.*?)(?: against .*)?; (?P<network>.*)"))


def interval(row: pd.Series, digits: int = 2) -> str:
    """A claim's estimate, with half the length of its interval. Brackets mark an inconclusive one."""
    if row["high"] == float("inf"):
        return "(unresolved)"
    text = f"{row['estimate']:.{digits}f} ± {(row['high'] - row['low']) / 2:.{digits}f}"
    return f"({text})" if row["verdict"] == "inconclusive" else text


def estimates(run: str, *names: str) -> Rows:
    """A column for each claim, and a row for each ensemble."""
    for (data, network), rows in claims(run).query("claim in @names").groupby(["data", "network"], sort=False):
        yield {"data": data, "network": network} | {f"`{row['claim']}`": interval(row) for _, row in rows.iterrows()}


def survival(run: str) -> Rows:
    for data in ("mnist", "cifar10"):
        widest = table(run, f"survival_{data}").query("width == width.max()").sort_values(["ensemble", "model"])
        for (activation, model), rows in widest.groupby(["ensemble", "model"]):
            of = rows.set_index("quantity")
            slopes = {name: f"{row['slope']:.2f} ± {row['slope_se']:.2f}" for name, row in of.iterrows()}
            yield {
                "data": CATALOGUE[data].title,
                "activation": activation,
                "model": f"`{model}`",
                "slope of the gap": slopes["linear_gap"],
                "slope of the kernel drift": slopes.get("kernel_drift", ""),
                f"twin error at h = {rows['width'].max():,}": f"{of['value']['twin_error']:.3f}",
            }


def erasure(run: str) -> Rows:
    titles = {("gd", "change"): "`V[gd] - V[lin]`", ("gd_finer", "change"): "with a finer descent"}
    titles |= {("lin", "v_c"): "`v_c`", ("lin", "v_res"): "`v_res`", ("gd_c", "change"): "`V[gd_c] - V[lin_c]`"}
    for data in ("mnist", "cifar10"):
        widest = table(run, f"erasure_{data}").query("width == width.max()").set_index(["model", "quantity"])
        cells = {title: "{:.5f} ± {:.5f}".format(*widest.loc[key, ["value", "se"]]) for key, title in titles.items()}
        yield {f"at h = {widest['width'].max()}": CATALOGUE[data].title} | cells


def sources(run: str) -> Rows:
    for (data, ood), rows in claims(run).query("claim == 'sources_differ'").groupby(["data", "ood"], sort=False):
        cells = {row["network"]: marked(row["estimate"], row["outcome"]) for _, row in rows.iterrows()}
        yield {"trained on": data, "against": CATALOGUE[ood].title} | cells


def marked(change: float, outcome: str) -> str:
    return MARKS.get(outcome, "{}").format(f"{change:+.3f}" if round(change, 3) else "0.000")


def sizes(run: str, *experiments: str) -> Rows:
    """The AUROC of each term, and of the drawn baselines, from the smallest to the largest training set."""
    titles = {"v_a": "functional noise", "v_c": "kernel noise", "limit": BASELINES["limit"].title}
    titles["nearest_cosine"] = BASELINES["nearest_cosine"].title
    for experiment in experiments:
        rows = table(run, experiment).query("train in (train.min(), train.max())")
        for swept, part in rows.groupby(rows.get("data.standardise", pd.Series("", rows.index)), sort=False):
            values = part.groupby(["set", "model"], sort=False)["value"].agg(lambda v: "{:.2f} to {:.2f}".format(*v))
            name = f"`{experiment}`{swept and f', {swept}'}: accuracy {values['test', 'mean']}"
            for ood in part.query("set != 'test'")["set"].unique():
                cells = {title: values[ood, model] for model, title in titles.items() if (ood, model) in values}
                yield {
                    "N = {:,} to {:,}".format(*part["train"].unique()): name,
                    "against": CATALOGUE[ood].title,
                } | cells


def removal(run: str, *experiments: str) -> Rows:
    """For each ensemble that has claims: the plain one's values, each construction's change, and the baselines."""
    for experiment in experiments:
        judged = claims(run).query("experiment == @experiment and claim in ('removal_helps', 'accuracy_changes')")
        for ensemble, tests in judged.groupby("ensemble", sort=False):
            rows = table(run, experiment).query("ensemble == @ensemble")
            rows = rows[rows["rung"] != "linear"] if "rung" in rows else rows
            network = re.sub(r"ReLU |, depth \d+|loss: ", "", tests["network"].iloc[0]).replace("_", " ")
            title = f"{tests['data'].iloc[0]}, {network}" + (f", `{ensemble}`" if "rung" in rows else "")
            yield from _removal(title, rows, tests.set_index(["subject", "ood"])["outcome"])


def _removal(title: str, rows: pd.DataFrame, outcomes: pd.Series) -> Rows:
    indexed = rows.set_index(["model", "set", "metric"])
    values = indexed["value"]
    trained = rows.query("metric == 'training_loss'").set_index("construction")["model"]
    plain, others = trained["plain"], {CONSTRUCTIONS[name].title: model for name, model in trained[1:].items()}
    for key in [*rows.query("metric == 'auroc'")["set"].unique(), "test"]:
        metric, ood = ("accuracy", "") if key == "test" else ("auroc", key)
        cells = {"ensemble": title, "metric": CATALOGUE[ood].title if ood else metric}
        cells["plain"] = f"{values[plain, key, metric]:.2f}"
        for column, model in others.items():
            change = indexed.loc[model, key, f"{metric}_difference"]
            # No claim is about the control, so its own interval decides.
            by_interval = "unresolved" if change["low"] <= 0 <= change["high"] else "better"
            cells[column] = marked(change["value"], outcomes.get((model, ood), by_interval))
        for name in (name for name, each in BASELINES.items() if each.drawn and (name, key, metric) in values):
            column = "largest output or probability" if BASELINES[name].needs_members else BASELINES[name].title
            cells[column] = f"{values[name, key, metric]:.2f}"
        yield cells
    ratios = {column: f"{values[model, 'test', 'variance_ratio']:.3g} times" for column, model in others.items()}
    yield {"ensemble": title, "metric": "variance"} | ratios


def ladder(run: str, data: str, ood: str) -> Rows:
    rows = table(run, f"ladder_{data}").query("set in (@ood, 'test') and metric.str.endswith('_difference')")
    for (rung, score), part in rows.groupby(["rung", "score"], sort=False):
        cells = {f"{CATALOGUE[data].title}: rung": f"`{rung}`" + (f", by {score}" if score != "outputs" else "")}
        for _, row in part.sort_values("set", key=lambda sets: sets == "test", kind="stable").iterrows():
            metric = "accuracy" if row["set"] == "test" else CATALOGUE[ood].title
            outcome = "unresolved" if row["low"] <= 0 <= row["high"] else ""
            cells[f"{metric}: {CONSTRUCTIONS[row['construction']].title}"] = marked(row["value"], outcome)
        yield cells


def sweep(run: str, experiment: str, setting: str, ood: str) -> Rows:
    """At each value of a swept setting: each ensemble's AUROC on one set, its accuracy, and its variance ratio."""
    rows = table(run, experiment).query("trainer in ('gd', 'sgd') and not model.isin(@BASELINES)")
    for (value, name), part in rows.groupby([setting, "construction"], sort=False):
        values = part.set_index(["set", "metric"])[["value", "low", "high"]]
        columns = {CATALOGUE[ood].title: (ood, "auroc"), "accuracy": ("test", "accuracy")}
        columns["variance over plain"] = ("test", "variance_ratio")
        yield {f"`{setting}`": f"{value:g}", "ensemble": CONSTRUCTIONS[name].title} | {
            title: "{:.2f} ({:.2f} to {:.2f})".format(*values.loc[key])
            for title, key in columns.items()
            if key in values.index
        }


def outcomes(run: str, claim: str) -> Rows:
    """How many of a comparison's rows have each outcome."""
    rows = claims(run).query("claim == @claim")
    for training, part in rows.groupby("training", sort=False):
        for model, own in part.groupby("subject"):
            counts = own["outcome"].value_counts().reindex(["better", "worse", "same", *list(MARKS)[2:]], fill_value=0)
            yield {"training": f"`{training}`", "model": f"`{model}`"} | counts.astype(str).to_dict()


STATEMENTS = {
    "Each term of the variance falls with the width as predicted": (
        "claim.str.startswith('order_')",
        "softplus, on 10 to 20 images",
    ),
    "A theory of one hidden layer predicts those terms": ("claim == 'one_layer'", "points in the plane"),
    "Functional noise follows the distance to the data": ("claim == 'geometry_a'", "points in the plane"),
    "Kernel noise follows the angle to the data": ("claim == 'geometry_c'", "points in the plane"),
    "Both sources survive training": (
        "claim in ('survival', 'kernel_drift', 'linear_gap')",
        "one hidden softplus layer, on 50 images",
    ),
    "Training can erase the variance's smallest term, of order 1/width²": (
        "claim == 'erased'",
        "one hidden softplus layer, on 20 images",
    ),
    "The two sources detect OOD data differently": ("claim == 'sources_differ'", "linearised ReLU networks"),
    "A removal can help detection under gradient flow": (
        "claim == 'removal_helps' and training == 'flow'",
        "ReLU, on 250 to 1,000 images or their features",
    ),
    "It can help under SGD on the squared error": (
        "claim == 'removal_helps' and training == 'sgd_squared_error'",
        "ReLU, on 1,000 to 5,000 images",
    ),
    "It can help under SGD on the cross-entropy": (
        "claim == 'removal_helps' and training == 'sgd_cross_entropy'",
        "ReLU CNNs, on 5,000 images; the paper names no loss for SGD",
    ),
    "Removing a source changes the accuracy": ("claim == 'accuracy_changes'", "the settings of the three rows above"),
    "SGD behaves like gradient flow": ("claim == 'follows_flow'", "a ReLU MLP, on 1,000 images and the squared error"),
}
"""Which rows of claims.csv bear on each of the paper's statements, and their scope."""


def statements(run: str) -> Rows:
    conclusions = predvar.open_run(RUNS[run], ROOT).conclusions
    for statement, (selection, scope) in STATEMENTS.items():
        counts = claims(run).query(selection)["verdict"].value_counts().reindex(VERDICTS[:3], fill_value=0)
        concluded = set(conclusions.query(selection)["conclusion"])
        if concluded:
            verdict = "holds in some settings" if "reproduced" in concluded else "not shown"
        else:
            verdict = "not shown" if not counts.iloc[0] else "mixed" if counts.iloc[1] else "holds"
        tests = " / ".join(map(str, counts))
        yield {"the paper says": statement, "verdict": verdict, "tests for / against / open": tests, "on": scope}


def markdown(rows: Iterable[dict[str, str]]) -> str:
    """A first cell that repeats the one above it is left blank, and an empty column is left out."""
    cells = pd.DataFrame(rows).fillna("")
    first = cells.iloc[:, 0]
    cells.iloc[:, 0] = first.where(first != first.shift(), "")
    cells = cells.loc[:, cells.any()]
    lines = [list(cells), ["---"] * cells.shape[1], *cells.to_numpy()]
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)


def with_tables(page: str) -> str:
    def written(match: re.Match[str]) -> str:
        name, *arguments = match[2].split()
        return f"{match[1]}\n{markdown(globals()[name](*arguments))}\n<!-- end -->"

    return re.sub(r"(<!-- table: (.+?) -->\n).*?<!-- end -->", written, page, flags=re.DOTALL)


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(with_tables(path.read_text("utf-8")), "utf-8")
