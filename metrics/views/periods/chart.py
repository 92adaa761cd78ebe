"""The exported chart of rates by period."""

import altair as alt
import numpy as np

from ...analyses.periods.trends import SIGNALS
from ...disclosure.periods import ExportDrift
from ..elements import formats
from ..elements.plot import Plot, Scale, build_chart, encode_series_colour

_RATES = ("recall", "precision", "flag_rate")
_MAX_TICK_COUNT = 6


def build_period_plot(drift: ExportDrift, level: float) -> Plot:
    """Draw the published rates of the complete periods. A withheld rate breaks its line."""
    periods = [each for each in drift.periods if not drift.scope.is_incomplete[each.index]]
    ticks = list(enumerate(periods))[:: len(periods) // _MAX_TICK_COUNT + 1]
    labels = {float(position): drift.scope.labels[period.index] for position, period in ticks}
    x, y = Scale(None, -0.5, len(periods) - 0.5, labels=labels), Scale(None)
    names = [SIGNALS[name].label for name in _RATES]
    estimates = [period.estimates.get(name) for name in _RATES for period in periods]
    columns = {
        field: np.array([getattr(each, field, np.nan) for each in estimates])
        for field in ("value", "low", "high")
    }
    chart = build_chart(
        x=np.tile(np.arange(len(periods)), len(names)),
        series=np.repeat(names, len(periods)),
        **columns,
    ).encode(x.encode_x(), encode_series_colour(names))
    return Plot(
        chart=alt.layer(
            chart.mark_rule(opacity=0.35, strokeWidth=3).encode(y.encode_y("low"), y2="high"),
            chart.mark_line(strokeWidth=1.5).encode(y.encode_y("value")),
            chart.mark_circle(opacity=1).encode(y.encode_y("value")),
        ),
        title=f"Rates by {drift.scope.unit}",
        caption=f"Bars are {formats.format_level(level)} intervals. Withheld and incomplete "
        f"{drift.scope.unit}s are not drawn.",
        x=x,
        y=y,
    )
