"""The result of checking one condition of --require."""

from dataclasses import dataclass

from ..core.estimate import Estimate


@dataclass(frozen=True, kw_only=True)
class Requirement:
    model: str
    condition: str
    # Also False where the estimate is undefined.
    holds: bool
    # The value or bound that was compared with the limit.
    tested: float
    estimate: Estimate
    # For a fairness rule: the group with the largest gap, and the groups too small to judge.
    group: str | None = None
    not_judged: tuple[str, ...] = ()
    # For drift, the findings in words. `tested` is then their number.
    explanation: str | None = None
