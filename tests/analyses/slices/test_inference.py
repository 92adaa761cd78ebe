"""The test of one slice, the adjustment for many, and the split into halves."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency

import metrics
from benchmarks.slices import simulate_table
from metrics.analyses.slices.covariates import load_covariates
from metrics.analyses.slices.inference import ErrorSample, adjust_weighted_holm
from metrics.analyses.slices.splitting import split_patients
from metrics.core.design import Design

# Errors and others in the slice, then in the rest.
CELLS = np.array([30, 20, 100, 250])
IS_ERROR, IS_MEMBER = np.array([[1, 0, 1, 0], [1, 1, 0, 0]], dtype=bool)


def compute_p_value(copies=1, **design):
    is_error, is_member = (np.repeat(mask, CELLS * copies) for mask in (IS_ERROR, IS_MEMBER))
    sample = ErrorSample(np.arange(len(is_error)), Design(**design), is_error)
    return sample.compute_p_value(is_member)


def test_p_value_matches_scipy_g_test_for_rows_and_counts():
    expected = chi2_contingency(CELLS.reshape(2, 2), lambda_="log-likelihood").pvalue / 2
    counted = ErrorSample(np.arange(4), Design(counts=CELLS), IS_ERROR)

    assert compute_p_value() == pytest.approx(expected)
    assert counted.compute_p_value(IS_MEMBER) == pytest.approx(expected)


def test_copies_of_a_patient_add_no_evidence():
    patients = np.arange(CELLS.sum())

    assert compute_p_value(5, clusters=patients.repeat(5)) >= compute_p_value() * (1 - 1e-9)


def test_scaling_the_weights_changes_no_p_value():
    weights = np.random.default_rng(0).uniform(1, 3, CELLS.sum())

    assert compute_p_value(weights=1000 * weights) == pytest.approx(
        compute_p_value(weights=weights)
    )
    assert compute_p_value() < compute_p_value(weights=weights) < 0.05


def test_weighted_holm_matches_the_step_down_definition():
    rng = np.random.default_rng(0)
    for _ in range(50):
        p_values, weights = rng.random(6) ** 5, rng.uniform(0.1, 1, 6)
        is_rejected = np.zeros(6, dtype=bool)
        for _ in range(6):
            is_rejected |= p_values * weights[~is_rejected].sum() <= 0.05 * weights

        assert np.array_equal(adjust_weighted_holm(p_values, weights) <= 0.05, is_rejected)


def test_no_patient_is_in_both_halves():
    frame = simulate_table(np.random.default_rng(0), 800, 0.3, design="repeated patients")
    analysis = metrics.analyse(frame, label="outcome", score="score", id="patient_id").analysis
    covariates = load_covariates(analysis.dataset, "score").searched

    (first, _), (second, _) = split_patients(analysis.predictions, covariates, 0)

    assert sorted([*first, *second]) == list(range(800))
    assert set(frame["patient_id"][first]).isdisjoint(frame["patient_id"][second])
    assert 250 < len(first) < 550
