"""What the top of the report says of each claim, from the rows of claims.csv and conclusions.csv."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from predvar.specs.present import Claim

Row = Mapping[str, str]


@dataclass(frozen=True)
class Conclusion:
    """`overall` is the claim's entry in conclusions.csv, if it has one."""

    claim: Claim
    rows: Sequence[Row]
    overall: str | None

    @property
    def verdicts(self) -> Counter[str]:
        return Counter(row["verdict"] for row in self.rows)

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(row["outcome"] or "not run" for row in self.rows)

    @property
    def measured(self) -> list[Row]:
        """The rows that were run, from the lowest estimate to the highest."""
        return sorted((row for row in self.rows if row["estimate"]), key=lambda row: float(row["estimate"]))

    @property
    def extremes(self) -> dict[str, Row]:
        """Of a comparison: the largest differences whose sign is known. The largest of all may be mere noise."""
        above = [row for row in self.measured if row["outcome"] == "better"]
        below = [row for row in self.measured if row["outcome"] == "worse"]
        found = {"Largest above 0": above[-1:], "Largest below 0": below[:1]}
        return {title: rows[0] for title, rows in found.items() if rows}

    @property
    def statistics(self) -> list[str]:
        """What was measured, without the widths and cautions of single rows."""
        shortened = (re.split(r",? (?:over|at) h = | \(includes ", row["statistic"])[0] for row in self.rows)
        return list(dict.fromkeys(shortened))

    @property
    def cautions(self) -> Counter[str]:
        """How many rows include members of each doubtful kind."""
        return Counter(kind for row in self.rows for kind in re.findall(r" \(includes (.+)\)$", row["statistic"]))

    @property
    def experiments(self) -> tuple[str, ...]:
        """Those that it was measured in. A row's setting starts with its experiment's name."""
        names = {re.split("[/:]", row["setting"])[0]: None for row in self.rows if row["estimate"]}
        return tuple(names)


def by_experiments(conclusions: Sequence[Conclusion]) -> dict[tuple[str, ...], list[Conclusion]]:
    """The claims that rest on the same figures go together."""
    groups: dict[tuple[str, ...], list[Conclusion]] = {}
    for conclusion in conclusions:
        groups.setdefault(conclusion.experiments, []).append(conclusion)
    return groups
