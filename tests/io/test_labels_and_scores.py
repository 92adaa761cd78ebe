import pandas as pd
import pytest

from metrics.errors import InputError
from tests.support.datasets import count_cells, get_notice_text, load_dataset


def make_csv(name, values, separator=";"):
    """A file in which `name` holds the given values."""
    other = "score" if name == "label" else "label"
    rows = (f'"{v}"{separator}{i / 10 if name == "label" else i % 2}' for i, v in enumerate(values))
    return "\n".join([f"{name}{separator}{other}", *rows])


@pytest.mark.parametrize(
    "values",
    [
        ["1", "0", "1"],
        ["1.0", "0.0", "1"],
        ["+1", "−1", "1"],
        ["True", "FALSE", "true"],
        ["Yes", " no", "YES "],
        ["Y", "No", "1"],
        ["Positive", "negative", "POS"],
        ["+", "-", "+"],
    ],
)
def test_obvious_labels(values):
    assert load_dataset(make_csv("label", values)).cohort.labels.tolist() == [True, False, True]


@pytest.mark.parametrize("values", [["case", "control"], ["1", "2"], ["-1", "0", "1"], ["a", "b"]])
def test_a_positive_class_that_is_not_obvious_is_asked_for(values):
    with pytest.raises(InputError, match="--positive") as error:
        load_dataset(make_csv("label", values))

    assert all(f'"{value}"' in str(error.value) for value in values)


def test_a_named_positive_class_is_used_for_the_area():
    dataset = load_dataset("y,s\ncase,.9\ncontrol,.1", positive="CASE")

    assert (dataset.selection.positive, dataset.models["s"].ranking.auroc) == ("case", 1)


def test_a_positive_class_that_is_not_in_the_data_lists_those_that_are():
    with pytest.raises(InputError, match='"case", "control"'):
        load_dataset(make_csv("label", ["case", "control"]), positive="sick")


def test_one_class_against_the_rest():
    dataset = load_dataset(make_csv("label", ["None", "Mild", "Severe", "NA"]), positive="severe")

    assert dataset.cohort.labels.tolist() == [False, False, True]
    assert '"Mild", "None" count as negative' in get_notice_text(dataset, "read")


@pytest.mark.parametrize(("value", "absent"), [("1", "negative"), ("No", "positive")])
def test_one_class_only_loads_with_a_warning(value, absent):
    dataset = load_dataset(make_csv("label", [value] * 4))

    assert dataset.cohort.labels.tolist() == [absent == "negative"] * 4
    assert f"no {absent} cases" in get_notice_text(dataset, "one_class")


def test_every_row_is_accounted_for_per_model():
    text = "label,score a,score b\n1,.9,.8\n,.5,.5\n0,n/a,.2\n0,-inf,.1\ninf,.3,\n0,.2,NULL\n"
    dataset = load_dataset(text)

    def get_row_flow(name):
        flow = dataset.flows[name]
        return flow.rows_used, {e.reason: e.row_numbers.tolist() for e in flow.exclusions}

    assert get_row_flow("score a") == (
        2,
        {"No outcome": [3, 6], "No score": [4], "Infinite score": [5]},
    )
    assert get_row_flow("score b") == (3, {"No outcome": [3, 6], "No score": [7]})
    assert dataset.flows["score b"].coverage == 0.5
    assert dataset.cohort.rows.tolist() == [0, 2, 3, 5]
    assert dataset.models["score a"].scored.tolist() == [0, 3]


@pytest.mark.parametrize(
    "values", [[".9", "pending", ".2"], ["1", "pending", "0"], ["Yes", "pending", "No"]]
)
def test_text_in_a_score_column_stops_unless_skipped(values):
    text = make_csv("score", values)

    with pytest.raises(InputError, match=r'Row 3 of "score" holds "pending".*--skip-unreadable'):
        load_dataset(text)
    (exclusion,) = load_dataset(text, skip_unreadable=True).flows["score"].exclusions
    assert (exclusion.reason, exclusion.row_numbers.tolist()) == ("Unreadable score", [3])


def test_a_score_column_of_text_alone_is_named():
    with pytest.raises(InputError, match='Row 2 of "score" holds "tall"'):
        load_dataset(make_csv("score", ["tall", "short"]))


def test_a_guessed_model_without_scores_is_left_out_with_a_warning():
    text = "label,risk a,risk b\n1,.9,\n0,.1,\n,.3,.4\n"

    assert list(load_dataset(text).models) == ["risk a"]
    assert '"risk b". It was left out' in get_notice_text(load_dataset(text), "read")
    with pytest.raises(InputError, match="No row has both"):
        load_dataset(text, scores=("risk a", "risk b"))


@pytest.mark.parametrize(
    ("values", "separator", "expected", "scale"),
    [
        (["83%", "29 %", "0"], ",", [83, 29, 0], "percent"),
        (["0,5%", "12%"], ";", [0.5, 12], "percent"),
        (["−2.5", "3"], ",", [-2.5, 3], "other"),
        (["0,123", "0,9"], ",", [0.123, 0.9], "probability"),
        (["1,234", "2,345"], ";", [1.234, 2.345], "other"),
        (["1,234", "987"], ",", [1234, 987], "other"),
        (["1,234.5", "2,000"], ";", [1234.5, 2000], "other"),
        (["1.234,5", "0,5"], ";", [1234.5, 0.5], "other"),
        (["1\u202f234,5", "2"], ";", [1234.5, 2], "other"),
        (["1e-10", "0", "0"], ",", [1e-10, 0, 0], "probability"),
    ],
)
def test_numbers_as_people_write_them(values, separator, expected, scale):
    model = load_dataset(make_csv("score", values, separator)).models["score"]

    assert (model.scores.tolist(), model.scale) == (expected, scale)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["1,234", "5"], "thousands separator"),
        (["1.234", "0,5"], "thousands separator"),
        (["0.83", "29%", "40%"], "written with %"),
        (["10²", ".5"], "not a number"),
        (["<0.01", ".5"], "not a number"),
    ],
)
def test_a_number_with_two_readings_is_not_guessed(values, cause):
    with pytest.raises(InputError, match=f"Row 2 .*{cause}"):
        load_dataset(make_csv("score", values, "\t"))


def test_scores_out_of_100_are_risks_only_once_confirmed():
    unconfirmed, confirmed = (
        load_dataset("y,s\n0,20\n1,80"),
        load_dataset("y,s\n0,20\n1,80", percentages=True),
    )

    assert (
        count_cells(unconfirmed.models["s"], 50)
        == count_cells(confirmed.models["s"], 50)
        == (1, 0, 1, 0)
    )
    assert (unconfirmed.models["s"].is_risk, confirmed.models["s"].is_risk) == (False, True)
    assert get_notice_text(unconfirmed, "maybe_percent")
    assert not get_notice_text(confirmed, "maybe_percent")
    with pytest.raises(InputError, match="not a percentage"):
        load_dataset("y,s\n0,20\n1,180", percentages=True)


def test_a_score_on_the_threshold_is_flagged():
    assert count_cells(load_dataset("y,s\n1,.5\n0,.2").models["s"], 0.5) == (1, 0, 1, 0)


def test_integer_scores():
    model = load_dataset(make_csv("score", range(1, 6))).models["score"]

    assert model.mark_flagged(2.5).tolist() == [False, False, True, True, True]


def test_reversed_scores_are_questioned_and_never_flipped():
    text = "y,s\n0,.9\n0,.8\n1,.2\n1,.1"
    default, lower = load_dataset(text), load_dataset(text, lower_is_positive=True)

    assert (default.models["s"].ranking.auroc, lower.models["s"].ranking.auroc) == (0, 1)
    assert lower.models["s"].scores.tolist() == [0.9, 0.8, 0.2, 0.1]
    assert "--lower-is-positive" in get_notice_text(default, "reversed")
    assert not get_notice_text(lower, "reversed")


def test_reversal_is_seen_in_a_large_file_with_rare_positives():
    frame = pd.DataFrame({"label": [0] * 60_000 + [1] * 3, "score": range(60_003, 0, -1)})

    assert get_notice_text(load_dataset(frame), "reversed")


def test_a_prediction_beside_a_score_is_a_second_model():
    dataset = load_dataset("y_true,y_pred,y_prob\n1,1,.9\n0,1,.6\n0,0,.1", lower_is_positive=True)

    assert {k: m.scale for k, m in dataset.models.items()} == {
        "y_prob": "probability",
        "y_pred": "binary",
    }
    assert dataset.selection.lower_is_positive == ("y_prob",)
    assert "single operating point" in get_notice_text(dataset, "hard_labels")


@pytest.mark.parametrize(
    ("rows", "positive"),
    [
        ("cat,Cat\ndog,dog\nfox,fox", "cat"),
        ("ill,Yes\nwell,No\nwell,N", "ill"),
        ("0,0\n1,1\n1,1", "0"),
        ("1,1\n2,2\n3,3", "1"),
    ],
)
def test_a_predicted_class_is_flagged_when_it_is_the_positive_one(rows, positive):
    model = load_dataset("actual,predicted\n" + rows, positive=positive).models["predicted"]

    assert (model.scale, model.scores.tolist()) == ("binary", [1, 0, 0])


def test_few_cases_duplicates_and_training_rows_are_questioned():
    dataset = load_dataset("row_id,label,score,split\na,1,.9,train\nb,0,.2,test\na,1,.9,train\n")

    assert "only 1 negative case" in get_notice_text(dataset, "few_cases")
    assert "in every column: row 4" in get_notice_text(dataset, "duplicates")
    assert get_notice_text(dataset, "training_rows")
    assert dataset.flows["score"].rows_used == 3


def test_equal_rows_are_duplicates_only_where_chance_is_unlikely():
    assert not get_notice_text(load_dataset("label,score\n" + "1,.9\n0,.2\n" * 2), "duplicates")
    assert "2 rows" in get_notice_text(
        load_dataset("label,score\n" + "1,.912345\n0,.23456\n" * 2), "duplicates"
    )
