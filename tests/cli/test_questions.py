"""Each optional analysis appears in both the JSON and the table format."""

import pytest

from tests.support.samples import count_at_threshold


@pytest.fixture
def evaluate_options(run_cli, run_evaluate, scores_path):
    """A function that checks the table format for `expected_text`, and returns the JSON."""

    def run_both_formats(options, expected_text, *, only_risk=True):
        arguments = [scores_path, *["--score", "risk"] * only_risk, *options.split()]
        assert expected_text in " ".join(run_cli("evaluate", *arguments).out.split())
        document = run_evaluate(*arguments)
        return document["models"]["risk"] if only_risk else document

    return run_both_formats


def compute_recall(counts):
    return counts["tp"] / (counts["tp"] + counts["fn"])


def test_a_goal_finds_what_brute_force_finds(evaluate_options, frame):
    model = evaluate_options("--constraint recall>=90% --resamples 50", "Expect on new data")
    tables = [count_at_threshold(frame, t) for t in frame["risk"].unique()]
    assert model["counts"]["fp"] == min(
        table["fp"] for table in tables if compute_recall(table) >= 0.9
    )
    assert model["counts"] == count_at_threshold(frame, model["threshold"])
    interval = model["stability"]["threshold"]
    assert interval["low"] < model["threshold"] < interval["high"]


def test_the_cost_of_a_miss(evaluate_options, frame):
    counts = evaluate_options("--miss-cost 4 --resamples 0", "a miss costs 4")["counts"]
    tables = [count_at_threshold(frame, t) for t in frame["risk"].unique()]
    assert 4 * counts["fn"] + counts["fp"] == min(4 * table["fn"] + table["fp"] for table in tables)


def test_an_impossible_goal_fails_the_run(run_cli, scores_path):
    goal = ["--constraint", "recall>=99%", "--constraint", "specificity>=99%", "--resamples", 0]
    result = run_cli("evaluate", scores_path, *goal, "--format", "json")
    assert (result.status, result.json["passed"]) == (1, False)
    assert "meets the goal" in result.err
    assert "impossible" in run_cli("evaluate", scores_path, *goal).out


def test_a_fairness_rule_as_a_constraint(run_evaluate, scores_path):
    goal = ["--constraint", "demographic_parity by sex", "--tolerance", "demographic_parity=1%"]
    model = run_evaluate(scores_path, *goal, "--resamples", 0)["models"]["risk"]
    assert abs(model["fairness"]["sex"]["groups"]["M"]["demographic_parity"]["value"]) <= 0.01


def test_grey_zone(evaluate_options, frame):
    grey = evaluate_options("--grey-zone 0.1,0.6", "Rule out at 0.1, rule in at 0.6")["grey_zone"][
        "grey"
    ]
    inside = frame["risk"].between(0.1, 0.6, inclusive="left")
    assert grey["positives"] + grey["negatives"] == inside.sum()


def test_pins(evaluate_options, frame):
    pins = evaluate_options("--pin cautious=0.1", "cautious", only_risk=False)["pins"]
    assert pins["cautious"]["counts"] == count_at_threshold(frame, 0.1)


def test_on_a_split_and_on_a_second_file(evaluate_options, frame):
    held_out = frame[frame["part"] == "b"]
    held_out.to_csv("second.csv", index=False)
    for how in ("--test-filter part=b", "--test-on second.csv"):
        model = evaluate_options(f"--filter part=a --threshold 0.3 {how}", "on other data")
        assert model["retest"]["new"]["counts"] == count_at_threshold(held_out, 0.3)


def test_local_prevalence_volume_and_study_size(run_cli, run_evaluate):
    arguments = ["--demo", "card", "--prevalence", "10%", "--weekly-volume", 200, "--margin", 0.02]
    practice = run_evaluate(*arguments)["models"]["Prediction"]["practice"]
    true_positives, false_alarms = 0.1 * 354 / 366, 0.9 * 38 / 118
    assert practice["precision"]["value"] == pytest.approx(
        true_positives / (true_positives + false_alarms)
    )
    assert practice["weekly"]["tp"]["value"] == pytest.approx(200 * true_positives)
    # Buderer's formula, which Wilson's interval nearly follows.
    needed = 1.96**2 * (354 / 366) * (12 / 366) / 0.02**2 / 0.1
    assert practice["study_size"]["recall"]["value"] == pytest.approx(needed, rel=0.15)
    assert "Checking 200 patients a week" in run_cli("evaluate", *arguments).out


def test_calibration_decision_curve_and_sweep(evaluate_options, frame):
    model = evaluate_options("--show calibration decision sweep", "Flag everyone")
    assert (
        sum(score_bin["positives"] for score_bin in model["calibration_bins"])
        == frame["outcome"].sum()
    )
    counts, at_fifth = count_at_threshold(frame, 0.2), model["decision_curve"][19]
    assert at_fifth["model"]["value"] == pytest.approx((counts["tp"] - counts["fp"] / 4) / 400)
    assert next(row for row in model["sweep"] if row["threshold"] == 0.2).items() >= counts.items()


def test_cases_start_with_the_most_confident_mistake(run_evaluate, scores_path, frame):
    missed = frame.query("outcome == 1 and risk < 0.5")["risk"]
    rows = run_evaluate(scores_path, "--cases", "fn")
    assert [float(row["risk"]) for row in rows] == sorted(missed)
    (nearest,) = run_evaluate(scores_path, "--cases", "fn", "--nearest", "--most", 1)
    assert float(nearest["risk"]) == missed.max()


def test_an_intersection_and_the_overview(evaluate_options, frame):
    model = evaluate_options("--group sex site --crossed-with site", "Fairness by sex × site")
    group = model["fairness"]["sex × site"]["groups"]["M × East"]
    assert group["counts"] == count_at_threshold(frame.query("sex == 'M' and site == 'East'"), 0.5)
    assert set(model["fairness_overview"]["attributes"]) == {"sex", "site", "sex × site"}


def test_against_the_most_favoured_group(evaluate_options):
    groups = evaluate_options("--no-site --most-favoured", "the most-favoured group")["fairness"][
        "site"
    ]["groups"]
    assert max(group["disparate_impact"]["value"] for group in groups.values()) == 1


def test_what_if(evaluate_options, frame):
    actual = evaluate_options("--what-if recall", "had its own threshold")["what_if"]["sex"]
    for name, rows in frame.groupby("sex"):
        after = compute_recall(count_at_threshold(rows, actual["groups"][name]["threshold"]))
        assert after == pytest.approx(compute_recall(count_at_threshold(frame, 0.5)), abs=0.02)


def test_models_at_matched_recall(evaluate_options):
    (pair,) = evaluate_options("--match recall", "matched on recall", only_risk=False)[
        "comparisons"
    ]
    assert pair["recall_difference"]["value"] == pytest.approx(0, abs=0.01)


def test_costs_leave_the_unknown_blank(evaluate_options):
    models = evaluate_options("--minutes risk=30 --watts risk=200", "kg CO₂e", only_risk=False)[
        "models"
    ]
    assert models["risk"]["cost"]["total"]["kg_co2e"] == pytest.approx(0.1 * 0.20705)
    assert models["old risk"]["cost"]["total"]["kg_co2e"] is None


def test_costs_from_codecarbon(evaluate_options, write_file):
    write_file("project_name,duration,emissions,energy_consumed\nrisk,120,0.5,2\n", "emissions.csv")
    total = evaluate_options("--codecarbon emissions.csv --co2e-per-kwh 0.1", "kWh")["cost"][
        "total"
    ]
    assert total == pytest.approx({"minutes": 2, "kwh": 2, "kg_co2e": 0.2})


def test_files_are_joined(run_evaluate, frame):
    frame[["outcome", "risk"]].to_csv("new.csv", index_label="row_id")
    frame[["outcome", "old risk"]][::-1].to_csv("old.csv", index_label="row_id")
    document = run_evaluate("new.csv", "old.csv")
    assert document["models"]["old risk"]["counts"] == count_at_threshold(frame, 0.5, "old risk")
    assert document["comparisons"][0]["shared"] == 400
