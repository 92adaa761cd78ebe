"""Explore's panel: the matrix, the metrics, the PR curve and the fairness gauges."""

from ...analyses.fairness.gaps import Audit
from ...core.arrays import Array
from ...core.counts import Counts
from ...dataset.analysis import Analysis
from ..elements.markup import Tag, div, tag
from ..elements.parts import build_term
from ..elements.plot import Plot
from ..fairness.gauges import build_gauges
from ..wording import COVERAGE, describe_coverage, explain_accuracy, format_score_threshold
from .curve_cards import build_curve_card
from .matrix import build_matrix
from .tiles import build_metrics_card, build_more_metrics


def build_overview_panel(
    analysis: Analysis, stops: Array, counts: Counts, pr_curve: Plot, audit: Audit | None
) -> Tag:
    """`counts` and `audit` are at `stops`."""
    methods = analysis.methods
    thresholds = format_score_threshold(analysis.predictions, stops)
    areas = analysis.compute_areas()
    coverage = describe_coverage(analysis.flow, analysis.dataset.selection.unit)
    # A yes/no prediction has one operating point, so its other metrics replace the curve.
    is_binary = analysis.predictions.scale == "binary"
    curve_card = None
    if not is_binary:
        hint = describe_curve_click(analysis) if len(stops) > 1 else ""
        curve_card = build_curve_card(
            "pr", pr_curve, thresholds, counts, areas, methods, brief=True, hint=hint
        )
    return div(
        "tl-overview",
        build_matrix(counts, [build_term(COVERAGE), " ", coverage]),
        build_metrics_card(
            counts, methods, tag("p", "tl-note tl-baseline", explain_accuracy(counts))
        ),
        curve_card,
        audit and build_gauges(audit, max_count=30),
        build_more_metrics(counts, methods) if is_binary else None,
    )


def describe_curve_click(analysis: Analysis) -> str:
    return "Point at a curve to read off a threshold" + (
        ". Yours is locked, so a click does not move it."
        if analysis.threshold.locked
        else ", and click to set it."
    )
