"""The interface between an analysis and the outputs."""

# `dataclass` evaluates annotations, which would resolve the lazy imports.
from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from typing import Any, Literal, Self
from weakref import WeakKeyDictionary

lazy import pandas as pd

from ..dataset.analysis import Analysis
from ..dataset.cache import ResultCache
from .blocks import Block, Chart, Table
from .wording import describe_rule
lazy from ..analyses.comparison.matching import Matched
lazy from ..analyses.requirements import Requirement
lazy from ..analyses.threshold_selection import Retest
lazy from ..disclosure import ExportData
lazy from ..disclosure.plan import DisclosurePlan
lazy from .elements.markup import Tag
lazy from .elements.plot import Plot

type TableBuilders = Mapping[str, Callable[[], Table | pd.DataFrame]]


@dataclass(frozen=True)
class Query:
    """An analysis, with the options of one `evaluate` run. These options are not saved."""

    analysis: Analysis
    show: Sequence[str] = ()
    match: Matched | None = None
    what_if: Matched | None = None
    resamples: int = 1000
    margin: float = 0.05
    # The results of --require.
    requirements: Sequence[Requirement] = ()
    # Tests the threshold of the model in view on the data of --test-on or --test-filter.
    run_retest: Callable[[Analysis], Retest] | None = None
    # True for Markdown, which has room for tables that a terminal has not.
    is_wide: bool = False
    # With several outcomes, a single-outcome query for each, by name.
    outcomes: Mapping[str, Query] = field(default_factory=dict)

    def includes_detail(self, detail: str) -> bool:
        # The sweep has about 1,000 rows, so "all" excludes it.
        return detail in self.show or ("all" in self.show and detail != "sweep")

    def select_model(self, model: str) -> Self:
        return replace(self, analysis=self.analysis.select_model(model))


@dataclass(frozen=True, kw_only=True)
class Section:
    """Custom markup for the HTML report. `live` precedes `fixed`."""

    # Follows the slider: its arrays have one value for each of `data.grid.stops`.
    live: Callable[[ExportData], Tag] | None = None
    # Stays at the selected threshold.
    fixed: Callable[[ExportData], Any] | None = None
    # Replaces `live` when the counts at the threshold are withheld. The default says why.
    without_counts: Callable[[ExportData], Tag] | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class View:
    """What one analysis contributes to each output. Every default contributes nothing.

    Attributes
    ----------
    name : str
        The unique key, which is also the value of `--section`.
    title : str
        The heading in the report and the model card.
    scope : {"model", "dataset"}
        Whether `serialize` and `describe` run for each model, with their keys under
        `models.<score>`, or once, with their keys at the top level.
    applies : callable
        Whether the data supports the analysis. If not, no output includes the view.
    needs_outcomes : bool
        Whether to omit the view for data that has scores alone.
    serialize : callable
        Returns the JSON keys and values, which are also the rows of the CSV.
    json_keys : mapping
        The JSON keys of each dataclass within those values, separated by spaces. Write
        "key=field" where the names differ. `Estimate` and the settings need no entry.
    describe : callable
        Returns the blocks for the terminal and Markdown. These outputs are not protected.
    disclose : callable
        Returns a value without rows that exports may show, as `data.view_data[name]`. It must
        apply the disclosure rules. None omits the view from exports.
    has_content : callable
        Whether an export has anything to say. If not, no export includes the view.
    export : callable
        Returns the blocks for the report and the model card. Tables that have a title also go to
        the workbook, and charts to the downloads.
    section, tables, charts : optional
        Replace `export` in the report, the workbook and the chart downloads respectively.
    """

    name: str
    title: str = ""
    scope: Literal["model", "dataset"] = "model"
    applies: Callable[[Analysis], bool] = lambda analysis: True
    needs_outcomes: bool = True

    serialize: Callable[[Query], Mapping[str, Any]] = lambda query: {}
    json_keys: Mapping[type, str] = field(default_factory=dict)
    describe: Callable[[Query], Iterable[Block]] = lambda query: ()

    disclose: Callable[[DisclosurePlan], Any] = lambda plan: ()
    has_content: Callable[[ExportData], bool] = lambda data: True
    export: Callable[[ExportData], Iterable[Block]] | None = None
    section: Section | None = None
    tables: Callable[[ExportData], TableBuilders] | None = None
    charts: Callable[[ExportData], Mapping[str, Plot]] | None = None

    def build_export_blocks(self, data: ExportData) -> list[Block]:
        """Return the blocks of `export`, without empty paragraphs."""
        return list(filter(None, self.export(data))) if self.export else []

    def get_table_builders(self, data: ExportData) -> TableBuilders:
        if self.tables:
            return self.tables(data)
        blocks = self.build_export_blocks(data)
        return {b.title: partial(replace, b) for b in blocks if isinstance(b, Table) and b.title}

    def build_charts(self, data: ExportData) -> Mapping[str, Plot]:
        """Return the charts by key. A model's chart without a subtitle is given its rule."""
        if self.charts:
            plots = self.charts(data)
        else:
            plots = {
                b.key: b.build() for b in self.build_export_blocks(data) if isinstance(b, Chart)
            }
        if self.scope != "model":
            return plots
        rule = (f"{describe_rule(data.current.scale, data.current.threshold)}.",)
        return {key: replace(plot, subtitle=plot.subtitle or rule) for key, plot in plots.items()}


def cache_by_grid[T](build: Callable[[ExportData], T]) -> Callable[[ExportData], T]:
    """Cache `build` for the lifetime of `data.grid`, which survives edits to the report's text."""
    results: WeakKeyDictionary[Any, ResultCache] = WeakKeyDictionary()

    @wraps(build)
    def get_result(data: ExportData) -> T:
        cache = results.setdefault(data.grid, ResultCache())
        return cache.get_or_compute(build, lambda: build(data))

    return get_result
