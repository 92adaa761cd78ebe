"""The control that marks each outcome value as positive, negative or excluded."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from metrics.errors import InputError
from metrics.views.elements import text

from ...runtime.workspace import Workspace
from ..controls import bind_widget
from .draft import change_selection, get_draft

_STATES = ("positive", "negative", "excluded")
_MAX_VISIBLE_COUNT = 8


def show_outcome_states(workspace: Workspace, states: Mapping[str, str]) -> None:
    """Show one row of choices for each outcome value in `states`."""
    height: Any = 360 if len(states) > _MAX_VISIBLE_COUNT else "content"
    with st.container(height=height, border=False, gap="xsmall"):
        for value, state in states.items():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(value, width="stretch")
                bind_widget(
                    st.segmented_control,
                    text.escape_widget_text(value),
                    _STATES,
                    key=f"outcome-{value}",
                    value=state,
                    apply=partial(_set_state, workspace, states, value),
                    format_func=str.capitalize,
                    label_visibility="collapsed",
                    required=True,
                )


def _set_state(workspace: Workspace, states: Mapping[str, str], value: str, state: str) -> None:
    states = {**states, value: state}
    positives = [name for name in states if states[name] == "positive"]
    if not positives:
        raise InputError("At least one value must be positive. Mark another as positive first.")
    # The positive class stays first, because scores and exports refer to it.
    current = get_draft(workspace).displayed_selection.positive
    positives.sort(key=lambda name: name != current)
    first, *rest = positives
    negatives = tuple(name for name in states if states[name] == "negative")
    change_selection(workspace, positive=first, other_positives=tuple(rest), negatives=negatives)
