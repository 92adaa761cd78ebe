"""Floor scores to a grid inside the engine, and state what that makes approximate."""

import math
from collections.abc import Iterable
from dataclasses import replace

import narwhals as nw
import numpy as np

from ...dataset.dataset import Notice
from ...dataset.predictions import Predictions, bound_grid_errors
from ...dataset.score_grid import ScoreGrid
from ..notices import build_notice
from ..text import quote_text
from .expressions import ScoreRule

# The numbers of steps to try, from the finest grid to the coarsest.
STEP_COUNTS = (100_000, 10_000, 1000, 500, 200, 100, 50, 20, 10)
# A risk floored to zero would dominate log loss and the calibration slope.
_SMALL_RISKS = tuple(float(f"{f}e-{power}") for power in range(2, 10) for f in (1, 3))
# A step spans at least this many floats, so that rounding cannot skip a cell.
_MIN_FLOATS_PER_STEP = 16
# The step ignores this share of each tail, if the tails stretch the range by more than this ratio.
_TAIL_SHARE, _MAX_SPAN_RATIO = 0.001, 10


def _get_max_index(rule: ScoreRule) -> float:
    return 1 / (_MIN_FLOATS_PER_STEP * float(np.finfo(rule.dtype).eps))


def plan_grid(rule: ScoreRule, step_count: int, thresholds: Iterable[float]) -> ScoreGrid:
    """Return a grid that spans the scores in `step_count` steps, and includes `thresholds`."""
    low, high = rule.finite_range
    is_probability, values = low >= 0 and high <= 1, rule.summary.numbers.values
    is_finite = np.isfinite(values)
    shares, weights = [_TAIL_SHARE, 1 - _TAIL_SHARE], rule.counts[is_finite]
    inner = np.quantile(values[is_finite], shares, method="inverted_cdf", weights=weights).tolist()
    if 0 < (inner[1] - inner[0]) * _MAX_SPAN_RATIO < high - low:
        low, high = inner
    resolution = max(-low, high) / _get_max_index(rule)
    span = max(high - low, resolution * step_count)
    grid = ScoreGrid.from_span(span, step_count, ())
    small_risks = (risk for risk in _SMALL_RISKS if is_probability and risk < grid.step)
    return ScoreGrid.from_span(span, step_count, tuple(sorted({*thresholds, *small_risks})))


def floor_scores(rows: nw.LazyFrame, name: str, rule: ScoreRule, grid: ScoreGrid) -> nw.LazyFrame:
    """Move each score in the column `name` to the strictest grid threshold that flags it."""
    sign, (numerator, denominator) = -1.0 if rule.is_reversed else 1.0, grid.fraction
    score, index = nw.col(name), nw.col("index")

    def compute_threshold(multiple: nw.Expr) -> nw.Expr:
        # Polars would multiply by the reciprocal of a constant divisor, which rounds differently.
        value = multiple * numerator / (index * 0.0 + denominator)
        # As in `Ranking`, a threshold is compared in the precision of the scores.
        return value.cast(nw.Float32).cast(nw.Float64) if rule.dtype == np.float32 else value

    rows = rows.with_columns((score * sign).alias(name))
    max_score = 2 * grid.step * _get_max_index(rule)
    nearest = (score.clip(-max_score, max_score) / grid.step + 0.5).floor()
    rows = rows.with_columns(index=nearest.cast(nw.Float64))
    rows = rows.with_columns(index=index - (score < compute_threshold(index)).cast(nw.Float64))
    # Further out, floats are too sparse for this arithmetic, and a score stays as it is.
    is_near = score.abs() < max_score
    rows = rows.with_columns(index=nw.when(is_near).then(compute_threshold(index)).otherwise(score))
    with np.errstate(over="ignore"):
        extra = np.sort(sign * np.array(grid.extra_thresholds)).astype(rule.dtype).tolist()
    floored = index
    for threshold in extra:
        floored = (
            nw.when((score >= threshold) & (index < threshold)).then(threshold).otherwise(floored)
        )
    # Adding zero turns -0.0 into 0.0.
    return rows.with_columns((floored * sign + 0.0).alias(name)).drop("index")


def build_grid_notice(model: Predictions) -> Notice:
    assert model.grid is not None
    step = np.format_float_positional(model.grid.step, trim="-")
    auroc_error, precision_error = map(_format_bound, bound_grid_errors(model).values())
    direction = "up" if model.lower_is_positive else "down"
    fact = (
        f"The scores of {quote_text(model.name)} were rounded {direction} to multiples of {step}. "
        "Counts are exact at those thresholds, and at any given when the table was read; "
        "elsewhere they are those of the next stricter one. "
        f"Overall AUROC is within {auroc_error} of its exact value and PR AUC within "
        f"{precision_error}. Intervals omit this error. Also approximate: areas in subgroups, "
        "differences in area, and thresholds chosen by a goal"
    )
    fact += (
        f"; and calibration, Brier score and log loss, as each risk is up to {step} too low."
        if model.is_risk
        else "."
    )
    return replace(build_notice("score_grid", fact), model=model.name)


def _format_bound(bound: float) -> str:
    """Round up to two significant digits, so that the text is still a bound."""
    decimals = 1 - math.floor(math.log10(bound)) if bound else 0
    return f"{math.ceil(bound * 10**decimals) / 10**decimals:.{decimals}f}"
