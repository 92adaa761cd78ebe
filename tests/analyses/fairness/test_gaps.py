import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from metrics.analyses.fairness.measures import MEASURES
from metrics.analyses.fairness.ranges import check_rules, find_ranges
from metrics.errors import InputError
from metrics.settings import Fairness
from tests.support.analyses import audit_attribute, build_audit, compute_overview
from tests.support.builders import analyse_groups, analyse_tables, make_group_frame

LARGE = (400, 100, 400, 100)


def compute_gap(analysis, group, measure):
    return audit_attribute(analysis).groups[group].gaps[measure]


def get_group_sizes(analysis):
    return {name: group.size for name, group in audit_attribute(analysis).groups.items()}


def test_a_blank_is_a_group_of_its_own():
    frame = pd.DataFrame({"y": [0, 1] * 3 + [1], "s": 0.6, "g": [*"aaaabb", ""]})

    assert get_group_sizes(analyse_groups(frame)) == {"a": 4, "b": 2, "(missing)": 1}


def test_group_names_are_kept_as_typed():
    names = ["NA", "None", "01"]

    assert set(get_group_sizes(analyse_tables(dict.fromkeys(names, (1, 1, 1, 1))))) == set(names)


def test_a_group_without_positives_has_no_recall_gap():
    analysis = analyse_tables({"a": LARGE, "b": (0, 100, 400, 0)})

    for measure in ("equal_opportunity", "equalized_odds"):
        actual = compute_gap(analysis, "b", measure)
        assert math.isnan(actual.estimate.value)
        assert actual.estimate.reason == "This group has no positive cases."
        assert (actual.verdict, actual.beyond_tolerance) == ("uncertain", False)


def test_ten_of_ten_is_not_certain():
    groups = audit_attribute(analyse_tables({"a": LARGE, "b": (10, 0, 5, 0)})).groups

    recall = groups["b"].estimates["recall"]
    assert (recall.low, recall.high) == pytest.approx((0.722, 1), abs=5e-4)


def test_rare_flags_show_in_the_ratio_and_not_in_the_gap():
    analysis = analyse_tables({"a": (100, 100, 19700, 100), "b": (25, 25, 9900, 50)})

    ratio, parity = (
        compute_gap(analysis, "b", m) for m in ("disparate_impact", "demographic_parity")
    )

    assert (ratio.estimate.value, parity.estimate.value) == pytest.approx((0.5, 0.005))
    assert (ratio.verdict, parity.verdict) == ("outside", "within")


def test_an_unknown_reference_lists_the_groups():
    with pytest.raises(InputError, match=r"'z' is not in 'g'.*'a', 'b'"):
        audit_attribute(analyse_tables({"a": LARGE, "b": LARGE}, references={"g": "z"}))


@pytest.mark.parametrize("measure", MEASURES)
def test_six_cases_never_give_a_within_verdict(measure):
    loose = {name: 0.01 if definition.is_ratio else 0.99 for name, definition in MEASURES.items()}

    actual = compute_gap(
        analyse_tables({"a": LARGE, "b": (2, 1, 2, 1)}, tolerances=loose), "b", measure
    )

    assert actual.verdict == "uncertain"
    assert actual.more_needed >= 4


def test_one_flag_among_six_is_not_a_disparity():
    actual = compute_gap(
        analyse_tables({"a": (10, 10, 970, 10), "b": (1, 0, 5, 0)}), "b", "disparate_impact"
    )

    assert actual.estimate.low > 1.25
    assert (actual.verdict, actual.beyond_tolerance) == ("uncertain", True)
    assert actual.more_needed > 1


@pytest.mark.parametrize(
    ("small", "settled"), [((15, 5, 15, 5), "within"), ((12, 5, 15, 8), "outside")]
)
def test_about_as_many_more_as_stated_settle_the_verdict(small, settled):
    def compute_scaled_gap(times):
        tables = {"a": [80 * times, 20 * times] * 2, "b": [n * times for n in small]}
        return compute_gap(analyse_tables(tables), "b", "equal_opportunity")

    growth = 1 + compute_scaled_gap(1).more_needed / sum(small)

    assert compute_scaled_gap(max(int(growth / 2), 1)).verdict == "uncertain"
    assert compute_scaled_gap(math.ceil(growth * 1.3)).verdict == settled


def test_the_reference_is_the_largest_group_or_the_most_favoured_large_one():
    tables = {"large": LARGE, "keen": (90, 60, 40, 10), "tiny": (4, 4, 0, 0)}

    assert compute_gap(analyse_tables(tables), "tiny", "demographic_parity").reference == "large"
    favoured = compute_gap(analyse_tables(tables, most_favoured=True), "large", "disparate_impact")
    assert favoured.reference == "keen"
    assert favoured.estimate.value == pytest.approx(0.5 / 0.75)


def test_an_intersection_matches_a_pandas_groupby():
    frame = make_group_frame()
    analysis = analyse_groups(
        frame, 0.5, Fairness(attribute="g", crossed_with="h"), groups=("g", "h")
    )
    expected = (frame.s >= 0.5).groupby(frame.g + " × " + frame.h).mean()

    groups = audit_attribute(analysis).groups

    rates = {name: group.estimates["flag_rate"].value for name, group in groups.items()}
    assert rates == pytest.approx(expected.to_dict())


def test_repeating_each_patient_adds_no_evidence():
    frame = make_group_frame()
    repeated = frame.rename_axis("patient").reset_index().loc[frame.index.repeat(4)]

    once = compute_gap(analyse_groups(frame), "c", "equal_opportunity").estimate
    fourfold = compute_gap(
        analyse_groups(repeated, id="patient"), "c", "equal_opportunity"
    ).estimate

    assert (fourfold.low, fourfold.high) == pytest.approx((once.low, once.high))


def test_rules_hold_where_a_slow_check_says_so():
    frame = make_group_frame()
    stops = np.arange(1, 100) / 100

    def check_rules_slowly(threshold):
        flagged = frame.s >= threshold
        rates = flagged.groupby(frame.g).mean(), flagged[frame.y == 1].groupby(frame.g).mean()
        return all((rate - rate["a"]).abs().max() <= 0.1 for rate in rates)

    audit = build_audit(analyse_groups(frame), stops)
    holds = check_rules(audit, ["demographic_parity", "equal_opportunity"])

    assert holds.tolist() == [check_rules_slowly(threshold) for threshold in stops]
    assert 0 < holds.sum() < len(stops)


def test_ranges_are_unbroken_runs():
    holds = np.array([1, 1, 0, 1, 0, 0, 1], dtype=bool)

    assert find_ranges(np.arange(7.0), holds) == [(0, 1), (3, 3), (6, 6)]


tables = st.tuples(*[st.sampled_from([0, 1, 3, 12, 60])] * 4).filter(any)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(tables.filter(lambda t: t[0] or t[3]), tables, tables, st.booleans())
def test_any_tables_give_coherent_results(a, b, c, most_favoured):
    analysis = analyse_tables({"a": a, "b": b, "c": c}, most_favoured=most_favoured)

    result = audit_attribute(analysis)

    for group in result.groups.values():
        for actual in group.gaps.values():
            estimate, (lowest, highest) = actual.estimate, actual.tolerated
            assert math.isfinite(estimate.value) != bool(estimate.reason)
            assert estimate.reason or estimate.low <= estimate.value <= estimate.high
            if actual.verdict == "within":
                assert lowest - 1e-9 <= estimate.low < estimate.high <= highest + 1e-9
            assert actual.beyond_tolerance or actual.verdict != "outside"
    for finding in compute_overview(analysis).findings:
        assert result.groups[finding.group].gaps[finding.measure].verdict == "outside"
