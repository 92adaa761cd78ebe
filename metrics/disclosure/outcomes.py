"""Which figures of several outcomes an export may publish beside those of the outcome in view.

Outcomes can be nested or nearly identical, so each one's table is checked as another model's is.
Partitions here cover the aligned units, and code 0 marks those that a table leaves out.
"""

from dataclasses import replace

import numpy as np

from ..analyses.outcomes.alignment import Alignment
from ..analyses.outcomes.combined import AnyFlag, ClassMatrix, combine_states, predict_classes
from ..analyses.outcomes.summary import OutcomeSummary, align_outcomes, summarize_outcomes
from ..core.areas import AREAS
from ..core.arrays import Array
from ..core.cohort import Cohort
from ..core.estimate import Estimate
from ..dataset.analysis import Analysis
from .grid import is_near_band_edge
from .models import is_publishable
from .people import MIN_CELL_SIZE, is_small_count
from .plan import DisclosurePlan, round_thresholds

# The metrics that no threshold affects.
_OVERALL_METRICS = (*AREAS, "prevalence")


def disclose_outcomes(plan: DisclosurePlan) -> OutcomeSummary:
    """Return the summary without the figures that the rules of docs/safe-exports.md withhold."""
    parts = plan.analysis.get_outcome_analyses()
    if plan.analysis.settings.report.full_detail:
        return summarize_outcomes(parts)
    parts = {name: round_thresholds(part) for name, part in parts.items()}
    summary, alignment = summarize_outcomes(parts), align_outcomes(parts)
    checker, results = _Checker(plan, alignment), {}
    for index, (name, part) in enumerate(parts.items()):
        result = summary.outcomes[name]
        if name == plan.analysis.outcome:
            reason = plan.omissions.counts.get(part.model)
            has_totals, has_counts = reason != "few_people", reason is None
        else:
            has_totals, has_counts = checker.add_outcome(part, index)
        if not has_counts:
            estimates = _select_overall(result.estimates) if has_totals else {}
            result = replace(result, counts=None, estimates=estimates)
        results[name] = result

    # An average, less the outcomes that are shown, would give a withheld outcome's figure.
    macro, micro = summary.macro, summary.micro
    if all(result.counts is not None for result in results.values()):
        any_flag = checker.select_any_flag(summary.any_flag, list(parts.values()))
        matrix = checker.select_matrix(summary.matrix)
        return replace(summary, any_flag=any_flag, matrix=matrix)
    has_totals = all(result.estimates for result in results.values())
    macro, micro = (_select_overall(each) if has_totals else {} for each in (macro, micro))
    return OutcomeSummary(outcomes=results, macro=macro, micro=micro, any_flag=None, matrix=None)


def _select_overall(estimates: dict[str, Estimate]) -> dict[str, Estimate]:
    return {name: estimates[name] for name in _OVERALL_METRICS}


class _Checker:
    """Checks each further table against those that the export already has."""

    def __init__(self, plan: DisclosurePlan, alignment: Alignment) -> None:
        self.alignment, predictions = alignment, plan.analysis.predictions
        flags = predictions.mark_flagged(plan.analysis.threshold.value)
        cohort, partitions = predictions.cohort, [*plan.partitions] or [np.ones(len(flags), int)]
        groupings = [cohort.groups[attribute.name] for attribute in plan.attributes]
        groupings += filter(None, (cohort.sites, cohort.folds))
        partitions += [2 * grouping.codes.astype(int) + flags + 1 for grouping in groupings]
        self.published = [alignment.expand_values(predictions, each, 0) for each in partitions]

    def _add_partition(self, partition: Array, labels: Array, weights: Array | None) -> bool:
        """Return whether the counts of `labels` by `partition` may be published, and record it."""
        cohort = Cohort(labels=labels, design=self.alignment.design.with_weights(weights))
        if is_safe := is_publishable(cohort, partition, self.published):
            self.published.append(partition)
        return is_safe

    def add_outcome(self, analysis: Analysis, index: int) -> tuple[bool, bool]:
        """Return whether the outcome's totals, and its four counts, may be published."""
        predictions, threshold = analysis.predictions, analysis.threshold.value
        labels, weights = self.alignment.labels[index], predictions.cohort.design.weights
        if weights is not None:
            weights = self.alignment.expand_values(predictions, weights, weights.max())
        flags = self.alignment.expand_values(
            predictions, predictions.mark_flagged(threshold) + 1, 0
        )
        is_near_edge = is_near_band_edge(predictions.ranking, threshold)
        if not is_near_edge and self._add_partition(flags, labels > 0, weights):
            return True, True
        return self._add_partition((labels >= 0).astype(int), labels > 0, weights), False

    def _count_people(self, mask: Array) -> float:
        return float(self.alignment.design.count_people_by_code(mask.astype(int), 2)[1])

    def select_any_flag(self, any_flag: AnyFlag | None, parts: list[Analysis]) -> AnyFlag | None:
        if any_flag is None or (design := self.alignment.weighted_design) is None:
            return any_flag
        labels, flags = combine_states(self.alignment, parts)
        partition = np.where((labels < 0) | (flags < 0), 0, flags + 1)
        # "Any finding" includes each outcome, so subtraction counts those who have only others.
        masks = [(labels > 0) & (own != 1) for own in self.alignment.labels]
        masks += [(labels == label) & (flags == flag) for label in (-1, 0, 1) for flag in (0, 1)]
        if any(is_small_count(np.array(self._count_people(mask))) for mask in masks):
            return None
        is_safe = self._add_partition(partition, labels > 0, design.weights)
        return replace(any_flag, unscored_count=0) if is_safe else None

    def select_matrix(self, matrix: ClassMatrix | None) -> ClassMatrix | None:
        """Withhold cells of under `MIN_CELL_SIZE` people, until each row hides at least as many."""
        predicted, design = predict_classes(self.alignment), self.alignment.weighted_design
        # A cell's sum of sampling weights could identify its members, and so their class.
        if matrix is None or predicted is None or design is None or design.is_weighted:
            return None
        for labels in self.alignment.labels:
            if not is_publishable(
                Cohort(labels=labels > 0, design=design), predicted + 1, self.published
            ):
                return None
        size, rows = len(matrix.classes), np.flatnonzero(predicted >= 0)
        codes = (self.alignment.labels.argmax(axis=0) * size + predicted)[rows]
        people = design.take(rows).count_people_by_code(codes, size**2).reshape(size, size)
        is_withheld = people < MIN_CELL_SIZE
        for row, mask in zip(people, is_withheld, strict=True):
            # The row's total is published, so it must not give one small cell or a small sum.
            if mask.any() and (mask.sum() == 1 or row[mask].sum() < MIN_CELL_SIZE):
                mask[np.where(mask, np.inf, row).argmin()] = True
        return replace(
            matrix,
            counts=np.where(is_withheld, np.nan, matrix.counts),
            accuracy=None if is_withheld.diagonal().any() else matrix.accuracy,
        )
