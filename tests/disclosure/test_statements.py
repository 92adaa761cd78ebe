"""Each statement in an export is true of the data, and each withheld figure stays out of it."""

import gc
import json
from dataclasses import replace
from types import FunctionType, ModuleType

import numpy as np
import pandas as pd
import pytest

import metrics
from metrics.analyses.threshold_selection import parse_constraint
from metrics.core.cohort import Cohort
from metrics.core.ranking import Ranking
from metrics.dataset.analysis import Analysis
from metrics.dataset.dataset import Dataset, Notice
from metrics.dataset.locking import lock_threshold
from metrics.dataset.predictions import Predictions
from metrics.disclosure import build_export_data
from metrics.render import exports, model_card, report
from metrics.selection import Condition
from metrics.settings import Fairness, Goal, Pin, ReportOptions, Threshold
from metrics.views.threshold_selection.goals import as_threshold
from tests.support.analyses import audit_attribute, select_threshold
from tests.support.exports import (
    ParsedPage,
    analyse_frame,
    make_cell_frame,
    make_frame,
    replace_report_options,
)


def render_text(analysis, *sections):
    return ParsedPage(
        report.render_report(replace_report_options(analysis, sections=sections))
    ).text


def render_documents(analysis, *sections):
    """Return the text of the report's `sections`, the model card and the workbook's About sheet."""
    about_csv = exports.get_table_builders(analysis)["About"]().to_csv()
    return (
        render_text(analysis, *sections),
        model_card.render_model_card(analysis).replace("\\", ""),
        about_csv,
    )


def replace_dataset(analysis, **changes):
    return replace(analysis, dataset=replace(analysis.dataset, **changes))


def test_three_person_cohort_exports_the_same_for_any_outcomes():
    def render_documents(outcomes):
        frame = pd.DataFrame({"y": outcomes, "score": [0.2, 0.6, 0.9], "site": list("aab")})
        analysis = replace_dataset(analyse_frame(frame, 0.5), digest="")
        texts = [table.to_csv() for table in exports.build_tables(analysis).values()]
        return (
            report.render_report(analysis),
            model_card.render_model_card(analysis),
            texts,
            exports.build_plots(analysis),
        )

    assert render_documents([0, 1, 1]) == render_documents([1, 0, 0]) == render_documents([0, 0, 1])


def test_threshold_at_the_top_score_exports_the_same_counts_for_either_outcome():
    frame = make_frame(300).sort_values("score", ascending=False, ignore_index=True)
    frame.loc[:1, "y"] = [1, 0]
    swapped = frame.assign(y=[0, 1, *frame["y"][2:]])
    first, second = (analyse_frame(rows, frame["score"][0]) for rows in (frame, swapped))
    tables, other_tables = exports.build_tables(first), exports.build_tables(second)

    assert tables["Confusion matrix"].iloc[0, 1:].tolist() == ["Withheld"] * 4
    assert len(tables["Sweep"]) > 10
    for title in tables.keys() - {"About", "All metrics"}:
        pd.testing.assert_frame_equal(tables[title], other_tables[title])
    assert "fewer than 10 people lie on one side" in render_text(first, "summary")
    assert ParsedPage(report.render_report(first)).panels == []


def test_small_study_keeps_its_counts_curves_and_group_sizes():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"y": np.arange(827) < 16}).astype(int)
    frame["score"] = np.where(frame["y"], random.beta(6, 2, 827), random.beta(1, 12, 827))
    frame["site"] = random.choice(["Female", "Male"], 827, p=[0.6, 0.4])
    analysis = analyse_frame(frame, 0.5)
    tables, sizes = exports.build_tables(analysis), frame["site"].value_counts()

    assert tables["Confusion matrix"].iloc[0, 1:].sum() == 827
    assert len(tables["Sweep"]) > 15
    assert tables["Flags by site"].set_index("Group")["Size"].astype(int).to_dict() == dict(sizes)
    assert f"Female: {sizes['Female']}" in render_text(analysis, "fairness")


def test_unconfirmed_group_is_omitted_until_it_is_confirmed():
    confirmed = analyse_frame(make_frame())
    selection = replace(confirmed.dataset.selection, unconfirmed_groups=("site",))
    unconfirmed = replace_dataset(confirmed, selection=selection)

    for text in render_documents(unconfirmed, "fairness", "limitations"):
        assert "North" not in text
        assert "--group" in text
    assert "Flags by site" not in exports.get_table_builders(unconfirmed)
    assert "North" in model_card.render_model_card(confirmed)


@pytest.mark.parametrize(
    ("operator", "value", "expected"),
    [
        (">=", "65", "age ≥ 65"),
        ("!=", "97", "age (values withheld)"),
        (">=", "99", "age (values withheld)"),
    ],
)
def test_comparison_filter_is_named_only_if_it_describes_many_people(operator, value, expected):
    frame = make_frame().assign(age=np.arange(600) % 100)
    conditions = (Condition(column="age", operator=operator, value=value),)
    about_csv = exports.get_table_builders(analyse_frame(frame, select={"conditions": conditions}))[
        "About"
    ]()
    assert about_csv.set_index("Item")["Detail"]["Filtered on"] == expected


def test_notices_reach_every_export_without_their_quoted_values():
    notices = (
        Notice(kind="training_rows", text="MRN-1", export_text="Some rows are training data."),
        Notice(kind="derived", text="MRN-2", export_text="Used a softmax.", warning=False),
    )
    analysis = replace_dataset(analyse_frame(make_frame()), notices=notices)

    assert "Data warning. Some rows are training data." in render_text(analysis, "summary")
    for text in render_documents(analysis, "flow", "limitations"):
        assert "Some rows are training data." in text
        assert "Used a softmax." in text
        assert "MRN-" not in text
        assert "not trained on these rows" not in text


def test_unmet_goal_is_on_the_first_page():
    limits = tuple(map(parse_constraint, ("recall>=99%", "specificity>=90%")))
    frame, goal = make_frame(), Goal(constraints=limits)
    for text in render_documents(analyse_frame(frame, 0.9, goal=goal), "summary"):
        assert "does not achieve recall of at least 99%. No threshold meets the whole goal" in text
    met = analyse_frame(frame, 0.9, goal=Goal(constraints=limits[1:]))
    assert "not met" not in render_text(met, "summary")


def test_locked_goal_is_the_one_reported():
    frame, goal = make_frame(), Goal(constraints=(parse_constraint("recall>=99%"),))
    threshold = lock_threshold(analyse_frame(frame, 0.5, goal=goal))
    assert "recall of at least 99%" in render_text(analyse_frame(frame, threshold), "summary")


def test_pooled_groups_get_no_verdict():
    groups = {"A": (100,) * 4, "Low": (1, 49, 0, 50), "High": (48, 2, 48, 2)}
    analysis = analyse_frame(make_cell_frame(groups), 0.5)
    pooled = exports.build_tables(analysis)["Flags by site"].set_index("Group").iloc[1]

    assert pooled.name == "Withheld groups together"
    assert pooled.dropna().tolist() == [200, 97]
    assert "Within" not in render_text(analysis, "fairness")


def test_first_page_calls_only_withheld_groups_withheld():
    groups = {"Reference": (400, 3, 100, 400), "Shown": (60, 90, 50, 90), "Other": (20,) * 4}
    analysis = analyse_frame(make_cell_frame(groups), 0.5)
    assert exports.build_tables(analysis)["Errors by site"].iloc[0, :2].tolist() == ["Shown", 60]
    text = render_text(analysis, "summary")
    assert "error rates is outside tolerance for Other and Reference, whose" in text


def test_intervals_against_the_most_favoured_group_equal_the_screens():
    groups = {"A": (200, 20, 50, 90), "B": (60, 50, 40, 90)}
    groups |= dict.fromkeys("CDEF", (5, 20, 6, 30))
    analysis = analyse_frame(make_cell_frame(groups), 0.5, fairness=Fairness(most_favoured=True))
    screen, tables = audit_attribute(analysis).groups["B"].gaps, exports.build_tables(analysis)

    for title, measure in (("Flags", "demographic_parity"), ("Errors", "equal_opportunity")):
        row = tables[f"{title} by site"].set_index("Group").loc["B"]
        expected, name = screen[measure].estimate, measure.replace("_", " ").capitalize()
        limits = row[[f"{name}_low", f"{name}_high"]].tolist()
        assert limits == pytest.approx([expected.low, expected.high], abs=5e-5)


def read_bars(analysis):
    """Return the positives' bars, with their ends in the units of the scores."""
    spec = exports.build_plots(analysis)["distribution"].chart.to_dict(validate=False)
    bars = pd.DataFrame(json.loads(spec["datasets"][spec["layer"][0]["data"]["name"]]))
    marks = build_export_data(analysis).grid.marks
    ends = marks[0] + bars[["x", "end"]] * np.ptp(marks)
    return bars.assign(x=ends["x"], end=ends["end"])


@pytest.mark.parametrize("lower_is_positive", [False, True])
@pytest.mark.parametrize(("step", "threshold"), [(1, None), (1, 4.5), (0.1, 0.45)])
def test_equally_common_scores_have_equal_bars(step, threshold, lower_is_positive):
    frame = pd.DataFrame({"y": [0, 1] * 300, "score": np.repeat(np.arange(1, 11) * step, 60)})
    analysis = analyse_frame(
        frame.round(1), threshold, select={"lower_is_positive": lower_is_positive}
    )
    heights = read_bars(analysis)["y"]
    assert heights[heights > 0].tolist() == pytest.approx([1] * 10)


def test_compas_bars_are_proportional_to_the_deciles(reference):
    compas = reference("compas")
    analysis = metrics.analyse(compas.path, label="two_year_recid", score="decile_score").analysis
    expected = compas.table["decile_score"][compas.labels].value_counts().sort_index()
    heights = read_bars(analysis)["y"]
    heights /= heights.max()
    assert heights.tolist() == pytest.approx((expected / expected.max()).tolist(), abs=1e-4)


def test_asah_bars_hold_only_the_scores_under_them(reference):
    asah = reference("asah")
    options = {"label": "outcome", "positive": "Poor", "score": "s100b"}
    analysis = metrics.analyse(asah.path, **options).analysis
    bars, scores = read_bars(analysis), asah.table["s100b"][asah.labels]
    edges = np.append(bars["x"], bars["end"].iloc[-1]).round(2)
    expected = np.diff([(scores < edge).sum() for edge in edges]) / np.diff(edges)

    heights = bars["y"] / bars["y"].max()
    assert heights.tolist() == pytest.approx(expected / expected.max(), abs=1e-4)
    caption = exports.build_plots(analysis)["distribution"].caption
    assert f"from {edges[-1]:g} ({(scores >= edges[-1]).sum()} positive" in caption


def test_comparison_curve_has_the_models_auroc():
    analysis = analyse_frame(make_frame().assign(score_b=make_frame(seed=1)["score"]))
    for name, model in build_export_data(analysis).models.items():
        curve = model.comparison_curve
        area = np.trapezoid(curve.tp / curve.positives, curve.fp / curve.negatives)
        assert area == pytest.approx(
            analysis.select_model(name).compute_areas()["auroc"].value, abs=0.002
        )


@pytest.mark.parametrize("full_detail", [False, True])
def test_export_data_holds_no_rows(full_detail):
    frame, goal = make_frame(1234).assign(patient=np.arange(1234) // 2), Goal(objective="f1")
    frame["score_b"] = make_frame(1234, seed=1)["score"]
    searched = analyse_frame(frame, goal=goal)
    choice = select_threshold(searched)
    analysis = analyse_frame(
        frame,
        as_threshold(searched, choice, choice.point),
        goal=goal,
        pins=(Pin(name="Pin", model="score", value=0.7),),
        report=ReportOptions(full_detail=full_detail),
    )
    pending, visited = [build_export_data(analysis)], {}
    while pending:
        value = pending.pop()
        if id(value) not in visited and not isinstance(value, type | ModuleType | FunctionType):
            visited[id(value)] = value
            assert not isinstance(
                value, Analysis | Dataset | Predictions | Cohort | Ranking | Threshold
            )
            if isinstance(value, np.ndarray):
                assert len(frame) not in value.shape
                pending.append(value.base)
            pending += gc.get_referents(value)
    assert len(visited) > 300


@pytest.mark.parametrize("column", ["surname", "clinic_number", "site_subject_id"])
def test_values_of_an_identifying_column_are_not_exported_by_default(column):
    frame = make_frame().drop(columns="site")
    frame[column] = [f"Planted{index % 12}" for index in range(len(frame))]
    assert "Planted" not in metrics.analyse(frame).model_card()
