"""Bootstrap variability of a selected threshold, and the optimism of its metrics."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Array
from ...core.counts import Counts
from ...core.estimate import Estimate
from ...core.registry import METRICS
from ...dataset.predictions import Predictions, cache_on_predictions
from ...errors import InputError
from ...settings import Criteria
from .candidates import get_candidate_threshold, list_candidate_cuts, mark_best, to_shortfall
from .points import get_reported_metrics
from .resampling import draw_resamples
from .search import build_requirements, compute_ranking_keys, select_threshold
from .stay_metrics import StayMetric, count_at_cuts, count_at_thresholds

RESAMPLES = 1000
# Up to this many candidates, every resample is searched over all of them.
_MAX_EXHAUSTIVE_CUTS = 600
# With fairness rules, each group has its own counts to draw. Beyond this many candidates, a coarser
# grid offsets that cost.
_MAX_FINE_GRID_CUTS = 100_000


@dataclass(frozen=True, kw_only=True)
class Stability:
    resamples: int
    seed: int
    by_patient: bool
    # The threshold selected in the data, with the percentile interval of the resamples' selections.
    threshold: Estimate
    # The number of resamples that selected each threshold, in ascending order of threshold.
    selection_counts: dict[float, int]
    # Optimism-corrected metrics: those expected on new data from the same population.
    corrected: dict[str, Estimate]
    # The share of resamples in which the goal could be met.
    achievable: float
    # For each requirement, the share of resamples whose threshold satisfies it in the full data.
    hold_rates: tuple[float, ...]


@cache_on_predictions
def compute_stability(
    predictions: Predictions, criteria: Criteria, *, resamples: int = RESAMPLES
) -> Stability | None:
    """Repeat the search in seeded resamples. Return None if the search finds no threshold."""
    if resamples < 20:
        raise InputError(f"Use at least 20 resamples, not {resamples}.")
    choice = select_threshold(predictions, criteria)
    if choice.point is None:
        return None
    goal, threshold, methods = choice.goal, choice.point.threshold, criteria.methods
    all_cuts = list_candidate_cuts(predictions, goal)
    is_coarse = bool(goal.fairness_rules) and len(all_cuts) > _MAX_FINE_GRID_CUTS
    grid = _select_grid(predictions, all_cuts, threshold, resolution=1 if is_coarse else 2)
    cuts, requirements = all_cuts[grid], build_requirements(predictions, criteria)
    shortfall_functions = [r.make_resample_shortfall(cuts) for r in requirements]
    attributes = list(dict.fromkeys(rule.attribute for rule in goal.fairness_rules))

    rng = np.random.default_rng(methods.seed)
    selections, tables, feasible_count = [], [], 0
    for batch in draw_resamples(predictions, cuts, attributes, resamples, rng):
        counts = batch.overall
        worst = np.zeros(counts.tp.shape)
        for shortfall in shortfall_functions:
            worst = np.maximum(worst, to_shortfall(shortfall(batch)))
        is_best = mark_best([worst, *compute_ranking_keys(counts, criteria)])
        selection = _sample_tied_candidate(counts, is_best, rng)
        where = np.arange(len(selection)), selection
        selections.append(selection)
        tables.append(np.stack(counts[where].cells))
        feasible_count += int(np.count_nonzero(worst[where] == 0))
    selected = np.concatenate(selections)

    observed = count_at_cuts(predictions, cuts[selected], clustered=False)
    resampled = Counts.from_cells(*np.hstack(tables))
    shortfalls = [r.compute_point_shortfall(cuts[selected], observed) for r in requirements]
    indices, frequencies = np.unique(grid[selected], return_counts=True)
    values = [get_candidate_threshold(predictions, all_cuts, index) for index in indices]
    tail = (1 - methods.level) / 2
    low, high = np.quantile(np.repeat(values, frequencies), [tail, 1 - tail], method="inverted_cdf")
    return Stability(
        resamples=resamples,
        seed=methods.seed,
        by_patient=predictions.cohort.design.is_clustered,
        threshold=Estimate(
            value=threshold,
            low=min(float(low), threshold),
            high=max(float(high), threshold),
            level=methods.level,
            method=f"percentiles of {resamples:,} resamples",
        ),
        selection_counts=dict(sorted(zip(values, frequencies.tolist(), strict=True))),
        corrected=_correct_optimism(predictions, criteria, threshold, resampled, observed),
        achievable=feasible_count / resamples,
        hold_rates=tuple(float(np.mean(to_shortfall(shortfall) == 0)) for shortfall in shortfalls),
    )


def _select_grid(
    predictions: Predictions, cuts: Array, threshold: float, *, resolution: int
) -> Array:
    """Return indices into `cuts` that span all scores and are densest around `threshold`."""
    if len(cuts) <= _MAX_EXHAUSTIVE_CUTS:
        return np.arange(len(cuts))
    ranking, last = predictions.ranking, len(cuts) - 1

    def find_index(oriented: Array) -> Array:
        return last - np.searchsorted(cuts[::-1], oriented)

    steps = np.rint(np.geomspace(1, last, 65 * resolution)).astype(np.int64)
    parts = [
        find_index(ranking.orient_thresholds(threshold)) + np.concatenate([-steps, [0], steps]),
        find_index(ranking.get_quantiles(np.linspace(0, 1, 32 * resolution + 1))),
    ]
    # A best threshold nearly always lies at the score of a positive.
    if (positives := ranking.positives).total:
        units = np.rint(np.linspace(0, positives.total - 1, 128 * resolution + 1)).astype(np.int64)
        parts.append(find_index(positives.get_score_of_unit(units)))
    return np.unique(np.concatenate(parts).clip(0, last))


def _sample_tied_candidate(counts: Counts, is_best: Array, rng: np.random.Generator) -> Array:
    """Draw one of the candidates that give each resample's best table.

    A resample omits some scores, so several candidates tie. The search would take the roundest
    threshold between two scores, which a uniform draw approximates.
    """
    flagged = counts.flagged
    first = is_best.argmax(axis=-1)
    is_tied = is_best & (flagged == np.take_along_axis(flagged, first[:, None], -1))
    skipped = rng.integers(is_tied.sum(axis=-1))
    return (is_tied.cumsum(axis=-1) > skipped[:, None]).argmax(axis=-1)


def _correct_optimism(
    predictions: Predictions,
    criteria: Criteria,
    threshold: float,
    resampled: Counts,
    observed: Counts,
) -> dict[str, Estimate]:
    """Subtract the bootstrap optimism from recall and specificity, and derive all other metrics."""
    methods = criteria.methods
    counts = count_at_thresholds(predictions, threshold)

    def compute_expected_rate(name: str) -> Array:
        metric = METRICS[name]
        apparent = metric.compute_value(resampled, methods)
        optimism = apparent - metric.compute_value(observed, methods)
        defined = optimism[np.isfinite(optimism)]
        rate = np.nan_to_num(metric.compute_value(counts, methods))
        return np.clip(rate - (defined.mean() if defined.size else 0), 0, 1)

    tp = compute_expected_rate("recall") * counts.positives
    tn = compute_expected_rate("specificity") * counts.negatives
    cells = tp, counts.negatives - tn, tn, counts.positives - tp
    corrected = {}
    for name, metric in get_reported_metrics(criteria.goal, criteria.practice).items():
        if isinstance(metric, StayMetric):
            # It does not follow from the corrected table, so it stays as observed.
            corrected[name] = metric.compute_estimate(counts, methods).get_estimate()
            continue
        effective_fraction = metric.to_effective_counts(counts, methods).total / counts.total
        effective = Counts.from_cells(*(cell * effective_fraction for cell in cells))
        estimate = metric.compute_estimate(effective, methods).get_estimate()
        method = estimate.method + counts.describe_design_effect(standard=methods.standard)
        corrected[name] = replace(estimate, method=f"{method}, corrected for optimism")
    return corrected
