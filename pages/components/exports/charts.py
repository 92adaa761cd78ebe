"""Any chart, as SVG or PNG."""

from functools import partial

import streamlit as st

from metrics.render import exports
from metrics.views.elements.parts import build_chart_card

from ..controls import bind_session_value, show_download_button
from ..page import Page


def show_charts(page: Page) -> None:
    plots = exports.build_plots(page.analysis)
    if not plots:
        st.info("There are too few people to export any chart.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = bind_session_value(
            st.selectbox,
            "Chart",
            list(plots),
            format_func=lambda key: plots[key].title,
            key="chart",
            default=next(iter(plots)),
            width=340,
        )
        for kind in ("svg", "png"):
            render = partial(plots[key].render_image, kind)
            show_download_button(kind.upper(), render, f"{key}.{kind}")
    page.show_panel("chart", build_chart_card(plots[key]))
