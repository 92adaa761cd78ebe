"""Table cells and JSON keys that several views share."""

from collections.abc import Iterable, Mapping

from ...analyses.fairness.measures import MEASURES
from ...analyses.threshold_selection import Check, OperatingPoint
from ...analyses.threshold_selection.rules import RuleCheck
from ...core.estimate import Estimate
from ...core.registry import ALL_METRICS
from ...dataset.dataset import Notice
from ..blocks import EstimateCell, Table
from ..results import format_card_cell

RATES = ("recall", "specificity", "precision", "flag_rate")
NOTICE_KEYS: dict[type, str] = {Notice: "kind text model warning export_text"}
POINT_KEYS: dict[type, str] = {
    OperatingPoint: "model threshold counts estimates checks",
    Check: "constraint estimate tested holds",
    RuleCheck: "rule tolerated holds group reference estimate not_judged",
}


def get_label(name: str) -> str:
    """Return the label of a metric or a fairness measure."""
    return (ALL_METRICS.get(name) or MEASURES[name]).label


def build_cells(
    estimates: Mapping[str, Estimate], names: Iterable[str] = RATES
) -> list[EstimateCell]:
    return [EstimateCell(estimates[name], ALL_METRICS[name].style) for name in names]


def build_rate_table(columns: Mapping[str, Iterable[EstimateCell]]) -> Table:
    """Return a table with one row for each of `RATES`."""
    rows = zip(map(get_label, RATES), *columns.values(), strict=True)
    return Table(("Metric", *columns), list(rows))


def build_metric_table(
    names: Iterable[str], estimates: Mapping[str, Estimate], heading: str
) -> Table:
    rows = [(get_label(n), format_card_cell(estimates[n], ALL_METRICS[n])) for n in names]
    return Table(("Metric", heading), rows)
