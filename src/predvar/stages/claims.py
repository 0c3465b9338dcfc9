"""Turn each experiment's evidence into verdicts."""

import csv
from collections import Counter

from predvar.analysis.claims import in_words, level, verdict
from predvar.specs.present import ClaimsSpec
from predvar.stages.evidence import Evidence
from predvar.stages.task import Task

COLUMNS = ("claim", "setting", "statistic", "estimate", "low", "high", "target", "verdict")


def run(spec: ClaimsSpec, task: Task) -> None:
    evidence = {key: Evidence.read(task.input(key)) for key in task.inputs}
    # Rows that were not run count too, so that no verdict changes when more data arrives.
    comparisons = Counter(row.claim for row in spec.rows)
    with task.outputs[0].open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for claim in spec.claims:
            for row in (row for row in spec.rows if row.claim == claim.name):
                statistic, numbers, judged, own = row.statistic, ["", "", ""], "not run", evidence.get(row.file)
                if own and row.key in own.estimates:
                    if row.ensemble in own.includes:
                        statistic += f" (includes {own.includes[row.ensemble]})"
                    estimate = own.estimates[row.key].estimate()
                    low, high = estimate.interval(level(claim, comparisons[claim.name]))
                    numbers = [f"{number:.8g}" for number in (estimate.value, low, high)]
                    judged = verdict(claim.target, low, high)
                writer.writerow([claim.name, row.setting, statistic, *numbers, in_words(claim.target), judged])
