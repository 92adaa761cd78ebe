"""Renders an analysis for a notebook: Explore's cards, fixed at the threshold, with no script."""

from dataclasses import replace

import numpy as np

from ..analyses.fairness.attribute import build_audit
from ..core.downsampling import select_curve_thresholds
from ..dataset.analysis import Analysis
from ..dataset.locking import get_provenance
from ..views import curves, wording
from ..views.comparison.side_by_side import build_results_card
from ..views.elements import palette
from ..views.elements.markup import Raw, div, span, tag
from ..views.live.overview import build_overview_panel
from ..views.provenance import get_origin_label
from ..views.results import build_results_table

# A notebook's theme is its own setting, so the browser's preference says nothing about it.
_STYLE = """
.tl-notebook { color-scheme: light; max-width: 1200px; font-family: Arial, sans-serif; }
:is([data-jp-theme-light="false"], .vscode-dark, html[theme="dark"]) .tl-notebook {
  color-scheme: dark;
}
/* Jupyter's own rules for tables, headings and drawings are more specific than ours. */
.tl.tl-notebook table { color: inherit; font-size: 14px; }
.tl.tl-notebook table.tl-table { table-layout: auto; }
.tl.tl-notebook tbody tr:nth-child(n) { background: none; }
.tl.tl-notebook .tl-matrix :is(th, td) { text-align: center; }
.tl.tl-notebook :is(p, h2) { margin: 0 !important; }
.tl.tl-notebook .tl-track { height: 16px; }
.tl.tl-notebook .tl-overview .tl-gauge-grid { max-height: none; }
.tl.tl-notebook .tl-results .tl-range { white-space: normal; }
"""


def render_notebook_html(analysis: Analysis) -> str:
    predictions, threshold = analysis.predictions, analysis.threshold
    stops = np.array([threshold.value])
    audit = build_audit(predictions, analysis.settings, stops) if analysis.attribute else None
    curve_thresholds = select_curve_thresholds(predictions.ranking)
    curve_counts = predictions.ranking.compute_oriented_counts(curve_thresholds)
    curve = curves.build_curve_plot("pr", {analysis.model: curve_counts}, analysis.methods)
    curve = replace(curve, width=300, height=198)
    origin = get_origin_label(get_provenance(analysis))
    facts = [origin, wording.describe_denominators(analysis), *_describe_columns(analysis)]
    lead = tag("p", "tl-lead", wording.describe_rule(predictions, threshold.value))
    warnings = [
        div("tl-card", span("tl-value", "Warning: "), notice.text)
        for notice in analysis.dataset.notices
        if notice.warning and notice.model in (None, analysis.model)
    ]
    counts = predictions.ranking.compute_counts(stops)
    overview = build_overview_panel(analysis, stops, counts, curve, audit)
    content = [div("", lead, div("tl-small", " · ".join(facts))), warnings, overview]
    if len(analysis.dataset.models) > 1:
        table = build_results_table(analysis)
        content.append(build_results_card(list(table.columns), table.to_numpy().tolist()))
    # MathJax would otherwise typeset whatever lies between two dollar signs in a name.
    classes = "tl tl-notebook tex2jax_ignore mathjax_ignore"
    style = tag("style", "", Raw(palette.build_style_sheet() + _STYLE))
    return div(classes, style, div("tl-stack", content)).to_html()


def _describe_columns(analysis: Analysis) -> list[str]:
    selection = analysis.dataset.selection
    roles = {"Patient identifier": selection.id, "Counted by": selection.count}
    role_texts = (f"{role}: {column}" for role, column in roles.items() if column)
    return [f"Positive when {selection.label} is {selection.positive}", *role_texts]
