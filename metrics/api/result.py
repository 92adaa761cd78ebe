"""`Result`, the facade that `analyse` returns."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import wraps
from pathlib import Path
from types import FunctionType
from typing import Any, Self

import numpy as np
lazy import pandas as pd

from ..analyses import cost, threshold_selection
from ..analyses.calibration.summary import explain_non_risk_scores
from ..analyses.cases import Order, find_cell_entries, get_case_rows
from ..analyses.comparison.comparison import Comparison, compare_all
from ..analyses.comparison.matching import Matched
from ..analyses.fairness.attribute import AttributeResult, audit_attribute
from ..analyses.fairness.overview import Overview, compute_overview
from ..analyses.fairness.what_if import WhatIf, equalise_rate
from ..analyses.outcomes.summary import OutcomeSummary, compute_outcome_summary
from ..analyses.periods.summary import DriftResult
from ..analyses.requirements import Requirement
from ..analyses.sites.summary import FoldResult, SiteResult
from ..core.estimate import Estimate
from ..dataset.analysis import Analysis
from ..dataset.dataset import Notice
from ..errors import InputError
from ..io import Table
from ..io.source import Progress
from ..io.text import ensure_list, quote_text
from ..terminology import use_terms
from ..views import registry
from ..views.blocks import to_data_frame
from ..views.results import build_results_table
from ..views.view import Query
from . import files, values
from .arrays import convert_arrays
from .configuration import apply_options
from .inputs import to_float_array
from .loading import load_analysis
from .options import GROUPS
from .outcomes import select_items
from .query import parse_query_options, parse_rate
from .requirements import check_requirements
from .retesting import TrialLog, add_trials, retest_on
from .saved import document
lazy from ..analyses.slices.search import Slice, SliceSearch, mark_slice_entries
lazy from ..render import exports, model_card, presentation, report
lazy from ..render.notebook import render_notebook_html
lazy from ..render.records import build_document
lazy from ..render.rule.document import render_rule
lazy from ..render.spreadsheet import to_excel
lazy from ..render.terminal import render_terminal
lazy from ..render.word import render_word
lazy from .launcher import RunningApp, start_app

# These options determine what is read, so `change` cannot apply them.
_READING_OPTIONS = {name for group in list(GROUPS.values())[:2] for name in group}
_RULE_LANGUAGES = {".json": "json", ".sql": "sql", ".py": "python"}
EXPORTS = {
    ".html": "report",
    ".htm": "report",
    ".docx": "Word report",
    ".md": "model card",
    ".xlsx": "workbook",
}
EXPORTS |= dict.fromkeys(_RULE_LANGUAGES, "decision rule")


def _bind_terms[T](cls: type[T]) -> type[T]:
    """Make each public method and representation of `cls` run in the terms of its analysis."""

    def wrap_method(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def run_method(self: Result, /, *args: Any, **kwargs: Any) -> Any:
            with use_terms(self.analysis.settings.terms):
                return method(self, *args, **kwargs)

        return run_method

    for name, member in list(vars(cls).items()):
        if isinstance(member, FunctionType) and (not name.startswith("_") or "repr" in name):
            setattr(cls, name, wrap_method(member))
    return cls


@_bind_terms
@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """An analysis of one dataset.

    Methods describe the model in view, which is the first by default. `result["name"]` selects
    another. The exports (`tables`, `charts`, `report`, `model_card` and `export`) follow the
    disclosure rules unless `full_detail` is set.
    """

    table: Table
    analysis: Analysis
    sources: Sequence[Any] = ()
    # The paths that no output may overwrite.
    inputs: Sequence[Any] = ()
    demo: str | None = None
    # The tests made so far, by model. Results derived by `change` share it.
    trial_log: TrialLog = field(default_factory=dict)

    @classmethod
    def from_sources(
        cls, sources: Sequence[Any], options: Mapping[str, Any], progress: Progress | None = None
    ) -> Self:
        sources, options, derivations = convert_arrays(sources, options)
        table, analysis = load_analysis(sources, options, progress, derivations)
        # The caller may later change a frame or the working directory.
        # A lazy frame is immutable, and Spark's cannot be copied.
        copies = [
            Path(s).expanduser().absolute() if _is_path(s) else s if table.engine else copy(s)
            for s in sources
        ]
        return cls(table, analysis, copies, list_input_paths(copies, options), options.get("demo"))

    @property
    def models(self) -> list[str]:
        return list(self.analysis.dataset.models)

    @property
    def outcomes(self) -> dict[str, Self]:
        """Each outcome's own result, by name."""
        parts = self.analysis.get_outcome_analyses()
        return {name: replace(self, analysis=part) for name, part in parts.items()}

    @property
    def threshold(self) -> float:
        return self.analysis.threshold.value

    @property
    def counts(self) -> dict[str, int]:
        return self.analysis.compute_counts().to_dict()

    @property
    def metrics(self) -> dict[str, Estimate]:
        """Every metric by name: at the threshold, the areas, calibration and net benefit."""
        return registry.results.compute_all_metrics(self.analysis)

    @property
    def notices(self) -> tuple[Notice, ...]:
        return self.analysis.list_notices()

    @property
    def goal_is_impossible(self) -> bool:
        """Whether some model has no threshold that meets the goal."""
        return not self.analysis.is_goal_feasible

    def __iter__(self) -> Iterator[str]:
        return iter(self.models)

    def __getitem__(self, model: str) -> Self:
        return self.change(model=model)

    def change(self, **options: Any) -> Self:
        """Return the analysis of the same data under other options, such as `threshold=0.3`."""
        if names := sorted(_READING_OPTIONS & options.keys()):
            raise InputError(f"To change {names[0]}, call analyse again.")
        return replace(self, analysis=apply_options(self.analysis, values.coerce_options(options)))

    def summary(self) -> OutcomeSummary:
        """Return each outcome's metrics, their macro and micro averages, and the joint workload."""
        return compute_outcome_summary(self.analysis)

    def sweep(self, thresholds: Any = None) -> pd.DataFrame:
        """Return counts and metrics with intervals at `thresholds`, or at the slider's stops."""
        if thresholds is not None:
            thresholds = np.ravel(to_float_array(thresholds, "thresholds", finite=False))
        return registry.curves.compute_sweep(self.analysis, thresholds)

    def calibration(self) -> pd.DataFrame:
        """Return observed against predicted risk, in ten bins."""
        return to_data_frame(registry.calibration.compute_bin_records(self._require_risks()))

    def calibration_curve(self) -> pd.DataFrame:
        """Return the smooth calibration curve with its band. It is empty with too few cases."""
        return to_data_frame(registry.calibration.compute_curve_records(self._require_risks()))

    def recalibration(self) -> dict[str, Any]:
        """Return the mapping that `recalibrate` fitted, with calibration before and after it."""
        return registry.recalibration.summarize_recalibration(self.analysis)

    def rule(self, language: str = "json") -> str:
        """Return the decision rule and its test cases, as "json", "sql" or "python"."""
        return render_rule(self.analysis, language, self.table.columns)

    def decision_curve(self) -> pd.DataFrame:
        """Return the net benefit of the model and of flagging everyone, at risks of 1% to 99%."""
        return to_data_frame(registry.net_benefit.compute_curve_records(self._require_risks()))

    def choice(self) -> threshold_selection.Choice:
        """Return the best threshold for the goal, which defaults to Youden's index."""
        analysis = self.analysis
        return threshold_selection.select_threshold(analysis.predictions, analysis.criteria)

    def stability(self, resamples: int = 1000) -> threshold_selection.Stability | None:
        """Return the bootstrap spread of that threshold, and optimism-corrected metrics."""
        predictions, criteria = self.analysis.predictions, self.analysis.criteria
        return threshold_selection.compute_stability(predictions, criteria, resamples=resamples)

    def retest(
        self, data: Any = None, filter: Any = None, **options: Any
    ) -> threshold_selection.Retest:
        """Test the unchanged threshold on other data, or on other rows of this table.

        Parameters
        ----------
        data : path, DataFrame or tuple of (y_true, y_score), optional
            The test data. The default is this table.
        filter : str, list or dict, optional
            Selects the test rows, as in `analyse`.
        **options
            How to read the test data, such as `label` or `positive`.
        """
        if isinstance(data, tuple):
            (data, *_), options, _ = convert_arrays(data, options)
            options.pop("group", None)
        return retest_on(self.analysis, self.table, data, filter, self.trial_log, **options)

    def pins(self) -> dict[str, threshold_selection.OperatingPoint]:
        """Return the counts and metrics at each pinned threshold."""
        analysis = self.analysis
        analysis.dataset.require_outcomes()
        return threshold_selection.compute_pinned_points(analysis.dataset, analysis.settings)

    def zones(self) -> threshold_selection.Zones | None:
        """Return the rule-out, grey and rule-in zones, or None if `grey_zone` is not set."""
        has_zones = registry.grey_zone.VIEW.applies(self.analysis)
        return registry.grey_zone.compute_model_zones(self.analysis) if has_zones else None

    def practice(self, margin: float = 0.05) -> dict[str, Any]:
        """Return the local weekly workload, and the study size for an interval of ± `margin`."""
        margin = values.parse_number("margin", margin)
        return registry.workload.summarize_workload(self.analysis, margin)

    def alerts(self) -> dict[str, Any]:
        """Return the alert burden and lead times at the threshold. It needs an event time."""
        return registry.alerts.summarize_alerts(self.analysis)

    def cases(
        self,
        cell: str,
        order: Order = "confident",
        most: int | None = None,
        *,
        within: Slice | None = None,
    ) -> Any:
        """Return the individual rows in `cell` ("tp", "fp", "tn" or "fn") as a DataFrame.

        `within` restricts them to one of the slices from `slices()`.
        """
        analysis = self.analysis
        entries = find_cell_entries(analysis.predictions, self.threshold, cell, order)
        if within is not None:
            if not isinstance(within, Slice):
                raise InputError(f"within must be one of slices().slices; got {within!r}.")
            entries = entries[mark_slice_entries(analysis.dataset, analysis.model, within)[entries]]
        return get_case_rows(analysis.dataset, analysis.model, self.table, entries[:most]).rows

    def slices(self) -> SliceSearch:
        """Search the other columns for slices with clearly more misses or false alarms."""
        return registry.slices.search_slices(self.analysis)

    def fairness(self, attribute: str | None = None) -> AttributeResult:
        """Return each group's metrics and gaps, for `attribute` or the attribute in view."""
        return audit_attribute(self.analysis.predictions, self.analysis.settings, attribute)

    def overview(self) -> Overview:
        """Return the worst gaps over all attributes, corrected for multiple comparisons."""
        return compute_overview(self.analysis.predictions, self.analysis.settings)

    def fair_ranges(self, attribute: str | None = None) -> dict[str, list[tuple[float, float]]]:
        """Return the threshold ranges within tolerance, for each measure and for "all"."""
        return registry.fairness_details.compute_fair_ranges(self.analysis, attribute)

    def what_if(self, rate: Matched = "recall", attribute: str | None = None) -> WhatIf:
        """Return a threshold for each group that equalises `rate`: "recall" or "flag_rate"."""
        analysis = self.analysis
        return equalise_rate(analysis.predictions, analysis.settings, parse_rate(rate), attribute)

    def comparisons(self, match: Matched | None = None) -> list[Comparison]:
        """Compare each pair of models, at their thresholds or at equal "recall" or "flag_rate"."""
        analysis = self.analysis
        analysis.dataset.require_outcomes()
        return compare_all(analysis.dataset, analysis.settings, match and parse_rate(match))

    def sites(self) -> SiteResult:
        """Return each site's metrics, and each metric pooled with its interval for a new site."""
        return registry.sites.compute_model_sites(self.analysis)

    def folds(self) -> FoldResult:
        """Return each cross-validation fold's metrics, and each metric's spread over the folds."""
        return registry.sites.compute_model_folds(self.analysis)

    def periods(self) -> pd.DataFrame:
        """Return each period's volume and monitored metrics, with intervals."""
        return registry.periods.build_period_frame(self.drift())

    def drift(self) -> DriftResult:
        """Return each period's results, and the changes since the baseline that exceed chance."""
        return registry.periods.compute_model_drift(self.analysis)

    def costs(self) -> dict[str, cost.Footprint]:
        """Return each model's time, energy and CO₂e."""
        return cost.compute_footprints(self.analysis.dataset, self.analysis.settings)

    def require(self, *conditions: str) -> list[Requirement]:
        """Check each model against conditions such as "recall_low>=0.9"."""
        if not self.analysis.dataset.outcomes:
            return check_requirements(self.analysis, conditions)
        parts = self.analysis.get_outcome_analyses()
        return [
            replace(requirement, model=f"{name}: {requirement.model}")
            for name, part in parts.items()
            for requirement in check_requirements(part, select_items(conditions, part, parts))
        ]

    def build_query(self, **extras: Any) -> Query:
        """Return the input of the views. `extras` are the options of `evaluate`."""
        options = parse_query_options(extras)
        source, filters = options.pop("test_on", None), options.pop("test_filter", None)
        test_options = options.pop("test_option", {})

        def run_retest(analysis: Analysis) -> threshold_selection.Retest:
            return replace(self, analysis=analysis).retest(source, filters, **test_options)

        conditions, parts = options.pop("require", ()), self.analysis.get_outcome_analyses()
        requirements = self.require(*conditions)
        if self.analysis.dataset.outcomes:
            options["outcomes"] = {
                name: each.build_query(
                    **extras | {"require": select_items(conditions, each.analysis, parts)}
                )
                for name, each in self.outcomes.items()
            }
        retest = run_retest if source is not None or filters else None
        return Query(self.analysis, requirements=requirements, run_retest=retest, **options)

    def to_dict(self, **extras: Any) -> dict[str, Any]:
        """Return what `evaluate --format json` prints. `extras` are that command's options."""
        return build_document(self.build_query(**extras))

    def results_table(self) -> pd.DataFrame:
        """Return one row for each model, in the format of a model card."""
        return build_results_table(self.analysis)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the exported tables by title."""
        return exports.build_tables(self.analysis)

    def charts(self) -> dict[str, Any]:
        """Return the exported charts by key, as Altair charts."""
        return {name: plot.to_altair() for name, plot in exports.build_plots(self.analysis).items()}

    def report(self) -> str:
        """Return the report, as one self-contained HTML page."""
        return report.render_report(self.analysis)

    def presentation(self) -> str:
        """Return the presentation, as one self-contained HTML page."""
        return presentation.render_presentation(self.analysis)

    def model_card(self) -> str:
        """Return the model card, as Markdown."""
        return model_card.render_model_card(self.analysis)

    def export(self, path: Any, *, present: bool = False) -> None:
        """Write the report (.html or .docx), the model card (.md) or every table (.xlsx) to `path`.

        With `present`, write the presentation (.html) instead. The suffixes .json, .sql and .py
        give the decision rule.
        """
        kind = get_export_kind(path, present=present)
        files.check_target(path, self.inputs)
        if language := _RULE_LANGUAGES.get(Path(path).suffix.lower()):
            files.write_file(path, self.rule(language))
            return
        renderers: dict[str, Callable[[], str | bytes]] = {
            "report": self.report,
            "presentation": self.presentation,
            "Word report": lambda: render_word(self.analysis),
            "model card": self.model_card,
            "workbook": lambda: to_excel(self.tables()),
        }
        files.write_file(path, renderers[kind]())

    def save(self, path: Any = None) -> str:
        """Return the saved analysis, which has the settings and no rows, and write it to `path`."""
        text = document.dumps(add_trials(self.analysis, self.trial_log))
        if path is not None:
            files.check_target(path, self.inputs)
            files.write_file(path, text + "\n")
        return text

    def open(self, *, port: int | None = None, browser: bool = True) -> RunningApp:
        """Serve the app on this analysis, until it is closed or Python exits."""
        options = {"analysis": self.save(), "demo": self.demo, "sheet": self.table.sheet}
        # A lazy table passes its counts, since its connection belongs to this process.
        sources = [self.table] if self.table.engine else self.sources
        return start_app(sources, options, port=port, browser=browser)

    def __repr__(self) -> str:
        blocks = [*registry.data.describe_selection(self.analysis.dataset.selection, self.notices)]
        results = registry.results if self.analysis.dataset.has_outcomes else registry.periods
        if self.analysis.dataset.outcomes:
            return render_terminal(
                [*blocks, *registry.outcomes.VIEW.describe(Query(self.analysis))]
            )
        for view in (registry.threshold.VIEW, registry.flow.VIEW, results.VIEW):
            blocks += view.describe(Query(self.analysis))
        return render_terminal(blocks)

    def _repr_html_(self) -> str | None:
        if self.analysis.dataset.outcomes:
            return None
        return render_notebook_html(self.analysis) if self.analysis.dataset.has_outcomes else None

    def _require_risks(self) -> Analysis:
        """Return the analysis, or raise `InputError` if its scores are not risks."""
        if reason := explain_non_risk_scores(self.analysis.predictions):
            raise InputError(reason)
        return self.analysis


def get_export_kind(path: Any, *, present: bool = False) -> str:
    kind = EXPORTS.get(Path(path).suffix.lower())
    if present:
        if kind != "report":
            raise InputError(f"The presentation is HTML. End {quote_text(str(path))} with .html.")
        return "presentation"
    if kind is None:
        raise InputError(
            f"End {quote_text(str(path))} with .html or .docx for the report, .md for the model "
            "card or .xlsx for the tables. The decision rule is .json, .sql or .py."
        )
    return kind


def list_input_paths(sources: Sequence[Any], options: Mapping[str, Any]) -> list[Any]:
    """Return the data paths, and each suffix of a CodeCarbon option that may be a path."""
    option = options.get("codecarbon") or []
    runs = map(str, option.values() if isinstance(option, Mapping) else ensure_list(option))
    suffixes = (run.split("=", cuts)[-1] for run in runs for cuts in range(run.count("=") + 1))
    return [*filter(_is_path, sources), *suffixes]


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)
