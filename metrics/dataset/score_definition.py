"""How a table's cells become one model's score, so that other programs can repeat it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..core.arrays import Array

type ClassMethod = Literal["value", "share", "softmax"]


@dataclass(frozen=True, kw_only=True)
class ScoreDefinition:
    """Holds no row.

    number: the score is the first of `columns`.
    lookup: it is the entry of `lookup` for the text in the first of `columns`.
    confidence: it is the first of `columns` where `lookup` gives 1 for the text in the second,
        and `full_scale` minus that where `lookup` gives 0.
    value, share, softmax: it sums that quantity over the `columns` at `positive_indices`.
    """

    method: Literal["number", "lookup", "confidence"] | ClassMethod = "number"
    columns: tuple[str, ...]
    # The column of lists whose items `columns` stand for.
    list_column: str | None = None
    positive_indices: tuple[int, ...] = ()
    lookup: Mapping[str, float] = field(default_factory=dict)
    full_scale: float = 1.0
    # By column, the numbers that mean "missing".
    missing_codes: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    # The last step: "expit" converts logits, and "clip" moves a score into the range 0 to 1.
    transform: Literal["expit", "clip"] | None = None
    # Whether the cells are text such as 83% or 0,83.
    is_formatted: bool = False

    @property
    def allows_infinity(self) -> bool:
        """An infinite logit is a probability of 0 or 1. Any other infinite score is missing."""
        return self.transform == "expit" and self.method == "number"

    def apply_transform(self, values: Array) -> Array:
        if self.transform == "expit":
            return np.exp(-np.logaddexp(0, -values.astype(float)))
        return np.where(np.isinf(values), values, values.clip(0, 1)) if self.transform else values
