"""The Data page, driven through its widgets without a browser."""

import io
from dataclasses import replace

import pandas as pd
import pytest

from metrics.api.saved import document
from metrics.dataset.analysis import Analysis
from metrics.io import prepare, read_table
from metrics.settings import Pin, Selection, Settings, Threshold
from pages.runtime import startup
from tests.support.app import UNCONDITIONAL_PAGES, run_page

SMALL = "id,y,score\n1,1,0.9\n2,1,0.5\n3,1,0.3\n4,0,0.6\n5,0,0.2\n6,0,0.1\n"
PREDICTIONS = "Predictions: one row"
LOCKED = Threshold(value=0.25, locked=True)


class DataPage:
    def __init__(self):
        self.app = run_page("data", pd.DataFrame({"y": [1, 0], "risk": [0.8, 0.1]}))
        # AppTest does not send the state of tabs and sections back, as a browser does.
        self.open_state = {}

    @property
    def workspace(self):
        return self.app.session_state.workspace

    @property
    def messages(self):
        app = self.app
        elements = [*app.success, *app.info, *app.warning, *app.error, *app.markdown, *app.toast]
        return " ".join(element.value for element in elements).replace("\\", "")

    def run(self):
        for key, value in self.open_state.items():
            self.app.session_state[key] = value
        assert [error.value for error in self.app.run().exception] == []
        return self

    def find(self, kind, label):
        widgets = getattr(self.app, kind)
        matches = [widget for widget in widgets if label in widget.label.replace("\\", "")]
        assert matches, [widget.label for widget in widgets]
        return matches[0]

    def open_section(self, title):
        self.open_state |= {f"{title}-False": True}
        return self.run()

    def upload(self, files, tab="Upload"):
        self.open_state["source"] = tab
        uploads = [
            (name, content.encode() if isinstance(content, str) else content, "text/plain")
            for name, content in files.items()
        ]
        self.run().app.file_uploader[0].set_value(uploads if tab == "Upload" else uploads[0])
        return self.run()

    def set_value(self, kind, label, value):
        self.find(kind, label).set_value(value)
        return self.run()

    def click(self, label):
        self.find("button", label).click()
        return self.run()

    def get_counts(self):
        counts = self.workspace.analysis.compute_counts()
        return tuple(int(getattr(counts, cell)) for cell in ("tp", "fp", "tn", "fn"))


@pytest.fixture
def page():
    return DataPage()


def save_analysis(text):
    dataset = prepare(read_table(text.encode()), Selection())
    settings = Settings(thresholds=dict.fromkeys(dataset.models, LOCKED))
    return {"analysis.json": document.dumps(Analysis(dataset, settings))}


def make_workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as book:
        for name, columns in sheets.items():
            pd.DataFrame(columns).to_excel(book, sheet_name=name, index=False)
    return {"audit.xlsx": content.getvalue()}


@pytest.mark.parametrize("score", ["score", "risk"], ids=["does not fit", "fits the loaded data"])
@pytest.mark.parametrize("is_analysis_first", [True, False])
def test_a_saved_analysis_and_its_data_load_in_either_order(page, score, is_analysis_first):
    text = SMALL.replace("score", score)
    steps = [({"mine.csv": text}, "Upload"), (save_analysis(text), "Open a saved analysis")]

    for files, tab in reversed(steps) if is_analysis_first else steps:
        page.upload(files, tab)

    threshold = page.workspace.analysis.threshold
    assert (threshold.value, threshold.locked) == (0.25, True)
    assert page.get_counts() == (3, 1, 2, 0)


def test_a_saved_analysis_outlives_a_wrong_upload(page):
    page.upload(save_analysis(SMALL), "Open a saved analysis")

    page.upload({"wrong.csv": "a,b\n1,x\n0,y\n"}).upload({"mine.csv": SMALL})

    assert page.workspace.analysis.threshold.locked


def test_closing_the_analysis_loads_data_that_it_does_not_fit(page):
    page.upload(save_analysis(SMALL), "Open a saved analysis")
    page.upload({"other.csv": "outcome,prob\n1,0.7\n0,0.3\n"})
    assert page.workspace.dataset.name != "other.csv"

    page.click("Close the analysis")

    assert page.workspace.dataset.name == "other.csv"
    assert not page.workspace.analysis.threshold.locked


def test_adding_models_with_the_same_column_name_keeps_the_threshold(page):
    page.upload({"old.csv": SMALL})
    pins = (Pin(name="Low", model="score", value=0.1),)
    page.workspace.update_settings(thresholds={"score": LOCKED}, pins=pins)

    for name in ("new.csv", "newer.csv"):
        page.upload({name: "id,score\n1,.8\n2,.7\n3,.6\n4,.1\n5,.2\n6,.3\n"}, "Add a model")

    analysis = page.workspace.analysis
    assert list(analysis.dataset.models) == ["score (old)", "score (new)", "score (newer)"]
    assert (analysis.threshold.value, analysis.threshold.locked) == (0.25, True)
    assert analysis.settings.pins == (replace(pins[0], model="score (old)"),)


def test_files_without_an_identifier_join_by_row_order_after_one_question(page):
    page.upload({"truth.csv": "y\n1\n0\n1\n", "model.csv": "score\n0.9\n0.2\n0.4\n"})

    assert page.click("same order").get_counts() == (1, 0, 1, 1)
    assert page.workspace.settings.selection.join_by_order


@pytest.mark.parametrize(("april_scale", "is_kept"), [(1, True), (100, False)])
def test_changing_sheet_keeps_corrections_and_only_a_threshold_that_fits(
    page, april_scale, is_kept
):
    march = {"y": [1, 0, 1, 0], "score": [0.9, 0.2, 0.6, 0.4], "sex": list("ffmm")}
    april = march | {"score": [score * april_scale for score in march["score"]]}
    page.upload(make_workbook(March=march, April=april))
    page.set_value("multiselect", "Groups", []).workspace.move_threshold(0.3)

    page.set_value("selectbox", "Sheet", "April")

    selection = page.workspace.settings.selection
    assert (selection.sheet, selection.groups) == ("April", ())
    assert (page.workspace.analysis.threshold.value == 0.3) == is_kept
    assert ("was reset" in page.messages) != is_kept


def test_a_correction_that_does_not_fit_the_next_sheet_is_named(page):
    march = {"y": [1, 0], "score": [0.9, 0.2]}
    page.upload(make_workbook(March=march | {"ward": ["a", "b"]}, April=march))
    page.set_value("multiselect", "Groups", []).set_value("multiselect", "Groups", ["ward"])

    page.set_value("selectbox", "Sheet", "April")

    assert page.workspace.settings.selection.sheet == "April"
    assert 'has no column "ward"' in page.messages


@pytest.mark.parametrize("sheet", ["Notes", "Empty", None])
def test_going_back_keeps_the_sheet_picker(page, sheet):
    march = {"y": [1, 0], "score": [0.9, 0.2]}
    page.upload(make_workbook(March=march, Notes={"note": ["a"], "by": ["b"]}, Empty={}))
    if sheet:
        page.set_value("selectbox", "Sheet", sheet)
    else:
        page.upload({"bad.csv": "y,ward\n1,north\n0,south\n"})

    page.click("Go back to it")

    assert page.find("selectbox", "Sheet").value == "March"


def test_a_workbook_from_the_command_line_offers_its_sheets(tmp_path, monkeypatch):
    march = {"y": [1, 0], "score": [0.9, 0.2]}
    path = tmp_path / "audit.xlsx"
    path.write_bytes(make_workbook(March=march, April=march)[path.name])
    for name, value in list(vars(startup).items()):
        # Registers each module global for restoration, because preloading rebinds some.
        monkeypatch.setattr(startup, name, value)
    startup.preload_data([str(path)], {}, None)

    app = run_page("data").selectbox(key="sheet").set_value("April").run()

    assert app.session_state.workspace.table.sheet == "April"


def test_the_encoding_can_be_set_when_the_first_read_fails(page):
    page.upload({"mine.csv": "y,score,site\n1,.9,東京\n0,.1,ー　、\n".encode("cp932")})
    assert page.workspace.dataset.name != "mine.csv"

    page.set_value("selectbox", "Encoding", "cp932")

    assert "東京" in page.workspace.table.count_levels("site")
    assert page.workspace.settings.selection.encoding == "cp932"


def test_the_header_row_can_be_corrected_after_a_wrong_one(page):
    page.upload({"mine.csv": SMALL}).open_section("How to read the file")

    page.set_value("number_input", "Row of the column names", 40)
    assert page.app.error
    page.set_value("number_input", "Row of the column names", 1)

    assert "mine.csv is ready" in page.messages


def test_a_comparison_filter_is_added_asked_about_and_removed(page):
    rows = [f"{i % 2},0.{i},2024-0{i}-15" for i in range(1, 9)]
    page.upload({"mine.csv": "\n".join(["y,score,seen", *rows])}).open_section("Filter to a cohort")
    page.set_value("selectbox", "Filter on", "seen").set_value("selectbox", "Comparison", ">=")

    page.find("text_input", "Value").set_value("soon")
    assert "both be dates" in page.click("Add the filter").messages
    page.find("text_input", "Value").set_value("02/06/2024")
    page.click("Add the filter").click("2 June 2024")
    assert page.workspace.analysis.flow.rows_used == 3

    assert page.click("seen ≥").workspace.analysis.flow.rows_used == 8


@pytest.mark.parametrize("name", UNCONDITIONAL_PAGES)
def test_every_page_names_the_filter_and_shows_data_warnings_once(name):
    frame = pd.DataFrame({"y": [1, 0, 1, 0], "score": [0.9, 0.2, 0.6, 0.4], "site": list("aabb")})

    app = run_page(name, frame, Settings(selection=Selection(filters={"site": ("a",)})))

    assert "site is a" in app.markdown[0].value
    assert sum("estimates are uncertain" in item.value for item in app.warning) == 1


def test_an_ambiguous_file_is_one_question_with_a_button_for_each_reading(page):
    page.upload({"two.csv": "event,relapsed,score\n1,0,.9\n1,1,.8\n0,1,.3\n0,0,.2\n0,1,.6\n"})
    buttons = [button for button in page.app.button if (button.key or "").startswith("reading-")]
    assert len(buttons) == 2
    assert "--label" not in page.messages

    page.click('"relapsed"')

    assert page.get_counts() == (2, 1, 1, 1)


def test_each_outcome_value_can_be_positive_negative_or_excluded(page):
    rows = ["Yes,.9", "Y,.8", "No,.2", "N,.6", "Unknown,.7", "Unknown,.1"]
    page.upload({"mine.csv": "\n".join(["outcome,score", *rows])})
    assert page.get_counts() == (2, 1, 1, 0)

    assert page.set_value("button_group", "Unknown", "positive").get_counts() == (3, 1, 1, 1)
    assert page.set_value("button_group", "Unknown", "negative").get_counts() == (2, 2, 2, 0)
    assert page.set_value("button_group", "Yes", "excluded").get_counts() == (1, 2, 2, 0)


def test_one_click_turns_logits_into_probabilities_and_flags_the_same_rows(page):
    page.upload({"mine.csv": "y,logit\n1,2.5\n1,0.4\n1,-1.5\n0,1.2\n0,-0.7\n0,-3.1\n"})
    page.workspace.move_threshold(-1.0)

    page.click("into probabilities")

    assert page.workspace.analysis.predictions.scale == "probability"
    assert page.workspace.analysis.threshold.value == pytest.approx(0.268941, abs=1e-6)
    assert page.get_counts() == (2, 2, 1, 1)


def test_a_missing_value_code_excludes_its_rows(page):
    page.upload({"mine.csv": "y,score\n1,140\n1,99\n0,99\n0,20\n"})

    page.open_section("Missing-value codes").set_value("multiselect", "mean missing", ["99"])

    assert page.workspace.analysis.flow.rows_used == 2


def test_the_model_column_can_be_declined_and_chosen_again(page):
    rows = [f"{name},{row}" for name in ("forest", "linear") for row in SMALL.splitlines()[1:]]
    page.upload({"mine.csv": "\n".join(["model,id,y,score", *rows])})

    page.set_value("selectbox", "Model name", "").open_section("More column roles")
    assert list(page.workspace.dataset.models) == ["score"]
    page.set_value("selectbox", "Model name", "model")
    assert list(page.workspace.dataset.models) == ["forest", "linear"]


def test_only_a_click_confirms_a_group_that_was_inferred_from_values(page):
    rows = [f"{i % 2},{i / 41},{'abc'[i % 3]},{'vwxyz'[i % 5]}" for i in range(40)]
    page.upload({"mine.csv": "\n".join(["y,score,colour,shape", *rows])})

    page.set_value("multiselect", "Groups", ["colour"])
    assert page.workspace.settings.selection.unconfirmed_groups == ("colour",)
    selection = page.click('Confirm "colour"').workspace.settings.selection

    assert (selection.groups, selection.unconfirmed_groups) == (("colour",), ())


def test_a_two_column_file_has_a_simple_screen(page):
    app = page.upload({"mine.csv": "y,score\n1,0.9\n0,0.2\n"}).app

    labels = [widget.label for widget in (*app.selectbox, *app.multiselect)]

    assert labels == ["Outcome", "Positive class", "Scores"]
