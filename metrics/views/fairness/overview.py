"""Every attribute's worst gaps, and a sentence for each finding."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...analyses.fairness.disparity import Disparities
from ...analyses.fairness.gaps import MIN_RANKED_SIZE
from ...analyses.fairness.measures import MEASURES, get_tolerance_range
from ...analyses.fairness.overview import Scan, Survey
from ...settings import Fairness
from .. import wording
from ..elements import formats
from ..elements.markup import Tag, div, span, tag
from ..elements.parts import build_card, build_hint, build_note, build_table
from .gauges import format_tolerance
from .sentences import build_live_sentence, format_gap_texts, look_up_texts

LIVE_FINDINGS = 6

_RATIO_LABEL = "Lowest ÷ highest flag rate"
_FLAG_RATIO = (
    "The flag rate of the least flagged group over that of the most flagged, among groups of "
    f"{MIN_RANKED_SIZE} or more. Model cards often quote this as disparate impact."
)
_NO_GAP = "No two groups have cases to compare on this."
_STATES = wording.VERDICTS | {
    "partly": "Within; unsure of others",
    "undefined": "Not defined",
    "": "",
}
KEY = (
    "Each cell names the group furthest from its reference, then gives the gap and its interval. "
    "◆ marks an estimate beyond the tolerance."
)


def build_fairness_overview(survey: Survey) -> Tag:
    """Rows are reordered at each stop, so that the worst gap is always first."""
    rows = [_build_row(scan) for scan in survey.scans]
    stops = np.arange(survey.order.shape[1])
    columns = list(zip(*rows, strict=True))
    ranked = [[_order_by_rank(cells, order, stops) for cells in columns] for order in survey.order]
    table = _build_table("Attribute", ranked, survey.scans[0].audit.fairness)
    note = build_note(KEY, " ", _describe_widening(survey))
    worst = build_card("Worst gap for each attribute", table, note)
    findings = build_findings(survey, LIVE_FINDINGS)
    return div("tl-stack", _build_summary_line(survey), worst, findings)


def _build_summary_line(survey: Survey) -> Tag:
    total = survey.findings
    clear = np.all([scan.verdict == "within" for scan in survey.scans], axis=0)
    all_within = "Every gap is within its tolerance at this threshold."
    some_uncertain = "No gap is clearly outside its tolerance, but some need more data to tell."
    fallback = formats.select_text(clear, all_within, some_uncertain)
    count = formats.format_count(total) + f" of {survey.comparisons:,} gaps "
    verb = formats.select_text(total == 1, "is clearly outside its", "are clearly outside their")
    full_sentence = count + verb + " tolerance at this threshold."
    sentence = formats.select_text(total > 0, full_sentence, fallback)
    return tag("p", "tl-lead tl-tally-line", sentence, data_testid="findings")


def build_worst_gaps(scans: Sequence[tuple[str, Scan]], title: str, first_column: str) -> Tag:
    """One row for each named scan, such as one attribute under each of several models."""
    rows = [_build_row(scan, name) for name, scan in scans]
    return build_card(title, _build_table(first_column, rows, scans[0][1].audit.fairness))


def build_findings(survey: Survey, max_count: int | None = None) -> Tag:
    """List the `max_count` worst distinct findings, or all findings for None."""
    total = survey.findings
    worst, present = survey.find_worst(max_count, distinct=max_count is not None)
    items = [_build_finding(worst[rank], shown) for rank, shown in enumerate(present)]
    fallback = (
        "None at this threshold. Where the table says “cannot tell”, that is no proof of fairness."
    )
    empty_note = tag("p", "", formats.select_text(total == 0, fallback))
    aside = formats.select_text(total > present.sum(axis=0), "The worst, each said once")
    return build_card("Findings", empty_note, tag("ol", "tl-findings", items), aside=aside)


def _build_finding(gaps: Disparities, shown: Any) -> Tag:
    labels = {name: measure.label for name, measure in MEASURES.items()}
    numbers = (gaps.value, gaps.low, gaps.high)
    value, low, high = (format_gap_texts(gaps.measure, x) for x in numbers)
    prefix = [gaps.attribute, " · ", look_up_texts(gaps.measure, labels), " "]
    sentence = div("", build_live_sentence(gaps, lambda name: tag("strong", "", name)))
    interval = div("tl-small", prefix, value, " (", low, " to ", high, ")")
    return tag("li", "", sentence, interval, data_shown=formats.format_boolean(shown))


def _describe_widening(survey: Survey) -> str:
    level = formats.format_level(survey.scans[0].audit.methods.level)
    return (
        f"Among many gaps some look unfair by chance, so these intervals are wider than those "
        f"under Gauges: all {survey.comparisons:,} hold together with {level} confidence."
    )


# A cell's value, interval, two groups, verdict and mark, each with one text for every stop.
_Cell = dict[str, Any]


def _build_row(scan: Scan, name: str | None = None) -> list[_Cell]:
    audit, ratio = scan.audit, scan.flag_ratio
    reference = "most favoured" if audit.fairness.most_favoured else scan.names[audit.reference]
    cells = [{"name": name or audit.groups.attribute, "reference": reference}]
    for index, measure in enumerate(MEASURES.values()):
        gaps, defined = scan.worst[index], scan.has_gap[index]
        # The worst gap can be within tolerance while a small group cannot be judged.
        partly = (gaps.verdict == "within") & ~scan.cleared[index]
        verdict = formats.select_text(partly, "partly", gaps.verdict)
        texts = {
            "group": formats.select_text(defined, gaps.group, _NO_GAP),
            "state": formats.select_text(defined, verdict, "undefined"),
            "beyond": formats.format_boolean(gaps.beyond_tolerance),
        }
        cells.append(_format_numbers(gaps, measure.style) | texts)
    defined = np.isfinite(ratio.value)
    groups = scan.names[scan.lowest] + " ÷ " + scan.names[scan.highest]
    group = formats.select_text(defined, groups, ratio.get_reason_texts())
    state = formats.select_text(defined, "", "undefined")
    last = {"group": group, "state": state, "beyond": "no"}
    return [*cells, _format_numbers(ratio, "ratio") | last]


def _format_numbers(estimates: Any, style: Any) -> _Cell:
    keys = ("value", "low", "high")
    return {key: formats.format_styled(getattr(estimates, key), style) for key in keys}


def _order_by_rank(cells: Sequence[_Cell], order: Any, stops: Any) -> _Cell:
    def stack_texts(key: str) -> Any:
        arrays = (np.asarray(cell[key], dtype=object) for cell in cells)
        return np.stack([np.broadcast_to(texts, stops.shape) for texts in arrays])

    return {key: stack_texts(key)[order, stops] for key in cells[0]}


def _build_table(first: str, rows: list[list[_Cell]], fairness: Fairness) -> Tag:
    head: list[Any] = [first]
    for name, measure in MEASURES.items():
        tolerance = div("tl-small", format_tolerance(measure, get_tolerance_range(name, fairness)))
        head.append([build_hint(measure.label, formats.explain_metric(measure)), tolerance])
    head.append(build_hint(_RATIO_LABEL, _FLAG_RATIO))
    labels = [*(measure.label for measure in MEASURES.values()), _RATIO_LABEL]
    body = [
        [_build_row_header(header), *map(_build_cell, labels, cells, strict=True)]
        for header, *cells in rows
    ]
    return div("tl-worst", build_table(head, body, "Worst gaps"))


def _build_row_header(cell: _Cell) -> Tag:
    reference = div("tl-small tl-clip", "against ", cell["reference"])
    return div("tl-gap", div("tl-clip", cell["name"], title=cell["name"]), reference)


def _build_cell(label: str, cell: _Cell) -> Tag:
    interval = span("tl-range", " (", cell["low"], " to ", cell["high"], ")")
    return div(
        "tl-gap",
        div("tl-verdict", look_up_texts(cell["state"], _STATES)),
        div("tl-clip tl-who", cell["group"], title=cell["group"]),
        div("", span("tl-value", cell["value"]), interval),
        data_label=label,
        data_verdict=cell["state"],
        data_beyond=cell["beyond"],
    )
