"""`methods="standard"` against R's values for the reference sets, and against textbook formulas."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

import metrics

Z = stats.norm.ppf(0.975)
MODELS = [("adnex", "risk"), ("asah", "s100b"), ("asah", "wfns"), ("compas", "decile_score")]


def get_limits(estimate):
    return [estimate.low, estimate.high]


def analyse_reference(data, score, **options):
    columns = data.expected["columns"]
    groups = {"no_groups": True}
    if columns["group"]:
        groups = {"group": columns["group"], "reference": columns["reference_group"]}
    options = {"methods": "standard", "no_id": True, **groups, **options}
    if "id" in options:
        del options["no_id"]
    return metrics.analyse(
        data.table,
        label=columns["label"],
        positive=columns["positive_label"],
        score=score,
        **options,
    )


@pytest.mark.parametrize(("name", "score"), MODELS)
def test_single_model_intervals_match_r(reference, name, score):
    data = reference(name)
    expected = data.expected["scores"][score]
    for block in expected["thresholds"].values():
        actual = analyse_reference(data, score, threshold=block["threshold"]).metrics

        assert get_limits(actual["auroc"]) == pytest.approx(expected["auroc"]["ci"], abs=1e-6)
        for metric in ("accuracy", "precision", "recall", "specificity", "npv"):
            limits = block["proportions"][metric]["wilson"]
            assert get_limits(actual[metric]) == pytest.approx(limits, abs=1e-6)
        for metric in ("lr_positive", "lr_negative", "dor"):
            if (ratio := block["ratios"][metric])["estimate"] != "inf":
                assert get_limits(actual[metric]) == pytest.approx(ratio["ci"], abs=1e-6)


@pytest.mark.parametrize(("name", "score"), [MODELS[1], MODELS[3]])
def test_newcombe_and_koopman_match_r(reference, name, score):
    data = reference(name)
    block = next(iter(data.expected["scores"][score]["thresholds"].values()))

    groups = analyse_reference(data, score, threshold=block["threshold"]).fairness().groups

    del groups[data.expected["columns"]["reference_group"]]
    assert groups
    for group, actual in groups.items():
        expected = block["groups"]["by_group"][group]
        for measure, rate in (
            ("demographic_parity", "selection_rate"),
            ("equal_opportunity", "tpr"),
        ):
            low, high = expected[rate]["difference_newcombe"]
            assert get_limits(actual.gaps[measure].estimate) == pytest.approx(
                [-high, -low], abs=1e-6
            )
        ratio = actual.gaps["disparate_impact"].estimate
        assert get_limits(ratio) == pytest.approx(
            expected["selection_rate"]["ratio_koopman"], abs=2e-4
        )


@pytest.mark.parametrize("name", ["asah", "compas", "adnex"])
def test_delong_and_mcnemar_tests_match_r(reference, name):
    data = reference(name)
    for expected in data.expected["comparisons"].values():
        scores, mcnemar = [expected["a"], expected["b"]], expected["mcnemar"][0]
        thresholds = {expected[side]: mcnemar[f"threshold_{side}"] for side in "ab"}

        actual = analyse_reference(data, scores, threshold=thresholds).comparisons()[0].differences

        assert get_limits(actual["auroc"]) == pytest.approx(expected["delong"]["ci"], abs=1e-9)
        assert actual["auroc"].p == pytest.approx(expected["delong"]["p"], rel=1e-6, abs=0)
        assert actual["auroc"].test == "DeLong's test"
        assert actual["recall"].p == pytest.approx(mcnemar["positives_only"]["p_exact"], 1e-6, 0)


@pytest.mark.parametrize("name", ["adnex", "readmission"])
def test_calibration_matches_r_glm(reference, name):
    data = reference(name)

    actual = analyse_reference(data, "risk").metrics

    for term in ("intercept", "slope"):
        expected = data.expected["scores"]["risk"]["calibration"][term]["ci"]
        assert get_limits(actual[f"calibration_{term}"]) == pytest.approx(expected, abs=1e-6)


def test_clustered_proportions_are_wilson_on_the_effective_size_from_r_sandwich(reference):
    data = reference("readmission")
    block = next(iter(data.expected["scores"]["risk"]["thresholds"].values()))

    actual = analyse_reference(data, "risk", id="patient", threshold=block["threshold"]).metrics

    for name in ("accuracy", "precision", "recall", "specificity", "npv"):
        share = block["proportions"][name]["estimate"]
        size = share * (1 - share) / block["clustered_se"][name] ** 2
        # Wilson's limits are the roots of size × (share − p)² = Z² × p × (1 − p).
        roots = np.roots([size + Z**2, -2 * size * share - Z**2, size * share**2])
        assert get_limits(actual[name]) == pytest.approx(sorted(roots), abs=1e-7)


@pytest.fixture(scope="module")
def small_sample():
    """40 synthetic rows, few enough for every small-sample adjustment to apply by default."""
    random = np.random.default_rng(1)
    risks = random.uniform(0.05, 0.9, 40)
    frame = pd.DataFrame({"outcome": (random.random(40) < risks).astype(int), "risk": risks})
    return frame, metrics.analyse(frame, threshold=0.5, methods="standard")


def test_small_sample_likelihood_ratio_is_the_plain_log_method(small_sample):
    _, result = small_sample
    tp, fp, tn, fn = (result.counts[cell] for cell in ("tp", "fp", "tn", "fn"))
    expected = stats.contingency.relative_risk(tp, tp + fn, fp, fp + tn).confidence_interval()

    assert get_limits(result.metrics["lr_positive"]) == pytest.approx(list(expected))


def test_small_sample_calibration_intercept_is_plain_wald(small_sample):
    frame, result = small_sample
    actual = result.metrics["calibration_intercept"]
    fitted = expit(actual.value + logit(frame.risk))
    margin = Z / (fitted * (1 - fitted)).sum() ** 0.5

    assert fitted.sum() == pytest.approx(frame.outcome.sum())
    assert get_limits(actual) == pytest.approx([actual.value - margin, actual.value + margin])
    assert actual.method == "logistic regression, Wald"


def test_brier_and_observed_expected_use_the_standard_error_of_a_mean(small_sample):
    frame, result = small_sample
    errors = (frame.risk - frame.outcome) ** 2
    ratio = frame.outcome.sum() / frame.risk.sum()
    log_error = stats.sem(frame.outcome - ratio * frame.risk) / frame.outcome.mean()

    expected = stats.norm.interval(0.95, errors.mean(), stats.sem(errors))
    assert get_limits(result.metrics["brier"]) == pytest.approx(list(expected))
    expected = np.exp(stats.norm.interval(0.95, np.log(ratio), log_error))
    assert get_limits(result.metrics["observed_expected"]) == pytest.approx(list(expected))


def test_kappa_has_the_variance_of_fleiss_cohen_and_everitt():
    shares = np.array([[18, 7], [4, 21]]) / 50
    rows, columns = shares.sum(axis=1), shares.sum(axis=0)
    chance = rows @ columns
    kappa = (shares.trace() - chance) / (1 - chance)
    terms = np.eye(2) - np.add.outer(columns, rows) * (1 - kappa)
    variance = ((shares * terms**2).sum() - (kappa - chance * (1 - kappa)) ** 2) / 50
    expected = stats.norm.interval(0.95, kappa, variance**0.5 / (1 - chance))

    actual = metrics.from_counts(tp=18, fp=7, fn=4, tn=21, standard=True)["kappa"]

    assert get_limits(actual) == pytest.approx(list(expected))
