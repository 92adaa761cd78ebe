"""The gauges and tables of the subgroups that an export may show."""

import math
from dataclasses import replace
from typing import Any

from ...analyses.fairness.gaps import Gaps
from ...analyses.fairness.measures import MEASURES
from ...core.metric import Style
from ...core.registry import METRICS
from ...disclosure import ExportData
from ...disclosure.subgroups import POOLED_LABEL, TIERS, ExportAttribute, Figures
from .. import wording
from ..blocks import EstimateCell, FormattedCell, Table
from ..elements import formats, parts
from ..elements.markup import Tag, div, span, tag
from ..fairness.by_group import select_largest_groups
from ..fairness.gauges import HOW_TO_READ, build_gauge_column, format_tolerance
from ..results import WITHHELD
from . import group_text
from .layout import build_bullets, build_note, build_paragraph

_COUNT_LABELS = {"total": "Size", "flagged": "Flagged", **wording.CELL_NAMES}
_MAX_GROUPS = 40
# A longer table may run over the end of a page.
_MAX_UNBROKEN_ROWS = 10
_INTRODUCTION = (
    f"Each group is set against a reference, at the chosen threshold. {HOW_TO_READ} Among many "
    "gaps a few lie outside by chance, so the sentences single out only those that survive a "
    "correction for that."
)


def build_fairness_section(data: ExportData) -> list[Any]:
    has_gauges = any(attribute.parts["flags"].figures for attribute in data.attributes)
    introduction = build_paragraph(_INTRODUCTION) if has_gauges else None
    return [introduction, map(_build_attribute, data.attributes)]


def build_group_table(attribute: ExportAttribute, tier_name: str) -> Table:
    """Return one tier of `attribute`, with a placeholder row for each named withheld group."""
    part, tier = attribute.parts[tier_name], TIERS[tier_name]
    metrics = [*(METRICS[n] for n in tier.rates), *(MEASURES[n] for n in tier.measures)]
    header = ["Group", *(_COUNT_LABELS[name] for name in tier.counts), *(m.label for m in metrics)]
    rows: list[list[Any]] = []
    if (figures := part.figures) is not None:
        for index, group in enumerate(figures.names):
            counts = (round(values[index]) for values in figures.counts.values())
            rates = (EstimateCell(rate.get_estimate(index)) for rate in figures.rates.values())
            gaps = (_build_gap_cell(g, index, MEASURES[m].style) for m, g in figures.gaps.items())
            rows.append([group, *counts, *rates, *gaps])
        if pooled := figures.pooled_counts:
            rows.append([POOLED_LABEL, *pooled.values(), *[None] * len(metrics)])
    for group in part.withheld:
        size: Any = attribute.sizes.get(group) if "total" in tier.counts else None
        if size and attribute.is_weighted:
            size = FormattedCell(f"{size:,} observed", None, {"observed": size})
        rows.append([group, size or WITHHELD, *[WITHHELD] * (len(header) - 2)])
    return Table(header, rows, is_rounded=True)


def _build_gap_cell(gaps: Gaps, index: int, style: Style) -> FormattedCell:
    gap = gaps.estimates.get_estimate(index)
    if gaps.is_reference[index] or math.isnan(gap.value):
        text = "Reference" if gaps.is_reference[index] else f"Not defined. {gap.reason}"
        return FormattedCell(
            text, replace(gap, value=math.nan, low=math.nan, high=math.nan), {"verdict": text}
        )
    value = formats.format_styled(gap.value, style) + " points" * (style == "points")
    verdict = wording.VERDICTS[gaps.verdict[index]]
    text = f"{value} ({formats.format_interval(gap, style)}): {verdict}"
    return FormattedCell(text, gap, {"verdict": verdict})


def _build_attribute(attribute: ExportAttribute) -> Tag:
    blocks = []
    for tier, part in attribute.parts.items():
        ratio = group_text.describe_flag_ratio(attribute) if tier == "flags" else ""
        note_texts = filter(None, (ratio, group_text.describe_withheld(attribute, tier)))
        notes = map(build_note, note_texts)
        heading = group_text.TIER_HEADINGS[tier]
        body = _build_gauges(heading, part.figures) if part.figures else div("tl-value", heading)
        is_long = part.figures is not None and len(part.figures.names) > _MAX_UNBROKEN_ROWS
        blocks.append(div("rp-part" + " rp-long" * is_long, body, notes))
    lead = build_bullets(group_text.list_headlines(attribute))
    is_complete = not attribute.parts["flags"].withheld
    sizes = None if is_complete else _build_size_line(attribute)
    return parts.build_card(["By ", attribute.name], lead, sizes, blocks, classes="rp-groups")


def _build_size_line(attribute: ExportAttribute) -> Tag | None:
    sizes = [f"{name}: {size:,}" for name, size in attribute.sizes.items()][:_MAX_GROUPS]
    if not sizes:
        return None
    return div("rp-part", div("tl-value", "Group sizes"), build_paragraph(" · ".join(sizes)))


def _build_gauges(heading: str, figures: Figures) -> list[Any]:
    sizes = next(iter(figures.gaps.values())).sizes
    references = {int(gaps.reference) for gaps in figures.gaps.values()}
    indices = sorted({*references, *select_largest_groups(sizes, _MAX_GROUPS)})
    columns = [build_gauge_column(MEASURES[n], gaps, indices) for n, gaps in figures.gaps.items()]
    headers = [
        [MEASURES[name].label, div("tl-small", format_tolerance(MEASURES[name], gaps.tolerated))]
        for name, gaps in figures.gaps.items()
    ]
    rows = []
    for row, group in enumerate(indices):
        label = tag("th", "", figures.names[group], _build_rates(figures, group), scope="row")
        rows.append(tag("tr", "", label, [column[row] for column in columns]))
    if figures.pooled_counts:
        label = tag("th", "", POOLED_LABEL, _describe_counts(figures.pooled_counts), scope="row")
        note = span("tl-small", "Not judged: an average of groups can hide their gaps.")
        rows.append(tag("tr", "", label, tag("td", "", note, colspan=len(columns))))
    head = tag("tr", "", [tag("th", "", cell, scope="col") for cell in (heading, *headers)])
    grid = tag("table", "tl-table rp-gaps", tag("thead", "", head), tag("tbody", "", rows))
    omitted_count = len(figures.names) - len(indices)
    omitted = build_note(f"{omitted_count:,} smaller groups are left to the tables.")
    return [div("tl-scroll", grid), omitted if omitted_count else None]


def _build_rates(figures: Figures, group: int) -> Tag:
    counts = {name: int(values[group]) for name, values in figures.counts.items()}
    rates = {n: f" ({formats.format_percent(r.value[group])})" for n, r in figures.rates.items()}
    return _describe_counts(counts, rates)


def _describe_counts(counts: dict[str, int], rates: dict[str, str] | None = None) -> Tag:
    if "flagged" in counts:
        lines = {"flag_rate": f"{counts['flagged']:,} of {counts['total']:,} flagged"}
    else:
        tp, fn, fp, tn = (counts[cell] for cell in ("tp", "fn", "fp", "tn"))
        recall_line = f"{tp:,} of {tp + fn:,} positives found"
        alarm_line = f"{fp:,} of {fp + tn:,} negatives flagged"
        lines = {"recall": recall_line, "false_positive_rate": alarm_line}
    return div("", [span("tl-small", line, rates and rates[name]) for name, line in lines.items()])
