import re
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from metrics.errors import InputError
from metrics.io import DEMOS, build_counts_table, build_template_csv, prepare
from tests.support.datasets import count_cells, load_dataset

MANUAL = Path(__file__).parents[2] / "docs" / "input-files.md"


@pytest.mark.parametrize(
    "selection",
    [{}, {"id": ""}, {"unit": "patient"}, {"unit": "patient", "score_roll_up": "mean"}],
)
def test_counted_rows_give_the_results_of_the_expanded_file(selection):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "patient": rng.choice([*"abcdefghijkl", None], 80),
            "label": rng.choice([0, 0, 0, 0, 1, np.nan], 80),
            "score": rng.choice([0.1, 0.3, 0.6, 0.8, np.nan], 80),
            "income": rng.integers(0, 90, 80),
            "n": rng.integers(0, 30, 80) * rng.integers(0, 3, 80),
        }
    )

    def compute_results(dataset):
        model, flow = dataset.models["score"], dataset.flows["score"]
        income = model.cohort.groups["income"]
        return (
            [count_cells(model, threshold) for threshold in np.arange(11) / 10],
            (income.names, np.bincount(income.codes, model.cohort.design.counts).tolist()),
            (flow.rows_read, flow.rows_used, flow.patients_read, flow.patients_used),
            [(exclusion.reason, exclusion.count) for exclusion in flow.exclusions],
        )

    # Counts make the blank labels depend on the score.
    selection = {**selection, "complete_cases": True}
    expanded = frame.loc[frame.index.repeat(frame["n"])].drop(columns="n")
    assert compute_results(load_dataset(frame, count="n", **selection)) == compute_results(
        load_dataset(expanded, **selection)
    )


def test_a_counted_row_repeats_its_patient():
    assert (
        load_dataset("patient,label,score,count\na,1,.9,3\nb,0,.1,1", count="count").cohort.people
        == 2
    )


@pytest.mark.parametrize("count", ["-1", "2.5", "", "many", "inf", "1.000", "5%"])
def test_a_count_must_be_a_plain_whole_number(count):
    with pytest.raises(InputError, match="Row 2 of the count column"):
        load_dataset(f"label,score,n\n1,.9,{count}\n0,.1,0", count="n")


def test_a_column_named_count_is_not_dropped_for_one_bad_value():
    with pytest.raises(InputError, match="Row 3 of the count column"):
        load_dataset("label,score,count\n1,.9,5\n0,.1,2.5")


def test_the_manuals_group_by_keeps_every_count():
    rng = np.random.default_rng(2)
    predictions = pd.DataFrame(
        {
            "outcome": rng.choice([0, 1, np.nan], 5000),
            "score": rng.choice([*np.arange(101) / 100, *rng.random(50), np.nan], 5000),
            "sex": rng.choice(["F", "M", None], 5000),
        }
    )
    query = re.search(r"```sql\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    with duckdb.connect() as warehouse:
        warehouse.register("predictions", predictions)
        grouped = load_dataset(warehouse.sql(query).df().to_csv(index=False))
    whole = load_dataset(predictions)

    assert len(grouped.cohort) < len(whole.cohort) / 3
    assert grouped.flows["score"].coverage == whole.flows["score"].coverage
    for threshold in (0.07, 0.29, 0.5, 0.57, 0.58):
        assert count_cells(grouped.models["score"], threshold) == count_cells(
            whole.models["score"], threshold
        )


@pytest.mark.parametrize("cells", [(354, 38, 80, 12), (10, 990, 999_000, 0), (0, 0, 5, 0)])
def test_a_typed_table_keeps_its_counts(cells):
    assert count_cells(prepare(build_counts_table(*cells)).models["Prediction"], 0.5) == cells


@pytest.mark.parametrize("cells", [(0, 0, 0, 0), (-1, 1, 1, 1), (1.5, 1, 1, 1), (None, 1, 1, 1)])
def test_a_typed_table_is_checked(cells):
    with pytest.raises(InputError):
        build_counts_table(*cells)


@pytest.mark.parametrize(("name", "rows"), [("card", 484), ("documents", 768)])
def test_two_demos_give_the_model_cards_counts(name, rows):
    dataset = prepare(DEMOS[name].load_table(), DEMOS[name].settings.selection)

    (model,), (flow,) = dataset.models.values(), dataset.flows.values()
    assert count_cells(model, 0.5) == (354, 38, 80, 12)
    assert (flow.rows_used, flow.coverage) == (rows, 1)


def test_the_nhanes_demo_opens_without_warnings():
    demo = DEMOS["nhanes"]
    dataset = prepare(demo.load_table(), demo.settings.selection)

    assert [model.scale for model in dataset.models.values()] == ["probability"] * 2 + ["binary"]
    assert demo.settings.thresholds.keys() <= dataset.models.keys()
    assert [notice for notice in dataset.notices if notice.warning] == []


def test_the_template_needs_no_options():
    selection = load_dataset(build_template_csv()).selection

    assert (selection.label, selection.scores, selection.id) == (
        "outcome",
        ("score",),
        "patient_id",
    )
