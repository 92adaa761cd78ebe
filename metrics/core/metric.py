"""What the registry records about a metric."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..settings import Methods
from ..terminology import translate_synonyms, translate_terms
from .arrays import Array
from .counts import Base, Counts
from .estimate import Adjustment, Estimates
from .table_intervals import IntervalMethod
from .weighting import GAMMA_METHOD, WeightedSum, compute_gamma_interval

Style = Literal["percent", "points", "number", "ratio", "amount"]


class TranslatedText:
    """A dataclass field that stores a literal and is read in the active terms."""

    def __init__(
        self, translate: Callable[[str], str] = translate_terms, *, default: str | None = None
    ) -> None:
        self._translate, self._default = translate, default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type | None = None) -> str:
        if instance is not None:
            return self._translate(vars(instance)[self._name])
        # `dataclass` reads the class attribute for the default. An error makes the field required.
        if self._default is None:
            raise AttributeError(self._name)
        return self._default

    def __set__(self, instance: object, literal: str) -> None:
        vars(instance)[self._name] = literal


@dataclass(frozen=True, eq=False, kw_only=True)
class Metric:
    label: TranslatedText = TranslatedText()
    meaning: TranslatedText = TranslatedText()
    formula: TranslatedText = TranslatedText()
    also_called: TranslatedText = TranslatedText(translate_synonyms, default="")
    bounds: tuple[float, float] = (0, 1)
    better: Literal["higher", "lower"] | None = "higher"
    style: Style = "percent"


@dataclass(frozen=True, eq=False, kw_only=True)
class TableMetric(Metric):
    """A metric that depends only on the four counts."""

    compute: Callable[[Counts, Methods], Array]
    interval: IntervalMethod
    # By reason, the count whose being zero leaves the value undefined or infinite.
    needs: Mapping[str, Callable[[Counts], Array]]
    base: Base = Base.ALL
    # For a metric a / (a + b), the two linear combinations of counts. They give its interval
    # under sampling weights.
    parts: Callable[[Counts, Methods], tuple[Array, Array]] | None = None

    @np.errstate(all="ignore")
    def compute_value(self, counts: Counts, methods: Methods) -> Array:
        # Rounding can carry a perfect score just past the end of its range.
        return np.clip(self.compute(counts, methods), *self.bounds)

    def to_effective_counts(self, counts: Counts, methods: Methods) -> Counts:
        """Return the table of independent units that gives this metric the same variance."""
        return counts.to_effective_counts(
            lambda table: self.compute(table, methods), self.base, standard=methods.standard
        )

    def compute_weighted_parts(
        self, counts: Counts, methods: Methods
    ) -> tuple[WeightedSum, WeightedSum] | None:
        """Return the arguments of the gamma interval, or None where it does not apply."""
        if (parts := self.parts) is None or counts.weighting is None or methods.standard:
            return None
        effect = counts.compute_design_effect(lambda c: self.compute(c, methods), self.base)
        return (
            counts.combine_weights(lambda c: parts(c, methods)[0], effect),
            counts.combine_weights(lambda c: parts(c, methods)[1], effect),
        )

    @np.errstate(all="ignore")
    def compute_estimate(self, counts: Counts, methods: Methods) -> Estimates:
        adjustments: list[Adjustment]
        if parts := self.compute_weighted_parts(counts, methods):
            exact = methods.proportions == "clopper-pearson"
            bounds = compute_gamma_interval(*parts, methods.level, exact=exact)
            method, adjustments = "exact " * exact + GAMMA_METHOD, []
            suffix = counts.describe_clustering(standard=False)
        else:
            effective = self.to_effective_counts(counts, methods)
            bounds, method, *adjustments = self.interval(effective, methods)
            suffix = counts.describe_design_effect(standard=methods.standard)
        return Estimates.from_bounds(
            self.compute_value(counts, methods),
            bounds,
            level=methods.level,
            method=method,
            adjustments=(*adjustments, (np.array(True), suffix)),
            reasons=tuple((count(counts) == 0, reason) for reason, count in self.needs.items()),
        )
