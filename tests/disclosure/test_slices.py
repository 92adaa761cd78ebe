"""Slices in exports: small cells, differencing and quoted values."""

import numpy as np
import pytest

from metrics.views.registry import get_export_data
from metrics.views.registry.slices import VIEWS
from tests.support.audit import audit_export
from tests.support.slices import add_predictions, analyse_table, make_covariates, make_failing_table


def get_exported_slices(frame, **options):
    """Return the exported slices, and all of their section's content as text."""
    data = get_export_data(analyse_table(frame, **options).analysis)
    return data.view_data["slices"].slices, repr(VIEWS[1].build_export_blocks(data))


def test_a_large_slice_is_exported_without_its_halves_and_passes_the_audit():
    frame = make_failing_table()[:900].drop(columns="seen")

    (actual,), text = get_exported_slices(frame)

    assert actual.figures.size == (frame["admissions"] == 0).sum()
    assert actual.figures.held_out is None
    assert "may overstate" in text
    assert audit_export(frame, analyse_table(frame).analysis) == []


@pytest.mark.parametrize(("difference", "is_shown"), [(0, True), (3, False), (150, True)])
@pytest.mark.parametrize("other", ["group", "period", "site", "grid"])
def test_a_slice_within_a_few_people_of_another_table_has_no_figures(other, difference, is_shown):
    frame = make_failing_table()[["admissions", "y", "s"]]
    is_inside = frame["admissions"] == 0
    is_inside[frame.index[is_inside][:difference]] = False
    options = {"no_groups": True}
    if other == "grid":
        # Among the cleared, the slice is then the scores below a stop.
        low_scores = np.where(is_inside, 0.2, 0.45) - frame["s"] / 10
        frame["s"] = np.where(frame["s"] < 0.5, low_scores, frame["s"])
    elif other == "period":
        frame["when"] = np.where(is_inside, "2023-06-01", "2024-06-01")
        options |= {"time": "when", "period": "year"}
    else:
        frame["zone"] = np.where(is_inside, "North", "South")
        options = {other: "zone"} | (options if other == "site" else {})
    # Errors in the few people who differ make "admissions" the stronger description.
    if not is_shown:
        frame.loc[(frame["admissions"] == 0) & ~is_inside & (frame["s"] < 0.5), "y"] = 1

    (actual, *_), _ = get_exported_slices(frame, **options)

    assert actual.conditions[0].column == "admissions" or not difference
    assert (actual.figures is not None) == is_shown


def test_a_slice_with_a_small_cell_is_named_without_figures():
    frame = make_failing_table()
    found = frame.query("admissions == 0 and y == 1 and s >= 0.5").index
    frame.loc[found[4:], "s"] -= 0.5

    (actual,), text = get_exported_slices(frame)

    assert actual.figures is None
    assert "Where admissions is 0, recall is clearly lower" in text
    assert "%" not in text


@pytest.mark.parametrize(
    ("options", "is_quoted"),
    [({}, False), ({"group": "doctor"}, True), ({"full_detail": True}, True)],
)
def test_text_is_quoted_only_from_a_confirmed_group(options, is_quoted):
    frame = make_covariates()[["sex"]]
    frame["doctor"] = np.array(["Dr Okafor", "Dr Lind", "Dr Baptiste"])[frame.index % 3]
    frame = add_predictions(frame, misses=frame["doctor"] == "Dr Okafor")

    slices, text = get_exported_slices(frame, **options)

    assert "doctor" in text
    assert ("Okafor" in text + repr(slices)) == is_quoted


def test_a_bound_is_not_an_individuals_value():
    frame = make_covariates()[["sodium"]]
    frame = add_predictions(frame, misses=frame["sodium"] > 143.21)

    (actual,), _ = get_exported_slices(frame)

    assert actual.conditions[0].at_least == pytest.approx(143.21, abs=0.5)
    assert not frame["sodium"].eq(actual.conditions[0].at_least).any()
