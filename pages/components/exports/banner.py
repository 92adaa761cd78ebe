"""What the exports of this analysis protect and withhold, and a control to confirm groups."""

from dataclasses import replace

import streamlit as st

from metrics.disclosure import MIN_CELL_SIZE, plan_disclosure
from metrics.views.elements import text
from metrics.views.report import goal_text, privacy

from ...runtime.workspace import Workspace
from ..page import Page

_UNPROTECTED = (
    ":red[:material/warning: **Nothing is withheld.**] Exports may reveal individual scores and "
    "small groups."
)


def show_banner(page: Page) -> None:
    if page.settings.report.full_detail:
        st.markdown(_UNPROTECTED)
        return
    plan = plan_disclosure(page.analysis)
    omissions, people = plan.omissions, "patients" if page.settings.selection.id else "rows"
    headline = ":green[:material/verified_user: **Safe to attach.**]"
    limit = f", and give no outcomes for a set of fewer than {MIN_CELL_SIZE} {people}."
    if page.analysis.model in omissions.counts:
        headline = (
            ":orange[:material/visibility_off: **The results at this threshold are withheld.**]"
        )
    omission_notes = privacy.describe_omissions(replace(omissions, unconfirmed_groups=())).values()
    rounding_notes = [goal_text.ROUNDED] * (page.analysis.model in omissions.rounded_thresholds)
    notes = [*omission_notes, *privacy.describe_withheld_groups(plan.attributes), *rounding_notes]
    if plan.states_individual_score:
        headline = ":orange[:material/warning: **A threshold equals someone's exact score.**]"
        notes.insert(0, "Exports state that threshold as it was set.")
    lines = [
        f"{headline} Exports hold no row or identifier{limit}",
        *(f"- {text.escape_widget_text(note)}" for note in notes),
    ]
    st.markdown("\n".join(lines))
    for name in omissions.unconfirmed_groups:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"**{text.escape_widget_text(name)}** was guessed to be a group from its values "
                "alone, so exports leave it out. Include it only if its values identify nobody.",
            )
            label = text.escape_widget_text(f"Include {name}")
            key = f"confirm-group-{name}"
            st.button(label, key=key, on_click=_confirm_group, args=(page.workspace, name))


def _confirm_group(workspace: Workspace, name: str) -> None:
    """Update the selection only, because the rows and cached results remain valid."""
    selection = workspace.dataset.selection
    remaining = tuple(group for group in selection.unconfirmed_groups if group != name)
    selection = replace(selection, unconfirmed_groups=remaining)
    workspace.dataset = replace(workspace.dataset, selection=selection)
    workspace.update_settings(selection=selection)
