"""The saved analysis: every setting and the data's hash, but no data, as readable JSON."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

lazy from pydantic import TypeAdapter, ValidationError

from ...analyses.fairness.measures import MEASURES
from ...analyses.periods.score_profile import build_score_profile
from ...analyses.periods.timeline import get_reference_scores
from ...analyses.threshold_selection.objectives import OBJECTIVES
from ...analyses.threshold_selection.quantities import CONSTRAINT_METRICS
from ...core.registry import ALL_METRICS
from ...dataset.analysis import Analysis
from ...dataset.dataset import Dataset, Notice
from ...dataset.locking import compute_fingerprint
from ...errors import InputError
from ...io.preparation import prepare
from ...io.readers.decoding import to_utf8
from ...io.saved_format import (
    SETTINGS_KEYS,
    Scored,
    add_format_1_negatives,
    build_adapter,
    encode_dataclasses,
    migrate_format_1,
    pop_source_hashes,
)
from ...io.source import Progress
from ...io.table import Table
from ...io.text import format_list, quote_text
from ...io.weights import carry_sampling
from ...selection import NO_COLUMN
from ...settings import SampleReference, Settings
from ...version import __version__
from ..provenance.independence import carry_thresholds, reference_sample
from .reopening import check_unused_count, fit_label, fit_selection, fit_settings

FORMAT = 2
KIND = "Threshold Lab analysis"
MAX_BYTES = 2_000_000
OTHER_DATA = (
    "This is not the data that the analysis was saved with. Its settings and thresholds are "
    "applied unchanged, so the numbers may differ."
)
_NOT_AN_ANALYSIS = "This is not a saved analysis. Choose a JSON file that Threshold Lab wrote."


@dataclass(frozen=True, kw_only=True)
class SavedAnalysis:
    # Of the product that wrote the file.
    version: str
    # SHA-256 of the data.
    digest: str
    models: dict[str, Scored] = field(default_factory=dict)
    settings: Settings
    # By name, the outcomes that are not in view.
    outcomes: dict[str, SavedAnalysis] = field(default_factory=dict)
    # What a migration from an earlier format could not keep. Never written.
    migration_notes: tuple[str, ...] = ()
    is_format_1: bool = False

    def describe_mismatch(self, data: Table | Dataset) -> str | None:
        """Return a warning unless `data` is what the analysis was saved with."""
        sheet = data.sheet if isinstance(data, Table) else data.selection.sheet
        is_same = data.digest == self.digest and sheet == self.settings.selection.sheet
        return None if is_same else OTHER_DATA

    def select_sheet(self, table: Table) -> str | None:
        """Return the saved sheet if the workbook has it, and otherwise `table.sheet`."""
        saved_sheet = self.settings.selection.sheet
        return saved_sheet if saved_sheet in table.sheets else table.sheet

    def open_analysis(
        self, table: Table, progress: Progress | None = None, **changes: Any
    ) -> Analysis:
        """Return the analysis of `table`, with a notice for each difference from the saved data.

        `changes` are fields of `Selection` that replace the saved ones.
        """
        selection, notes = fit_selection(self.settings.selection, table, changes)
        mismatch = self.describe_mismatch(table)
        if mismatch and "label" not in changes:
            selection = fit_label(selection, table.get_inference_table())
        if mismatch:
            selection = carry_sampling(selection, self.settings.selection, table, changes)
        if not mismatch and selection.unit == "row":
            selection = replace(selection, id=selection.id or NO_COLUMN)
        if (
            self.is_format_1
            and not mismatch
            and not changes.keys() & {"label", "positive", "negatives"}
        ):
            selection = add_format_1_negatives(selection, table.get_summary_table())
        dataset = prepare(table, selection, progress=progress)
        return Analysis(dataset, Settings()).merge_outcomes(
            {
                name: self._select_outcome(name, part)._fit_outcome(table, part, notes, changes)
                for name, part in dataset.split_outcomes().items()
            }
        )

    def _select_outcome(self, name: str, dataset: Dataset) -> SavedAnalysis:
        """Return what was saved for the outcome `name`, with the settings that outcomes share."""
        if not (self.outcomes or dataset.selection.outcome):
            return self
        selection = self.settings.selection
        saved = {**self.outcomes, selection.outcome or selection.label or "": self}
        own = saved.get(name) or saved.get(dataset.selection.positive or name)
        if own is None and not dataset.has_outcomes:
            # Scores without outcomes are models of one dataset, each at its outcome's threshold.
            parts = [*self.outcomes.values(), self]
            thresholds = {**each.settings.thresholds for each in parts}
            models = {**each.models for each in parts}
            return replace(
                self, models=models, settings=replace(self.settings, thresholds=thresholds)
            )
        source = own.settings if own else Settings()
        settings = self.settings.with_outcome_settings(source)
        settings = replace(settings, selection=source.selection, model=source.model)
        return replace(self, models=own.models if own else {}, settings=settings)

    def _fit_outcome(
        self, table: Table, dataset: Dataset, notes: list[str], changes: Mapping[str, Any]
    ) -> Analysis:
        mismatch = self.describe_mismatch(table)
        settings, settings_notes = fit_settings(self._resolve_sources(), self.models, dataset)
        settings = carry_thresholds(settings, None, (table, dataset))
        notes = [*notes, *settings_notes, *self.migration_notes]
        if mismatch:
            notes = [mismatch, *notes, *check_unused_count(table, dataset.selection, changes)]
            if settings.report.full_detail:
                # The earlier data may have been public while this is not.
                settings = replace(settings, report=replace(settings.report, full_detail=False))
                notes.append("Full detail in exports was allowed for other data, and is now off.")
        notices = (*(Notice(kind="saved", text=note) for note in notes), *dataset.notices)
        return Analysis(replace(dataset, notices=notices), settings)

    def _resolve_sources(self) -> Settings:
        """Return the settings, with the saved sample as the source of thresholds that name none."""
        settings = self.settings
        for name, threshold in self.settings.thresholds.items():
            if threshold.source is None and threshold.origin != "start":
                fingerprint = self.models[name].fingerprint if name in self.models else ""
                source = SampleReference(
                    fingerprint=fingerprint, digest=self.digest, selection=settings.selection
                )
                settings = settings.with_threshold(name, replace(threshold, source=source))
        return settings


_KEYS = {
    SavedAnalysis: "version digest models settings outcomes",
    Scored: "scale fingerprint profile",
    **SETTINGS_KEYS,
}


def dumps(analysis: Analysis) -> str:
    """Serialize `analysis`, including inferred columns and default thresholds."""
    parts = analysis.get_outcome_analyses().items()
    others = {name: _build_saved(part) for name, part in parts if name != analysis.outcome}
    saved = replace(_build_saved(analysis), outcomes=others)
    # Validation converts each number to the type that the strict validation in `loads` expects.
    content = encode_dataclasses(
        _get_adapter().validate_python(encode_dataclasses(saved, _KEYS)), _KEYS
    )
    return json.dumps({"kind": KIND, "format": FORMAT, **content}, indent=2, ensure_ascii=False)


def _build_saved(analysis: Analysis) -> SavedAnalysis:
    dataset, selection = analysis.dataset, analysis.dataset.selection
    if not selection.id and all(notice.kind != "repeats" for notice in dataset.notices):
        # No identifier was declined, and patients may well repeat in the next extract.
        selection = replace(selection, id=None)
    thresholds, models = {}, {}
    for name, view in analysis.get_model_analyses().items():
        is_own = view.threshold.source == reference_sample(dataset, name)
        # A recalibrated model without a threshold of its own keeps following its source.
        if not view.model_scores.source or name in analysis.settings.thresholds:
            thresholds[name] = replace(view.threshold, source=None) if is_own else view.threshold
        scores = get_reference_scores(dataset, name, analysis.settings.monitoring)
        models[name] = Scored(
            scale=view.model_scores.scale,
            fingerprint=compute_fingerprint(view.model_scores),
            profile=build_score_profile(scores, view.threshold.value),
        )
    saved_settings = replace(analysis.settings, selection=selection, thresholds=thresholds)
    return SavedAnalysis(
        version=__version__, digest=dataset.digest, models=models, settings=saved_settings
    )


def loads(content: str | bytes) -> SavedAnalysis:
    document, format_number = _parse_document(content)
    source_hashes = pop_source_hashes(document) if format_number == 1 else {}
    try:
        saved = _get_adapter().validate_json(json.dumps(document), strict=True)
    except ValidationError as error:
        raise _make_damage_error(_explain_problem(error.errors()[0])) from None
    for each in (saved, *saved.outcomes.values()):
        _check_names(each.settings)
    if format_number == 1:
        settings, notes = migrate_format_1(saved.settings, saved.models, source_hashes)
        return replace(saved, settings=settings, migration_notes=notes, is_format_1=True)
    return saved


@cache
def _get_adapter() -> TypeAdapter[SavedAnalysis]:
    return build_adapter(SavedAnalysis, _KEYS)


def _parse_document(content: str | bytes) -> tuple[dict[str, Any], int]:
    """Return the fields and format number of `content`, or raise if it is unreadable."""
    if len(content) > MAX_BYTES:
        raise InputError(_NOT_AN_ANALYSIS)
    try:
        text = content if isinstance(content, str) else to_utf8(content)[0].decode()
        document = json.loads(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        if KIND not in error.doc:
            raise InputError(_NOT_AN_ANALYSIS) from None
        raise _make_damage_error(f"it stops being JSON at line {error.lineno}") from None
    except ValueError, RecursionError:
        raise InputError(_NOT_AN_ANALYSIS) from None
    if not isinstance(document, dict) or document.pop("kind", None) != KIND:
        raise InputError(_NOT_AN_ANALYSIS)
    format_number = document.pop("format", None)
    if type(format_number) is not int or format_number < 1:
        raise _make_damage_error("its format number is missing")
    if format_number > FORMAT:
        raise InputError(
            f"This analysis was saved by a newer Threshold Lab, in format {format_number}. "
            f"Version {__version__} reads up to format {FORMAT}. Update Threshold Lab to open it."
        )
    return document, format_number


def _explain_problem(problem: Any) -> str:
    field_path = quote_text(".".join(map(str, problem["loc"])).removeprefix("settings."))
    match problem["type"]:
        case "missing":
            return f"{field_path} is missing"
        case "unexpected_keyword_argument":
            return f"{field_path} is not a setting of version {__version__}"
        case "json_invalid":
            return "it holds text that cannot be read"
    return f"{field_path} is wrong. {problem['msg'].removeprefix('Value error, ').rstrip('.')}"


def _check_names(settings: Settings) -> None:
    views, thresholds = settings.views, settings.thresholds.values()
    criteria = [settings.criteria, *(t.criteria for t in thresholds if t.criteria)]
    goals = [item.goal for item in criteria if item.goal]
    measures = [
        *(measure for item in criteria for measure in item.fairness.tolerances),
        *(rule.measure for goal in goals for rule in goal.fairness_rules),
        *views.gap_measures,
        *(views.gauge_measures or ()),
    ]
    for description, names, known in (
        ("an objective", [goal.objective for goal in goals], OBJECTIVES),
        (
            "a metric",
            [limit.metric for goal in goals for limit in goal.constraints],
            CONSTRAINT_METRICS,
        ),
        ("a metric", [views.cost_metric, views.group_metric], ALL_METRICS),
        ("a fairness measure", measures, MEASURES),
    ):
        for name in names:
            if name not in known:
                raise _make_damage_error(
                    f"{quote_text(name)} is not {description}. Use one of {format_list(known, 30)}"
                )


def _make_damage_error(reason: str) -> InputError:
    return InputError(f"The saved analysis is damaged: {reason}. Correct it, or save it again.")
