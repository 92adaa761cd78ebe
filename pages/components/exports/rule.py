"""Hand over: the decision rule as files for an engineer."""

from functools import partial

import streamlit as st

from metrics.render.rule.document import SUFFIXES, build_rules, render_rule
from metrics.views.decision_rule import describe_limits, describe_steps
from metrics.views.elements import parts
from metrics.views.elements.markup import div, tag

from ..controls import show_download_button
from ..page import Page

_LABELS = {"sql": "SQL", "python": "Python", "json": "JSON"}


def show_rule(page: Page) -> None:
    render = partial(render_rule, page.analysis, columns=page.workspace.table.columns)
    rules = {rule.outcome: rule for rule in build_rules(page.analysis)}
    scope = f"each of the {len(rules)} outcomes" if len(rules) > 1 else "the model in view"
    with st.container(horizontal=True, vertical_alignment="center"):
        for language, label in _LABELS.items():
            file_name = f"decision_rule{SUFFIXES[language]}"
            show_download_button(label, partial(render, language), file_name)
        st.caption(f"The rule for {scope}, with synthetic test cases on both sides of it.")
    rule = rules[page.analysis.outcome]
    cards = [
        parts.build_card(title, [tag("p", "", sentence) for sentence in sentences])
        for title, sentences in (
            ("What the rule does", list(describe_steps(rule))),
            ("What it leaves to you", list(describe_limits(rule))),
        )
        if sentences
    ]
    page.show_panel("rule", div("tl-grid", cards))
    with st.expander("The SQL"):
        st.code(render("sql"), "sql", height=420)
