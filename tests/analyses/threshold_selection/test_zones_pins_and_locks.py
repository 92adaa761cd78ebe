import hashlib

import numpy as np
import pytest
from scipy.stats import binomtest
from statsmodels.stats.proportion import confint_proportions_2indep

from metrics import InputError
from metrics.analyses.threshold_selection import parse_constraint
from metrics.dataset.locking import compute_fingerprint
from metrics.settings import FairnessRule, Goal, GreyZone, Pin, Threshold
from tests.support.analyses import (
    compute_pinned_points,
    compute_retest,
    compute_zones,
    suggest_grey_zone,
)
from tests.support.builders import build_analysis, draw_binormal


@pytest.mark.parametrize("sign", [1, -1])
def test_zones_match_masks_made_by_hand(sign):
    y, s = draw_binormal(400)
    s = s.round(1)
    analysis = build_analysis(y, sign * s, lower=sign < 0)

    actual = compute_zones(analysis, GreyZone(rule_out=sign * -0.2, rule_in=sign * 1.5))

    masks = s < -0.2, (s >= -0.2) & (s < 1.5), s >= 1.5
    for zone, mask in zip((actual.ruled_out, actual.grey, actual.ruled_in), masks, strict=True):
        assert (zone.positives, zone.negatives) == ((mask & y).sum(), (mask & ~y).sum())
        expected = binomtest(zone.positives, mask.sum()).proportion_ci(method="wilson")
        assert (zone.risk.low, zone.risk.high) == pytest.approx(expected)
        assert zone.likelihood_ratio.value == pytest.approx(mask[y].mean() / mask[~y].mean())


def test_the_ruled_in_zone_allows_for_patients_as_a_threshold_does():
    y, s = draw_binormal(600)
    patients = np.argsort(np.argsort(s)) // 7
    analysis = build_analysis(y, s, patients=patients, thresholds={"score": Threshold(value=1)})

    zone = compute_zones(analysis, GreyZone(rule_out=0, rule_in=1)).ruled_in

    expected = analysis.compute_estimates()
    assert zone.risk.low == pytest.approx(expected["precision"].low)
    assert zone.share.high == pytest.approx(expected["flag_rate"].high)


def test_the_suggested_zone_is_the_narrowest_that_meets_both_targets():
    y, s = draw_binormal(1000)
    analysis = build_analysis(y, s)

    actual = compute_zones(analysis, suggest_grey_zone(analysis, recall=0.95, specificity=0.9))

    assert actual.ruled_out.positives == int(0.05 * y.sum())
    assert 0.09 < actual.ruled_in.share_of_negatives.value <= 0.1


def test_a_perfect_model_needs_no_grey_zone():
    analysis = build_analysis([0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9])

    grey = compute_zones(analysis, suggest_grey_zone(analysis)).grey

    assert (grey.share.value, grey.risk.reason) == (0, "Nobody is in this zone.")


def test_crossed_thresholds_are_refused():
    with pytest.raises(InputError, match="cannot lie above"):
        compute_zones(build_analysis([0, 1], [0.1, 0.9]), GreyZone(rule_out=0.8, rule_in=0.2))


def test_pins_are_measured_at_their_own_thresholds():
    pins = (Pin(name="low", model="score", value=0.2), Pin(name="gone", model="old", value=0.5))

    actual = compute_pinned_points(build_analysis([0, 0, 1], [0.1, 0.3, 0.9], pins=pins))

    assert {name: point.counts for name, point in actual.items()} == {
        "low": {"tp": 1, "fp": 1, "tn": 1, "fn": 0}
    }


def test_a_retest_keeps_the_threshold_and_matches_newcombe():
    y, s = [1, 1, 0, 0], [0.35, 0.1, 0.35, 0.1]
    goal = Goal(constraints=(parse_constraint("recall>=0.9"),))
    locked = {"score": Threshold(value=0.3, locked=True)}
    analysis = build_analysis(y, s, counts=[46, 4, 20, 80], goal=goal, thresholds=locked)

    actual = compute_retest(analysis, build_analysis(y, s, counts=[30, 10, 25, 60]).dataset)

    change = actual.changes["recall"]
    expected = confint_proportions_2indep(30, 40, 46, 50, method="newcomb")
    assert (change.low, change.high) == pytest.approx(expected)
    assert (actual.original.checks[0].holds, actual.new.checks[0].holds) == (True, False)
    assert not actual.same_rows


def test_the_saved_fingerprint_hashes_each_distinct_score_and_the_units_from_it():
    y, s = draw_binormal(100_000)
    s, expected = s.round(4) + 0.0, hashlib.sha256()
    for scores in (s, s[y]):
        distinct, counts = np.unique(scores, return_counts=True)
        expected.update(distinct.tobytes() + counts[::-1].cumsum(dtype=float)[::-1].tobytes())

    assert compute_fingerprint(build_analysis(y, s).predictions) == expected.hexdigest()[:16]


def test_the_same_rows_are_recognised_in_any_order_but_not_with_one_changed():
    y, s = draw_binormal(5000)
    analysis, flipped = build_analysis(y, s), y.copy()
    flipped[2500] ^= True

    assert compute_retest(analysis, build_analysis(y[::-1], s[::-1]).dataset).same_rows
    assert compute_fingerprint(build_analysis(flipped, s).predictions) != compute_fingerprint(
        analysis.predictions
    )


@pytest.mark.parametrize("other", [{"lower": True}, {"scale": "percent"}])
def test_a_retest_refuses_scores_that_mean_something_else(other):
    with pytest.raises(InputError, match="scores"):
        compute_retest(
            build_analysis([0, 1], [0.2, 0.8]), build_analysis([0, 1], [0.3, 0.9], **other).dataset
        )


def test_a_retest_notices_other_units_and_rules_that_it_cannot_test():
    y, s = draw_binormal(200)
    rule = FairnessRule(attribute="sex", measure="equal_opportunity")
    risks = 1 / (1 + np.exp(-s))
    analysis = build_analysis(
        y, risks, groups={"sex": [0, 1] * 100}, goal=Goal(fairness_rules=(rule,))
    )

    actual = compute_retest(analysis, build_analysis(y, 100 * risks).dataset)

    assert (actual.scales_differ, actual.untested, actual.new.checks) == (True, (rule,), ())
