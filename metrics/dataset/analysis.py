"""A dataset together with the settings that it is analysed under."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from ..core.counts import Counts
from ..core.estimate import Estimate
from ..core.tables import estimate_table_metrics
from ..errors import InputError, Message
from ..settings import Criteria, Goal, Methods, Settings, Threshold
from .dataset import Dataset, Flow, Notice
from .normalization import find_most_similar
from .predictions import Predictions, compute_areas
from .threshold_grid import get_threshold


@dataclass(frozen=True, eq=False)
class Analysis:
    """A dataset, its settings and the selected model.

    Instances are cheap, because results are cached on the predictions, which outlive them.
    """

    dataset: Dataset
    settings: Settings
    # The models for which the last search found no threshold that meets the goal.
    infeasible_models: frozenset[str] = frozenset()
    # The same for each outcome that is not in view.
    other_infeasible_models: Mapping[str, frozenset[str]] = field(default_factory=dict)

    @property
    def is_goal_feasible(self) -> bool:
        """False if the last search found no threshold for some model of some outcome."""
        return not (self.infeasible_models or any(self.other_infeasible_models.values()))

    def list_notices(self) -> tuple[Notice, ...]:
        """Return this outcome's notices and the others' warnings, naming it unless all have one."""
        by_outcome = {name: part.notices for name, part in self.dataset.split_outcomes().items()}
        shared = set.intersection(*map(set, by_outcome.values()))
        own = (
            replace(notice, text=Message(t"{name}: {notice.text}"))
            for name, notices in by_outcome.items()
            for notice in notices
            if notice not in shared and (notice.warning or name == self.outcome)
        )
        return (*(notice for notice in self.dataset.notices if notice in shared), *own)

    @property
    def outcome(self) -> str:
        """The name of the outcome in view. For a single outcome, that is its column."""
        return self.dataset.selection.outcome or self.dataset.selection.label or ""

    @property
    def model(self) -> str:
        """The name of the selected model, by default the first."""
        selected = self.settings.model
        return selected if selected in self.dataset.models else next(iter(self.dataset.models))

    @property
    def predictions(self) -> Predictions:
        """Raises `InputError` without outcomes, so no figure can rest on placeholder labels."""
        self.dataset.require_outcomes()
        return self.model_scores

    @property
    def model_scores(self) -> Predictions:
        """`predictions`, for code that reads no label."""
        return self.dataset.models[self.model]

    @property
    def flow(self) -> Flow:
        return self.dataset.flows[self.model]

    @property
    def methods(self) -> Methods:
        return self.settings.methods

    @property
    def threshold(self) -> Threshold:
        return get_threshold(self.model_scores, self.settings)

    @property
    def criteria(self) -> Criteria:
        return self.settings.criteria

    @property
    def attribute(self) -> str | None:
        """The selected group column, by default the first, or None if there is none."""
        groups, selected = self.dataset.cohort.groups, self.settings.fairness.attribute
        return selected if selected in groups else next(iter(groups), None)

    def select_model(self, model: str) -> Self:
        """Return a copy with `model` selected. Raise `InputError` if there is no such model."""
        self.dataset.get_predictions(model)
        return replace(self, settings=replace(self.settings, model=model))

    def get_criteria(self, goal: Goal | None) -> Criteria:
        """Return the current criteria with `goal` in place of the goal in the settings."""
        return replace(self.criteria, goal=goal)

    def get_model_analyses(self) -> dict[str, Self]:
        return {model: self.select_model(model) for model in self.dataset.models}

    def get_outcome_analyses(self) -> dict[str, Analysis]:
        """Return a single-outcome analysis by outcome name: only this one, unless it has several.

        Each has its own thresholds, and the counterpart of the selected model in view.
        """
        if not self.dataset.outcomes:
            return {self.outcome: self}
        stored = {**self.settings.other_outcomes, self.outcome: self.settings}
        infeasible = {**self.other_infeasible_models, self.outcome: self.infeasible_models}
        analyses = {}
        for name, dataset in self.dataset.split_outcomes().items():
            settings = replace(
                self.settings.with_outcome_settings(stored.get(name, Settings())),
                selection=dataset.selection,
                model=find_most_similar(self.model, dataset.models),
                other_outcomes={},
            )
            analyses[name] = Analysis(dataset, settings, infeasible.get(name, frozenset()))
        return analyses

    def merge_outcomes(self, parts: Mapping[str, Analysis], name: str | None = None) -> Analysis:
        """Return the inverse of `get_outcome_analyses`, with the outcome `name` in view.

        The settings that outcomes share are those of `parts[name]`.
        """
        name = self.outcome if name is None else name
        if name not in parts:
            names = ", ".join(map(repr, parts))
            raise InputError(f"{name!r} is not one of the outcomes, which are {names}.")
        if not self.dataset.outcomes:
            return parts[name]
        dataset = self.dataset.merge_outcomes({k: part.dataset for k, part in parts.items()}, name)
        others = {key: part for key, part in parts.items() if key != name}
        stored = {k: Settings().with_outcome_settings(part.settings) for k, part in others.items()}
        return Analysis(
            dataset,
            replace(parts[name].settings, selection=dataset.selection, other_outcomes=stored),
            parts[name].infeasible_models,
            {key: part.infeasible_models for key, part in others.items()},
        )

    def select_outcome(self, name: str) -> Analysis:
        """Return a copy with the outcome `name` in view. Raise `InputError` if there is none."""
        return self.merge_outcomes(self.get_outcome_analyses(), name)

    def map_outcomes(self, update: Callable[[Analysis], Analysis]) -> Analysis:
        """Return a copy with `update` applied to each single-outcome analysis."""
        return self.merge_outcomes({k: update(v) for k, v in self.get_outcome_analyses().items()})

    def compute_counts(self) -> Counts:
        """Return the confusion counts at the threshold."""
        return self.predictions.ranking.compute_counts(self.threshold.value)

    def compute_estimates(self) -> dict[str, Estimate]:
        """Estimate every metric of the confusion counts at the threshold."""
        return estimate_table_metrics(self.compute_counts(), self.methods)

    def compute_areas(self) -> dict[str, Estimate]:
        return compute_areas(self.predictions, self.methods)
