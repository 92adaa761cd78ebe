"""The grey zone between a rule-out and a rule-in threshold."""

from dataclasses import replace

import altair as alt

from ...analyses.threshold_selection import Zones
from ...dataset.predictions import ScoreScale
from .. import wording
from ..elements import formats, parts
from ..elements.axis import ThresholdAxis
from ..elements.markup import Tag, div, span, tag
from ..elements.palette import COLOURS
from ..elements.plot import Plot, build_chart, draw_guide, draw_note
from .tables import build_estimate_cell

ZONE_ROWS = {
    "share": ("Share of everyone", "Of everyone, the share whose score is in this zone."),
    "risk": ("Really positive", "Of those in this zone, the share who really are positive."),
    "share_of_positives": ("Share of all positives", "Positives who are ruled out are missed."),
    "share_of_negatives": ("Share of all negatives", "Negatives ruled in are false alarms."),
    "likelihood_ratio": (
        "Likelihood ratio",
        "What a score in this zone multiplies the odds of being positive by.",
    ),
}


def describe_zones(zones: Zones) -> str:
    all_zones = ruled_out, grey, ruled_in = zones.ruled_out, zones.grey, zones.ruled_in
    out_size, grey_size, in_size = (zone.positives + zone.negatives for zone in all_zones)
    undecided = f"{grey_size:,} ({formats.format_percent(grey.share.value, 0)})"
    return (
        f"Of {out_size + grey_size + in_size:,} cases, the two thresholds leave "
        f"{undecided if grey_size else 'none'} undecided. "
        f"They rule out {out_size:,} ({ruled_out.positives:,} of them wrongly) "
        f"and rule in {in_size:,} ({ruled_in.negatives:,} of them wrongly)."
    )


def build_zones_card(zones: Zones, predictions: ScoreScale) -> Tag:
    cutoffs = [zones.thresholds.rule_out, zones.thresholds.rule_in]
    rule_out, rule_in = wording.format_score_threshold(predictions, cutoffs)
    short, past = ("above", "lower") if predictions.lower_is_positive else ("below", "higher")
    titles = ("Ruled out", "Grey zone", "Ruled in")
    details = (f"{short} {rule_out}", "in between", f"{rule_in} or {past}")
    all_zones = zones.ruled_out, zones.grey, zones.ruled_in
    rows: list[list[object]] = []
    for key, (label, meaning) in ZONE_ROWS.items():
        formatter = formats.format_ratio if key == "likelihood_ratio" else formats.format_percent
        cells = (build_estimate_cell(getattr(zone, key), formatter) for zone in all_zones)
        rows.append([parts.build_hint(label, meaning), *cells])
    for key in ("positives", "negatives"):
        counts = formats.format_count([getattr(zone, key) for zone in all_zones])
        rows.append([key.capitalize(), *(span("tl-value", count) for count in counts)])
    head = ["", *zip((div("tl-column", title) for title in titles), details, strict=True)]
    table = parts.build_table(head, rows, "The three zones")
    return parts.build_card(
        "The three zones",
        tag("p", "tl-lead", describe_zones(zones), data_testid="zones"),
        div("tl-side-by-side", table, style={"--columns": "3"}),
        aside=f"{formats.format_level(zones.grey.share.level)} intervals",
    )


def build_zones_chart(zones: Zones, axis: ThresholdAxis, distribution: Plot) -> Plot:
    """The score distributions, with the grey zone shaded."""
    x, y = distribution.x, distribution.y
    assert x is not None
    assert y is not None
    ends = axis.to_position([zones.thresholds.rule_out, zones.thresholds.rule_in])
    band = build_chart(x=ends[0], end=ends[1]).mark_rect(color=COLOURS["guide"], opacity=0.3)
    guides = (draw_guide(x, y, [end, end], [y.low, y.high]) for end in ends)
    note = draw_note(x, y, (ends.mean(), y.high), "Grey zone", dy=-7)
    chart = alt.layer(band.encode(x.encode_x(), x2="end"), distribution.chart, *guides, note)
    caption = f"Scores in the shaded zone call for a further test. {distribution.caption}"
    return replace(
        distribution, chart=chart, title="Where the zones lie", caption=caption, width=400
    )
