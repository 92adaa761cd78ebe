"""Allocate a chart review over score bands, before any outcome is known."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
lazy from scipy.optimize import brentq
lazy from scipy.special import ndtri

from ..core.arrays import Array
from ..core.counts import Counts
from ..core.logistic import expit, logit
from ..core.registry import METRICS
from ..core.weighting import Weighting
from ..dataset.predictions import Predictions
from ..errors import Hint, InputError
from ..settings import Methods

PLANNED_METRICS = ("recall", "precision")
DEFAULT_AUROC = 0.85
_BANDS_PER_SIDE = 4
_MIN_BAND_SAMPLE = 2
MIN_BUDGET = 2 * _BANDS_PER_SIDE * _MIN_BAND_SAMPLE
# No score is trusted to be certain. This also keeps the log-odds finite.
_MIN_RISK = 1e-6
# The candidate allocations: recall's share of the minimised variance, and the share of the sample
# that is spread evenly. The latter is never 0, which bounds the weights if the scores mislead.
_RECALL_SHARES, _EVEN_SHARES = (
    grid.reshape(-1, 1)
    for grid in np.meshgrid([0.1, 0.3, 0.5, 0.7, 0.9, 0.99], [0.1, 0.2, 0.35, 0.5, 0.75, 1])
)


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoreBands:
    """Strata from least to most suspicious. Each lies on one side of the threshold."""

    codes: Array  # each unit's band; the other arrays have one element for each band
    sizes: Array
    risks: Array  # the anticipated share of positives
    is_flagged: Array
    lowest_scores: Array
    highest_scores: Array

    @cached_property
    def cell_shares(self) -> Array:
        """The anticipated share of each band in TP, FP, TN and FN, with the shape (4, bands)."""
        risks, flagged = self.risks, self.is_flagged
        return np.stack(
            [risks * flagged, (1 - risks) * flagged, (1 - risks) * ~flagged, risks * ~flagged]
        )

    @property
    def prevalence(self) -> float:
        return float(np.average(self.risks, weights=self.sizes))


@dataclass(frozen=True, eq=False, kw_only=True)
class Allocation:
    """The sample size of each band. The dictionaries are by name in `PLANNED_METRICS`."""

    bands: ScoreBands
    sample_sizes: Array
    anticipated: dict[str, float]
    widths: dict[str, float]
    # For a simple random sample of the same size.
    random_widths: dict[str, float]
    # The size of the simple random sample that gives `widths`, or None if no size does.
    random_budgets: dict[str, int | None]

    @property
    def budget(self) -> int:
        return int(self.sample_sizes.sum())

    def draw_sample(self, seed: int) -> Array:
        """Return the indices of a stratified random sample, in random order."""
        generator = np.random.default_rng(seed)
        samples = [
            generator.choice(np.flatnonzero(self.bands.codes == band), size, replace=False)
            for band, size in enumerate(self.sample_sizes)
        ]
        return generator.permutation(np.concatenate(samples))


def anticipate_risks(
    predictions: Predictions, prevalence: float | None, auroc: float | None
) -> Array:
    """Return each unit's working probability of being positive. It affects only efficiency."""
    if predictions.is_risk and auroc is None:
        risks = np.clip(predictions.to_risk(predictions.scores), _MIN_RISK, 1 - _MIN_RISK)
        if prevalence is None:
            return risks
        log_odds = logit(risks)
    elif prevalence is None:
        cause = "An AUROC is assumed" if predictions.is_risk else "The scores are not risks"
        raise InputError(t"{cause}, so the plan needs the expected prevalence{Hint('prevalence')}.")
    else:
        # In the binormal model with equal variances, log-odds are linear in the normal score.
        _, codes, ties = np.unique(predictions.ranking.oriented, False, True, True)
        normal_scores = ndtri((np.cumsum(ties) - ties / 2) / len(codes))[codes]
        log_odds = np.sqrt(2) * ndtri(auroc or DEFAULT_AUROC) * normal_scores
    shift = brentq(lambda shift: expit(log_odds + shift).mean() - prevalence, -800, 800)
    return np.clip(expit(log_odds + shift), _MIN_RISK, 1 - _MIN_RISK)


def build_score_bands(predictions: Predictions, threshold: float, risks: Array) -> ScoreBands:
    """Split at `threshold`, and cut each side into equal sums of √risk. Ties share a band."""
    is_flagged, oriented = predictions.mark_flagged(threshold), predictions.ranking.oriented
    if is_flagged.all() or not is_flagged.any():
        raise InputError(
            t"The threshold {threshold:g} flags {'every' if is_flagged.any() else 'no'} row. "
            t"Choose one within the range of the scores{Hint('threshold')}."
        )
    codes = is_flagged * _BANDS_PER_SIDE
    for side in (~is_flagged, is_flagged):
        score_codes = np.unique(oriented[side], return_inverse=True)[1]
        masses = np.bincount(score_codes, np.sqrt(risks[side]))
        midpoints = (np.cumsum(masses) - masses / 2) / masses.sum()
        codes[side] += (midpoints * _BANDS_PER_SIDE).astype(int)[score_codes]
    used, codes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    scores = [predictions.scores[codes == band] for band in range(len(used))]
    return ScoreBands(
        codes=codes,
        sizes=sizes,
        risks=np.bincount(codes, risks) / sizes,
        is_flagged=used >= _BANDS_PER_SIDE,
        lowest_scores=np.array([band.min() for band in scores]),
        highest_scores=np.array([band.max() for band in scores]),
    )


def allocate_budget(bands: ScoreBands, budget: int, methods: Methods) -> Allocation:
    """Return the allocation of `budget` units that minimises the wider of the two intervals."""
    population = len(bands.codes)
    budget = min(budget, population)
    sample_sizes, widths = _select_candidate(bands, budget, methods)
    cells = bands.cell_shares @ bands.sizes / population

    def compute_random_widths(size: int) -> dict[str, Array]:
        return _compute_widths(Counts.from_cells(*cells * size), methods)

    def find_random_budget(name: str) -> int | None:
        sizes = range(1, population + 1)
        limit = widths[name] * (1 + 1e-9)
        index = bisect_left(
            sizes, True, key=lambda n: bool(compute_random_widths(n)[name] <= limit)
        )
        return sizes[index] if index < population else None

    table = Counts.from_cells(*cells)
    return Allocation(
        bands=bands,
        sample_sizes=sample_sizes,
        anticipated={name: float(METRICS[name].compute_value(table, methods)) for name in widths},
        widths=widths,
        random_widths={name: float(width) for name, width in compute_random_widths(budget).items()},
        random_budgets={name: find_random_budget(name) for name in widths},
    )


def find_budget(bands: ScoreBands, width: float, methods: Methods) -> int:
    """Return the number of units at which both expected widths fall to `width`."""

    def compute_wider_width(budget: int) -> float:
        return max(_select_candidate(bands, budget, methods)[1].values())

    population = len(bands.codes)
    if (narrowest := compute_wider_width(population)) > width:
        raise InputError(
            t"Reviewing all {population:,} would give a width of about {narrowest * 100:.1f} "
            t"points, above the target of {width * 100:g}. Raise the target{Hint('width')}."
        )
    budgets = range(min(MIN_BUDGET, population), population + 1)
    return budgets[bisect_left(budgets, True, key=lambda n: compute_wider_width(n) <= width)]


def allocate_in_proportion(shares: Array, sizes: Array, budget: int) -> Array:
    """Divide `budget` in proportion to each row of `shares`, from 2 up to `sizes` in a band."""
    minimum = np.minimum(sizes, _MIN_BAND_SAMPLE)
    allocations = []
    for row in shares:
        # The total is piecewise linear in the multiplier, with a knot where a band meets a limit.
        knots = np.sort(np.r_[minimum / row, sizes / row])
        totals = np.clip(knots[:, None] * row, minimum, sizes).sum(axis=1)
        exact = np.clip(np.interp(budget, totals, knots) * row, minimum, sizes)
        rounded = np.floor(exact).astype(int)
        rounded[np.argsort(rounded - exact, kind="stable")[: budget - rounded.sum()]] += 1
        allocations.append(rounded)
    return np.array(allocations)


def _select_candidate(
    bands: ScoreBands, budget: int, methods: Methods
) -> tuple[Array, dict[str, float]]:
    """Return the best candidate's sample sizes and expected widths."""
    population = Counts.from_cells(*bands.cell_shares @ bands.sizes)
    recall_variance, precision_variance = (
        population.compute_gradient(partial(METRICS[name].compute_value, methods=methods)) ** 2
        @ bands.cell_shares
        for name in PLANNED_METRICS
    )
    # Neyman allocation: size times the root mean square of the metrics' influence values.
    variances = _RECALL_SHARES * recall_variance + (1 - _RECALL_SHARES) * precision_variance
    neyman = bands.sizes * np.sqrt(variances)
    shares = (1 - _EVEN_SHARES) * neyman / neyman.sum(axis=1, keepdims=True)
    shares += _EVEN_SHARES * bands.sizes / bands.sizes.sum()
    candidates = allocate_in_proportion(shares, bands.sizes, budget)
    counts = _build_expected_counts(bands, candidates)
    widths = _compute_widths(counts, methods)
    best = np.argmin(np.maximum(*widths.values()))
    return candidates[best], {name: float(width[best]) for name, width in widths.items()}


def _build_expected_counts(bands: ScoreBands, sample_sizes: Array) -> Counts:
    """Return the expected weighted table for each row of `sample_sizes`."""
    weights = bands.sizes / sample_sizes
    observed, (tp, fp, tn, fn), squares = (
        bands.cell_shares @ (sample_sizes * weights**power).T for power in range(3)
    )
    # A census has equal weights, and so the unweighted intervals.
    if weights.max() == 1:
        return Counts.from_cells(tp, fp, tn, fn)
    flagged, cleared = (weights[:, s].max(axis=1) for s in (bands.is_flagged, ~bands.is_flagged))
    weighting = Weighting(observed, squares, np.stack([flagged, flagged, cleared, cleared]))
    return Counts(tp=tp, fp=fp, tn=tn, fn=fn, weighting=weighting)


def _compute_widths(counts: Counts, methods: Methods) -> dict[str, Array]:
    estimates = {name: METRICS[name].compute_estimate(counts, methods) for name in PLANNED_METRICS}
    return {name: estimate.high - estimate.low for name, estimate in estimates.items()}
