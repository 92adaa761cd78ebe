"""Preparing a second file to test a threshold on."""

from dataclasses import replace

import pytest

from metrics.api.provenance.overlap import measure_overlap
from metrics.api.provenance.retest import prepare_test_data
from metrics.dataset.analysis import Analysis
from metrics.io import prepare, read_table
from metrics.settings import Settings, Threshold
from tests.support.analyses import compute_retest
from tests.support.builders import make_selection, make_visits_frame


@pytest.fixture
def visits():
    return make_visits_frame()


def test_a_second_file_is_read_as_the_first_was(visits):
    selection = make_selection(id="patient", lower_is_positive=True, filters={"part": ("develop",)})
    settings = Settings(thresholds={"s": Threshold(value=0.5)})
    analysis = Analysis(prepare(read_table(visits), selection), settings)
    table = read_table(visits.tail(100))

    actual = compute_retest(analysis, prepare_test_data(analysis, read_table(visits), table))

    new = visits.tail(100)
    assert actual.new.counts["tp"] == ((new.s <= 0.5) & (new.y == 1)).sum()
    assert "repeated patients" in actual.new.estimates["recall"].method


@pytest.mark.parametrize("unit", ["row", "patient"])
def test_identifiers_in_both_files_are_counted_among_the_rows_used(visits, unit):
    first, second = read_table(visits), read_table(visits.tail(120).to_csv().encode())
    selection = make_selection(id="patient", unit=unit)
    develop = prepare(first, replace(selection, filters={"part": ("develop",)}))

    overlap = measure_overlap((first, develop), (second, prepare(second, selection)), ("s", "s"))

    assert overlap.shared_count == len(set(visits.patient[:300]) & set(visits.patient.tail(120)))
