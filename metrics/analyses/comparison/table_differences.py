"""Paired differences in the metrics of two confusion tables, with McNemar's test."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
lazy from scipy.special import betainc

from ...core.arrays import Array, Bounds
from ...core.counts import Base
from ...core.estimate import Estimate, Estimates
from ...core.intervals import compute_normal_quantile
from ...core.reasons import CLUSTERED, CLUSTERED_CORRECTED, WEIGHTED, WEIGHTED_EFFECTIVE
from ...core.registry import HEADLINE, METRICS
from ...settings import Methods
from .joint import DISAGREE, TO_A, TO_B, Joint, split_joint_table
from .matching import OFFSETS, Matching

type _Gradient = Callable[[str, Array], Array]

COMPARED = (*HEADLINE, "flag_rate", "balanced_accuracy")

# Proportions with a fixed denominator, to which McNemar's test applies.
_PROPORTIONS = ("recall", "specificity", "accuracy", "flag_rate")
# The count added to each discordant cell. For a proportion it totals one unit in each direction
# (Bonett and Price, 2012). The others were chosen by simulation.
_PSEUDOCOUNTS = dict.fromkeys(COMPARED, 0.5) | {
    "recall": 1.0,
    "specificity": 1.0,
    "precision": 0.75,
    "npv": 0.75,
}


@dataclass(frozen=True, eq=False, kw_only=True)
class PairedTables:
    """One joint table or, for `estimate_differences`, many along the first axis."""

    joint: Joint
    methods: Methods
    # The numbers of distinct people in total, among positives and among negatives.
    independent_units: tuple[int, int, int] | Array
    # True for a model against itself at one threshold, where the difference is known to be 0.
    identical: bool = False
    matching: Matching | None = None

    def estimate_difference(self, name: str) -> Estimate:
        """Estimate a minus b in metric `name`, with McNemar's test where it applies."""
        estimate, cells = self.estimate_differences(name).get_estimate(), self.joint.cells
        if math.isnan(estimate.value):
            reasons = (
                METRICS[name].compute_estimate(t, self.methods).get_estimate().reason
                for t in split_joint_table(cells)
            )
            return replace(estimate, reason=next(filter(None, reasons)))
        # McNemar's test holds only for thresholds that were not fitted to each other.
        if name not in _PROPORTIONS or self.matching:
            return estimate
        test = "McNemar's exact test" + " on effective counts" * bool(self._design_suffix)
        effective = self._compute_effective_cells(name, self._compute_gradient)
        p = self._compute_mcnemar_p(name, effective)
        test_name = test + self._design_suffix.replace(WEIGHTED_EFFECTIVE, WEIGHTED)
        return replace(estimate, p=p, test=test_name)

    @np.errstate(all="ignore")
    def estimate_differences(self, name: str) -> Estimates:
        """Estimate a minus b in metric `name`, for each table."""
        method = "Bonett-Price" if name in _PROPORTIONS else "paired delta method"
        if name not in _PROPORTIONS and (pseudocount := self._get_pseudocount(name)):
            method += f", {pseudocount:g} added to each discordant cell"
        smoothed = self._smooth_cells(name)
        centre = self._compute_value(name, smoothed)
        below = above = self._compute_half_width(self._compute_gradient(name, smoothed), smoothed)
        if self.matching and name != self.matching.rate:
            matched = self._compute_matched_half_widths(name, smoothed, self.matching)
            below, above = np.maximum(matched, below)
            method += ", allowing for the matching"
        if self.identical:
            centre = below = above = np.zeros_like(centre)
        span = np.ptp(METRICS[name].bounds)
        difference = self._compute_value(name, self.joint.cells)
        limits = (np.maximum(centre - below, -span), np.minimum(centre + above, span))
        return Estimates.from_bounds(
            difference, limits, level=self.methods.level, method=method + self._design_suffix
        )

    @np.errstate(all="ignore")
    def compute_half_width(self, name: str) -> Array:
        """Return the interval's half-width for thresholds that are fixed in advance."""
        smoothed = self._smooth_cells(name)
        return self._compute_half_width(self._compute_gradient(name, smoothed), smoothed)

    def _compute_half_width(self, gradient: Array, cells: Array) -> Array:
        return compute_normal_quantile(self.methods.level) * np.sqrt(np.vecdot(gradient**2, cells))

    def _get_pseudocount(self, name: str) -> float:
        # The pseudocount of a share is part of Bonett and Price's published method,
        # and matched thresholds have no textbook method.
        is_plain = self.methods.standard and name not in _PROPORTIONS and not self.matching
        return 0.0 if is_plain else _PSEUDOCOUNTS[name]

    @property
    def _design_suffix(self) -> str:
        """The end of `method` that describes `_compute_effective_cells`."""
        suffix = WEIGHTED_EFFECTIVE * bool(self.joint.weighting)
        if self.joint.products is None:
            return suffix
        return suffix + (CLUSTERED if self.methods.standard else CLUSTERED_CORRECTED)

    def _smooth_cells(self, name: str, compute_gradient: _Gradient | None = None) -> Array:
        effective = self._compute_effective_cells(name, compute_gradient or self._compute_gradient)
        return effective + self._get_pseudocount(name) * DISAGREE

    def _compute_value(self, name: str, cells: Array) -> Array:
        a, b = split_joint_table(cells.T)
        metric = METRICS[name]
        return metric.compute_value(a, self.methods) - metric.compute_value(b, self.methods)

    def _compute_gradient(self, name: str, cells: Array) -> Array:
        """Return the derivative of the difference with respect to each joint cell."""
        on_a, on_b = (
            table.compute_gradient(lambda counts: METRICS[name].compute(counts, self.methods))
            for table in split_joint_table(cells.T)
        )
        return on_a.T @ TO_A - on_b.T @ TO_B

    def _compute_matched_half_widths(
        self, name: str, smoothed: Array, matching: Matching
    ) -> Bounds:
        """Return the lower and upper margins, allowing for the variability of the fitted threshold.

        Sampling error in the matched rate moves the threshold, and so the metric. That shift is
        evaluated along the curve in both directions, and combined with the residual error.
        """
        metric_gradient, rate = (
            self._compute_gradient(metric, smoothed) for metric in (name, matching.rate)
        )
        # The regression of the difference on that in the rate, at fixed thresholds.
        coefficient = np.vecdot(metric_gradient * rate, smoothed) / np.vecdot(rate**2, smoothed)

        def compute_residual_gradient(name: str, cells: Array) -> Array:
            explained = coefficient[..., np.newaxis] * self._compute_gradient(matching.rate, cells)
            return self._compute_gradient(name, cells) - explained

        cells = self._smooth_cells(name, compute_residual_gradient)
        residual_margin = self._compute_half_width(compute_residual_gradient(name, cells), cells)
        shifts = matching.changes[name] - coefficient * matching.steps
        # Follow the boundary of the joint confidence region, which is an ellipse for linear shifts.
        remaining = np.multiply.outer(np.sqrt(1 - OFFSETS**2), residual_margin)
        below, above = (
            np.fmax(np.fmax.reduce(remaining + sign * shifts), residual_margin) for sign in (-1, 1)
        )
        return below, above

    def _compute_effective_cells(self, name: str, compute_gradient: _Gradient) -> Array:
        """Return the cells of independent, unweighted units that give the same variance."""
        cells = self.joint.cells
        effect = self._compute_design_effect(name, compute_gradient)
        if weighting := self.joint.weighting:
            added_rows = 0 if self.methods.standard else effect / 2
            effect = effect * weighting.compute_scale(
                cells, partial(compute_gradient, name), added_rows
            )
        return cells / effect[..., np.newaxis]

    @np.errstate(all="ignore")
    def _compute_design_effect(self, name: str, compute_gradient: _Gradient) -> Array:
        """Return the effect of repeated patients, shrunk towards the mean rows per patient."""
        cells, products, weighting = self.joint.cells, self.joint.products, self.joint.weighting
        if products is None:
            return np.ones(())
        units, squares = (weighting.observed, weighting.squares) if weighting else (cells, cells)
        base = METRICS[name].base if METRICS[name].base <= Base.NEGATIVES else Base.ALL
        base_size = split_joint_table(units.T)[0].get_base_size(base)
        per_patient = base_size / self.independent_units[base]
        gradient = compute_gradient(name, cells)
        terms = gradient**2 * squares
        independent = terms.sum(axis=-1)
        events = independent**2 / (terms**2 / np.maximum(units, 1e-300)).sum(axis=-1)
        observed = np.einsum("...i,...ij,...j", gradient, products, gradient) / independent
        effect = np.maximum((events * observed + per_patient) / (events + 1), 1)
        if self.methods.standard:
            effect = np.where(observed > 1e-12, observed, per_patient)
        return np.where(independent > 1e-30, effect, per_patient)

    def _compute_mcnemar_p(self, name: str, cells: Array) -> float:
        """Return the exact two-sided p-value for `cells`, which may be effective counts."""

        # At one unit per cell the difference is 0, so the gradient's sign gives the favoured
        # model.
        favours = np.sign(self._compute_gradient(name, np.ones(8)).round(9))
        fewer, more = sorted(float(cells[favours == side].sum()) for side in (-1, 1))
        return min(2 * float(betainc(more, fewer + 1, 0.5)), 1.0) if more else 1.0
