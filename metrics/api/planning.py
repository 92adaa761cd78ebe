"""`ReviewPlan`, which the app, `thresholdlab plan` and `plan_review` share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

lazy import pandas as pd

from ..analyses import review_plan
from ..dataset.analysis import Analysis
from ..dataset.dataset import Notice
from ..errors import Hint, InputError
from ..io import Table, prepare, review_list
from ..io.source import Progress
from ..io.text import ensure_list
from ..render.spreadsheet import to_csv, to_excel
from ..render.terminal import render_terminal
from ..selection import NO_COLUMN, Selection
from ..settings import Settings
from ..terminology import use_terms
from ..views import review_plan as view
from ..views.blocks import Block
from . import files, values
from .arrays import convert_scores
from .configuration import apply_options
from .loading import build_selection_changes, read_sources
from .options import PLAN_OPTIONS
from .result import list_input_paths


def prepare_for_planning(table: Table, selection: Selection) -> Analysis:
    """Return the analysis of the scores in `table`, whose outcomes are ignored."""
    selection = replace(
        selection, other_positives=(), negatives=None, review_strata=NO_COLUMN, complete_cases=True
    )
    if selection.site and selection.groups is not None:
        # The review list carries groups only.
        groups = tuple(dict.fromkeys([*selection.groups, selection.site]))
        selection = replace(selection, groups=groups)
    dataset = prepare(table, replace(selection, label=NO_COLUMN))
    if dataset.cohort.design.is_counted or dataset.cohort.design.is_weighted:
        raise InputError(
            "A review is drawn from one row for each chart; this table has counts or weights."
        )
    return Analysis(dataset, Settings(selection=dataset.selection))


@dataclass(frozen=True, eq=False, repr=False)
class ReviewPlan:
    """How many charts to review in each score band, and which."""

    table: Table
    analysis: Analysis
    allocation: review_plan.Allocation
    auroc: float | None
    # The columns that the reviewer sees.
    columns: Sequence[str]
    # The paths that the list may not overwrite.
    inputs: Sequence[Any] = ()

    @classmethod
    def from_sources(
        cls, sources: Sequence[Any], options: Mapping[str, Any], progress: Progress | None = None
    ) -> Self:
        goals = {name: options.get(name) for name in ("budget", "width", "auroc", "keep")}
        shared = values.coerce_options({k: v for k, v in options.items() if k not in goals})
        if unused := sorted(shared.keys() - PLAN_OPTIONS):
            raise InputError(f"The option {unused[0]!r} does not apply to a review plan.")
        if not sources:
            raise InputError("Name a file of scores to plan a review for.")
        table = read_sources(convert_scores(sources), shared, None, progress)
        selection = Selection(**build_selection_changes(shared, table))
        analysis = prepare_for_planning(table, selection)
        plan = cls.from_analysis(table, apply_options(analysis, shared), **goals)
        inputs = [Path(path).expanduser().absolute() for path in list_input_paths(sources, {})]
        return replace(plan, inputs=inputs)

    @classmethod
    def from_analysis(
        cls,
        table: Table,
        analysis: Analysis,
        *,
        budget: Any = None,
        width: Any = None,
        auroc: Any = None,
        keep: Any = None,
    ) -> Self:
        if (budget is None) == (width is None):
            raise InputError(
                t"Give either a number of charts{Hint('budget')} or a target width{Hint('width')}."
            )
        auroc = None if auroc is None else _parse_fraction("auroc", auroc, 0.5)
        predictions, methods = analysis.model_scores, analysis.methods
        prevalence = analysis.settings.practice.prevalence
        risks = review_plan.anticipate_risks(predictions, prevalence, auroc)
        bands = review_plan.build_score_bands(predictions, analysis.threshold.value, risks)
        if width is not None:
            budget = review_plan.find_budget(bands, _parse_fraction("width", width, 0), methods)
        elif (budget := values.parse_integer("budget", budget)) < review_plan.MIN_BUDGET:
            raise InputError(
                t"The budget{Hint('budget')} must be at least {review_plan.MIN_BUDGET} charts; "
                t"got {budget}."
            )
        showable = review_list.list_showable_columns(table, analysis)
        description = "a column that a reviewer may see"
        columns = review_list.list_identifier_columns(table, analysis)
        if keep is not None:
            columns = [values.match_choice(n, showable, description) for n in ensure_list(keep)]
        allocation = review_plan.allocate_budget(bands, budget, methods)
        return cls(table, analysis, allocation, auroc, list(dict.fromkeys(columns)))

    @property
    def notices(self) -> list[Notice]:
        """The warnings about the scores."""
        return [n for n in self.analysis.dataset.notices if n.warning and n.kind != "no_outcomes"]

    def to_dict(self) -> dict[str, Any]:
        """Return the budget, the expected widths and the bands, as `--format json` does."""
        return view.serialize_plan(self.allocation, self.analysis)

    def draw_list(self) -> pd.DataFrame:
        """Return the blinded list in random order. Fill in "Outcome", and pass it to `analyse`."""
        sample = self.allocation.draw_sample(self.analysis.methods.seed)
        bands = self.allocation.bands.codes
        return review_list.build_review_list(self.table, self.analysis, bands, sample, self.columns)

    def export(self, path: Any) -> None:
        """Write the list to a new .csv or .xlsx file."""
        files.check_target(path, self.inputs)
        if Path(path).expanduser().exists():
            raise InputError(f'"{path}" exists, and may hold outcomes. Choose another name.')
        files.write_file(path, render_list(self.draw_list(), Path(path).suffix.lower()))

    def build_blocks(self) -> list[Block]:
        with use_terms(self.analysis.settings.terms):
            return view.describe_plan(self.allocation, self.analysis, self.auroc)

    def __repr__(self) -> str:
        return render_terminal(self.build_blocks())


def render_list(frame: pd.DataFrame, suffix: str) -> bytes:
    """Return a review list as the content of a ".csv" or ".xlsx" file."""
    if suffix not in (".csv", ".xlsx"):
        raise InputError(f"A review list's name must end in .csv or .xlsx; got {suffix!r}.")
    return to_csv(frame) if suffix == ".csv" else to_excel({"Review list": frame})


def _parse_fraction(option: str, value: Any, minimum: float) -> float:
    if not minimum < (number := values.parse_number(option, value)) < 1:
        raise InputError(
            t"The {option}{Hint(option)} must be above {minimum:g} and below 1; got {number:g}."
        )
    return number
