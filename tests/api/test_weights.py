"""Sampling weights and review samples, through the Python interface."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import beta, binomtest, norm
from sklearn import metrics as sklearn_metrics

import metrics
from metrics import InputError
from metrics.errors import AmbiguousInputError
from metrics.views.results import WITHHELD

COLUMNS = {"label": "y", "score": "risk", "threshold": 0.4}


def draw_cohort(row_count=1500, seed=0):
    """Return a cohort in which every row at 0.4 or above is reviewed, and a fifth of the rest."""
    rng = np.random.default_rng(seed)
    risk = rng.beta(1.2, 4, row_count).round(4)
    is_flagged = risk >= 0.4
    is_reviewed = is_flagged | (rng.random(row_count) < 0.2)
    return pd.DataFrame(
        {
            "y": np.where(is_reviewed, rng.random(row_count) < risk, np.nan),
            "risk": risk,
            "stratum": np.where(is_flagged, "flagged", "cleared"),
        }
    )


def draw_weighted(row_count=400, seed=0):
    rng = np.random.default_rng(seed)
    risk = rng.beta(2, 3, row_count).round(2).clip(0.01, 0.99)
    return pd.DataFrame(
        {
            "y": (rng.random(row_count) < risk).astype(int),
            "risk": risk,
            "other": (risk + rng.random(row_count)).round(2) / 2,
            "sex": rng.choice(["F", "M"], row_count),
            "patient": rng.integers(row_count // 2, size=row_count),
            "sampling_weight": 1 + rng.exponential(5, row_count),
        }
    )


def list_estimates(node, path=""):
    """Return the value and limits of every estimate in a JSON document, by path."""
    if isinstance(node, list):
        node = dict(enumerate(node))
    if not isinstance(node, dict):
        return {}
    if "low" in node and "method" in node:
        return {f"{path}/{key}": node[key] for key in ("value", "low", "high")}
    return {**list_estimates(child, f"{path}/{key}") for key, child in node.items()}


def evaluate_everything(run_cli, tmp_path, frame, *arguments):
    frame.to_csv(tmp_path / "data.csv", index=False)
    options = "--label y --score risk other --group sex --show all --match recall --what-if recall"
    options += " --constraint recall_low>=0.6 --resamples 20 --grey-zone 0.2,0.6 --format json"
    result = run_cli("evaluate", str(tmp_path / "data.csv"), *options.split(), *arguments)
    return list_estimates(json.loads(result.out))


@pytest.mark.parametrize(
    "design", [{"weight": "weight"}, {"review_strata": "stratum"}, {"review_strata": "risk"}]
)
def test_estimates_and_widths_match_r_survey(reference, design):
    sample = reference("review_sample")
    frame, expected = sample.table, sample.expected
    columns = {"label": expected["label"], "score": expected["score"], "no_groups": True}

    for threshold, rates in expected["thresholds"].items():
        actual = metrics.analyse(frame, threshold=float(threshold), **columns, **design).metrics
        for name, rate in rates.items():
            width = (actual[name].high - actual[name].low) / (2 * norm.ppf(0.975))
            assert actual[name].value == pytest.approx(rate["estimate"], abs=1e-7)
            assert 0.9 < width / rate["se_two_phase"] < 1.4
    for name in ("auroc", "average_precision", "brier"):
        assert actual[name].value == pytest.approx(expected["weighted"][name], abs=1e-7)


def test_point_estimates_equal_scikit_learn_and_statsmodels():
    frame = draw_weighted()
    y, risk, weights, flags = frame.y, frame.risk, frame.sampling_weight, frame.risk >= 0.4

    actual = metrics.analyse(y, risk, sample_weight=weights, threshold=0.4).metrics

    for name, function, prediction in [
        ("recall", sklearn_metrics.recall_score, flags),
        ("precision", sklearn_metrics.precision_score, flags),
        ("f1", sklearn_metrics.f1_score, flags),
        ("mcc", sklearn_metrics.matthews_corrcoef, flags),
        ("kappa", sklearn_metrics.cohen_kappa_score, flags),
        ("auroc", sklearn_metrics.roc_auc_score, risk),
        ("average_precision", sklearn_metrics.average_precision_score, risk),
        ("brier", sklearn_metrics.brier_score_loss, risk),
    ]:
        assert actual[name].value == pytest.approx(function(y, prediction, sample_weight=weights))
    predictors = sm.add_constant(np.log(risk / (1 - risk)))
    fit = sm.GLM(y, predictors, sm.families.Binomial(), var_weights=weights).fit(cov_type="HC0")
    slope = actual["calibration_slope"]
    assert slope.value == pytest.approx(fit.params["risk"])
    assert slope.high - slope.value == pytest.approx(1.96 * fit.bse["risk"], rel=0.01)


def test_sweep_gives_estimated_and_observed_cells():
    frame = draw_weighted()

    table = metrics.sweep(frame.y, frame.risk, [0, 0.4, 1], sample_weight=frame.sampling_weight)

    for row in table.itertuples():
        cells = frame.y, frame.risk >= row.threshold
        expected = sklearn_metrics.confusion_matrix(*cells, sample_weight=frame.sampling_weight)
        assert [row.tn, row.fp, row.fn, row.tp] == pytest.approx(expected.ravel(), rel=1e-9)
        assert row.observed_fn == sklearn_metrics.confusion_matrix(*cells)[1, 0]


@pytest.mark.parametrize("patients", [["--no-id"], ["--id", "patient"]])
def test_scaling_the_weights_changes_no_estimate(run_cli, tmp_path, patients):
    frame, options = draw_weighted(), ["--weight", "sampling_weight", *patients]
    scaled = frame.assign(sampling_weight=frame.sampling_weight * 1234.5)

    expected, actual = (
        evaluate_everything(run_cli, tmp_path, f, *options) for f in (frame, scaled)
    )

    assert len(expected) > 1000
    assert actual == pytest.approx(expected, rel=1e-6)


def test_equal_weights_give_the_unweighted_results():
    frame = draw_weighted()

    actual = metrics.sweep(frame.y, frame.risk, sample_weight=np.full(len(frame), 7.5))

    pd.testing.assert_frame_equal(actual, metrics.sweep(frame.y, frame.risk))


def test_nearly_equal_weights_give_the_jeffreys_and_clopper_pearson_intervals():
    y, scores, weights = [1] * 25 + [0], [1] * 18 + [0] * 8, [3] * 25 + [3 + 1e-9]

    default, exact = (
        metrics.sweep(y, scores, 0.5, sample_weight=weights, proportions=name).iloc[0]
        for name in ("wilson", "clopper-pearson")
    )

    assert (default.recall_low, default.recall_high) == pytest.approx(
        beta.interval(0.95, 18.5, 7.5)
    )
    assert (exact.recall_low, exact.recall_high) == pytest.approx(binomtest(18, 25).proportion_ci())


@pytest.mark.parametrize("count", [7, 1000, 50_000])
def test_large_samples_keep_the_jeffreys_interval(count):
    weights, counts = [3, 3, 3 + 1e-9], [2 * count, count, 1]

    row = metrics.sweep([1, 1, 0], [1, 0, 0], 0.5, sample_weight=weights, counts=counts).iloc[0]

    expected = beta.interval(0.95, 2 * count + 0.5, count + 0.5)
    assert (row.recall_low, row.recall_high) == pytest.approx(expected, abs=1e-6)


def test_recall_allows_for_unsampled_misses():
    y, scores, weights = [1] * 100 + [0] * 50, [1] * 100 + [0] * 50, [1] * 100 + [20] * 50

    row = metrics.sweep(y, scores, 0.5, sample_weight=weights).iloc[0]

    # Half a row of weight 20 has an upper limit of 10 × χ²(0.975, 1) = 50 misses.
    assert (row.recall, row.recall_low) == pytest.approx((1, 100 / 150), abs=0.01)


def test_copies_of_a_patients_rows_add_no_information():
    frame = draw_weighted()
    copied = frame.loc[frame.index.repeat(4)]

    expected = metrics.sweep(frame.y, frame.risk, 0.4, sample_weight=frame.sampling_weight)
    actual = metrics.sweep(
        copied.y, copied.risk, 0.4, sample_weight=copied.sampling_weight, patients=[*copied.index]
    )

    limits = ["recall_low", "precision_high", "f1_low", "mcc_low"]
    assert actual[limits].to_numpy() == pytest.approx(expected[limits].to_numpy(), abs=1e-6)


def test_counts_with_weights_equal_repeated_rows():
    frame = draw_weighted(60).assign(n=np.arange(60) % 3 + 1)
    options = {**COLUMNS, "weight": "sampling_weight", "no_id": True, "no_groups": True}

    counted = metrics.analyse(frame, count="n", **options)
    repeated = metrics.analyse(frame.loc[frame.index.repeat(frame.n)], no_count=True, **options)

    assert list_estimates(counted.to_dict()) == pytest.approx(list_estimates(repeated.to_dict()))


def test_a_group_of_three_with_large_weights_is_withheld_and_not_judged():
    frame = draw_weighted()
    frame.loc[:2, ["sex", "sampling_weight"]] = ["Rare", 5000]

    result = metrics.analyse(frame, **COLUMNS, group="sex", weight="sampling_weight")

    assert "Rare" not in result.model_card()
    assert "Effective sample size" in result.model_card()
    assert "One row carries more than 10%" in result.model_card()


@pytest.mark.parametrize(
    ("value", "message"), [(-1, "holds"), (np.nan, "is blank"), (1e30, "holds")]
)
def test_an_invalid_weight_names_its_row(value, message):
    frame = draw_weighted()
    frame.loc[3, "sampling_weight"] = value

    with pytest.raises(InputError, match=f"Row [45] of the weight column .* {message}"):
        metrics.analyse(frame, **COLUMNS, weight="sampling_weight")
    with pytest.raises(InputError, match=r"sample_weight .* position 3"):
        metrics.auroc(frame.y, frame.risk, sample_weight=frame.sampling_weight)


def test_a_zero_weight_excludes_its_row():
    frame = draw_weighted()
    frame.loc[:9, "sampling_weight"] = 0

    actual, expected = (
        metrics.analyse(rows, **COLUMNS, weight="sampling_weight") for rows in (frame, frame[10:])
    )

    assert actual.metrics["recall"] == expected.metrics["recall"]
    assert [(e.reason, e.count) for e in actual.analysis.flow.exclusions] == [("Zero weight", 10)]


@pytest.mark.parametrize(
    "strata", [{"review_strata": "stratum"}, {"review_strata": "risk", "bands": "risk=0.4"}]
)
def test_strata_give_inverse_review_shares(strata):
    frame = draw_cohort()
    weights = 1 / frame.y.notna().groupby(frame.stratum).transform("mean")[frame.y.notna()]
    reviewed = frame.dropna()
    expected = sklearn_metrics.recall_score(reviewed.y, reviewed.risk >= 0.4, sample_weight=weights)

    result = metrics.analyse(frame, **COLUMNS, **strata)

    model = result.to_dict()["models"]["risk"]
    assert result.metrics["recall"].value == pytest.approx(expected)
    assert sum(model["counts"].values()) == pytest.approx(len(frame))
    assert sum(model["observed_counts"].values()) == len(reviewed)
    assert model["effective_sample_size"] == pytest.approx(weights.sum() ** 2 / (weights**2).sum())


@pytest.mark.parametrize("strata", ["stratum", "risk"])
def test_a_stratum_without_a_review_is_unknown(strata):
    frame = draw_cohort()
    frame.loc[frame.stratum == "cleared", "y"] = np.nan

    with pytest.raises(InputError, match="rows are unknown"):
        metrics.analyse(frame, **COLUMNS, review_strata=strata)


def test_labels_that_depend_on_the_score_raise_a_question():
    with pytest.raises(AmbiguousInputError) as error:
        metrics.analyse(draw_cohort(), **COLUMNS)

    options = [reading.option for reading in error.value.readings]
    assert options == ["--review-strata stratum", "--review-strata risk", "--complete-cases"]
    naive = metrics.analyse(draw_cohort(), **COLUMNS, complete_cases=True)
    assert naive.metrics == metrics.analyse(draw_cohort().dropna(), **COLUMNS).metrics
    assert "may be biased" in naive.model_card()


@pytest.mark.parametrize("seed", range(12))
def test_labels_that_are_missing_at_random_raise_no_question(seed):
    frame = draw_weighted((50, 400, 3000)[seed % 3], seed)[["y", "risk"]].astype(float)
    frame.loc[np.random.default_rng(seed + 99).random(len(frame)) < (0.05, 0.7)[seed % 2], "y"] = (
        None
    )

    assert sum(metrics.analyse(frame, **COLUMNS).counts.values()) == frame.y.count()


def test_a_sampling_weight_raises_a_question_and_a_body_weight_does_not():
    frame = draw_weighted()
    body_weights = np.random.default_rng(0).normal(80, 15, len(frame)).round(1)

    for name in ("sampling_weight", "weight", "WTMEC2YR"):
        with pytest.raises(AmbiguousInputError, match=f"--weight {name}.*--complete-cases"):
            metrics.analyse(frame.rename(columns={"sampling_weight": name}), **COLUMNS)
    metrics.analyse(frame[["y", "risk"]].assign(weight=body_weights), **COLUMNS)


def test_patients_as_the_unit_keep_their_weight():
    frame = draw_weighted().assign(patient=np.arange(400))
    options = {**COLUMNS, "weight": "sampling_weight", "id": "patient", "unit": "patient"}

    actual = metrics.analyse(pd.concat([frame, frame[:50]]), **options)

    assert actual.metrics["recall"] == metrics.analyse(frame, **options).metrics["recall"]
    with pytest.raises(InputError, match="must have one weight"):
        metrics.analyse(draw_weighted(), **options)


def test_a_saved_analysis_keeps_the_design_until_another_replaces_it(tmp_path):
    frame, path = draw_cohort(), tmp_path / "analysis.json"
    result = metrics.analyse(frame, **COLUMNS, review_strata="stratum")
    result.save(path)

    assert metrics.analyse(frame, analysis=path).metrics == result.metrics
    naive = metrics.analyse(frame, analysis=path, complete_cases=True)
    assert sum(naive.counts.values()) == frame.y.count()


@pytest.mark.parametrize("scores", [{}, {"score": "other"}])
def test_a_score_that_defines_the_strata_keeps_its_role(scores):
    frame = draw_cohort().drop(columns="stratum").assign(other=lambda rows: rows.risk**2)
    frame = frame if scores else frame.rename(columns={"other": "other_risk"})

    result = metrics.analyse(frame, label="y", review_strata="risk", **scores)

    assert result.models == (["other"] if scores else ["risk", "other_risk"])
    assert sum(result.counts.values()) == pytest.approx(len(frame), abs=2)


def test_exports_withhold_observed_counts_together_with_estimated_ones():
    frame = draw_weighted().assign(other=np.r_[[0.9] * 3, [0.1] * 397])
    options = {**COLUMNS, "score": ["risk", "other"], "weight": "sampling_weight", "no_id": True}

    result = metrics.analyse(frame, **options)

    table = result.tables()["Confusion matrix"].set_index("Model")
    assert table.loc["risk"].filter(like="Observed").sum() == 400
    assert set(table.loc["other"]) == {WITHHELD}


@pytest.mark.parametrize("placeholder", ["Not reviewed", "pending"])
def test_a_placeholder_for_unreviewed_rows_equals_a_blank_label(placeholder):
    blank = draw_cohort()
    frame = blank.assign(y=blank.y.map({1: "Yes", 0: "No"}).fillna(placeholder))
    options = {**COLUMNS, "review_strata": "stratum"}

    assert metrics.analyse(frame, **options).counts == metrics.analyse(blank, **options).counts
    with pytest.raises(AmbiguousInputError, match="--review-strata stratum"):
        metrics.analyse(frame, **COLUMNS)


def test_saved_strata_do_not_hide_the_weights_of_a_file_of_reviewed_rows():
    validated = metrics.analyse(draw_cohort(), **COLUMNS, review_strata="stratum")
    sample = draw_cohort(seed=1).dropna()
    sample["sampling_weight"] = np.where(sample.stratum == "flagged", 1, 5)

    with pytest.raises(AmbiguousInputError, match="looks like a sampling weight"):
        metrics.analyse(sample, analysis=validated.save())
    with pytest.raises(InputError, match="looks like a sampling weight"):
        validated.retest(sample)
    validated.retest(sample, weight="sampling_weight")


def test_a_sampling_probability_raises_a_question_and_is_inverted():
    weighted = draw_weighted()[["y", "risk", "sampling_weight"]]
    frame = weighted[["y", "risk"]].assign(inclusion_prob=1 / weighted.sampling_weight)

    with pytest.raises(AmbiguousInputError, match=r"1 over.*--weight inclusion_prob"):
        metrics.analyse(frame, label="y")
    actual = metrics.analyse(frame, label="y", weight="inclusion_prob")

    assert actual.models == ["risk"]
    assert actual.counts == metrics.analyse(weighted, label="y", weight="sampling_weight").counts


def test_body_weights_of_children_and_unmeasured_zeros_raise_no_question():
    weights = np.random.default_rng(0).uniform(3, 70, 400).round(1)
    weights[::20] = 0

    result = metrics.analyse(draw_weighted()[["y", "risk"]].assign(weight=weights), **COLUMNS)

    assert sum(result.counts.values()) == 400


@pytest.mark.parametrize("sign", [1, -1])
def test_exports_isolate_nobody_between_a_threshold_and_the_edge_of_a_review_band(sign):
    frame = draw_cohort()
    reviewed = frame.risk[frame.y.notna()]
    options = {"label": "y", "score": "risk", "review_strata": "stratum"}
    result = metrics.analyse(
        frame.assign(risk=sign * frame.risk), **options, lower_is_positive=sign < 0
    )
    assert 0 < reviewed.between(0.39, 0.4, inclusive="left").sum() < 10

    near, at_edge = (result.change(threshold=sign * value).tables() for value in (0.39, 0.4))

    assert set(near["Confusion matrix"].set_index("Model").loc["risk"]) == {WITHHELD}
    assert at_edge["Confusion matrix"]["Observed TP"][0] == frame.y[frame.risk >= 0.4].sum()
    for sweep in (near["Sweep"], at_edge["Sweep"]):
        distances = (sweep.observed_tp + sweep.observed_fp - (reviewed >= 0.4).sum()).abs()
        assert not distances.between(1, 9).any()


def test_exports_have_no_grid_when_weights_differ_from_person_to_person():
    frame = draw_cohort().dropna()[["y", "risk"]]
    frame["w"] = np.random.default_rng(1).uniform(1, 50, len(frame))
    result = metrics.analyse(frame, **COLUMNS, weight="w")

    assert result.tables()["Sweep"]["threshold"].tolist() == [0.4]
    assert "the chosen threshold alone" in result.report()
    assert len(result.change(full_detail=True).tables()["Sweep"]) > 100


@pytest.mark.parametrize("coding", [{"missing_value": "-1"}, {"positive": "1", "negative": "0"}])
def test_a_missing_value_code_for_unreviewed_rows_equals_a_blank_label(coding):
    blank, options = draw_cohort(), {**COLUMNS, "review_strata": "stratum"}

    actual = metrics.analyse(blank.fillna({"y": -1}), **options, **coding)

    assert actual.counts == metrics.analyse(blank, **options).counts


@pytest.fixture(params=["saved", "retest"])
def count_other_data(request):
    def count_saved(result, frame, **options):
        return metrics.analyse(frame, analysis=result.save(), **options).counts

    def count_retest(result, frame, **options):
        return result.retest(frame, **options).new.counts

    return count_saved if request.param == "saved" else count_retest


def test_other_data_without_the_weight_column_is_a_question(count_other_data):
    original = metrics.analyse(draw_weighted(), **COLUMNS, weight="sampling_weight")
    other = draw_weighted(seed=1)
    unweighted = other.drop(columns="sampling_weight")

    with pytest.raises(InputError, match=r"has no such column.*--no-weight"):
        count_other_data(original, unweighted)

    assert sum(count_other_data(original, unweighted, no_weight=True).values()) == len(other)
    total = sum(count_other_data(original, other).values())
    assert total == pytest.approx(other["sampling_weight"].sum(), abs=2)


def test_complete_cases_do_not_carry_over_to_other_data(count_other_data):
    original = metrics.analyse(draw_cohort(), **COLUMNS, complete_cases=True)
    other = draw_cohort(seed=1)

    with pytest.raises(InputError, match="Uncorrected figures may be biased"):
        count_other_data(original, other)

    assert sum(count_other_data(original, other, complete_cases=True).values()) == other.y.count()
    assert metrics.analyse(draw_cohort(), analysis=original.save()).counts == original.counts
