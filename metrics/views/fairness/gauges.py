"""A gauge for each group and measure: tolerance band, estimate, interval and verdict."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...analyses.fairness.gaps import Audit, Gaps
from ...analyses.fairness.measures import MEASURES, Measure
from ...core.registry import METRICS
from ...terminology import translate_terms
from .. import wording
from ..elements import formats
from ..elements.markup import Tag, div, span, tag
from ..elements.parts import build_card, build_hint, build_note
from ..elements.track import build_track, draw_segment, format_track_position
from .by_group import MAX_GROUPS, select_largest_groups

EXPLORE_MEASURES = ("demographic_parity", "equal_opportunity", "disparate_impact")
HOW_TO_READ = (
    "The shaded band is the tolerance, the tick the estimate and the bar its interval. A gap "
    "is within or outside only when the whole bar is and enough cases lie behind it. "
    "Otherwise we cannot tell, and say roughly how many more of the group would settle it. "
    "◆ marks an estimate beyond the tolerance."
)


def build_gauges(
    audit: Audit,
    measures: Sequence[str] = EXPLORE_MEASURES,
    max_count: int = MAX_GROUPS,
    skip: int = 0,
) -> Tag:
    """Show the reference group, then the groups that `select_largest_groups` returns."""
    groups = audit.groups
    largest = select_largest_groups(groups.sizes, max_count, skip)
    shown = [audit.reference, *(index for index in largest if index != audit.reference)]
    gaps = {name: audit.get_gaps(name) for name in measures}
    columns = [build_gauge_column(MEASURES[name], gap, shown) for name, gap in gaps.items()]
    flagged, recall = (
        formats.format_percent(METRICS[rate].compute_value(audit.counts[shown], audit.methods))
        for rate in ("flag_rate", "recall")
    )
    rows = []
    for row, index in enumerate(shown):
        name, size = groups.names[index], formats.format_count(groups.sizes[index])
        label = div("tl-group", span("tl-group-name", name, title=name), span("tl-small", size))
        rates = div(
            "tl-small", "flagged ", flagged[row], translate_terms(" · recall "), recall[row]
        )
        cells = [tag("th", "", label, rates, scope="row"), *(column[row] for column in columns)]
        is_reference = row == 0 and not audit.fairness.most_favoured
        rows.append(tag("tr", "tl-reference" if is_reference else "", cells))
    titles = ["Group and size", *(_build_header(audit, MEASURES[n], gaps[n]) for n in gaps)]
    head = tag("tr", "", [tag("th", "", title, scope="col") for title in titles])
    grid = tag("table", "tl-gauges", tag("thead", "", head), tag("tbody", "", rows))
    omitted = len(groups.names) - len(shown)
    return build_card(
        ["Fairness by ", groups.attribute],
        div("tl-gauge-grid", grid, tabindex="0", role="region", aria_label="Fairness gauges"),
        build_note(f"{omitted:,} other groups are not shown.") if omitted else None,
        aside=[_describe_reference(audit), " · ", build_hint("How to read", HOW_TO_READ)],
        classes="tl-gauge-card",
    )


def format_tolerance(measure: Measure, tolerated: tuple[float, float]) -> str:
    low, high = tolerated
    if measure.is_ratio:
        return f"{low:.3g} to {high:.3g}"
    return f"{'±' if measure.bounds[0] < 0 else 'up to '}{high * 100:.3g} points"


def _build_header(audit: Audit, measure: Measure, gaps: Gaps) -> list[Any]:
    details = f" Formula: {measure.formula}. Interval: {gaps.estimates.method}."
    hint = build_hint(measure.label, formats.explain_metric(measure) + details)
    head = [hint, " ", span("tl-small", format_tolerance(measure, gaps.tolerated))]
    if audit.fairness.most_favoured:
        favoured = np.array(audit.groups.names, dtype=object)[gaps.reference]
        head.append(div("tl-small tl-favoured", "against ", favoured, title=favoured))
    return head


def _describe_reference(audit: Audit) -> list[Any]:
    if audit.fairness.most_favoured:
        return ["Compared with the most-favoured group"]
    return ["Compared with ", tag("strong", "", audit.groups.names[audit.reference])]


def build_gauge_column(measure: Measure, gaps: Gaps, shown: list[int]) -> list[Tag]:
    estimates = gaps.estimates[shown]
    half_range = max(0.5, gaps.tolerated[1] * 1.25)
    log_half_range = max(np.log(4), np.log(gaps.tolerated[1]) * 1.25)

    @np.errstate(all="ignore")
    def to_position(values: Any) -> Any:
        if measure.is_ratio:
            return 0.5 + np.log(values) / (2 * log_half_range)
        return 0.5 + values / (2 * half_range) if measure.bounds[0] < 0 else values / half_range

    state = formats.select_text(np.isnan(estimates.value), "undefined", gaps.verdict[shown])
    state = formats.select_text(gaps.is_reference[shown], "reference", state)
    names = wording.VERDICTS | {"undefined": "Not defined", "reference": "Reference"}
    verdict = np.frompyfunc(names.get, 1, 1)(state)
    additional = gaps.more_needed[shown]
    additional_text = "≈" + formats.format_approximate(additional) + " more"
    needed = formats.select_text(additional < 1e7, additional_text, "on the edge")
    detail = formats.select_text(state == "uncertain", needed)
    reason = formats.select_text(state == "undefined", estimates.get_reason_texts())
    beyond = formats.format_boolean(gaps.beyond_tolerance[shown])
    numbers = (estimates.value, estimates.low, estimates.high)
    value, low, high = (formats.format_styled(x, measure.style) for x in numbers)
    # One percent is about a pixel, and an unchanged position needs no browser update.
    positions = (to_position(x) for x in (np.array(gaps.tolerated), *numbers))
    ends, tick, start, end = (format_track_position(x, digits=0) for x in positions)
    band = draw_segment("tl-tolerated", *ends)
    gauges = (
        div(
            "tl-gauge",
            span("tl-value", value[row]),
            span("tl-range", low[row], " to ", high[row]),
            build_track(tick[row], start[row], end[row], band),
            span("tl-verdict", verdict[row]),
            span("tl-more", detail[row]),
            span("tl-reason", reason[row]),
            data_verdict=state[row],
            data_beyond=beyond[row],
        )
        for row in range(len(shown))
    )
    return [tag("td", "", gauge, data_label=measure.label) for gauge in gauges]
