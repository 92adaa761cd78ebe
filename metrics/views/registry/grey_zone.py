"""The units that two thresholds rule out, rule in and leave between them."""

from collections.abc import Iterator

from ...analyses.threshold_selection.grey_zone import Zone, Zones, compute_zones
from ...dataset.analysis import Analysis
from ..blocks import Block, EstimateCell, Heading, Table
from ..elements import formats
from ..view import Query, View, cache_by_grid
lazy from ...disclosure import ExportData
lazy from ..elements.axis import ThresholdAxis
lazy from ..elements.plot import Plot
lazy from ..report.slider import build_histogram
lazy from ..threshold_selection.zones import build_zones_chart


def compute_model_zones(analysis: Analysis) -> Zones:
    limits = analysis.settings.grey_zones[analysis.model]
    return compute_zones(analysis.predictions, limits, analysis.methods)


def _describe_grey_zone(query: Query) -> Iterator[Block]:
    zones = compute_model_zones(query.analysis)
    limits = formats.format_threshold([zones.thresholds.rule_out, zones.thresholds.rule_in])
    yield Heading(f"Rule out at {limits[0]}, rule in at {limits[1]}")
    by_label = {"Ruled out": zones.ruled_out, "Grey zone": zones.grey, "Ruled in": zones.ruled_in}
    rows = [
        (label, zone.positives, zone.negatives, EstimateCell(zone.share), EstimateCell(zone.risk))
        for label, zone in by_label.items()
    ]
    yield Table(("Zone", "Positives", "Negatives", "Share of all", "Share positive"), rows)


@cache_by_grid
def _build_charts(data: ExportData) -> dict[str, Plot]:
    if not data.zones or len(data.grid.stops) < 2:
        return {}
    axis = ThresholdAxis(data.grid.marks)
    return {"zones": build_zones_chart(data.zones, axis, build_histogram(data))}


VIEW = View(
    name="grey_zone",
    applies=lambda analysis: analysis.model in analysis.settings.grey_zones,
    serialize=lambda query: {"grey_zone": compute_model_zones(query.analysis)},
    json_keys={
        Zones: "thresholds ruled_out grey ruled_in",
        Zone: "positives negatives share risk share_of_positives share_of_negatives "
        "likelihood_ratio",
    },
    describe=_describe_grey_zone,
    charts=_build_charts,
)
