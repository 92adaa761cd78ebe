"""The Fairness page's settings: attributes, the reference group, tolerances and rules."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from metrics.analyses.fairness.groups import Groups
from metrics.analyses.fairness.measures import MEASURES
from metrics.errors import InputError
from metrics.settings import FairnessRule, Goal
from metrics.views.fairness.by_group import MAX_GROUPS

from ..runtime.workspace import Workspace
from .controls import bind_percent_input, bind_widget
from .toolbar import show_attribute_control

# Options are group indexes, so no group name can collide with these.
_LARGEST, _MOST_FAVOURED = -2, -1


def show_attribute_controls(workspace: Workspace) -> None:
    show_attribute_control(workspace)
    others = [a for a in workspace.dataset.cohort.groups if a != workspace.analysis.attribute]
    crossed_with = workspace.settings.fairness.crossed_with
    if others:
        bind_widget(
            st.selectbox,
            "Crossed with",
            ["", *others],
            key="crossed-with",
            value=crossed_with if crossed_with in others else "",
            apply=lambda name: workspace.update_section("fairness", crossed_with=name or None),
            format_func=lambda name: f"Crossed with {name or 'nothing'}",
            label_visibility="collapsed",
            width=210,
        )


def show_reference_control(workspace: Workspace, groups: Groups) -> None:
    fairness = workspace.settings.fairness
    labels = {
        _LARGEST: f"{groups.names[groups.find_reference(None)]} (the largest)",
        _MOST_FAVOURED: "most favoured at each threshold",
    } | dict(enumerate(groups.names))

    def set_reference(option: int) -> None:
        references = {a: name for a, name in fairness.references.items() if a != groups.attribute}
        if option >= 0:
            references[groups.attribute] = groups.names[option]
        is_most_favoured = option == _MOST_FAVOURED
        workspace.update_section("fairness", references=references, most_favoured=is_most_favoured)

    name = fairness.references.get(groups.attribute)
    try:
        current = _LARGEST if name is None else groups.find_reference(name)
    except InputError:
        # The page shows the error, and this control remains so that the user can correct it.
        current = None
    bind_widget(
        st.selectbox,
        "Reference group",
        list(labels),
        key=f"reference-{groups.attribute}",
        value=_MOST_FAVOURED if fairness.most_favoured else current,
        apply=set_reference,
        format_func=lambda option: f"Reference: {labels[option]}",
        label_visibility="collapsed",
        width=340,
    )


def select_group_offset(groups: Groups) -> int:
    """Return how many of the largest groups to skip, if they cannot all be shown."""
    total = len(groups.names)
    if total <= MAX_GROUPS:
        return 0
    return st.selectbox(
        "Groups shown",
        range(0, total, MAX_GROUPS),
        format_func=lambda skip: (
            f"By size: {skip + 1} to {min(skip + MAX_GROUPS, total)} of {total}"
        ),
        key=f"groups-skipped-{total}",
        label_visibility="collapsed",
        width=210,
    )


def show_goal_button(
    workspace: Workspace, attribute: str, measures: Sequence[str], on_bound: bool
) -> None:
    """Offer to add rules to the goal, replacing any with that attribute and measure."""
    crossed = attribute not in workspace.dataset.cohort.groups
    if st.button(
        "Choose a threshold under these rules",
        icon=":material/target:",
        disabled=crossed or not measures,
        help="A goal takes rules on one attribute at a time." if crossed else None,
    ):
        goal = workspace.settings.goal or Goal()
        retained = (
            r for r in goal.fairness_rules if r.attribute != attribute or r.measure not in measures
        )
        added = (FairnessRule(attribute=attribute, measure=m, on_bound=on_bound) for m in measures)
        workspace.update_settings(goal=replace(goal, fairness_rules=(*retained, *added)))
        st.switch_page("pages/choose.py")


def show_tolerance_controls(workspace: Workspace) -> None:
    tolerances = workspace.settings.fairness.tolerances

    def set_tolerance(name: str, tolerance: float) -> None:
        changed = {**workspace.settings.fairness.tolerances, name: round(tolerance, 12)}
        workspace.update_section("fairness", tolerances=changed)

    popover = st.popover("Tolerances", icon=":material/tune:", key="tolerances", on_change="rerun")
    with popover:
        if not popover.open:
            return
        for name, measure in MEASURES.items():
            binding: dict[str, Any] = {
                "key": f"tolerance-{name}",
                "value": float(tolerances.get(name, measure.tolerance)),
                "apply": partial(set_tolerance, name),
            }
            if measure.is_ratio:
                label = f"{measure.label}: lowest ratio"
                limits: dict[str, Any] = {"min_value": 0.0, "max_value": 1.0, "step": 0.05}
                bind_widget(st.number_input, label, format="%g", **limits, **binding)
            else:
                label = f"{measure.label}: largest gap, points"
                bind_percent_input(label, name="The largest gap", unit=" points", **binding)
        st.caption("The defaults are conventions. What gap is acceptable is your decision.")
