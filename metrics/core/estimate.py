"""Results that carry their interval, their method and, when there is no answer, the reason."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .arrays import Array, Bounds

# Pairs of a mask and its reason. The first match is reported.
Reasons = tuple[tuple[Array, str], ...]
# A mask of the estimates that an adjustment was applied to, and its suffix in `method`.
type Adjustment = tuple[Array, str]


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A point estimate with its confidence interval.

    Attributes
    ----------
    value, low, high : float
        The estimate and its confidence limits; NaN if undefined.
    level : float
        The confidence level, such as 0.95.
    method : str
        The interval's method, with every adjustment that was applied.
    reason : str or None
        Why `value` is undefined or infinite; None if it is finite.
    p, test : float or None, str or None
        For a difference, the two-sided p-value and the name of its test.
    """

    value: float
    low: float
    high: float
    level: float
    method: str
    reason: str | None = None
    p: float | None = None
    test: str | None = None

    @classmethod
    def from_reason(cls, reason: str, *, level: float, method: str) -> Self:
        nan = math.nan
        return cls(value=nan, low=nan, high=nan, level=level, method=method, reason=reason)


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimates:
    """One estimate for each of many tables, such as one for every threshold."""

    value: Array
    low: Array
    high: Array
    level: float
    method: str
    reasons: Reasons = ()
    # `method` ends with these suffixes. Indexing drops those that apply to no selected estimate.
    adjustments: tuple[Adjustment, ...] = ()

    @classmethod
    def from_bounds(
        cls,
        value: Array,
        bounds: Bounds,
        *,
        level: float,
        method: str,
        reasons: Reasons = (),
        adjustments: Iterable[Adjustment] = (),
    ) -> Self:
        """Extend `bounds` to include `value`; they are NaN where it is NaN."""
        low, high = np.minimum(bounds[0], value), np.maximum(bounds[1], value)
        applied = tuple((mask, suffix) for mask, suffix in adjustments if mask.any())
        return cls(
            value=value,
            low=low,
            high=high,
            level=level,
            method=method + "".join(suffix for _, suffix in applied),
            reasons=reasons,
            adjustments=applied,
        )

    def __getitem__(self, index: Any) -> Self:
        shape = np.shape(self.value)
        reasons, adjustments = (
            tuple((np.broadcast_to(mask, shape)[index], text) for mask, text in pairs)
            for pairs in (self.reasons, self.adjustments)
        )
        method = self.method
        for mask, suffix in adjustments:
            if not mask.any():
                method = method.replace(suffix, "")
        return replace(
            self,
            value=self.value[index],
            low=self.low[index],
            high=self.high[index],
            method=method,
            reasons=reasons,
            adjustments=adjustments,
        )

    def get_reason_texts(self) -> Array:
        """Return the reason for each non-finite value, and an empty string elsewhere."""
        texts = np.full(np.shape(self.value), "", dtype=object)
        is_undefined = ~np.isfinite(self.value)
        for mask, text in reversed(self.reasons):
            texts[mask & is_undefined] = text
        return texts

    def get_estimate(self, index: Any = ()) -> Estimate:
        single = self[index]
        return Estimate(
            value=float(single.value),
            low=float(single.low),
            high=float(single.high),
            level=self.level,
            method=single.method,
            reason=single.get_reason_texts().item() or None,
        )
