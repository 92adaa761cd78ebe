"""Gaps together with the rates and prevalences that describe them."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from ...core.arrays import Array
from ...core.estimate import Estimate
from .base_rates import compute_base_rate_share
from .gaps import Audit, Gaps
from .measures import MEASURES


@dataclass(frozen=True, kw_only=True)
class Disparity:
    attribute: str
    group: str
    reference: str
    measure: str
    estimate: Estimate
    verdict: str
    beyond_tolerance: bool
    # The name of the rate that differs. Both pairs are ordered (group, reference).
    rate: str
    rates: tuple[float, float]
    prevalences: tuple[float, float]
    # The share of the gap that the difference in prevalence explains; 0 where that is negligible.
    explained: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Disparities:
    """Many disparities, as arrays of one shape."""

    attribute: Array
    group: Array
    reference: Array
    measure: Array
    value: Array
    low: Array
    high: Array
    level: Array
    method: Array
    reason: Array
    verdict: Array
    beyond_tolerance: Array
    rate: Array
    group_rate: Array
    reference_rate: Array
    group_prevalence: Array
    reference_prevalence: Array
    explained: Array

    @classmethod
    def from_gaps(cls, audit: Audit, measure: str, gaps: Gaps) -> Self:
        """Return every group's disparities, with shape (group, threshold)."""
        estimates, names = gaps.estimates, np.array(audit.groups.names, dtype=object)

        def stack_rates(name: str) -> Array:
            rate = audit.get_rate(name)
            reference = rate.select_reference(gaps.reference)
            return np.array(np.broadcast_arrays(rate.value, reference.value))

        first, last = MEASURES[measure].rates[0], MEASURES[measure].rates[-1]
        in_last = np.ptp(stack_rates(last), axis=0) > np.ptp(stack_rates(first), axis=0)
        rates = np.where(in_last, stack_rates(last), stack_rates(first))
        prevalences = stack_rates("prevalence")
        columns = {
            "attribute": np.array(audit.groups.attribute, dtype=object),
            "group": names[:, None],
            "reference": names[gaps.reference],
            "measure": np.array(measure, dtype=object),
            "value": estimates.value,
            "low": estimates.low,
            "high": estimates.high,
            "level": np.array(estimates.level),
            "method": np.array(estimates.method, dtype=object),
            "reason": estimates.get_reason_texts(),
            "verdict": gaps.verdict,
            "beyond_tolerance": gaps.beyond_tolerance,
            "rate": np.array([first, last], dtype=object)[in_last.astype(int)],
            "group_rate": rates[0],
            "reference_rate": rates[1],
            "group_prevalence": prevalences[0],
            "reference_prevalence": prevalences[1],
            "explained": compute_base_rate_share(audit, measure, gaps),
        }
        shape = estimates.value.shape
        return cls(**{name: np.broadcast_to(column, shape) for name, column in columns.items()})

    @classmethod
    def from_blocks(cls, blocks: list[Self], rows: Array, stops: Array) -> Self:
        """Return the elements at (`rows`, `stops`) of `blocks` stacked along their first axis."""
        rows, stops = np.broadcast_arrays(rows, stops)
        columns = {name: np.empty(rows.shape, x.dtype) for name, x in vars(blocks[0]).items()}
        for block in blocks:
            is_inside = (rows >= 0) & (rows < len(block.value))
            index = rows[is_inside], stops[is_inside]
            for name, column in columns.items():
                column[is_inside] = getattr(block, name)[index]
            rows = rows - len(block.value)
        return cls(**columns)

    def __getitem__(self, index: int) -> Self:
        return type(self)(**{name: column[index] for name, column in vars(self).items()})

    def to_list(self) -> list[Disparity]:
        names = [field.name for field in fields(self)]
        rows = zip(*(getattr(self, name).ravel().tolist() for name in names), strict=True)
        return [_build_disparity(dict(zip(names, row, strict=True))) for row in rows]


def _build_disparity(row: dict) -> Disparity:
    estimate_fields = {name: row.pop(name) for name in ("value", "low", "high", "level", "method")}
    return Disparity(
        estimate=Estimate(**estimate_fields, reason=row.pop("reason") or None),
        rates=(row.pop("group_rate"), row.pop("reference_rate")),
        prevalences=(row.pop("group_prevalence"), row.pop("reference_prevalence")),
        **row,
    )
