"""The decision curve, and the card that interprets net benefit at a threshold."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np

from ..analyses import net_benefit
from ..analyses.calibration.summary import round_up_risk
from ..analyses.net_benefit import DecisionCurve, Standing
from ..core.arrays import Array
from ..core.estimate import Estimates
from ..core.registry import SCORE_METRICS
from ..settings import Methods
from .calibration import build_risk_scale
from .curves import draw_banded_lines, format_band_note
from .elements import formats, parts
from .elements.markup import Tag, div, span, tag
from .elements.plot import Plot, Scale, build_chart, draw_guide, draw_note, encode_series_colour

_MAX_POINTS = 200


def build_decision_plot(series: Mapping[str, DecisionCurve], methods: Methods) -> Plot:
    """Plot `series`, at ascending thresholds. Each distinct prevalence has its own baseline."""
    prevalences = {name: _compute_prevalence(curve) for name, curve in series.items()}
    peak = max(prevalences.values()) or 0.1
    # The axis ends soon after the last threshold with a non-negligible benefit.
    useful = (c.risks[c.model.value > peak / 50].max(initial=peak) for c in series.values())
    x = build_risk_scale("Threshold", round_up_risk(1.2 * max(peak, *useful)))
    y = Scale("Net benefit", -0.2 * peak, 1.1 * peak, format="~f")

    is_shared = np.ptp(list(prevalences.values())) < 1e-9
    lines: dict[str, tuple[Array, Estimates]] = {}
    layers = [draw_guide(x, y, [0, x.high], [0, 0])]
    for name, curve in series.items():
        inside = np.flatnonzero(curve.risks <= x.high)
        indexes = inside[:: len(inside) // _MAX_POINTS + 1]
        risks, everyone = curve.risks[indexes], curve.everyone.value[indexes]
        if not is_shared:
            everyone_chart = build_chart(series=name, x=risks, y=everyone)
            line = everyone_chart.mark_line(strokeDash=[5, 4], strokeWidth=1.2, clip=True)
            colour = encode_series_colour(list(series))
            layers.append(line.encode(x.encode_x(), y.encode_y(), color=colour))
        elif not lines:
            layers.append(draw_guide(x, y, risks, everyone))
        lines[name] = risks, curve.model[indexes]
    layers += draw_banded_lines(x, y, lines)
    # Labels go under the line for flagging everyone where there is room, since no curve is there.
    if peak < 0.2 * x.high:
        side = {"align": "left", "dx": 14}
        layers.append(draw_note(x, y, (x.high, 0), "Flag nobody", align="right", dx=-4, dy=14))
    else:
        side = {"align": "right", "dx": -4}
        layers.append(draw_note(x, y, (0, 0), "Flag nobody", align="left", dx=4, dy=-8))
    caption = "Higher is better. A model is worth using where it lies above the dashed lines."
    if is_shared:
        layers.append(draw_note(x, y, (peak, -0.12 * peak), "Flag everyone", **side))
    else:
        caption += " Each coloured dashed line is flagging everyone in that group."
    if (local_prevalence := next(iter(series.values())).local_prevalence) is not None:
        caption += f" {describe_prevalence(local_prevalence)}."
    full_caption = caption + format_band_note(len(series), methods)
    return Plot(chart=alt.layer(*layers), title="Decision curve", caption=full_caption, x=x, y=y)


def build_decision_card(plot: Plot, curve: DecisionCurve, thresholds: Any) -> Tag:
    """`thresholds` are those of `curve`, formatted."""
    benefit = div("", "Net benefit ", formats.format_number(curve.model.value))
    reading = [div("", "Threshold ", tag("strong", "", thresholds)), benefit]
    return parts.build_chart_card(plot, parts.build_marker(plot, curve.risks), reading=reading)


def build_benefit_card(curve: DecisionCurve, methods: Methods) -> Tag:
    def build_row(label: str, estimates: Estimates, test_id: str | None = None) -> list[Any]:
        value = span("tl-value", formats.format_number(estimates.value), data_testid=test_id)
        return [label, value, parts.build_interval_text(estimates, "number")]

    defined = np.isfinite(curve.model.value)
    level = formats.format_level(methods.level)
    head = ["", parts.build_term(SCORE_METRICS["net_benefit"]), f"{level} interval"]
    all_row = build_row("Flag everyone", curve.everyone)
    rows = [
        build_row("The model", curve.model, "metric-net_benefit"),
        all_row if curve.local_prevalence is None else [*all_row[:2], ""],
        ["Flag nobody", span("tl-value", formats.format_number(0)), ""],
        build_row("The model’s gain over flagging everyone", curve.over_everyone),
    ]
    meaning = [
        "A net benefit of ",
        formats.format_number(curve.model.value),
        " is as good as ",
        formats.select_text(curve.model.value < 0, "missing ", "finding "),
        formats.format_count(np.abs(curve.model.value) * 1000),
        " more positives in every 1,000 cases than flagging nobody, with no false alarms.",
    ]
    terms = "This threshold treats ", describe_exchange_rate(curve.risks), ". "
    verdict = "On those terms, " + describe_standing(net_benefit.compute_standing(curve))
    verdict_text = formats.select_text(defined, verdict, net_benefit.NOT_A_RISK)
    summary = [span("", terms, data_shown=formats.format_boolean(defined)), verdict_text]
    return parts.build_card(
        "Is the model worth using at this threshold?",
        tag("p", "tl-in-short", summary),
        parts.build_table(head, rows, "Net benefit"),
        parts.build_note(meaning, data_shown=formats.format_boolean(defined)),
        aside=describe_prevalence(curve.local_prevalence),
    )


def describe_prevalence(local_prevalence: float | None) -> str:
    if local_prevalence is None:
        return "At the prevalence in the data"
    return f"At the local prevalence of {100 * local_prevalence:.6g}%"


@np.errstate(all="ignore")
def describe_exchange_rate(risks: Any) -> Any:
    """Return the cost ratio that `risks` imply, as in "one miss as equal to 4 false alarms"."""
    odds = (1 - np.asarray(risks)) / risks

    def format_odds(values: Any) -> Any:
        rounded = np.where(values < 10, np.round(values, 1), np.round(values))
        return formats.format_each(rounded, lambda x: f"{x:,.1f}".removesuffix(".0"))

    miss_text = "one miss as equal to " + format_odds(odds) + " false alarms"
    alarm_text = "one false alarm as equal to " + format_odds(1 / odds) + " misses"
    texts = ("false alarms as harmless", miss_text, alarm_text)
    conditions = [np.isinf(odds), odds >= 1.05, 1 / odds >= 1.05]
    choices = [np.asarray(text, dtype=object) for text in texts]
    return np.select(conditions, choices, "a miss and a false alarm as equally bad")[()]


def describe_standing(standing: Standing, better: str = "would do better") -> Any:
    """Return the clause for the first matching case, from the worst for the model to the best."""
    nobody, everyone = standing.against_nobody, standing.against_everyone
    cases = {
        "there is no comparison to make.": (nobody == "") | (everyone == ""),
        f"either flagging nobody or flagging everyone {better}.": (nobody == "worse")
        & (everyone == "worse"),
        f"flagging nobody {better} than the model.": nobody == "worse",
        f"flagging everyone {better} than the model.": everyone == "worse",
        "the model does no better than flagging nobody.": nobody == "same",
        "the model does no better than flagging everyone.": everyone == "same",
        "the model is ahead, but may not truly beat flagging nobody.": nobody == "unclear",
        "the model is ahead, but may not truly beat flagging everyone.": everyone == "unclear",
    }
    beats = "the model beats both flagging everyone and flagging nobody."
    return np.select(list(cases.values()), list(cases), beats).astype(object)[()]


def _compute_prevalence(curve: DecisionCurve) -> float:
    """Recover the prevalence from the net benefit of flagging everyone."""
    prevalences = curve.everyone.value * (1 - curve.risks) + curve.risks
    return round(float(np.nanmax(prevalences, initial=0)), 12)
