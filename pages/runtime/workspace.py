"""One browser tab's data and settings."""

import gc
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from metrics.analyses.grouped import find_group
from metrics.api.provenance.independence import carry_thresholds
from metrics.dataset.analysis import Analysis
from metrics.dataset.cache import ResultCache
from metrics.dataset.dataset import Dataset
from metrics.errors import InputError
from metrics.io import Table, prepare
from metrics.settings import Settings, Threshold
from metrics.views.elements import text


@dataclass(frozen=True, eq=False)
class SecondFile:
    """The file under Lock and test, with the user's corrections to how it is read."""

    table: Table
    # The bytes of a text file or workbook, to read again with other `reader_options`.
    content: bytes | None = None
    reader_options: Mapping[str, Any] = field(default_factory=dict)
    # Fields of `Selection`.
    changes: Mapping[str, Any] = field(default_factory=dict)
    # None applies the first file's filters.
    filters: tuple[str, ...] | None = None
    # Results derived from this file, which are freed with it. `replace` starts with none.
    results: ResultCache = field(default_factory=ResultCache, init=False)


@dataclass(eq=False)
class Workspace:
    table: Table
    dataset: Dataset
    settings: Settings
    # Replaced with the dataset, so that a result never outlives its data.
    cache: ResultCache = field(default_factory=ResultCache)
    # By model, the last threshold that was not one of the slider's marks.
    typed_thresholds: dict[str, float] = field(default_factory=dict)
    # The Data page's `Draft`, if any.
    draft: Any = None
    second_file: SecondFile | None = None

    @property
    def analysis(self) -> Analysis:
        return Analysis(self.dataset, self.settings)

    def update_settings(self, **changes: Any) -> None:
        self.settings = replace(self.settings, **changes)

    def update_section(self, section: str, **changes: Any) -> None:
        """Set fields of one section of the settings, as in `("methods", level=0.9)`."""
        self.update_settings(**{section: replace(getattr(self.settings, section), **changes)})

    def update_selection(self, **changes: Any) -> None:
        """Prepare the table again with `changes`. If that raises, the workspace is unchanged."""
        dataset = prepare(self.table, replace(self.settings.selection, **changes))
        self.set_dataset(self.table, dataset, self.settings)

    def select_outcome(self, name: str) -> None:
        """Put the outcome `name` in view. The others keep their thresholds."""
        analysis = self.analysis.select_outcome(name)
        self.dataset, self.settings = analysis.dataset, analysis.settings
        self.cache, self.typed_thresholds = ResultCache(), {}
        # Its corrections name the previous outcome's columns.
        self.second_file = self.second_file and replace(self.second_file, changes={})

    def set_threshold(self, threshold: Threshold, model: str | None = None) -> None:
        self.settings = self.settings.with_threshold(model or self.analysis.model, threshold)

    def move_threshold(self, value: float, model: str | None = None) -> None:
        """Set the threshold manually. Raise `InputError` if it is locked."""
        analysis = self.analysis.select_model(model) if model else self.analysis
        if analysis.threshold.locked:
            raise InputError("The threshold is locked. Unlock it on the Choose page.")
        self.set_threshold(analysis.threshold.move_to(value), analysis.model)

    def set_dataset(self, table: Table, dataset: Dataset, settings: Settings) -> None:
        settings = carry_thresholds(settings, (self.table, self.dataset), (table, dataset))
        # Joining another model to the table continues the same study.
        if table is not self.table and table.joined_on is None:
            self.second_file = None
        self.table, self.dataset = table, dataset
        self.cache, self.typed_thresholds = ResultCache(), {}
        self.settings = replace(settings, selection=dataset.selection)
        self._drop_missing_groups()
        gc.collect()

    def _drop_missing_groups(self) -> None:
        groups, fairness = self.dataset.cohort.groups, self.settings.fairness
        references = dict(fairness.references)
        for attribute, name in fairness.references.items():
            if attribute in groups and find_group(groups[attribute].names, name) is None:
                del references[attribute]
                message = (
                    f"{name} is no longer a group of {attribute}, so the largest is the reference."
                )
                st.toast(text.escape_widget_text(message), duration="infinite")
        crossed_with = fairness.crossed_with if fairness.crossed_with in groups else None
        self.update_section("fairness", references=references, crossed_with=crossed_with)
