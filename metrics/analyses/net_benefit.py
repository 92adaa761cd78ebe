"""Net benefit (Vickers and Elkin, 2006): true positives minus weighted false positives."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.counts import Counts
from ..core.estimate import Estimate, Estimates
from ..core.reasons import NO_NEGATIVES, NO_POSITIVES, NO_UNITS
from ..core.table_intervals import compute_proportion_interval
from ..dataset.predictions import Predictions, ScoreScale
from ..dataset.threshold_grid import get_threshold
from ..settings import Methods, Settings
from .calibration.summary import explain_non_risk_scores

NOT_A_RISK = "Net benefit needs a threshold from 0% up to, but not including, 100%."
_POSITIVE_CELLS = ("tp", "fn")


@dataclass(frozen=True, eq=False, kw_only=True)
class DecisionCurve:
    """Net benefit by threshold. That of flagging nobody is zero at every threshold."""

    risks: Array  # thresholds, as fractions of 1
    model: Estimates
    everyone: Estimates
    # The model minus flagging everyone. Both use the same units, so it has its own interval.
    over_everyone: Estimates
    # None when the curve is at the prevalence of the data.
    local_prevalence: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Standing:
    """The model against each baseline: "better", "unclear", "same", "worse", or "" if undefined.

    "unclear" means that the estimate is better but the interval includes the baseline.
    """

    against_nobody: Array
    against_everyone: Array


def estimate_net_benefit(
    counts: Counts, risk_thresholds: Any, methods: Methods, prevalence: float | None = None
) -> Estimates:
    """Estimate TP/n − FP/n × t/(1 − t) for the table at each threshold t.

    With `prevalence`, TP/n is recall × prevalence and FP/n is (1 − specificity) × (1 − prevalence).
    """
    odds = _compute_odds(risk_thresholds)
    return _estimate_balance(counts, ("tp",), ("fp",), 1.0, odds, methods, prevalence)


def estimate_flag_everyone(
    counts: Counts, risk_thresholds: Any, methods: Methods, prevalence: float | None = None
) -> Estimates:
    """Estimate the net benefit of flagging every unit."""
    odds = _compute_odds(risk_thresholds)
    if prevalence is None:
        return _estimate_balance(counts, ("tp", "fn"), ("fp", "tn"), 1.0, odds, methods, None)
    # Nothing here is estimated from the sample, so the interval has no width.
    value = prevalence - (1 - prevalence) * odds + np.zeros_like(counts.tp)
    method = "exact" + _describe_prevalence(prevalence)
    reasons = ((np.isnan(odds), NOT_A_RISK),)
    return Estimates.from_bounds(
        value, (value, value), level=methods.level, method=method, reasons=reasons
    )


def estimate_gain_over_everyone(
    counts: Counts, risk_thresholds: Any, methods: Methods, prevalence: float | None = None
) -> Estimates:
    """Estimate the gain over flagging every unit: TN/n × t/(1 − t) − FN/n."""
    odds = _compute_odds(risk_thresholds)
    return _estimate_balance(counts, ("tn",), ("fn",), odds, 1.0, methods, prevalence)


def compute_decision_curve(
    counts: Counts, risk_thresholds: Any, methods: Methods, prevalence: float | None = None
) -> DecisionCurve:
    """Compute net benefit at the local `prevalence`, or at that of `counts` when it is None."""
    risks = np.asarray(risk_thresholds, dtype=float)
    return DecisionCurve(
        risks=risks,
        model=estimate_net_benefit(counts, risks, methods, prevalence),
        everyone=estimate_flag_everyone(counts, risks, methods, prevalence),
        over_everyone=estimate_gain_over_everyone(counts, risks, methods, prevalence),
        local_prevalence=prevalence,
    )


def compute_model_curve(
    scale: ScoreScale, thresholds: Array, counts: Counts, settings: Settings
) -> DecisionCurve:
    """Compute the curve from a model's `counts` at `thresholds`, which are in score units."""
    risks = scale.to_risk(thresholds)
    return compute_decision_curve(counts, risks, settings.methods, settings.practice.prevalence)


def compute_standing(curve: DecisionCurve) -> Standing:
    return Standing(
        against_nobody=judge_estimates(curve.model, 0),
        against_everyone=judge_estimates(curve.over_everyone, 0),
    )


def judge_estimates(estimates: Estimates, baseline: Any) -> Array:
    """Compare `estimates` with `baseline`, and return the labels that `Standing` defines."""
    value, low = estimates.value, estimates.low
    is_equal = np.isclose(value, baseline, rtol=0, atol=1e-13)
    conditions = [is_equal, low > baseline, value > baseline, value < baseline]
    return np.select(conditions, ["same", "better", "unclear", "worse"], "")


def compute_net_benefit(predictions: Predictions, settings: Settings) -> Estimate:
    """Estimate net benefit at the model's threshold. It is undefined unless scores are risks."""
    threshold, methods = get_threshold(predictions, settings).value, settings.methods
    if reason := explain_non_risk_scores(predictions):
        return Estimate.from_reason(reason, level=methods.level, method="")
    risk = predictions.to_risk(np.array(threshold))
    counts = predictions.ranking.compute_counts(threshold)
    return estimate_net_benefit(counts, risk, methods, settings.practice.prevalence).get_estimate()


def _describe_prevalence(prevalence: float | None) -> str:
    return "" if prevalence is None else f", at a local prevalence of {100 * prevalence:.6g}%"


@np.errstate(all="ignore")
def _compute_odds(risk_thresholds: Any) -> Array:
    risks = np.asarray(risk_thresholds, dtype=float)
    return np.where((risks >= 0) & (risks < 1), risks / (1 - risks), np.nan)


@np.errstate(all="ignore")
def _estimate_balance(
    counts: Counts,
    gain_cells: tuple[str, ...],
    loss_cells: tuple[str, ...],
    gain: Array | float,
    loss: Array | float,
    methods: Methods,
    prevalence: float | None,
) -> Estimates:
    """Estimate `gain` × the share in `gain_cells` − `loss` × the share in `loss_cells`.

    The interval combines those of the two shares (MOVER; Zou and Donner, 2008), so it has a
    positive width even when no unit is flagged.
    """
    gain, loss = np.asarray(gain), np.asarray(loss)
    reasons = [(np.isnan(gain + loss), NOT_A_RISK), (counts.total == 0, NO_UNITS)]
    if prevalence is not None:
        # Each share is then of one class, and is weighted by that class's local share.
        gain, loss = (
            weight * (prevalence if cells[0] in _POSITIVE_CELLS else 1 - prevalence)
            for weight, cells in ((gain, gain_cells), (loss, loss_cells))
        )
        reasons += [(counts.positives == 0, NO_POSITIVES), (counts.negatives == 0, NO_NEGATIVES)]

    def get_denominator(table: Counts, cells: tuple[str, ...]) -> Array:
        if prevalence is None:
            return table.total
        return table.positives if cells[0] in _POSITIVE_CELLS else table.negatives

    def compute_share(table: Counts, cells: tuple[str, ...]) -> Array:
        return sum(getattr(table, cell) for cell in cells) / get_denominator(table, cells)

    effective = counts.to_effective_counts(
        lambda c: gain * compute_share(c, gain_cells) - loss * compute_share(c, loss_cells),
        standard=methods.standard,
    )
    a, b = compute_share(counts, gain_cells), compute_share(counts, loss_cells)
    a_size, b_size = get_denominator(effective, gain_cells), get_denominator(effective, loss_cells)
    (a_low, a_high), name = compute_proportion_interval(a * a_size, a_size, methods)
    (b_low, b_high), _ = compute_proportion_interval(b * b_size, b_size, methods)
    # Shares of one table are negatively correlated. Shares of different classes are independent.
    anticorrelation = np.fmin(np.sqrt(a * b / ((1 - a) * (1 - b))), 1) if prevalence is None else 0

    def combine_margins(a_margin: Array, b_margin: Array) -> Array:
        x, y = gain * a_margin, loss * b_margin
        return np.sqrt(x * x + y * y + 2 * anticorrelation * x * y)

    value = gain * a - loss * b
    low = value - combine_margins(a - a_low, b_high - b)
    high = value + combine_margins(a_high - a, b - b_low)
    method = f"MOVER on {name} intervals" + _describe_prevalence(prevalence)
    description = method + counts.describe_design_effect(standard=methods.standard)
    return Estimates.from_bounds(
        value, (low, high), level=methods.level, method=description, reasons=tuple(reasons)
    )
