"""A page with a predicate is listed, and opens, only while the data supports it."""

from streamlit.testing.v1 import AppTest


def run_app():
    from unittest import mock

    import streamlit as st

    from pages.runtime.navigation import Entry, run_navigation

    def has_high_level(analysis):
        return analysis.methods.level > 0.95

    entries = [
        Entry("glossary", "Glossary", "menu_book"),
        Entry("data", "Data", "upload_file", is_supported=has_high_level),
    ]
    with mock.patch("streamlit.navigation", wraps=st.navigation) as navigation:
        run_navigation({"": entries})
    pages = navigation.call_args.args[0][""]
    st.session_state.listed = [page.title for page in pages if page.visibility == "visible"]


def test_the_predicate_decides_whether_a_page_is_listed():
    app = AppTest.from_function(run_app, default_timeout=60).run()
    assert not app.exception
    assert app.session_state.listed == ["Glossary"]

    app.session_state.workspace.update_section("methods", level=0.99)

    assert app.run().session_state.listed == ["Glossary", "Data"]
