"""The Where it fails page, and the list on the Cases page."""

import pandas as pd
import streamlit as st

from metrics.analyses.slices.covariates import has_covariates
from metrics.settings import Selection, Settings, Threshold
from tests.support.app import run_page
from tests.support.slices import analyse_table, make_failing_table

SETTINGS = Settings(
    selection=Selection(label="y", positive="1", scores=("s",)),
    thresholds={"s": Threshold(value=0.5)},
)


def test_the_page_needs_a_column_to_search():
    frame = make_failing_table()[:200]
    bare = frame[["y", "s"]].assign(patient_id=frame.index, note=frame.index.astype(str) + " seen")

    assert has_covariates(analyse_table(frame).analysis.dataset)
    assert not has_covariates(analyse_table(bare).analysis.dataset)


def test_a_slice_opens_its_cases_until_it_is_closed(monkeypatch):
    monkeypatch.setattr(st, "switch_page", lambda page: None)
    frame = make_failing_table()
    app = run_page("where_it_fails", frame, SETTINGS).button("open-slice-0").click().run()

    cases = run_page("cases", frame, SETTINGS, **{"open-slice": app.session_state["open-slice"]})

    assert set(cases.dataframe[0].value["admissions"]) == {0}
    next(button for button in cases.button if button.label == "List all cases").click().run()
    assert set(cases.dataframe[0].value["admissions"]) > {0}


def test_cases_has_numbers_as_numbers_and_a_long_note_in_full(tmp_path):
    note = "**Chest pain** for two days.\n" + "No fever. " * 30 + "Discharged."
    columns = {
        "stay": ["9", "10", "NA"],
        "zip": ["01234", "10001", "9"],
        "note": [note, "", "Well"],
    }
    frame = pd.DataFrame({"y": [1, 1, 1], "s": [0.1, 0.2, 0.3]} | columns)
    frame.to_csv(path := tmp_path / "notes.csv", index=False)

    app = run_page("cases", path, SETTINGS)

    rows = app.dataframe[0].value
    assert rows["stay"].dropna().sort_values().tolist() == [9, 10]
    assert rows["zip"].tolist() == columns["zip"]
    assert [each.value for each in app.text] == [note]


def test_a_column_can_be_excluded_from_the_search():
    app = run_page("where_it_fails", make_failing_table(), SETTINGS)

    app.multiselect[0].select("admissions").run()

    assert any("No slice was confirmed" in each.value for each in app.info)
    assert app.multiselect[0].value == ["admissions"]
