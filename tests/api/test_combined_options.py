"""Results of the Choose, Calibration and In practice pages that need more than one option."""

import numpy as np
import pandas as pd
import pytest

import metrics


def make_calibrated_frame(first_patient=0, size=20_000):
    random = np.random.default_rng(first_patient)
    risk = random.beta(2, 5, size)
    patient = first_patient + np.arange(size) // 2
    return pd.DataFrame({"patient": patient, "y": random.random(size) < risk, "risk": risk})


def test_the_smooth_curve_of_calibrated_scores_follows_the_diagonal():
    result = metrics.analyse(make_calibrated_frame(), unit="row")
    curve = result.calibration_curve()

    assert curve["observed"].to_numpy() == pytest.approx(curve["predicted"], abs=0.04)
    printed = result.to_dict(show=["calibration"])["models"]["risk"]["calibration_curve"]
    assert [row["observed"]["value"] for row in printed] == curve["observed"].tolist()


def test_a_grey_zone_takes_its_own_recall_and_specificity():
    data = make_calibrated_frame()
    zone = metrics.analyse(data, unit="row", grey_zone="auto,99%,0.8").zones().thresholds

    assert 0.99 <= (data["risk"][data["y"]] >= zone.rule_out).mean() < 0.991
    assert 0.8 <= (data["risk"][~data["y"]] < zone.rule_in).mean() < 0.801


def test_a_second_file_that_shares_patients_says_how_many():
    result = metrics.analyse(make_calibrated_frame(size=200))

    assert result.retest(make_calibrated_frame(93, size=200)).shared_identifiers == 7
    assert result.retest(make_calibrated_frame(100, size=200)).shared_identifiers == 0


def test_a_vanishing_prevalence_is_no_crash():
    assert metrics.analyse(demo="card", prevalence=1e-320).practice()["crowd"]["size"] == 10**12


def test_worthwhile_costs_lie_inside_the_cards_break_even_points():
    low, high = metrics.analyse(demo="card").practice()["worthwhile_miss_costs"]

    assert 38 / 354 < low < high < 80 / 12
