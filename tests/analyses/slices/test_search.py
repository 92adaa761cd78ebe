"""The slice search through `Result`, with counts checked against pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from benchmarks.slices import DESIGNS, measure_false_discovery_rate, measure_power
from metrics import InputError, analyse
from metrics.views.slices.sentences import describe_conditions
from tests.support.slices import add_predictions, analyse_table, make_covariates, make_failing_table

PLANTED = {
    "service is Renal": "service == 'Renal'",
    "admissions is 0": "admissions == 0",
    "admissions is 2 or more": "admissions >= 2",
    "sodium is missing": "sodium != sodium",
    "sodium is under 136": "sodium < 136",
    "seen is 1 January 2024 or later": "seen >= '2024-01-01'",
    "service is Renal and sex is F": "service == 'Renal' and sex == 'F'",
}


def list_descriptions(result):
    return [describe_conditions(each.conditions) for each in result.slices().slices]


def count_cells(frame, weights=1):
    keys = np.array(["tn", "fp", "fn", "tp"])[2 * frame["y"] + (frame["s"] >= 0.5)]
    return pd.Series(weights, frame.index).groupby(keys).sum().round().to_dict()


@pytest.mark.parametrize("description", PLANTED)
def test_a_planted_slice_is_reported_once_with_its_counts(description):
    frame = make_covariates()
    is_member = frame.eval(PLANTED[description])
    frame = add_predictions(frame, misses=is_member)
    result, expected = analyse_table(frame), count_cells(frame[is_member])

    assert list_descriptions(result) == [description]
    (actual,) = result.slices().slices
    interval = binomtest(expected["tp"], expected["tp"] + expected["fn"]).proportion_ci(
        0.95, "wilson"
    )
    assert (actual.metric, actual.counts, actual.size) == ("recall", expected, is_member.sum())
    assert (actual.metrics["recall"].low, actual.metrics["recall"].high) == pytest.approx(interval)
    assert actual.error_share == pytest.approx(expected["fn"] / count_cells(frame)["fn"])
    assert actual.held_out.estimate.high - actual.held_out.estimate.low > np.ptp(interval)
    rows = result.cases("fn", within=actual)
    assert len(rows) == expected["fn"]
    assert rows.eval(PLANTED[description]).all()


def test_misses_and_false_alarms_are_listed_worst_first():
    frame = make_covariates()
    is_narrow = (frame["service"] == "Renal") & (frame["sex"] == "F")
    result = analyse_table(add_predictions(frame, frame["admissions"] == 0, is_narrow))

    assert list_descriptions(result) == ["admissions is 0", "service is Renal and sex is F"]
    assert [each.metric for each in result.slices().slices] == ["recall", "false_positive_rate"]


@pytest.mark.parametrize("design", ["rows", "patients", "rolled up", "yes/no", "weights"])
def test_the_order_of_rows_and_columns_does_not_matter(design):
    frame, options = make_failing_table(), {}
    if design in ("patients", "rolled up"):
        frame["who"] = frame.groupby("admissions").cumcount() // 2 * 10 + frame["admissions"]
        options = {"id": "who", "unit": "row" if design == "patients" else "patient"}
        frame["who"] = "P" + frame["who"].astype(str)
    elif design == "yes/no":
        frame = frame[["admissions", "sex", "y"]].assign(s=(frame["s"] >= 0.5).astype(int))
    elif design == "weights":
        frame["w"], options = np.linspace(1, 3, len(frame)), {"weight": "w"}
    tables = frame, frame.sample(frac=1, random_state=0).iloc[:, ::-1]

    first, second = (analyse_table(table, **options).slices().slices for table in tables)

    assert first
    assert [(s.conditions, s.counts) for s in first] == [(s.conditions, s.counts) for s in second]
    assert [s.held_out.p for s in first] == pytest.approx([s.held_out.p for s in second], 1e-9, 0)


def test_counted_rows_are_split_between_the_halves():
    frame = make_failing_table().assign(s=lambda frame: (frame["s"] >= 0.5) * 0.8)
    counted = frame.value_counts(["admissions", "sex", "y", "s"]).reset_index(name="n")

    (actual,) = analyse_table(counted, count="n").slices().slices

    assert actual.counts == count_cells(frame[frame["admissions"] == 0])


def test_weights_give_estimated_counts_and_an_observed_size():
    frame = make_failing_table().assign(w=lambda frame: 1 + frame.index % 3)
    members = frame[frame["admissions"] == 0]

    (actual,) = analyse_table(frame, weight="w").slices().slices

    assert (actual.counts, actual.size) == (count_cells(members, members["w"]), len(members))


def test_filters_missing_scores_and_reversed_scores_keep_rows_aligned():
    frame = make_failing_table()
    frame.loc[::7, "s"] = np.nan
    reversed_ = frame.assign(s=0.99995 - frame["s"])

    result = analyse_table(reversed_, lower_is_positive=True, filter="sex=F")

    members = frame.dropna(subset="s").query("sex == 'F' and admissions == 0")
    assert [each.counts for each in result.slices().slices] == [count_cells(members)]
    with pytest.raises(InputError, match="Search them again"):
        result.cases(
            "fn",
            within=analyse_table(
                frame[["admissions", "y", "s"]].rename(columns={"admissions": "a"})
            )
            .slices()
            .slices[0],
        )


def test_identifiers_text_and_copies_are_not_searched():
    frame = make_failing_table()
    is_flagged = frame["s"] >= 0.5
    expected = {
        "encounter_id": ("identifier", frame.index // 2),
        "serial": ("identifier", frame.index * 7),
        "surname": ("identifier", frame["service"]),
        "summary": ("text", [f"Seen on day {index}" for index in frame.index]),
        "status": ("outcome", np.where(frame["y"], "Back", frame["service"])),
        "tier": ("score", pd.cut(frame["s"], [-1, 0.3, 0.6, 1], labels=["L", "M", "H"])),
        "paged": ("score", is_flagged),
        "agrees": ("score", is_flagged == frame["y"]),
        "gap": ("score", (frame["y"] - frame["s"]).abs()),
        "z": ("score", 3 * frame["s"] + np.random.default_rng(0).normal(0, 0.05, len(frame))),
        "source": ("constant", "A"),
    }
    extended = frame.assign(**{name: values for name, (_, values) in expected.items()})

    search = analyse_table(extended, no_id=True).slices()

    assert search.skipped == {name: reason for name, (reason, _) in expected.items()}
    assert set(search.columns) == set(make_covariates())


def test_a_frequent_code_is_found_among_hundreds_of_rare_ones():
    frame = make_covariates()[["sex"]]
    frame["icd"] = np.where(
        frame.index % 4, "I5" + (frame.index % 9).astype(str), "R" + frame.index.astype(str)
    )

    result = analyse_table(add_predictions(frame, misses=frame["icd"] == "I50"))

    assert list_descriptions(result) == ["icd is I50"]


def test_bands_of_text_are_ordered(reference):
    result = analyse_table(
        reference("readmission").path, label="readmitted_30d", score="risk", threshold=0.1
    )

    assert "age is [70-80) to [90-100)" in list_descriptions(result)


@pytest.mark.parametrize("row_count", [2, 25, 200])
@pytest.mark.parametrize("threshold", [0, 0.5, 1])
def test_small_tables_and_extreme_thresholds_give_no_slice(row_count, threshold):
    frame = add_predictions(make_covariates(row_count)).assign(empty=np.nan)

    assert analyse_table(frame, threshold=threshold, positive=1).slices().slices == ()


@pytest.mark.parametrize("design", DESIGNS)
def test_chance_slices_are_rarely_reported(design):
    assert measure_false_discovery_rate(20, 1500, design, column_count=4) <= 0.05


@pytest.mark.parametrize("planted", ["number", "two categories"])
def test_a_small_slice_among_twenty_columns_comes_first(planted):
    assert measure_power(3, 0.2, planted) == 1


def test_the_command_line_searches_only_when_asked(run_evaluate, run_cli, tmp_path):
    frame = make_failing_table()
    frame.to_csv(path := tmp_path / "scores.csv", index=False)
    frame[["y", "s"]].to_csv(bare := tmp_path / "bare.csv", index=False)
    options = "--label", "y", "--score", "s", "--threshold", "0.5", "--no-time", "--no-groups"

    (actual,) = run_evaluate(path, *options, "--show", "slices")["models"]["s"]["slices"]

    assert [each["column"] for each in actual["conditions"]] == ["admissions"]
    assert actual["counts"] == count_cells(frame[frame["admissions"] == 0])
    assert actual["metrics"]["recall"]["high"] < actual["rest"]["low"]
    assert "slices" not in run_evaluate(path, *options)["models"]["s"]
    assert run_evaluate(bare, *options, "--show", "slices")["models"]["s"]["slices"] == []
    assert "Where admissions is 0" in run_cli("evaluate", path, *options, "--show", "slices").out


def test_an_excluded_column_is_not_searched_in_results_exports_or_a_saved_analysis():
    frame = make_covariates()
    frame = add_predictions(frame, frame["admissions"] == 0, frame["service"] == "Renal")

    result = analyse_table(frame, exclude_from_slices="Admissions", group="service")

    assert list_descriptions(result) == ["service is Renal"]
    assert result.slices().skipped["admissions"] == "excluded"
    assert set(result.cases("fp", within=result.slices().slices[0])["service"]) == {"Renal"}
    assert result.tables()["Slices"]["Slice"].tolist() == ["service is Renal"]
    assert list_descriptions(analyse_table(frame, analysis=result.save())) == ["service is Renal"]
    with pytest.raises(InputError, match="is not a column"):
        result.change(exclude_from_slices="absent")


def test_a_condition_that_removes_almost_nobody_is_not_added():
    result = analyse(demo="nhanes", model="Logistic model", threshold=0.2)

    assert not any("19" in description for description in list_descriptions(result))
