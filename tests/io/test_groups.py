import numpy as np
import pandas as pd
import pytest

from metrics.analyses.grouped import find_group
from metrics.core.cohort import MISSING_GROUP
from metrics.errors import InputError
from tests.support.datasets import get_notice_text, load_dataset


def make_csv(name, values):
    return "\n".join([f"label,score,{name}", *(f"{i % 2},.5,{v}" for i, v in enumerate(values))])


def get_group_sizes(dataset):
    (group,) = dataset.cohort.groups.values()
    return list(zip(group.names, np.bincount(group.codes).tolist(), strict=True))


def test_blank_is_a_visible_group_and_comes_last():
    assert get_group_sizes(load_dataset(make_csv("group", [*"aaaabb", ""]))) == [
        ("a", 4),
        ("b", 2),
        (MISSING_GROUP, 1),
    ]


def test_groups_that_look_like_markers_or_numbers_are_kept_as_typed():
    values = ["01", "1", "NA", "None", "null"]

    assert get_group_sizes(load_dataset(make_csv("region", values))) == [
        (value, 1) for value in values
    ]


def test_variants_are_one_group_under_the_commonest_spelling():
    values = ["são  paulo ", "São Paulo", "Sa\u0303o Paulo", "São Paulo", "SÃO\u00a0PAULO", "Sao"]

    assert get_group_sizes(load_dataset(make_csv("site", values))) == [("Sao", 1), ("São Paulo", 5)]


def test_typed_columns_name_their_groups_as_a_text_file_would():
    frame = pd.DataFrame({"label": [0, 1, 0, 1], "score": 0.5, "site": [10.0, 2.0, None, 2.0]})

    assert get_group_sizes(load_dataset(frame)) == [("2", 2), ("10", 1), (MISSING_GROUP, 1)]


def test_age_is_banded_and_its_text_stays_visible():
    assert get_group_sizes(
        load_dataset(make_csv("age", [18, 39, 40, 59, 60, 79, "Unknown", "", "NA"]))
    ) == [
        ("Under 40", 2),
        ("40 to 59", 2),
        ("60 and over", 2),
        ("Unknown", 1),
        (MISSING_GROUP, 2),
    ]


@pytest.mark.parametrize("oldest", ["90+", ">89", "> 89", "≥90", "90 or older", "Over 89 years"])
def test_capped_ages_are_in_the_outer_bands(oldest):
    dataset = load_dataset(make_csv("age", ["<1", 10, 30, 50, 70, 85, oldest, oldest, oldest]))

    assert get_group_sizes(dataset) == [
        ("Under 18", 2),
        ("18 to 39", 1),
        ("40 to 59", 1),
        ("60 to 79", 1),
        ("80 and over", 4),
    ]


def test_a_range_that_spans_an_edge_stays_a_group_of_its_own():
    text = make_csv("age", [50, 60, 70, 92, ">89"])

    assert get_group_sizes(load_dataset(text, bands={"age": (90,)})) == [
        ("Under 90", 3),
        ("90 and over", 2),
    ]
    assert get_group_sizes(load_dataset(text, bands={"age": (95,)})) == [
        ("Under 95", 4),
        (">89", 1),
    ]


def test_ages_that_are_all_ranges_are_categories():
    assert get_group_sizes(load_dataset(make_csv("age", ["40-49", "40-49", "90+"]))) == [
        ("40-49", 2),
        ("90+", 1),
    ]


@pytest.mark.parametrize("bands", [{}, {"age": ()}])
def test_impossible_ages_are_missing(bands):
    dataset = load_dataset(make_csv("age", [25, 25, 45, -1, 999, ""]), bands=bands)

    assert [size for _, size in get_group_sizes(dataset)] == [2, 1, 3]
    assert get_group_sizes(dataset)[-1][0] == MISSING_GROUP


def test_age_codes_are_reported_and_detection_can_be_turned_off():
    text = make_csv("age", [25, 45, 999])

    assert 'Read 999 in "age" as missing (1 row)' in get_notice_text(load_dataset(text), "read")
    assert get_group_sizes(load_dataset(text, missing_values=()))[-1] == ("80 and over", 1)


def test_declared_codes_are_missing_in_any_group():
    dataset = load_dataset(make_csv("site", [1, 2, 9, "UNK"]), missing_values=("9", "unk"))

    assert get_group_sizes(dataset) == [("1", 1), ("2", 1), (MISSING_GROUP, 2)]


@pytest.mark.parametrize("ages", [[-1.2, -0.4, 0.3, 2.5], [20, 50, 70, 300], [-1, 0, 1, 1]])
def test_standardised_and_shifted_ages_are_not_codes(ages):
    assert MISSING_GROUP not in dict(get_group_sizes(load_dataset(make_csv("age", ages))))


def test_edges_can_be_changed_or_removed():
    text = make_csv("age", [20, 64.5, 65])

    assert get_group_sizes(load_dataset(text, bands={"Age": (65, 30)})) == [
        ("Under 30", 1),
        ("30 to under 65", 1),
        ("65 and over", 1),
    ]
    assert get_group_sizes(load_dataset(text, bands={"age": ()})) == [
        ("20", 1),
        ("64.5", 1),
        ("65", 1),
    ]
    with pytest.raises(InputError, match="band edges"):
        load_dataset(text, bands={"age": (float("nan"),)})


def test_other_measurements_are_cut_near_their_quartiles_but_codes_are_not():
    assert [
        n for _, n in get_group_sizes(load_dataset(make_csv("bmi", range(101)), groups=("bmi",)))
    ] == [25, 25, 25, 26]
    assert len(get_group_sizes(load_dataset(make_csv("site", range(30))))) == 30


def test_filtered_rows_are_exclusions_and_are_not_checked():
    text = "label,score,site\n1,.9,A\n0,pending,B\n0,.1,a\n1,.4,\n"

    dataset = load_dataset(text, filters={"Site": ("a", MISSING_GROUP)})

    (exclusion,) = dataset.flows["score"].exclusions
    assert (exclusion.reason, exclusion.row_numbers.tolist()) == ("Outside the filter on site", [3])
    assert get_group_sizes(dataset) == [("A", 2), (MISSING_GROUP, 1)]
    with pytest.raises(InputError, match=r'No row has "C".*"A", "B"'):
        load_dataset(text, filters={"site": ("C",)})


def test_a_filter_takes_bands():
    dataset = load_dataset(make_csv("age", [20, 50, 70, 75]), filters={"age": ("60 and over",)})

    assert dataset.cohort.rows.tolist() == [2, 3]


def test_a_full_stop_after_a_word_makes_no_new_group():
    values = ["Male", "Male", "male.", "U.S.", "U.S.", "1.", "1"]

    assert dict(get_group_sizes(load_dataset(make_csv("site", values)))) == {
        "1": 1,
        "1.": 1,
        "Male": 3,
        "U.S.": 2,
    }


@pytest.mark.parametrize(("written", "spelling"), [("Male", "male."), ("Male.", "MALE")])
def test_a_filter_or_reference_may_use_any_spelling_of_a_group(written, spelling):
    text = make_csv("sex", [written, written, "Female"])

    assert len(load_dataset(text, filters={"sex": (spelling,)}).cohort) == 2
    assert find_group(load_dataset(text).cohort.groups["sex"].names, spelling) == 1


def test_outcomes_abbreviated_with_a_full_stop_need_no_positive_class_named():
    dataset = load_dataset("label,score\npos.,.9\nneg.,.1\nn.a.,.5\nPos,.8\npos.,.7")

    assert dataset.cohort.labels.tolist() == [True, False, True, True]


def test_ages_near_the_largest_float_do_not_overflow():
    assert (
        sum(size for _, size in get_group_sizes(load_dataset(make_csv("age", ["1e308", "1e308"]))))
        == 2
    )
