"""Threshold Lab: navigation and page configuration. Start it with `streamlit run app.py`."""

import streamlit as st

from pages.components.controls import show_input_errors
from pages.components.loading.planning import can_plan_review
from pages.runtime import server
from pages.runtime.navigation import PAGES_DIRECTORY, Entry, run_navigation
from pages.runtime.warm_up import wait_for_warm_up
lazy from metrics.analyses.periods.timeline import can_monitor
lazy from metrics.analyses.sites.summary import list_kinds
lazy from metrics.analyses.slices.covariates import has_covariates
lazy from metrics.dataset.analysis import Analysis


def _has_periods(analysis: Analysis) -> bool:
    return can_monitor(analysis.dataset, analysis.settings.monitoring)


def _has_scores(analysis: Analysis) -> bool:
    return any(model.scale != "binary" for model in analysis.dataset.models.values())


def _has_comparison(analysis: Analysis) -> bool:
    return len(analysis.dataset.models) > 1 or bool(analysis.settings.costs)


_SCORES = "Needs scores, not a yes/no prediction."
NAVIGATION = {
    "": [
        Entry("explore", "Explore", "tune"),
        Entry(
            "outcomes",
            "Outcomes",
            "list_alt",
            lambda a: bool(a.dataset.outcomes),
            requirement="Needs several outcomes, each with its score.",
        ),
        Entry("data", "Data", "upload_file", needs_outcomes=False),
        Entry(
            "plan_review",
            "Plan the review",
            "checklist",
            can_plan_review,
            needs_outcomes=False,
            requirement="Chooses the charts to review, for scores without outcomes.",
        ),
    ],
    "Understand": [
        Entry("curves", "Curves", "show_chart", is_relevant=_has_scores, requirement=_SCORES),
        Entry(
            "calibration", "Calibration", "straighten", is_relevant=_has_scores, requirement=_SCORES
        ),
        Entry(
            "cases",
            "Cases",
            "table_rows",
            is_relevant=lambda a: not a.dataset.engine,
            requirement="Needs rows in memory, not counts from an engine.",
        ),
    ],
    "Decide": [
        Entry(
            "alerts",
            "Alerts",
            "notifications_active",
            lambda a: a.predictions.stays is not None,
            requirement="Needs repeated scores with their times, and the time of each event.",
        ),
        Entry("choose", "Choose", "target", is_relevant=_has_scores, requirement=_SCORES),
        Entry("in_practice", "In practice", "stethoscope"),
    ],
    "Check": [
        Entry(
            "fairness",
            "Fairness",
            "balance",
            is_relevant=lambda a: a.attribute is not None,
            requirement="Needs a group column, such as sex or age.",
        ),
        Entry(
            "where_it_fails",
            "Where it fails",
            "troubleshoot",
            lambda a: has_covariates(a.dataset),
            requirement="Needs other columns to search, such as age or ward.",
        ),
        Entry(
            "sites",
            "Sites",
            "domain",
            lambda a: bool(list_kinds(a.model_scores)),
            requirement="Needs a site or fold column.",
        ),
        Entry(
            "compare",
            "Compare",
            "compare_arrows",
            is_relevant=_has_comparison,
            requirement="Needs a second model. It also takes a run's time and energy.",
        ),
        Entry(
            "over_time",
            "Over time",
            "timeline",
            _has_periods,
            needs_outcomes=False,
            requirement="Needs a date column.",
        ),
    ],
    "Share": [
        Entry("present", "Present", "co_present"),
        Entry("report", "Report", "description"),
        Entry("glossary", "Glossary", "menu_book"),
    ],
}


def main() -> None:
    wait_for_warm_up()
    icon, logo = (str(PAGES_DIRECTORY / "components" / name) for name in ("icon.svg", "logo.svg"))
    st.set_page_config("Threshold Lab", icon, layout="wide", initial_sidebar_state=200)
    st.logo(logo, icon_image=icon, size="large")
    with show_input_errors():
        run_navigation(NAVIGATION)


app = st.App(main, middleware=server.MIDDLEWARE, lifespan=server.lifespan)

if __name__ == "__main__":
    main()
