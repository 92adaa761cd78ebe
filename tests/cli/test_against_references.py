"""`evaluate` against R and scikit-learn, from the file to the JSON."""

import pytest

SETS = ("adnex", "asah", "compas", "readmission")
GAPS = {"demographic_parity": "selection_rate", "equal_opportunity": "tpr"}


def approx_abs(expected, tolerance=1e-6):
    return pytest.approx(expected, abs=tolerance)


def get_interval(estimate):
    return [estimate["value"], estimate["low"], estimate["high"]]


def build_arguments(data):
    columns = data.expected["columns"]
    arguments = [data.path, "--label", columns["label"], "--positive", columns["positive_label"]]
    if columns["group"]:
        arguments += ["--group", columns["group"], "--reference", columns["reference_group"]]
    return [*arguments, "--no-id", "--areas", "delong", "--ratios", "log"]


@pytest.mark.parametrize("name", SETS)
def test_every_model_at_every_threshold(run_evaluate, reference, name):
    data = reference(name)
    for score, expected in data.expected["scores"].items():
        for block in expected["thresholds"].values():
            document = run_evaluate(
                *build_arguments(data), "--score", score, "--threshold", block["threshold"]
            )
            model = document["models"][score]
            assert document["rows_read"] == model["rows_used"] == data.expected["n"]
            assert block["counts"].items() >= model["counts"].items()
            check_table(model["metrics"], block)
            if attribute := data.expected["columns"]["group"]:
                check_groups(model["fairness"][attribute], block["groups"]["by_group"])
        check_scores(model["metrics"], expected)


def check_table(metrics, block):
    for name in ("accuracy", "precision", "recall", "specificity", "npv"):
        expected = block["proportions"][name]
        assert get_interval(metrics[name]) == approx_abs(
            [expected["estimate"], *expected["wilson"]]
        )
    for name in ("lr_positive", "lr_negative", "dor"):
        expected = block["ratios"][name]
        if expected["estimate"] == "inf":
            assert metrics[name]["value"] is None
            assert metrics[name]["reason"]
        else:
            assert get_interval(metrics[name]) == approx_abs(
                [expected["estimate"], *expected["ci"]]
            )
    for name in ("f1", "mcc", "balanced_accuracy", "kappa"):
        assert metrics[name]["value"] == approx_abs(block["summary"][name])
    if block.get("net_benefit"):
        assert metrics["net_benefit"]["value"] == approx_abs(block["net_benefit"]["model"])


def check_groups(audit, by_group):
    assert audit["groups"].keys() == by_group.keys()
    for name, expected in by_group.items():
        group = audit["groups"][name]
        assert expected["counts"].items() >= group["counts"].items()
        if name == audit["reference"]:
            continue
        for measure, rate in GAPS.items():
            # The references give the group minus the reference.
            gap, (low, high) = expected[rate]["difference"], expected[rate]["difference_newcombe"]
            assert get_interval(group[measure]) == approx_abs([-gap, -high, -low])
        ratio = expected["selection_rate"]
        assert get_interval(group["disparate_impact"]) == approx_abs(
            [ratio["ratio"], *ratio["ratio_koopman"]], 2e-4
        )


def check_scores(metrics, expected):
    auroc = expected["auroc"]
    assert get_interval(metrics["auroc"]) == approx_abs([auroc["estimate"], *auroc["ci"]])
    values = {
        "accuracy_ratio": 2 * auroc["estimate"] - 1,
        "average_precision": expected["precision_recall"]["average_precision"],
        "brier": None,
    }
    if expected["is_probability"]:
        values["brier"] = expected["overall"]["brier"]
        for name in ("intercept", "slope"):
            values[f"calibration_{name}"] = expected["calibration"][name]["estimate"]
    assert {name: metrics[name]["value"] for name in values} == approx_abs(values)


@pytest.mark.parametrize("name", ["adnex", "asah", "compas"])
def test_paired_delong(run_evaluate, reference, name):
    data = reference(name)
    pairs = [
        comparison
        for comparison in data.expected["comparisons"].values()
        if isinstance(comparison, dict)
    ]
    assert pairs
    for pair in pairs:
        (actual,) = run_evaluate(*build_arguments(data), "--score", pair["a"], pair["b"])[
            "comparisons"
        ]
        difference, expected = actual["auroc_difference"], pair["delong"]
        assert get_interval(difference) == approx_abs([expected["difference"], *expected["ci"]])
        assert difference["p"] == approx_abs(expected["p"])


def test_repeated_patients_are_noticed_without_being_named(run_evaluate, reference):
    data = reference("readmission")
    block = next(iter(data.expected["scores"]["risk"]["thresholds"].values()))
    model = run_evaluate(data.path, "--threshold", block["threshold"])["models"]["risk"]
    assert model["patients_used"] == data.expected["n_patients"]
    for name in ("accuracy", "precision", "recall", "specificity", "npv"):
        width = model["metrics"][name]["high"] - model["metrics"][name]["low"]
        assert width == pytest.approx(2 * 1.96 * block["clustered_se"][name], rel=0.1)
