"""Number inputs: emptied ones, and errors in the unit that was typed."""

import pytest
from streamlit.testing.v1 import AppTest


def draw_controls():
    import streamlit as st

    from pages.components import compare_costs, fairness_controls, local_setting
    from pages.runtime import session
    from pages.runtime.panels import Panels

    workspace = session.get_workspace()
    st.session_state.tolerances = True
    compare_costs.show_factor_control(workspace)
    fairness_controls.show_tolerance_controls(workspace)
    local_setting.show_prevalence_input(Panels(workspace))


@pytest.fixture
def app():
    return AppTest.from_function(draw_controls, default_timeout=120).run()


def test_emptying_the_co2e_factor_keeps_it(app):
    app.number_input("co2e-factor").set_value(0.4).run()
    app.number_input("co2e-factor").set_value(None).run()
    assert app.session_state.workspace.settings.co2e_per_kwh == 0.4
    assert app.number_input("co2e-factor").value == 0.4
    # The browser sends the default for an emptied input.
    assert not app.number_input("co2e-factor").proto.HasField("default")


def test_emptying_the_prevalence_unsets_it(app):
    app.number_input("prevalence").set_value(7.0).run()
    assert app.session_state.workspace.settings.practice.prevalence == 0.07
    app.number_input("prevalence").set_value(None).run()
    assert app.session_state.workspace.settings.practice.prevalence is None


@pytest.mark.parametrize(
    ("key", "typed", "expected"),
    [
        ("prevalence", 100.0, "above 0% and below 100%; got 100%"),
        ("tolerance-equal_opportunity", 0.0, "above 0 points and below 100 points; got 0 points"),
    ],
)
def test_range_errors_use_the_unit_of_the_input(app, key, typed, expected):
    settings = app.session_state.workspace.settings
    app.number_input(key).set_value(typed).run()
    assert expected in app.toast[0].value.replace("\\", "")
    assert app.session_state.workspace.settings == settings
