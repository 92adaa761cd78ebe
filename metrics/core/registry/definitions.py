"""Patterns that several table metrics share, and the conditions for a defined value."""

import math
from collections.abc import Callable
from typing import Any

from ...settings import Methods
from .. import reasons, table_intervals
from ..arrays import Array
from ..counts import Base, Counts, Formula
from ..metric import TableMetric
from ..table_intervals import Interval, IntervalMethod

_EMPTY = {
    Base.ALL: reasons.NO_UNITS,
    Base.POSITIVES: reasons.NO_POSITIVES,
    Base.NEGATIVES: reasons.NO_NEGATIVES,
    Base.FLAGGED: reasons.NONE_FLAGGED,
    Base.CLEARED: reasons.ALL_FLAGGED,
    Base.POSITIVE_OR_FLAGGED: "There are no positive cases, and nobody is flagged.",
}


def require_bases(*bases: Base) -> dict[str, Callable[[Counts], Array]]:
    def make_size_getter(base: Base) -> Callable[[Counts], Array]:
        return lambda counts: counts.get_base_size(base)

    return {_EMPTY[base]: make_size_getter(base) for base in bases}


CLASSES = require_bases(Base.POSITIVES, Base.NEGATIVES)
MARGINS = CLASSES | require_bases(Base.FLAGGED, Base.CLEARED)


def define_proportion(
    hits: Callable[[Counts], Array], base: Base, **attributes: Any
) -> TableMetric:
    return TableMetric(
        compute=lambda c, _: hits(c) / c.get_base_size(base),
        interval=lambda c, methods: table_intervals.compute_proportion_interval(
            hits(c), c.get_base_size(base), methods
        ),
        needs=require_bases(base),
        parts=lambda c, _: (hits(c), c.get_base_size(base) - hits(c)),
        base=base,
        **attributes,
    )


def define_ratio(ratio: Formula, log_variance: Formula, **attributes: Any) -> TableMetric:
    return TableMetric(
        compute=lambda c, _: ratio(c),
        interval=lambda c, m: table_intervals.compute_log_interval(ratio, log_variance, c, m),
        bounds=(0, math.inf),
        style="ratio",
        **attributes,
    )


def allow_bootstrap(formula: Formula, closed_form: IntervalMethod) -> IntervalMethod:
    def compute_interval(counts: Counts, methods: Methods) -> Interval:
        if methods.f1_mcc == "bootstrap":
            return table_intervals.compute_bootstrap_interval(formula, counts, methods)
        return closed_form(counts, methods)

    return compute_interval


def compute_balanced_accuracy_interval(counts: Counts, methods: Methods) -> Interval:
    (low, high), method, *_ = table_intervals.compute_youden_interval(counts, methods)
    return ((1 + low) / 2, (1 + high) / 2), method
