"""Sites: any metric by hospital, pooled, with what to expect at the next one. Also folds."""

import streamlit as st

from metrics.analyses.sites.summary import KINDS, Kind, list_kinds, list_metrics, split_by_kind
from metrics.core.registry import ALL_METRICS
from metrics.render.spreadsheet import to_csv
from metrics.terminology import translate_key
from metrics.views.fairness.by_group import MAX_GROUPS
from metrics.views.registry.sites import build_frame
from metrics.views.sites.panel import build_folds_panel, build_sites_panel
from pages.components.controls import bind_setting, show_download_button
from pages.components.page import Page

page = Page("Sites")
predictions = page.analysis.predictions
# With neither, `split_by_kind` raises the error that says how to choose a column.
kinds = list_kinds(predictions) or KINDS[:1]


def select_metric() -> str:
    names = list(dict.fromkeys(["recall", "auroc", *list_metrics(predictions)]))
    saved = page.settings.views.site_metric
    name: str = bind_setting(
        page.workspace,
        "views.site_metric",
        st.selectbox,
        "Metric",
        names,
        format_func=lambda metric: ALL_METRICS[metric].label,
        value=saved if saved in names else "recall",
        width=260,
    )
    return name


def select_kind() -> Kind:
    if len(kinds) == 1:
        return kinds[0]
    return st.selectbox("By", kinds, format_func=str.capitalize, key="site-kind", width=120)


def select_rows(kind: Kind) -> slice:
    """Return the rows to draw. Each costs seven values at every slider stop."""
    count, start = len(split_by_kind(predictions, kind).names), 0
    if count > MAX_GROUPS:
        start = st.selectbox(
            "Showing",
            range(0, count, MAX_GROUPS),
            format_func=lambda first: f"{first + 1} to {min(first + MAX_GROUPS, count)} of {count}",
            help=f"The summary uses every {kind}.",
            width=200,
        )
    return slice(start, start + MAX_GROUPS)


page.show_slider()
with st.container(horizontal=True, vertical_alignment="bottom"):
    name, kind = select_metric(), select_kind()
    rows = select_rows(kind)
build_panel = build_sites_panel if kind == "site" else build_folds_panel
page.show_live_panel(
    "sites",
    lambda: build_panel(predictions, name, page.methods, page.stops, rows),
    name,
    kind,
    rows,
)
show_download_button(
    f"Download every metric by {kind}",
    lambda: to_csv(build_frame(page.analysis, kind).rename(columns=translate_key)),
    f"{kind}s.csv",
    help="For the analyst: nothing is withheld. The Report page has a version to share.",
)
