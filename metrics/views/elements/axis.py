"""The threshold axis that the slider and the charts share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...core.arrays import Array
from .formats import format_threshold


@dataclass(frozen=True, eq=False)
class ThresholdAxis:
    """Ascending marks, drawn evenly spaced. Extra marks stretch the axis where scores are dense."""

    marks: Array

    @cached_property
    def is_linear(self) -> bool:
        steps = np.diff(self.marks)
        return len(steps) > 0 and bool(np.allclose(steps, steps[0], rtol=1e-6, atol=0))

    def to_position(self, thresholds: Any) -> Array:
        """Map `thresholds` to [0, 1], from the first mark to the last."""
        return np.interp(thresholds, self.marks, np.linspace(0, 1, len(self.marks)))

    def select_ticks(self, max_count: int = 11) -> Array:
        """Return about `max_count` well-spaced marks, preferring those with the fewest digits."""
        size = len(self.marks)
        if size <= max_count + 1:
            return self.marks
        digits = np.array([_count_digits(mark) for mark in self.marks.tolist()])
        if self.is_linear:
            start = int(np.argmin(digits))
            strides = (factor * 10**power for power in range(5) for factor in (1, 2, 5))
            stride = next(step for step in strides if size <= step * (max_count - 1) + 1)
            return self.marks[start % stride :: stride]
        selected: list[int] = []
        for index in np.argsort(digits, kind="stable").tolist():
            if all(abs(index - other) >= size / max_count for other in selected):
                selected.append(index)
        return self.marks[sorted(selected)]

    def format_tick_labels(self, max_count: int = 11) -> dict[float, str]:
        """Return tick labels by axis position."""
        ticks = self.select_ticks(max_count)
        return dict(zip(self.to_position(ticks).tolist(), format_threshold(ticks), strict=True))


def _count_digits(value: float) -> float:
    """Count significant digits. Ties rank zero first, then larger magnitudes."""
    mantissa, power = f"{abs(value):.12e}".split("e")
    return len(mantissa.replace(".", "").rstrip("0")) - (int(power) / 1000 if value else 0)
