"""The controls that edit a goal."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import streamlit as st

from metrics.analyses.fairness.measures import MEASURES
from metrics.analyses.threshold_selection.objectives import OBJECTIVES
from metrics.analyses.threshold_selection.quantities import (
    CONSTRAINT_METRICS,
    FLAGS_PER_WEEK,
    LOCAL,
    get_quantity,
)
from metrics.analyses.threshold_selection.stay_metrics import STAY_METRICS
from metrics.settings import Constraint, FairnessRule, Goal
from metrics.views.elements import formats
from metrics.views.threshold_selection import goals

from .. import local_setting
from ..controls import bind_widget
from ..page import Page

_COMMON_LIMITS = ("recall", "specificity", "precision", "npv", FLAGS_PER_WEEK, "flag_rate", *LOCAL)
_FIRST_WIDTH = 244


def show_goal_editor(page: Page, goal: Goal) -> None:
    def update_goal(**fields: Any) -> None:
        page.workspace.update_settings(goal=replace(goal, **fields))

    presets = goals.STARTING_POINTS
    if page.predictions.stays is not None:
        presets = goals.STAY_STARTING_POINTS | presets
    bind_widget(
        st.pills,
        "Start from a common goal",
        list(presets),
        key="goal-start",
        value=next((name for name, preset in presets.items() if preset == goal), None),
        apply=lambda name: page.workspace.update_settings(goal=presets.get(name, goal)),
    )
    with st.container(border=True):
        with _create_row("bottom"):
            _show_objective(page, goal, update_goal)
        for field, draw in (("constraints", _show_constraint), ("fairness_rules", _show_rule)):
            for index in range(len(getattr(goal, field))):
                with _create_row():
                    row = _Row(getattr(goal, field), index, field, update_goal)
                    draw(page, row)
                    row.show_actions(formats.format_level(page.methods.level))
        with st.container(horizontal=True, vertical_alignment="center"):
            _show_add_buttons(page, goal, update_goal)


def _list_supported(page: Page, names: Iterable[str], selected: str) -> list[str]:
    """Return the distinct `names`, without those that need stays if the data has none."""
    hidden = {*STAY_METRICS, "fewest_alerts"} if page.predictions.stays is None else set()
    return [name for name in dict.fromkeys(names) if name == selected or name not in hidden]


def _create_row(alignment: Any = "center") -> Any:
    # The gap is smaller than that between rows, so that a wrapped row still reads as one.
    return st.container(horizontal=True, vertical_alignment=alignment, gap="xsmall")


def _show_objective(page: Page, goal: Goal, update: Callable[..., None]) -> None:
    bind_widget(
        st.selectbox,
        "I want",
        _list_supported(page, OBJECTIVES, goal.objective),
        key="goal-objective",
        value=goal.objective,
        apply=lambda name: update(objective=name),
        format_func=goals.format_objective_name,
        width=_FIRST_WIDTH,
    )
    if goal.objective == "cost":
        bind_widget(
            st.number_input,
            "False alarms per miss",
            key="goal-miss-cost",
            value=float(goal.miss_cost),
            apply=lambda cost: update(miss_cost=cost),
            step=1.0,
            format="%g",
            help="How many false alarms you would accept to avoid one miss.",
            width=176,
        )
    if goals.uses_volume(goal):
        local_setting.show_volume_input(page)
    if goals.uses_prevalence(goal):
        local_setting.show_prevalence_input(page)


def _show_add_buttons(page: Page, goal: Goal, update: Callable[..., None]) -> None:
    limited = {constraint.metric for constraint in goal.constraints}
    name = next((name for name in _COMMON_LIMITS if name not in limited), "recall")
    limits = (*goal.constraints, _get_default_limit(page, name))
    add = partial(st.button, icon=":material/add:", type="tertiary")
    add("Add a limit", on_click=lambda: update(constraints=limits))
    attribute = page.analysis.attribute
    rule = FairnessRule(attribute=attribute or "", measure="equal_opportunity")
    add(
        "Add a fairness rule",
        on_click=lambda: update(fairness_rules=(*goal.fairness_rules, rule)),
        disabled=attribute is None,
        help=None if attribute else "Choose a group column, such as sex or site, under Data.",
    )
    if goal.fairness_rules:
        st.caption("Tolerances and reference groups are set on the Fairness page.", width="content")


def _get_default_limit(page: Page, name: str) -> Constraint:
    metric = get_quantity(name, page.settings.practice)
    if name == FLAGS_PER_WEEK:
        return Constraint(metric=name, relation="<=", limit=40.0)
    if metric.style == "amount":
        return Constraint(metric=name, relation="<=", limit=20.0)
    if metric.better != "higher":
        return Constraint(metric=name, relation="<=", limit=0.2)
    limit = {"percent": 0.8, "ratio": 2.0}.get(metric.style, 0.3)
    return Constraint(metric=name, relation=">=", limit=limit)


@dataclass
class _Row:
    """One of a goal's constraints or fairness rules."""

    items: tuple[Any, ...]
    index: int
    field: str
    change: Callable[..., None]

    @property
    def item(self) -> Any:
        return self.items[self.index]

    def replace_item(self, *new: Any) -> None:
        items = (*self.items[: self.index], *new, *self.items[self.index + 1 :])
        self.change(**{self.field: items})

    def show_control(self, widget: Any, label: str, name: str, *args: Any, **options: Any) -> None:
        defaults = {
            "key": f"{self.field}-{self.index}-{name}",
            "value": getattr(self.item, name),
            "apply": lambda value: self.replace_item(replace(self.item, **{name: value})),
            "label_visibility": "collapsed",
        }
        bind_widget(widget, label, *args, **defaults | options)

    def show_actions(self, level: str) -> None:
        help_text = f"The whole {level} interval must meet this, and not only the estimate."
        self.show_control(
            st.checkbox, "With confidence", "on_bound", label_visibility="visible", help=help_text
        )
        st.button(
            "Remove",
            key=f"{self.field}-{self.index}-remove",
            icon=":material/close:",
            type="tertiary",
            on_click=self.replace_item,
        )


def _show_constraint(page: Page, row: _Row) -> None:
    practice = page.settings.practice
    metric = get_quantity(row.item.metric, practice)
    scale = 100 if metric.style == "percent" else 1
    row.show_control(
        st.selectbox,
        "Limit on",
        "metric",
        _list_supported(
            page, [*STAY_METRICS, *_COMMON_LIMITS, *CONSTRAINT_METRICS], row.item.metric
        ),
        apply=lambda name: row.replace_item(
            replace(_get_default_limit(page, name), on_bound=row.item.on_bound)
        ),
        format_func=lambda name: f"with {goals.format_inline_label(get_quantity(name, practice))}",
        width=_FIRST_WIDTH,
    )
    relations = goals.RELATIONS
    row.show_control(
        st.selectbox, "Direction", "relation", list(relations), format_func=relations.get, width=112
    )
    limit, (lowest, highest) = goals.to_display_limit(row.item, metric), metric.bounds
    row.show_control(
        st.number_input,
        "Limit",
        "limit",
        key=f"limit-{row.index}-{row.item.metric}",
        value=limit,
        apply=lambda new: row.replace_item(replace(row.item, limit=float(f"{new / scale:.12g}"))),
        min_value=min(float(lowest * scale), limit),
        max_value=max(float(highest * scale), limit) if math.isfinite(highest) else None,
        step=0.05 if lowest < 0 else 1.0,
        format="%g",
        icon=":material/percent:" if scale == 100 else None,
        width=160,
    )


def _show_rule(page: Page, row: _Row) -> None:
    row.show_control(
        st.selectbox,
        "Fairness measure",
        "measure",
        list(MEASURES),
        format_func=lambda name: f"with {goals.format_inline_label(MEASURES[name])}",
        width=_FIRST_WIDTH,
    )
    attributes = list(page.workspace.dataset.cohort.groups)
    row.show_control(
        st.selectbox, "Across", "attribute", attributes, format_func="by {}".format, width=280
    )
