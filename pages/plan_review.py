"""Plan the review: allocate charts over score bands, and download the blinded list."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from metrics.analyses.review_plan import DEFAULT_AUROC, MIN_BUDGET
from metrics.api.planning import ReviewPlan, prepare_for_planning, render_list
from metrics.dataset.analysis import Analysis
from metrics.io import review_list
from metrics.settings import Practice, Threshold
from metrics.terminology import translate_terms
from metrics.views.blocks import Heading, Table
from metrics.views.elements import parts, text
from metrics.views.elements.markup import Tag, div
from pages.components.controls import bind_percent_input, bind_widget, enter_page, show_input_errors
from pages.components.loading.draft import get_draft
from pages.components.toolbar import show_filters, show_terms_control
from pages.runtime import live, session

TITLE = "Plan the review"
workspace = session.get_workspace()
enter_page(TITLE)
live.mount_style()
show_terms_control(workspace)
# A file without outcomes stays a draft, so the toolbar's dataset is not the one that is planned.
draft = get_draft(workspace)
table = draft.table or workspace.table
with st.container(horizontal=True, vertical_alignment="center", key="toolbar"):
    st.title(TITLE, anchor=False, width="content")
    st.caption(text.escape_widget_text(f"{table.name} · only its scores are used"))

if st.session_state.get("plan-digest") != table.digest:
    st.session_state["plan-digest"], st.session_state["plan-choices"] = table.digest, {}
choices: dict[str, Any] = st.session_state["plan-choices"]


def bind_choice(
    name: str, default: Any, *args: Any, bind: Any = bind_widget, **options: Any
) -> Any:
    """Show a widget whose value survives a page change, and return that value."""
    value = choices.get(name, default)
    bind(
        *args, key=f"plan-{name}", value=value, apply=partial(choices.__setitem__, name), **options
    )
    return value


def select_scores() -> Analysis:
    """Show the score column's control, and return the analysis of the table's scores."""
    selection = draft.selection
    if "score" in choices:
        selection = replace(selection, scores=(choices["score"],))
    if choices.get("reversed"):
        selection = replace(selection, lower_is_positive=True)
    selection = replace(selection, unit=choices.get("unit", selection.unit))
    analysis = None
    try:
        prepare = partial(prepare_for_planning, table, selection)
        analysis = workspace.cache.get_or_compute("plan", prepare, table.digest, selection)
    finally:
        # The controls also appear after an error, since another column may resolve it.
        default = analysis and (analysis.dataset.selection.scores or ())[0]
        bind_choice("score", default, st.selectbox, "Score", table.columns)
    return analysis


def build_panel(plan: ReviewPlan) -> Tag:
    blocks = plan.build_blocks()
    titles = [block.text for block in blocks if isinstance(block, Heading)]
    widths, bands = (
        parts.build_table(block.header, block.format_rows(), block.title)
        for block in blocks
        if isinstance(block, Table)
    )
    notes = [parts.build_note(block) for block in blocks if isinstance(block, str)]
    return div(
        "tl-stack",
        parts.build_card(titles[0], widths, notes, aside=titles[1]),
        parts.build_card(titles[2], bands),
    )


controls, results = st.columns([1, 2], gap="medium")
with controls, st.container(border=True):
    analysis = select_scores()
    show_filters(analysis)
    model = analysis.model
    if (
        not analysis.model_scores.is_risk
        and analysis.model_scores.scale != "binary"
        and draft.problem
    ):
        bind_choice("reversed", False, st.toggle, "A lower score means positive")
    unit = analysis.dataset.selection.unit
    if analysis.flow.patients_used not in (None, analysis.flow.rows_used) and unit != "stay":
        names = {"row": "Rows", "patient": "Patients"}
        widget = partial(st.segmented_control, format_func=names.get, required=True)
        bind_choice("unit", unit, widget, "Sample", list(names))
    loaded = workspace.settings.thresholds.get(model) if table is workspace.table else None
    start = (loaded or analysis.threshold).value
    threshold = bind_choice(f"at-{model}", start, st.number_input, "Threshold", format="%g")
    goals = ["Number of charts", "Interval width"]
    goal = bind_choice("goal", goals[0], st.segmented_control, "Plan for", goals, required=True)
    budget = width = auroc = None
    if goal == goals[0]:
        budget = bind_choice(
            "budget", 300, st.number_input, "Charts to review", min_value=MIN_BUDGET, step=50
        )
    else:
        width = bind_choice(
            "width",
            0.2,
            translate_terms("Width in points, for recall and precision"),
            bind=partial(bind_percent_input, name="The width", unit=" points"),
            help="From the lower limit to the upper: 80% to 90% is 10 points.",
        )
    prevalence = bind_choice(
        "prevalence",
        None,
        "Expected prevalence (%)",
        bind=partial(bind_percent_input, name="The prevalence"),
        placeholder="The mean score" if analysis.model_scores.is_risk else "Required",
    )
    if not analysis.model_scores.is_risk:
        limits = {"min_value": 0.51, "max_value": 0.99, "step": 0.01}
        auroc = bind_choice("auroc", DEFAULT_AUROC, st.number_input, "Expected AUROC", **limits)
    showable = review_list.list_showable_columns(table, analysis)
    keep = bind_choice(
        f"keep-{model}-{unit}",
        review_list.list_identifier_columns(table, analysis),
        st.multiselect,
        "Columns that the reviewer sees",
        showable,
        placeholder="Row numbers",
        help="Add only what locates a chart. A flag or a risk group would reveal the score.",
    )
    seed = bind_choice("seed", 0, st.number_input, "Seed", min_value=0)

settings = replace(
    analysis.settings.with_threshold(model, Threshold(value=threshold)),
    methods=replace(workspace.settings.methods, seed=seed),
    practice=Practice(prevalence=prevalence),
    terms=workspace.settings.terms,
)
with results, show_input_errors():
    plan = ReviewPlan.from_analysis(
        table,
        replace(analysis, settings=settings),
        budget=budget,
        width=width,
        auroc=auroc,
        keep=keep,
    )
    for notice in plan.notices:
        st.warning(text.format_message(notice.text))
    # An error in a deferred download could not be shown, so the list is drawn now.
    frame = plan.draw_list()
    live.mount_panel("plan", live.pack_content(build_panel(plan)))
    with st.container(horizontal=True):
        for label, suffix in (("Review list for Excel", ".xlsx"), ("As CSV", ".csv")):
            st.download_button(
                label,
                partial(render_list, frame, suffix),
                f"review-list{suffix}",
                type="primary" if suffix == ".xlsx" else "secondary",
                on_click="ignore",
                icon=":material/download:",
            )
    st.caption(
        "The list is shuffled and shows no score. Enter Yes or No under Outcome, working from the "
        "top, and upload it under Data: it needs no other file or setting."
    )
