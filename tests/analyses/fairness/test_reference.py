"""Against R's PropCIs and DescTools, Fairlearn and ProPublica's tables, in shared/reference."""

import numpy as np
import pytest

from metrics.settings import Fairness
from tests.support.analyses import audit_attribute, compute_overview
from tests.support.builders import analyse_groups

GAPS = {
    "demographic_parity": "selection_rate",
    "equal_opportunity": "tpr",
    "predictive_parity": "ppv",
}


@pytest.fixture
def load_analysis(reference):
    def build_analysis(name, score, threshold):
        data = reference(name)
        columns = data.expected["columns"]
        frame = data.table.assign(
            y=data.labels.astype(int), s=data.table[score], g=data.table[columns["group"]]
        )
        fairness = Fairness(references={"g": columns["reference_group"]})
        return analyse_groups(frame[["y", "s", "g"]], threshold, fairness)

    return build_analysis


@pytest.mark.parametrize("name", ["compas", "asah", "readmission"])
def test_counts_and_newcombe_and_koopman_intervals(reference, load_analysis, name):
    checked = 0
    for score, block in reference(name).expected["scores"].items():
        for at in block["thresholds"].values():
            result = audit_attribute(load_analysis(name, score, at["threshold"]))
            for group, expected in at["groups"]["by_group"].items():
                actual = result.groups[group]
                assert actual.counts == expected["counts"]
                if group == result.reference:
                    assert not actual.gaps
                    continue
                for measure, rate in GAPS.items():
                    gap, expected_rate = actual.gaps[measure].estimate, expected[rate]
                    if expected_rate["difference"] is None:
                        assert gap.reason
                        continue
                    # The reference data uses the opposite sign.
                    interval = expected_rate["difference"], *expected_rate["difference_newcombe"]
                    assert (-gap.value, -gap.high, -gap.low) == pytest.approx(interval, abs=1e-6)
                ratio, expected_rate = (
                    actual.gaps["disparate_impact"].estimate,
                    expected["selection_rate"],
                )
                interval = expected_rate["ratio"], *expected_rate["ratio_koopman"]
                assert (ratio.value, ratio.low, ratio.high) == pytest.approx(interval, abs=2e-4)
                checked += 1
    assert checked


def test_propublica_contingency_tables(load_analysis):
    groups = audit_attribute(load_analysis("compas", "decile_score", 5)).groups

    assert groups["African-American"].counts == {"tp": 1369, "fp": 805, "tn": 990, "fn": 532}
    assert groups["Caucasian"].counts == {"tp": 505, "fp": 349, "tn": 1139, "fn": 461}
    odds = groups["African-American"].gaps["equalized_odds"]
    assert odds.estimate.value == pytest.approx(805 / 1795 - 349 / 1488)
    assert odds.verdict == "outside"


def test_auroc_by_group(reference, load_analysis):
    expected = reference("compas").expected["scores"]["decile_score"]["auroc_by_group"]["by_group"]

    groups = audit_attribute(load_analysis("compas", "decile_score", 5)).groups

    for name, area in expected.items():
        assert groups[name].estimates["auroc"].value == pytest.approx(area["estimate"])


def test_lowest_over_highest_leaves_out_the_group_of_18(reference, load_analysis):
    table = reference("compas").table
    rates = (table.decile_score >= 5).groupby(table.race).mean().drop("Native American")

    (summary,) = compute_overview(load_analysis("compas", "decile_score", 5)).attributes

    ratio = summary.flag_ratio
    assert (ratio.lowest, ratio.highest) == (rates.idxmin(), rates.idxmax())
    assert np.isclose(ratio.estimate.value, rates.min() / rates.max())
