"""The Report page, without a browser."""

from dataclasses import replace

from metrics.api.saved import document
from metrics.render import exports, model_card, report
from metrics.settings import Selection, Settings
from tests.support.app import run_page
from tests.support.exports import make_frame


def test_with_many_rows_nothing_is_made_until_it_is_asked_for(monkeypatch):
    calls = []
    for module, name in (
        (report, "render_report"),
        (model_card, "render_model_card"),
        (exports, "build_tables"),
        (document, "dumps"),
    ):
        monkeypatch.setattr(module, name, lambda _, module=module: calls.append(module) or "<p>")

    app = run_page("report", make_frame(100_001))
    assert len(app.get("download_button")) == 6
    assert calls == []

    app.toggle(key="preview").set_value(True).run()
    assert calls == [report]


def read_markdown(app):
    return "\n".join(element.value for element in app.markdown)


def test_banner_does_not_call_a_three_person_cohort_safe_to_attach():
    text = read_markdown(run_page("report", make_frame(3), **{"report-tab": "Charts"}))
    assert "Safe to attach" not in text
    assert "fewer than 10 people" in text


def test_banner_confirms_a_guessed_group():
    app = run_page(
        "report",
        make_frame(),
        Settings(selection=Selection(groups=("site",))),
        **{"report-tab": "Tables"},
    )
    workspace = app.session_state.workspace
    selection = replace(workspace.dataset.selection, unconfirmed_groups=("site",))
    workspace.dataset = replace(workspace.dataset, selection=selection)
    assert "Flags by site" not in app.run().selectbox(key="table").options

    app.button(key="confirm-group-site").click().run()

    assert "Flags by site" in app.selectbox(key="table").options
    assert "guessed" not in read_markdown(app)


def test_the_banner_says_when_sums_of_weights_are_withheld():
    frame = make_frame(400)
    frame["w"] = 1 + frame.index % 70
    settings = Settings(selection=Selection(label="y", scores=("score",), weight="w"))

    text = " ".join(block.value for block in run_page("report", frame, settings).markdown)

    assert "share one of the sampling weights" in text
    assert "Safe to attach" not in text
