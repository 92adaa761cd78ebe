import pandas as pd
import pytest

from metrics.errors import InputError
from metrics.io import join_tables, prepare, read_table
from tests.support.datasets import summarize_dataset


def join_texts(on=None, **files):
    return join_tables([read_table(t.encode(), name=f"{n}.csv") for n, t in files.items()], on)


def test_files_are_joined_by_key_and_every_row_is_kept():
    dataset = prepare(
        join_texts(
            old="id,label,score,sex\n1,1,.9,F\n2,0,.2,M\n3,0,.3,F",
            new="ID,Label,score,sex\n4,Yes,.7,M\n2.0,No,.1,m\n1,,.8,",
        )
    )

    assert dataset.selection.join_on == "id"
    assert summarize_dataset(dataset)["sex"] == ["F", "M", "F"]
    assert dataset.cohort.labels.tolist() == [True, False, False, True]
    assert {k: (m.scores.tolist(), m.scored.tolist()) for k, m in dataset.models.items()} == {
        "score (old)": ([0.9, 0.2, 0.3], [0, 1, 2]),
        "score (new)": ([0.8, 0.1, 0.7], [0, 1, 3]),
    }


def test_a_typed_key_matches_a_written_one_and_precision_is_kept():
    scores = pd.DataFrame({"id": [2e15, 1.0], "risk": pd.array([0.1, 0.7], dtype="float32")})
    outcomes = read_table(b"id,label\n1,1\n2000000000000000,0")

    model = prepare(join_tables([outcomes, read_table(scores)])).models["risk"]

    assert (model.scores.dtype, model.mark_flagged(0.7).tolist()) == ("float32", [True, False])


def test_the_key_is_the_identifier_that_does_not_repeat():
    table = join_texts(
        a="patient,note_id,label\np,1,1\np,2,0", b="patient,note_id,risk\np,2,.1\np,1,.9"
    )

    assert (table.joined_on, prepare(table).selection.id) == ("note_id", "patient")


def test_a_files_decimal_commas_survive_the_join():
    table = join_texts(a="id,label\n1,1\n2,0", b="id;score\n1;2,345\n2;1,234")

    assert prepare(table).models["score"].scores.tolist() == [2.345, 1.234]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("id,label,score\n1,1,.5\n2,1,.5", 'disagree on "label" where "id" is "2"'),
        ("id,score\n1,.5\n1,.6", 'Rows 2 and 3 of "b.csv" both have "id" "1"'),
        ("id,score\n1,.5\n,.6", 'Row 3 of "b.csv" has no "id"'),
        ("key,score\n1,.5\n2,.6", "How do their rows match.*--join-by-order"),
    ],
)
def test_files_that_cannot_be_joined(second, cause):
    with pytest.raises(InputError, match=cause):
        join_texts(a="id,label,score\n1,1,.9\n2,0,.2", b=second)
