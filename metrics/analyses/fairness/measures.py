"""The registry of fairness measures."""

import math
from dataclasses import dataclass

from ...core.metric import Metric
from ...settings import Fairness


@dataclass(frozen=True, eq=False, kw_only=True)
class Measure(Metric):
    # The rates compared, as names in the registry. The first picks the most-favoured group.
    rates: tuple[str, ...]
    # The largest gap or, for a ratio, the lowest value.
    tolerance: float = 0.1

    @property
    def is_ratio(self) -> bool:
        return self.style == "ratio"


MEASURES: dict[str, Measure] = {
    "demographic_parity": Measure(
        label="Demographic parity",
        rates=("flag_rate",),
        formula="reference's flag rate − group's flag rate",
        meaning="Are groups flagged equally often? Above 0, the reference is flagged more.",
        bounds=(-1, 1),
        better=None,
        style="points",
    ),
    "equal_opportunity": Measure(
        label="Equal opportunity",
        rates=("recall",),
        formula="reference's recall − group's recall",
        meaning="Are positives found equally often in each group? "
        "Above 0, this group is missed more.",
        bounds=(-1, 1),
        better=None,
        style="points",
    ),
    "equalized_odds": Measure(
        label="Equalized odds",
        rates=("recall", "false_positive_rate"),
        formula="the larger in size of the recall gap and the false alarm rate gap",
        meaning="Are both kinds of mistake equally common in each group? 0 means that they are.",
        better="lower",
        style="points",
    ),
    "disparate_impact": Measure(
        label="Disparate impact",
        also_called="the four-fifths rule",
        rates=("flag_rate",),
        formula="group's flag rate / reference's flag rate",
        meaning="How often this group is flagged, as a multiple of the reference. 1 is equal.",
        bounds=(0, math.inf),
        better=None,
        style="ratio",
        tolerance=0.8,
    ),
    "predictive_parity": Measure(
        label="Predictive parity",
        rates=("precision",),
        formula="reference's precision − group's precision",
        meaning="Does a flag mean the same in each group? "
        "Above 0, this group's flags are wrong more often.",
        bounds=(-1, 1),
        better=None,
        style="points",
    ),
}


def get_tolerance_range(name: str, fairness: Fairness) -> tuple[float, float]:
    """Return the lowest and highest value of measure `name` that are within tolerance."""
    measure = MEASURES[name]
    limit = fairness.tolerances.get(name, measure.tolerance)
    return (limit, 1 / limit) if measure.is_ratio else (-limit, limit)
