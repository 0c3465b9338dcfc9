"""Turn each experiment's evidence into verdicts."""

import csv
import json
import math
from collections import Counter

from predvar.analysis.claims import CLAIMS, level
from predvar.analysis.estimates import Estimate
from predvar.stages.task import Task

COLUMNS = ("claim", "setting", "statistic", "estimate", "low", "high", "target", "verdict")


def run(task: Task) -> None:
    evidence = {key: json.loads(task.input(key).read_text()) for key in task.job.inputs}
    rows = sorted(task.settings["rows"], key=lambda row: list(CLAIMS).index(row["claim"]))
    # Rows that were not run count too, so that no verdict changes when more data arrives.
    comparisons = Counter(row["claim"] for row in rows)
    with task.outputs[0].open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for row in rows:
            claim, statistic, own = row["claim"], row["statistic"], evidence.get(row["file"])
            target, numbers, verdict = CLAIMS[claim].target, ["", "", ""], "not run"
            if own and (found := own["estimates"].get(row["key"])):
                if row["ensemble"] in own["includes"]:
                    statistic += f" (includes {own['includes'][row['ensemble']]})"
                estimate = Estimate(found["value"], math.inf if found["se"] is None else found["se"], found["dof"])
                low, high = estimate.interval(level(claim, comparisons[claim]))
                numbers, verdict = [f"{n:.8g}" for n in (estimate.value, low, high)], target.verdict(low, high)
            writer.writerow([claim, row["setting"], statistic, *numbers, target, verdict])
