"""Sentences for a methods paragraph, built from the `method` of the estimates that it describes."""

from collections.abc import Iterable, Mapping

from ..analyses.fairness.gaps import MIN_WITHIN_SIZE
from ..analyses.fairness.measures import MEASURES
from ..core.estimate import Estimate, Estimates
from ..core.reasons import CLUSTERED, CLUSTERED_CORRECTED
from ..core.registry import ALL_METRICS
from ..settings import Methods
from .elements import formats

_METRICS = ALL_METRICS | MEASURES


def describe_methods(
    methods: Methods,
    estimates: Mapping[str, Estimate],
    gaps: Iterable[tuple[str, Estimate | Estimates]] = (),
    differences: Iterable[tuple[str, Estimate]] = (),
) -> str:
    """Name every interval and test, with the adjustments that were applied.

    `estimates` are the whole sample's, by metric name. `gaps` pair a fairness measure's name with
    its estimates, and `differences` a metric's name with a paired difference; names may repeat.
    """
    differences = list(differences)
    intervals, gap_intervals, paired_intervals = (
        [(name, estimate.method) for name, estimate in pairs if estimate.method]
        for pairs in (estimates.items(), gaps, differences)
    )
    tests = [(name, difference.test) for name, difference in differences if difference.test]
    sentences = [
        f"We report two-sided {formats.format_level(methods.level)} confidence intervals"
        + ", by the textbook method wherever there is one" * methods.standard
        + f": {_group_by_method(intervals)}. Bands on curves are pointwise."
    ]
    if gap_intervals:
        sentences.append(
            f"Groups were compared with a reference group: {_group_by_method(gap_intervals)}. "
            "A gap was called within or outside its tolerance only when its whole interval was "
            "and, where counts were sparse, Clopper-Pearson limits agreed. None was called within "
            f"tolerance on fewer than {MIN_WITHIN_SIZE} cases."
        )
    if paired_intervals:
        interval_methods = _group_by_method(paired_intervals)
        sentences.append(f"Models were compared on the cases that both scored: {interval_methods}.")
    if tests:
        sentences.append(f"P-values are not corrected for multiplicity: {_group_by_method(tests)}.")
    method_texts = [method for _, method in (*intervals, *gap_intervals, *paired_intervals)]
    if any(CLUSTERED in method for method in method_texts):
        is_corrected = any(CLUSTERED_CORRECTED in method for method in method_texts)
        sentences.append(
            "Intervals and tests allow for repeated rows from one patient: through the sandwich "
            "variance for areas and calibration, and otherwise through a design effect"
            + " with a small-sample correction" * is_corrected
            + "."
        )
    return " ".join(sentences)


def _group_by_method(methods_by_metric: Iterable[tuple[str, str]]) -> str:
    """Return "Recall, NPV (Wilson); ...", without the suffix for repeated patients."""
    labels_by_method: dict[str, dict[str, None]] = {}
    for name, method in methods_by_metric:
        short_method = method.replace(CLUSTERED_CORRECTED, "").replace(CLUSTERED, "")
        labels_by_method.setdefault(short_method, {})[_METRICS[name].label] = None
    groups = labels_by_method.items()
    return "; ".join(f"{', '.join(labels)} ({method})" for method, labels in groups)
