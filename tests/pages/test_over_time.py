from metrics.settings import Monitoring, Selection, Settings
from tests.support.app import run_page
from tests.support.periods import make_year


def get_options(app):
    assert not app.exception
    return app.session_state.workspace.settings.monitoring


def test_the_controls_change_the_saved_options():
    app = run_page("over_time", make_year(50))

    app.selectbox(key="baseline-last-month").set_value(5).run()
    app.number_input(key="outcome-delay").set_value(30.0).run()
    app.selectbox(key="period").set_value("quarter").run()

    expected = Monitoring(period="quarter", baseline="2024-01-01..2024-06-30", outcome_delay=30)
    assert get_options(app) == expected


def test_a_baseline_outside_the_data_can_be_reset():
    app = run_page("over_time", make_year(50), Settings(monitoring=Monitoring(baseline="2019")))
    assert "has no rows" in app.error[0].value

    app.button[-1].click().run()

    assert get_options(app) == Monitoring()


def test_scores_alone_are_shown():
    settings = Settings(selection=Selection(label=""))

    assert not run_page("over_time", make_year(50).drop(columns="y"), settings).error
