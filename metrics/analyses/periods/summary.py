"""The periods and the findings of drift at one threshold."""

from dataclasses import dataclass
from typing import Literal

from ...core.estimate import Estimate
from ...dataset.dataset import Dataset
from ...dataset.threshold_grid import get_threshold
from ...settings import Settings
from ..grouped import evaluate_groups
from .timeline import PeriodScope, build_timeline
from .trends import Trend, compute_trends


@dataclass(frozen=True, kw_only=True)
class PeriodResult:
    """One period. `volume`, `flagged` and the flag rate include the rows without an outcome."""

    # The first day, as ISO text. None for data without dates.
    start: str | None
    label: str
    volume: int
    flagged: int
    # None if no row has an outcome.
    counts: dict[str, int] | None
    metrics: dict[str, Estimate]
    is_baseline: bool
    is_incomplete: bool


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A change in one signal beyond chance. Periods are indices into `DriftResult.periods`."""

    signal: str
    direction: Literal["up", "down"]
    before: float
    after: float
    # None only in an export that withholds it.
    first: int | None
    # None if the change lasts to the latest judged period.
    last: int | None
    detected: int


@dataclass(frozen=True, kw_only=True)
class DriftResult:
    """One model over time, at one threshold."""

    scope: PeriodScope
    periods: list[PeriodResult]
    # By signal.
    baseline: dict[str, Estimate]
    tested_signals: tuple[str, ...]
    findings: tuple[Finding, ...]
    undated_count: int


def compute_drift(dataset: Dataset, model: str, settings: Settings) -> DriftResult:
    """Evaluate each period at the threshold of `model`, and test every signal for a change."""
    timeline, methods = build_timeline(dataset, model, settings.monitoring), settings.methods
    threshold = get_threshold(dataset.models[model], settings).value
    trends, periods = compute_trends(timeline, threshold, methods), timeline.periods
    labelled = timeline.labelled
    evaluations = evaluate_groups(labelled.groups, threshold, methods) if labelled else {}
    flagged = timeline.scored.groups.compute_counts(threshold, clustered=False).flagged
    scope = timeline.scope

    def build_period(index: int, label: str) -> PeriodResult:
        own = evaluations.get(label)
        signals = {name: t.estimates[index].get_estimate(0) for name, t in trends.items()}
        return PeriodResult(
            start=str(periods.starts[index]) if periods.has_dates else None,
            label=label,
            volume=int(timeline.volumes[index]),
            flagged=int(flagged[index]),
            counts=own.counts if own else None,
            metrics=(own.estimates if own else {}) | signals,
            is_baseline=bool(scope.is_baseline[index]),
            is_incomplete=bool(timeline.is_incomplete[index]),
        )

    return DriftResult(
        scope=scope,
        periods=[build_period(*item) for item in enumerate(periods.labels)],
        baseline={name: trend.baseline.get_estimate(0) for name, trend in trends.items()},
        tested_signals=list_tested_signals(trends),
        findings=list_findings(trends),
        undated_count=timeline.undated_count,
    )


def list_tested_signals(trends: dict[str, Trend], stop: int = 0) -> tuple[str, ...]:
    """Return the signals that are tested at the threshold with index `stop`."""
    return tuple(name for name, trend in trends.items() if trend.is_tested.take(stop, mode="clip"))


def list_findings(trends: dict[str, Trend], stop: int = 0) -> tuple[Finding, ...]:
    """Return the findings at the threshold with index `stop`."""
    findings = []
    for name, trend in trends.items():
        changes = trend.changes
        index = min(stop, len(changes.is_found) - 1)
        if changes.is_found[index]:
            last = int(changes.last[index])
            finding = Finding(
                signal=name,
                direction="up" if changes.after[index] > changes.before[index] else "down",
                before=float(changes.before[index]),
                after=float(changes.after[index]),
                first=int(changes.first[index]),
                last=last if trend.is_judged[last + 1 :].any() else None,
                detected=int(changes.detected[index]),
            )
            findings.append(finding)
    return tuple(findings)
