"""Agreement with R and scikit-learn on four real data sets."""

import math

import pytest

import metrics

Z = 1.959963984540054
MODELS = [
    ("adnex", "risk"),
    ("adnex", "risk_recalibrated"),
    ("asah", "s100b"),
    ("asah", "ndka"),
    ("asah", "wfns"),
    ("compas", "decile_score"),
    ("compas", "v_decile_score"),
    ("readmission", "risk"),
]
PROPORTIONS = ("accuracy", "precision", "recall", "specificity", "npv")


def approximate(expected):
    return pytest.approx(expected, abs=1e-6)


@pytest.fixture(params=MODELS, ids="-".join)
def model(request, reference):
    name, column = request.param
    data = reference(name)
    return data.labels, data.table[column], data.expected["scores"][column]


def iter_thresholds(labels, scores, expected, **options):
    blocks = list(expected["thresholds"].values())
    table = metrics.sweep(labels, scores, [block["threshold"] for block in blocks], **options)
    return zip(table.to_dict("records"), blocks, strict=True)


def get_bounds(row, name):
    return [row[f"{name}_low"], row[f"{name}_high"]]


def test_counts_and_summaries(model):
    for row, block in iter_thresholds(*model):
        for cell in ("tp", "fp", "tn", "fn"):
            assert row[cell] == block["counts"][cell]
        for name in ("f1", "mcc", "balanced_accuracy", "kappa"):
            assert row[name] == approximate(block["summary"][name])


@pytest.mark.parametrize("method", ["wilson", "clopper-pearson"])
def test_proportions(model, method):
    for row, block in iter_thresholds(*model, proportions=method):
        for name in PROPORTIONS:
            expected = block["proportions"][name]
            assert row[name] == approximate(expected["estimate"])
            assert get_bounds(row, name) == approximate(expected[method.replace("-", "_")])


@pytest.mark.parametrize("name", ["lr_positive", "lr_negative", "dor"])
def test_ratios_by_the_default_method(model, name):
    for row, block in iter_thresholds(*model):
        expected = block["ratios"][name]
        if expected["estimate"] == "inf":
            assert 1 < row[f"{name}_low"] < row[name] == math.inf
        else:
            assert [row[name], *get_bounds(row, name)] == approximate(
                [expected["estimate"], *expected["ci"]]
            )


def test_auroc_with_delongs_interval(model):
    labels, scores, expected = model
    actual = metrics.auroc(labels, scores, areas="delong")

    assert actual.value == approximate(expected["auroc"]["estimate"])
    assert [actual.low, actual.high] == approximate(expected["auroc"]["ci"])


def test_default_auroc_interval_is_about_as_wide_as_delongs(model):
    labels, scores, expected = model
    actual = metrics.auroc(labels, scores)

    assert actual.high - actual.low == pytest.approx(2 * Z * expected["auroc"]["se"], rel=0.06)


def test_average_precision(model):
    labels, scores, expected = model

    actual = metrics.average_precision(labels, scores)

    assert actual.value == approximate(expected["precision_recall"]["average_precision"])


@pytest.fixture
def readmission(reference):
    data = reference("readmission")
    return (data.labels, data.table["risk"], data.expected["scores"]["risk"]), data.table["patient"]


# Some row-wise widths are within 10% of the reference too, so the tolerance is tighter.
def test_clustered_proportions_match_the_sandwich_estimator(readmission):
    model, patients = readmission
    for row, block in iter_thresholds(*model, patients=patients):
        for name in PROPORTIONS:
            low, high = get_bounds(row, name)
            assert high - low == pytest.approx(2 * Z * block["clustered_se"][name], rel=0.02)


@pytest.mark.parametrize("method", ["score", "delong"])
def test_clustered_auroc_matches_the_jackknife(readmission, method):
    (labels, scores, expected), patients = readmission
    actual = metrics.auroc(labels, scores, patients=patients, areas=method)

    implied = 2 * Z * expected["auroc_clustered"]["se"]
    assert actual.high - actual.low == pytest.approx(implied, rel=0.02)
