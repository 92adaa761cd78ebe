"""Data that is being loaded. It replaces the workspace's data only once it can be analysed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import streamlit as st

from metrics.api.saved.document import SavedAnalysis
from metrics.dataset.dataset import Dataset
from metrics.errors import AmbiguousInputError, InputError, Reading
from metrics.io import Table, infer_selection, join_tables, prepare, read_table
from metrics.io.filters import describe_filters
from metrics.settings import Selection, Settings
from metrics.views.elements import text

from ...runtime import startup
from ...runtime.workspace import Workspace
from . import carryover

_READ_FIELDS = ("sheet", "header_row", "encoding")
_COHORT_FIELDS = ("unit", "filters", "conditions")
_JOIN_FIELDS = ("join_on", "join_by_order")


@dataclass(frozen=True, eq=False, kw_only=True)
class InputFile:
    name: str
    # Kept so that the file can be read again with other options. None for a built-in table.
    content: bytes | Path | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    # None until the file has been read with `options`.
    table: Table | None = None
    # From the last successful read, so that the sheet picker outlives a failed one.
    sheets: tuple[str, ...] = ()

    @classmethod
    def from_table(cls, table: Table) -> Self:
        return cls(name=table.name, table=table)

    def replace_options(self, **options: Any) -> Self:
        options = {k: v for k, v in {**self.options, **options}.items() if v is not None}
        if self.content is None or options == self.options:
            return self
        return replace(self, options=options, table=None)

    def read(self, progress: Any = None) -> Self:
        if self.table is not None:
            return self
        table = read_table(self.content, name=self.name, progress=progress, **self.options)
        return replace(self, table=table, sheets=table.sheets)


@dataclass(frozen=True, eq=False, kw_only=True)
class OpenAnalysis:
    """A saved analysis. It applies to every upload until the user closes it."""

    name: str
    saved: SavedAnalysis
    # Why it does not fit the loaded data, while it is waiting for other data.
    problem: str | None = None


@dataclass(eq=False, kw_only=True)
class Draft:
    files: tuple[InputFile, ...]
    selection: Selection = field(default_factory=Selection)
    # While there is a `problem`, `selection` with whatever could be inferred, for display.
    inferred: Selection | None = None
    # The fields of `selection` that the user set. The others are inferred again for a new table.
    corrections: dict[str, Any] = field(default_factory=dict)
    # The settings to load with the data. None keeps the workspace's.
    settings: Settings | None = None
    # An analysis to apply, with `corrections` replacing fields of its selection.
    saved: SavedAnalysis | None = None
    open_analysis: OpenAnalysis | None = None
    # True from "Add a model" until the joined table is accepted.
    is_adding_model: bool = False
    table: Table | None = None
    problem: str | None = None
    # The answers to `problem`, if it is a question.
    readings: tuple[Reading, ...] = ()
    # A dataset with only one outcome class, which is loaded only if the user confirms.
    doubtful: Dataset | None = None
    # While there is a `problem`, the draft of the data that is still loaded.
    loaded: Draft | None = None

    @property
    def displayed_selection(self) -> Selection:
        return self.inferred or self.selection

    def try_load(self, workspace: Workspace, progress: Any = None) -> Self:
        """Make this the workspace's draft, and load it unless it has a problem."""
        current = get_draft(workspace)
        self.loaded, self.open_analysis = current.loaded or current, current.open_analysis
        self.problem, self.readings, self.doubtful, self.inferred = None, (), None, None
        try:
            dataset = self._prepare(workspace, progress)
        except AmbiguousInputError as error:
            self.problem, self.readings = error.question, error.readings
        except InputError as error:
            self.problem = str(error)
        else:
            one_class = [notice.text for notice in dataset.notices if notice.kind == "one_class"]
            if one_class:
                self.problem, self.doubtful = one_class[0], dataset
            else:
                self.accept_dataset(workspace, dataset)
        if self.problem and self.table is not None:
            with suppress(InputError):
                self.inferred = infer_selection(self.table, self.selection)
        workspace.draft = self
        return self

    def accept_dataset(self, workspace: Workspace, dataset: Dataset) -> None:
        assert self.table is not None
        settings = self.settings
        if settings is None:
            renames = {}
            if self.is_adding_model:
                renames = carryover.find_renames(workspace.table, self.table)
            settings, messages = carryover.carry_settings(workspace.analysis, dataset, renames)
            _show_messages(messages)
        workspace.set_dataset(self.table, dataset, settings)
        if self.saved is not None:
            self.corrections = carryover.list_corrections(dataset.selection)
            self.open_analysis = self.open_analysis and replace(self.open_analysis, problem=None)
        elif self.is_adding_model:
            self.corrections = carryover.list_corrections(dataset.selection, self.corrections)
        if not dataset.has_outcomes:
            # The next upload may have outcomes.
            self.corrections.pop("label", None)
        self.selection, self.is_adding_model = dataset.selection, False
        self.settings = self.saved = self.problem = self.doubtful = None
        self.loaded = self.inferred = None
        workspace.draft = self

    def _prepare(self, workspace: Workspace, progress: Any) -> Dataset:
        if self.table is None:
            self.table = self._read_files(progress)
            if self.is_adding_model:
                # From the loaded selection, because a join may be retried with another key.
                joining = {name: getattr(self.selection, name) for name in _JOIN_FIELDS}
                selection = replace(workspace.settings.selection, **joining)
                self.selection = carryover.extend_selection(selection, workspace.table, self.table)
            elif self.saved is None and self.corrections:
                self.corrections, messages = carryover.fit_corrections(self.table, self.corrections)
                self.selection = Selection(**self.corrections)
                _show_messages(messages)
        if self.saved is not None:
            changes = dict(self.corrections)
            if changes.keys() & {"filters", "conditions"}:
                # `open_analysis` merges filters by column, so a removed one must be set to empty.
                cleared = dict.fromkeys(describe_filters(self.saved.settings.selection), ())
                changes["filters"] = {**cleared, **self.selection.filters}
                changes["conditions"] = self.selection.conditions
            opened = self.saved.open_analysis(self.table, progress, **changes)
            self.settings = opened.settings
            return opened.dataset
        return prepare(self.table, self.selection, progress=progress)

    def _read_files(self, progress: Any) -> Table:
        files = list(self.files)
        for index, file in enumerate(files):
            file = files[index] = file.read(progress)
            assert file.table is not None
            if self.saved is not None and "sheet" not in self.corrections:
                sheet = self.saved.select_sheet(file.table)
                if sheet != file.table.sheet:
                    files[index] = file.replace_options(sheet=sheet).read(progress)
            self.files = tuple(files)
        tables = [file.table for file in files if file.table is not None]
        return join_tables(tables, self.selection.join_on, by_order=self.selection.join_by_order)


def get_draft(workspace: Workspace) -> Draft:
    """Return the pending draft or, if there is none, the draft of the loaded data."""
    draft = workspace.draft
    if draft is None or (draft.problem is None and draft.table is not workspace.table):
        files = _list_preloaded_files(workspace)
        corrections = carryover.list_corrections(workspace.settings.selection)
        draft = workspace.draft = Draft(files=files, table=workspace.table, corrections=corrections)
    if draft.problem is None:
        draft.selection = workspace.settings.selection
    return draft


def _list_preloaded_files(workspace: Workspace) -> tuple[InputFile, ...]:
    """Return the file that the app was opened on, with its path if it can be read again."""
    table, selection = workspace.table, workspace.settings.selection
    file = InputFile.from_table(table)
    if len(paths := startup.get_source_paths(table)) != 1:
        return (file,)
    options = carryover.list_corrections(selection, _READ_FIELDS)
    return (replace(file, content=paths[0], options=options, sheets=table.sheets),)


def change_selection(workspace: Workspace, **changes: Any) -> None:
    """Set fields of the draft's selection, and try to load it. None asks for inference."""
    draft = replace(get_draft(workspace))
    if changes.keys() & _JOIN_FIELDS:
        changes = {"join_on": None, "join_by_order": False, **changes}
    draft.selection = replace(draft.selection, **changes)
    draft.corrections = {**draft.corrections, **changes}
    if draft.saved is None:
        # The toolbar and the Choose page also set these.
        draft.corrections.update({name: getattr(draft.selection, name) for name in _COHORT_FIELDS})
        if changes.keys() & {"label", "model_column"} and not draft.is_adding_model:
            # The other roles were inferred from these two.
            draft.selection = Selection(**draft.corrections)
    if changes.keys() & {*_READ_FIELDS, *_JOIN_FIELDS}:
        options = {name: changes[name] for name in _READ_FIELDS if name in changes}
        first, *rest = draft.files
        shared = {name: value for name, value in options.items() if name != "sheet"}
        other_files = (f.replace_options(**shared) for f in rest)
        draft.files = (first.replace_options(**options), *other_files)
        draft.table = None
    draft.try_load(workspace)


def load_files(
    workspace: Workspace,
    files: Sequence[InputFile],
    saved: SavedAnalysis | None,
    progress: Any = None,
) -> Draft:
    """Try to load `files` as new data, with the settings of `saved` if it is given."""
    draft = Draft(files=tuple(files), settings=build_fresh_settings(workspace), saved=saved)
    if saved is not None:
        draft.selection = selection = saved.settings.selection
        options = {"header_row": selection.header_row, "encoding": selection.encoding}
        # An option that the user has set on a loaded file stays, since the file needs it.
        draft.files = tuple(file.replace_options(**{**options, **file.options}) for file in files)
    return draft.try_load(workspace, progress)


def add_file(workspace: Workspace, file: InputFile, progress: Any = None) -> None:
    """Try to join `file` to the loaded data, as further models."""
    draft = get_draft(workspace)
    loaded = draft.loaded or draft
    files = (*loaded.files, file)
    selection = replace(workspace.settings.selection, join_on=None, join_by_order=False)
    Draft(
        files=files, selection=selection, corrections=loaded.corrections, is_adding_model=True
    ).try_load(workspace, progress)


def discard_draft(workspace: Workspace) -> None:
    """Return to the draft of the loaded data, with its files and corrections."""
    draft = get_draft(workspace)
    if draft.loaded is not None:
        workspace.draft = replace(draft.loaded, open_analysis=draft.open_analysis)


def close_analysis(workspace: Workspace) -> None:
    """Close the open analysis, and load any table that it was blocking."""
    draft = get_draft(workspace)
    draft.open_analysis = None
    if draft.saved is not None:
        files = [InputFile(name=f.name, content=f.content) if f.content else f for f in draft.files]
        load_files(workspace, files, None)


def build_fresh_settings(workspace: Workspace) -> Settings:
    """Return the settings for other data: only what does not describe the data carries over."""
    settings = workspace.settings
    return Settings(
        methods=settings.methods, co2e_per_kwh=settings.co2e_per_kwh, terms=settings.terms
    )


def _show_messages(messages: list[str]) -> None:
    for message in messages:
        st.toast(text.format_message(message), icon=":material/info:", duration="infinite")
