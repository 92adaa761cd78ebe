"""The tables and charts of shared exports."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pandas as pd

from ..dataset.analysis import Analysis
from ..views.blocks import Table, to_table
from ..views.elements.markup import Tag, tag
from ..views.registry import ViewOrder, get_export_data, list_exported_views
from ..views.view import TableBuilders
lazy from ..views.elements.plot import Plot

_TABLE_ORDER: ViewOrder = (
    *("results", "curves", "flow", "calibration", "net_benefit", "impact", "fairness"),
    *("comparison", ..., "cost", "definitions", "provenance"),
)
_CHART_ORDER: ViewOrder = (
    *("curves", "calibration", "net_benefit", "comparison", "cost", "impact", ...),
)
# Word keeps a pasted table's inline styles and drops any style sheet.
_CELL = {"border": "1px solid #999", "padding": "3pt 6pt", "text-align": "left"}
_TABLE = {"border-collapse": "collapse", "font": "10pt Calibri, Arial, sans-serif"}
_PAGE = {"background": "#fff", "color": "#000", "font-family": "Calibri, Arial, sans-serif"}


def build_tables(analysis: Analysis) -> dict[str, pd.DataFrame]:
    """Return the tables by title, without the empty ones."""
    tables = ((title, build()) for title, build in get_table_builders(analysis).items())
    return {title: table for title, table in tables if not table.empty}


def get_table_builders(analysis: Analysis) -> dict[str, Callable[[], pd.DataFrame]]:
    """Return a function for each table by title, so that a caller can build only one."""

    def build_frame(build: Callable[[], Table | pd.DataFrame]) -> pd.DataFrame:
        table = build()
        return table.to_frame() if isinstance(table, Table) else table

    return {title: partial(build_frame, build) for title, build in _list_tables(analysis).items()}


def build_text_table(analysis: Analysis, title: str) -> Table:
    """Return the table `title` as a document shows it, with each interval beside its estimate."""
    return to_table(_list_tables(analysis)[title]())


def _list_tables(analysis: Analysis) -> TableBuilders:
    data = get_export_data(analysis)
    return {**view.get_table_builders(data) for view in list_exported_views(data, _TABLE_ORDER)}


def build_plots(analysis: Analysis) -> dict[str, Plot]:
    """Return the charts by key, such as "roc"."""
    data = get_export_data(analysis)
    return {**view.build_charts(data) for view in list_exported_views(data, _CHART_ORDER)}


def build_word_table(table: Table) -> Tag:
    """Return an HTML table with inline styles, which Word can paste or open."""

    def build_row(kind: str, cells: Sequence[str]) -> Tag:
        return tag("tr", "", [tag(kind, "", cell, style=_CELL) for cell in cells])

    head = tag("thead", "", build_row("th", table.header))
    body = tag("tbody", "", [build_row("td", cells) for cells in table.format_rows()])
    return tag("table", "", head, body, style=_TABLE)


def to_word(tables: Mapping[str, Table | pd.DataFrame], *extras: Tag) -> str:
    """Return an HTML page for Word, with `extras` followed by each table under its title."""
    parts = [[tag("h3", "", title), build_word_table(to_table(t))] for title, t in tables.items()]
    body = tag("body", "", extras, parts, style=_PAGE)
    return "<!doctype html>\n" + tag("html", "", tag("meta", charset="utf-8"), body).to_html()
