"""Each fairness group's AUROC and calibration, in the exports. The JSON has them in `fairness`."""

from collections.abc import Iterator
from functools import partial

from ...core.registry import ALL_METRICS
from ..blocks import Block, Chart, Table
from ..elements import formats
from ..view import View
from .common import build_cells, get_label
lazy from ...disclosure import ExportData
lazy from ...disclosure.sites import disclose_group_scores
lazy from ..elements.plot import Plot
lazy from ..sites.chart import build_forest_chart

_TITLE = "AUROC and calibration by group"


def _build_plot(data: ExportData, name: str) -> Plot:
    rows = [(label, group.estimates[name]) for label, group in data.view_data[VIEW.name].items()]
    caption = f"Bars are {formats.format_level(data.methods.level)} intervals."
    return build_forest_chart(ALL_METRICS[name], f"{get_label(name)} by group", caption, rows)


def _export_group_scores(data: ExportData) -> Iterator[Block]:
    groups = data.view_data[VIEW.name]
    names = list(next(iter(groups.values())).estimates)
    yield "These do not depend on the threshold. A group whose errors are withheld is left out."
    for name in (name for name in ("auroc", "observed_expected") if name in names):
        yield Chart(f"{name}_by_group", partial(_build_plot, data, name))
    rows = [(label, *build_cells(group.estimates, names)) for label, group in groups.items()]
    yield Table(("Group", *map(get_label, names)), rows, title=_TITLE, is_rounded=True)


VIEW = View(
    name="group_scores",
    title=_TITLE,
    applies=lambda analysis: bool(analysis.dataset.cohort.groups),
    disclose=lambda plan: disclose_group_scores(plan),
    export=_export_group_scores,
)
