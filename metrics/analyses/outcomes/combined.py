"""Tables that combine the outcomes within each unit: any flag, and the highest-scoring class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array
from ...core.clustering import tabulate_codes
from ...core.counts import Counts
from ...core.design import Design
from ...core.estimate import Estimate
from ...core.registry import METRICS
from ...dataset.analysis import Analysis
from ...dataset.normalization import means_no_finding
from ...settings import Methods
from .alignment import Alignment
from .averages import TABLE_METRICS

DIFFERENT_WEIGHTS = "The outcomes have different sampling weights, so they cannot be combined."
UNKNOWN = -1


@dataclass(frozen=True, eq=False, kw_only=True)
class AnyFlag:
    """The rule "flagged for any outcome" against "positive for any outcome".

    Attributes
    ----------
    estimates : dict of Estimate
        By metric. "flag_rate" covers every unit whose flags are all known, and the others those
        of them in `counts`. "false_positive_rate" is the share flagged of units with no finding.
    counts : Counts or None
        None if the outcomes cannot be combined.
    unknown_label_count, unscored_count : int
        The units left out of `counts`: with no finding but an unknown outcome, or with no score
        for some outcome.
    """

    estimates: dict[str, Estimate]
    counts: Counts | None = None
    unknown_label_count: int = 0
    unscored_count: int = 0


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassMatrix:
    """Units by true class (rows) and highest-scoring class (columns). NaN is withheld."""

    classes: tuple[str, ...]
    counts: Array
    accuracy: Estimate | None


def combine_states(alignment: Alignment, analyses: Sequence[Analysis]) -> tuple[Array, Array]:
    """Return whether each unit has any finding, and any flag: 1, 0 or UNKNOWN."""
    is_finding = [not means_no_finding(each.outcome) for each in analyses]
    flags = []
    for analysis in (each for each, keep in zip(analyses, is_finding, strict=True) if keep):
        # A row that is excluded for one outcome's label is still flagged by that outcome's score.
        scored = analysis.dataset.unlabelled_included.get(analysis.model, analysis.predictions)
        own = scored.mark_flagged(analysis.threshold.value).astype(np.int8)
        flags.append(alignment.expand_values(scored, own, UNKNOWN))
    labels, stacked = alignment.labels[is_finding], np.reshape(flags, (-1, len(alignment)))
    return (
        np.where(labels.max(axis=0, initial=0) > 0, 1, labels.min(axis=0, initial=0)),
        np.where(stacked.min(axis=0, initial=0) < 0, UNKNOWN, stacked.max(axis=0, initial=0)),
    )


def compute_any_flag(
    alignment: Alignment, analyses: Sequence[Analysis], methods: Methods
) -> AnyFlag:
    if (design := alignment.weighted_design) is None:
        undefined = Estimate.from_reason(DIFFERENT_WEIGHTS, level=methods.level, method="")
        return AnyFlag(estimates=dict.fromkeys(TABLE_METRICS, undefined))
    labels, flags = combine_states(alignment, analyses)
    codes = 3 * (labels + 1) + flags + 1
    label, flag = np.indices((3, 3)).reshape(2, 9, 1) - 1
    included = np.hstack([(flag >= 0) & (label >= 0), flag >= 0])
    tables = tabulate_codes(design, codes, label > 0, flag > 0, included)
    estimates = {
        name: METRICS[name].compute_estimate(tables, methods).get_estimate(int(name == "flag_rate"))
        for name in TABLE_METRICS
    }
    sizes = design.count_by_code(codes, 9).reshape(3, 3)
    return AnyFlag(
        estimates=estimates,
        counts=tables[0],
        unknown_label_count=int(sizes[0, 1:].sum()),
        unscored_count=int(sizes[:, 0].sum()),
    )


def predict_classes(alignment: Alignment) -> Array | None:
    """Return each unit's highest-scoring outcome, or None unless the outcomes are exclusive.

    A unit that some outcome excludes gets UNKNOWN. A tie goes to the first outcome.
    """
    is_complete = alignment.labels.min(axis=0) >= 0
    is_exclusive = is_complete.any() and (alignment.labels.sum(axis=0)[is_complete] == 1).all()
    if not (is_exclusive and alignment.has_one_scale and alignment.weighted_design):
        return None
    scores = alignment.stack_values([p.ranking.oriented for p in alignment.predictions], -np.inf)
    return np.where(is_complete, scores.argmax(axis=0), UNKNOWN)


def compute_class_matrix(
    alignment: Alignment, classes: tuple[str, ...], methods: Methods
) -> ClassMatrix | None:
    if (predicted := predict_classes(alignment)) is None:
        return None
    rows, size = np.flatnonzero(predicted != UNKNOWN), len(classes)
    design = (alignment.weighted_design or Design()).take(rows)
    actual, predicted = alignment.labels.argmax(axis=0)[rows], predicted[rows]
    is_correct = np.array([[False], [True]])
    table = tabulate_codes(design, (actual == predicted).astype(int), is_correct | True, is_correct)
    return ClassMatrix(
        classes=classes,
        counts=design.sum_by_code(actual * size + predicted, size**2).reshape(size, size),
        accuracy=METRICS["recall"].compute_estimate(table, methods).get_estimate(0),
    )
