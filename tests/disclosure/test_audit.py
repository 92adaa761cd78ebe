"""No export determines a withheld count or a single outcome."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metrics
from metrics.errors import InputError
from metrics.render import exports
from metrics.settings import ReportOptions
from tests.support.audit import audit_export
from tests.support.exports import analyse_frame, find_exports_with, render_exports

DATA_DIRECTORY = Path(__file__).parents[1] / "data" / "exports"


def generate_study(seed):
    """Return synthetic rows and a threshold, with models and groups that nearly coincide."""
    random = np.random.default_rng(seed)
    row_count = random.choice([8, 25, 60, 200, 400, 827])
    signal = random.normal(random.choice([-2.5, 0, 0]), random.choice([1, 2]), row_count)

    def to_risk(logits):
        return (1 / (1 + np.exp(-logits))).round(random.choice([1, 2, 6, 6]))

    frame = pd.DataFrame({"score": to_risk(signal)})
    frame["y"] = (random.random(row_count) < to_risk(signal)).astype(int)
    frame.loc[:1, "y"] = [0, 1]
    for name in ("score_b", "score_c")[: random.integers(3)]:
        noise = random.normal(0, random.choice([0, 0.05, 1]), row_count)
        frame[name] = to_risk(0.8 * signal + random.choice([0, 0.1, 1]) + noise)
    if "score_b" in frame:
        missing_count = min(random.choice([0, 0, 1, 4, 30]), row_count // 4)
        frame.loc[row_count - missing_count :, random.choice(["score", "score_b"])] = np.nan
    shares = random.dirichlet(np.full(random.integers(2, 5), random.choice([0.7, 9])))
    frame["site"] = random.choice([f"Site {k}" for k in range(len(shares))], row_count, p=shares)
    wards = [
        np.where(signal + random.normal(0, 0.05, row_count) > 1, "High", "Low"),
        np.where(random.random(row_count) < 0.01, "Site 0", frame["site"]),
        random.choice(["East", "West"], row_count),
    ]
    frame["ward"] = wards[random.integers(3)]
    return frame, float(random.choice([0.2, 0.5, 0.5, 0.9]))


@pytest.mark.parametrize("seed", [*range(1, 13), 244, 266])
def test_generated_export_discloses_nothing(seed):
    frame, threshold = generate_study(seed)
    assert audit_export(frame, analyse_frame(frame, threshold)) == []


def test_audit_detects_each_kind_of_disclosure_in_a_full_detail_export():
    frame = read_case("recoverable_cell")
    analysis = analyse_frame(frame, 0.5, report=ReportOptions(full_detail=True))
    findings = audit_export(frame, analysis)
    assert "False alarm = 3 for site F" in findings
    assert "the outcomes of a set of 3 people" in findings
    assert "the outcome of row 20" in findings


def read_case(name):
    frame = pd.read_csv(DATA_DIRECTORY / f"export_{name}.csv")
    if "count" in frame:
        frame = frame.loc[frame.index.repeat(frame.pop("count"))].reset_index(drop=True)
    names = {"outcome": "y", "sex": "site", "raw_prob": "score", "calibrated_prob": "score_b"}
    return frame.rename(columns=names)


@pytest.mark.parametrize("name", ["recalibrated_twin", "one_missing_score", "recoverable_cell"])
def test_known_leak_is_closed_for_each_model_in_view(name):
    frame = read_case(name)
    analysis = analyse_frame(frame, 0.5)
    for view in analysis.get_model_analyses().values():
        assert audit_export(frame, view) == []


def test_models_that_differ_by_one_row_are_reported_on_the_same_rows():
    tables = metrics.analyse(DATA_DIRECTORY / "export_one_missing_score.csv").tables()
    assert tables["Results"]["Doc Coverage"].tolist() == [399, 399]
    assert "leave out a few people" in tables["About"].to_string()


def test_zero_flags_in_a_counted_group_do_not_disclose_the_other_group():
    result = metrics.analyse(DATA_DIRECTORY / "export_recoverable_cell.csv", count="count")
    table = result.tables()["Flags by sex"]
    assert table[["Group", "Size", "Flagged"]].to_numpy().tolist() == [
        ["F", 75, "Withheld"],
        ["M", 71, "Withheld"],
    ]


def test_identifier_appears_in_no_export():
    analysis = metrics.analyse(DATA_DIRECTORY / "export_identifier.csv").analysis
    assert find_exports_with("SYN-", render_exports(analysis)) == []
    assert analysis.dataset.selection.id == "hospital_patient_id"


def test_ambiguous_frequency_column_is_asked_about():
    with pytest.raises(InputError, match="--count"):
        exports.build_tables(metrics.analyse(DATA_DIRECTORY / "export_frequency.csv").analysis)
