"""Small synthetic files, each of a kind that column names alone misread."""

from pathlib import Path

import pytest

import metrics
from metrics.api.saved import document
from metrics.errors import AmbiguousInputError, InputError
from metrics.io import join_tables, prepare, read_table
from metrics.selection import NO_COLUMN
from tests.support.datasets import count_cells, get_notice_text, load_dataset

INPUTS = Path(__file__).parents[1] / "data" / "inputs"
BASE_COUNTS, BASE_AUROC = (4, 2, 5, 1), 33 / 35


def get_first_model(dataset):
    return next(iter(dataset.models.values()))


@pytest.mark.parametrize(
    ("name", "label", "options"),
    [
        ("confidence_pycaret.csv", "target", {}),
        ("confidence_weka.csv", "actual", {"positive": "2:sick"}),
        ("predicted_label_pycaret2.csv", "Churn", {}),
        ("predicted_label_pipeline.jsonl", "sentiment", {}),
        ("actual_prefix.csv", "actual_high_risk", {}),
        ("class_columns_boolean.csv", "label", {}),
        ("class_columns_named.csv", "label", {}),
        ("two_logits.csv", "label", {}),
        ("spark_vector.csv", "label", {}),
        ("quality_score.csv", "label", {}),
        ("predicted_amount.csv", "churned", {}),
        ("ignored_labels.csv", "label", {}),
        ("ignored_labels.csv", "label", {"positive": 1}),
    ],
)
def test_layout_gives_the_base_sample_and_reopens(name, label, options):
    analysis = metrics.analyse(INPUTS / name, **options).analysis
    reopened = metrics.analyse(INPUTS / name, analysis=document.dumps(analysis)).analysis

    assert reopened.dataset.selection == analysis.dataset.selection
    for dataset in (analysis.dataset, reopened.dataset):
        (model,) = (model for model in dataset.models.values() if model.scale != "binary")
        assert dataset.selection.label == label
        assert count_cells(model, 0.5) == BASE_COUNTS
        assert model.ranking.auroc == pytest.approx(BASE_AUROC)


@pytest.mark.parametrize(
    ("name", "selection", "threshold", "expected", "excluded_count"),
    [
        ("label_and_ground_truth.csv", {}, 0.5, (1, 1, 1, 1), 0),
        ("ignored_labels.csv", {}, 0.5, BASE_COUNTS, 3),
        ("outcome_spellings.xlsx", {}, 50, (41, 28, 103, 10), 18),
        ("outcome_spellings.xlsx", {"positive": "Yes"}, 50, (41, 28, 103, 10), 18),
        ("metadata_rows.xlsx", {}, 50, (48, 25, 117, 10), 0),
        ("outcome_once.csv", {"unit": "patient"}, 0.5, (25, 27, 42, 6), 0),
    ],
)
def test_counts(name, selection, threshold, expected, excluded_count):
    dataset = load_dataset(INPUTS / name, **selection)

    model = get_first_model(dataset)
    assert count_cells(model, threshold) == expected
    assert sum(e.count for e in dataset.flows[model.name].exclusions) == excluded_count


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("two_outcomes.csv", ["--label event", "--label relapsed"]),
        ("export_frequency.csv", ["--count frequency", "--no-count"]),
    ],
)
def test_each_reading_of_a_question_loads(name, options):
    with pytest.raises(AmbiguousInputError) as error:
        load_dataset(INPUTS / name)

    assert [reading.option for reading in error.value.readings] == options
    assert all(
        load_dataset(INPUTS / name, **reading.changes).models for reading in error.value.readings
    )


def test_every_model_of_a_wide_file():
    assert list(load_dataset(INPUTS / "three_models.csv").models) == [
        "logistic",
        "boosting",
        "neural_net",
    ]


def test_stacked_models_and_their_source_rows():
    result = metrics.analyse(INPUTS / "stacked_models.csv", model="forest", threshold=0.5)

    dataset = result.analysis.dataset
    aurocs = {name: model.ranking.auroc for name, model in dataset.models.items()}
    assert aurocs == pytest.approx({"baseline": 0.5, "forest": BASE_AUROC})
    assert [(f.rows_read, f.rows_used) for f in dataset.flows.values()] == [(12, 12)] * 2
    assert result.cases("fn").index.tolist() == [18]
    text = document.dumps(result.analysis)
    reopened = metrics.analyse(INPUTS / "stacked_models.csv", analysis=text).analysis
    assert (reopened.model, reopened.settings.thresholds["forest"].value) == ("forest", 0.5)


@pytest.mark.parametrize(
    ("name", "identifier", "row_count", "person_count"),
    [
        ("repeated_folds.csv", "rowIndex", 60, 12),
        ("fold_as_id.csv", NO_COLUMN, 300, 300),
        ("study_id.csv", NO_COLUMN, 400, 400),
        ("frequency_feature.csv", NO_COLUMN, 400, 400),
    ],
)
def test_rows_and_people(name, identifier, row_count, person_count):
    dataset = load_dataset(INPUTS / name)

    assert dataset.selection.id == identifier
    assert (dataset.cohort.size, dataset.cohort.people) == (row_count, person_count)
    assert bool(get_notice_text(dataset, "repeats")) == bool(identifier)


@pytest.mark.parametrize(
    ("name", "expected"), [("fold_as_id.csv", 0.748), ("ordered_grades.csv", 0.8125)]
)
def test_auroc(name, expected):
    assert get_first_model(load_dataset(INPUTS / name)).ranking.auroc == pytest.approx(
        expected, abs=5e-4
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [("repeated_folds.csv", (0.543, 0.994)), ("fold_as_id.csv", (0.688, 0.801))],
)
def test_auroc_interval_counts_each_person_once(name, expected):
    result = metrics.analyse(INPUTS / name)

    auroc = result[result.models[0]].metrics["auroc"]
    assert (auroc.low, auroc.high) == pytest.approx(expected, abs=5e-4)


def test_a_missing_value_code_is_excluded():
    model = get_first_model(load_dataset(INPUTS / "missing_code.csv"))

    assert (model.scale, model.cohort.size, count_cells(model, 0.5)[1]) == ("probability", 380, 18)
    assert (
        get_first_model(load_dataset(INPUTS / "missing_code.csv", missing_values=())).scores.max()
        == 999
    )


def test_a_probability_just_above_one():
    model = get_first_model(load_dataset(INPUTS / "probability_above_one.csv"))

    assert (model.scale, count_cells(model, 0.5)[::3]) == ("probability", (4, 1))


def test_kaggle_solution_and_submission():
    tables = [read_table(INPUTS / f"kaggle_{name}.csv") for name in ("solution", "submission")]

    assert count_cells(get_first_model(prepare(join_tables(tables))), 0.5) == BASE_COUNTS


def test_a_trees_ties_are_not_duplicates():
    assert not get_notice_text(load_dataset(INPUTS / "tied_scores.csv"), "duplicates")


def test_a_qualified_patient_identifier_is_no_group():
    selection = load_dataset(INPUTS / "export_identifier.csv").selection

    assert (selection.id, selection.groups) == ("hospital_patient_id", ())


def test_a_stray_cell_is_named():
    with pytest.raises(InputError, match="AU1000000"):
        load_dataset(INPUTS / "stray_cell.xlsx")


def test_a_count_beside_a_unique_identifier_is_a_question():
    with pytest.raises(AmbiguousInputError, match="--no-count"):
        load_dataset("patient,label,score,count\na,1,.9,3\nb,0,.2,1\n")
