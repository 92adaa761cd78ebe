"""The third screen: the intervals at the threshold, and what they do not cover."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...analyses.workload import project_workload
from ...core.counts import Counts
from ...core.estimate import Estimates
from ...core.registry import METRICS
from ...dataset.dataset import Flow
from ...dataset.locking import Provenance
from ...settings import Settings
from .. import wording
from ..elements import formats
from ..elements.markup import Tag, div, span, tag
from ..provenance import describe_provenance
from .frame import build_footnote, build_label, build_screen, emphasize_text
from .rates import build_rate


def build_uncertainty_screen(
    counts: Counts, scope: Any, settings: Settings, caveats: Mapping[str, str], note: str = ""
) -> Tag:
    """`counts`, and the phrase `scope` that states the threshold, are for one stop or for all."""
    practice, methods = settings.practice, settings.methods
    projection = project_workload(counts, practice, methods)
    recall, specificity = (
        METRICS[name].compute_estimate(counts, methods) for name in ("recall", "specificity")
    )
    local = " locally" * (practice.prevalence is not None)
    rows = [
        _build_row("recall", recall, "tp", f"Found, of those with {practice.condition}"),
        _build_row("specificity", specificity, "fp", "Cleared, of those without"),
        _build_row("precision", projection.precision, "flags", f"Flags that are right{local}"),
        _build_row("npv", projection.npv, "flags", f"All-clears that are right{local}"),
    ]
    headline: Any = f"Nobody in the data has {practice.condition}, so it cannot say who is found."
    if np.isfinite(recall.value).all():
        low, high = (formats.format_percent(end, 0) for end in (recall.low, recall.high))
        headline = [
            "The model probably finds ",
            emphasize_text("between ", low, " and ", high, cell="tp"),
            f" of {practice.units} with {practice.condition}.",
        ]
    level = formats.format_level(methods.level)
    label = build_label(scope, f", with {level} intervals")
    cards = [div("", build_label(title), tag("p", "", text)) for title, text in caveats.items()]
    return build_screen(
        2,
        headline,
        div("pr-intervals", label, rows),
        div("pr-caveats", cards),
        build_footnote(note) if note else None,
    )


def list_caveats(
    counts: Counts, flow: Flow, provenance: Provenance, settings: Settings, filters: str
) -> dict[str, str]:
    """Return, by heading, what limits the figures. `counts` is one table."""
    practice = settings.practice
    positives = formats.format_count(counts.observed.positives)
    sample = wording.describe_sample(flow, settings.selection.unit)
    if flow.patients_used in (None, flow.rows_used):
        # Without repeats a row is a unit, and a typed table has no rows to speak of.
        sample = f"{flow.rows_used:,} {practice.units}"
    data = f"{sample}, {positives} with {practice.condition}."
    if counts.weighting:
        data += f" They are weighted to represent {formats.format_count(counts.total)}."
    if counts.clusters:
        data += " The figures count rows, and the intervals allow for repeated patients."
    if settings.selection.unit == "stay":
        data += " A flagged stay can raise several alerts."
    elsewhere = "The intervals cover chance only. Other patients, sites or years can differ more."
    if practice.prevalence is not None:
        elsewhere += " Local figures assume that only the prevalence differs."
    return {
        "The data": data + f" Filtered on: {filters}." * bool(filters),
        "The threshold": describe_provenance(provenance),
        "Other settings": elsewhere,
    }


def _build_row(name: str, estimates: Estimates, cell: str, meaning: str) -> Tag:
    low, high = (formats.format_percent(end, 1) for end in (estimates.low, estimates.high))
    interval = span("pr-range", low, formats.select_text(low != high, " to " + high))
    reason = span("pr-absent", estimates.get_reason_texts())
    rate = build_rate(estimates, cell, interval, reason, digits=1)
    label = div("", span("pr-meaning", meaning), span("pr-term", METRICS[name].label))
    return div("pr-interval", label, rate, data_testid=f"interval-{name}")
