import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metrics
from metrics.errors import InputError
from tests.support.sites import make_sites

INPUTS = Path(__file__).parents[2] / "data" / "inputs"


def get_selection(frame, **options):
    return metrics.analyse(frame, **options).analysis.dataset.selection


@pytest.mark.parametrize(
    ("name", "values", "is_site"),
    [
        ("Hospital", ["North", "South"], True),
        ("study_centre", [1, 2, 99], True),
        ("hospitalid", range(50), True),
        ("site_name", ["North", "South"], True),
        ("site", ["head/neck", "torso", "lower extremity"], False),
        ("site", ["Oropharynx", "Larynx", "Oral cavity"], False),
        ("site", ["Respiratory", "Urinary", "Other"], False),
        ("site", ["C50.9", "C34.1"], False),
        ("centre", ["C01", "C02"], True),
        ("clinic", ["Cardiology", "Renal", "Oncology"], False),
        ("tumour_site", ["A", "B"], False),
        ("hospital_days", [1, 2, 3], False),
        ("hospital", ["yes", "no"], False),
        ("hospital_id", range(100), False),
        ("hospital", ["North"], False),
    ],
)
def test_a_site_is_inferred_from_its_name_and_values(name, values, is_site):
    frame = make_sites(1).drop(columns="hospital").assign(**{name: np.resize(values, 300)})

    selection = get_selection(frame, label="y", score="score")

    assert selection.site == (name if is_site else "")
    assert not (is_site and name in selection.groups)


@pytest.mark.parametrize("options", [{"no_site": True}, {"group": ["hospital", "sex"]}])
def test_a_site_column_can_stay_a_fairness_group(options):
    model = metrics.analyse(make_sites(2, 50), **options).to_dict()["models"]["score"]

    assert list(model["fairness"]) == ["hospital", "sex"]
    assert "pooled" not in model


def test_the_saved_analysis_keeps_the_role_and_reopens_without_its_column():
    frame = make_sites(3, 50).rename(columns={"hospital": "place"})
    saved = metrics.analyse(frame, site="place").save()

    assert json.loads(saved)["settings"]["selection"]["site"] == "place"
    assert get_selection(frame, analysis=saved).site == "place"
    assert get_selection(frame.drop(columns="place"), analysis=saved).site == ""


def test_arrays_take_a_site():
    frame = make_sites(3, 50)

    result = metrics.analyse(frame["y"], frame["score"], site=frame["hospital"].to_numpy())

    assert [group.size for group in result.sites().groups.values()] == [50] * 3


def test_a_filter_to_one_site_pools_nothing():
    result = metrics.analyse(make_sites(3, 50), filter={"hospital": "Hospital 2"})

    assert "pooled" not in result.to_dict()["models"]["score"]
    with pytest.raises(InputError, match="fewer than two sites"):
        result.sites()


def test_a_counted_patient_belongs_to_their_first_site():
    frame = make_sites(2, 50).assign(patient=[*range(50), *range(40, 90)])

    result = metrics.analyse(frame, id="patient", unit="patient")

    assert [group.size for group in result.sites().groups.values()] == [50, 40]
    assert any('"hospital" differs between the rows of 10' in n.text for n in result.notices)


def test_folds_get_their_spread_and_no_pool():
    frame = pd.read_csv(path := INPUTS / "fold_as_id.csv")
    positives = frame[frame["diabetes"] == "yes"]
    recalls = (positives[".pred_yes"] >= 0.5).groupby(positives["id"]).mean()

    model = metrics.analyse(path).to_dict()["models"][".pred_yes"]

    expected = [*recalls.agg(["mean", "std", "min", "max"]), 5]
    assert list(model["folds"]["spread"]["recall"].values()) == pytest.approx(expected)
    assert "pooled" not in model


def test_repeated_folds_still_cluster_their_rows_when_the_fold_is_named():
    path = INPUTS / "repeated_folds.csv"

    assert get_selection(path, fold="Resample").id == get_selection(path).id == "rowIndex"


def test_each_group_has_the_auroc_and_calibration_of_its_own_rows():
    frame = make_sites(2, 100)
    model = metrics.analyse(frame).to_dict()["models"]["score"]

    for node, query in (
        (model["fairness"]["sex"]["groups"]["F"], "sex == 'F'"),
        (model["sites"]["groups"]["Hospital 2"], "hospital == 'Hospital 2'"),
    ):
        expected = metrics.analyse(frame.query(query)).metrics
        for name in ("auroc", "observed_expected", "calibration_slope", "brier"):
            assert node["metrics"][name]["low"] == pytest.approx(expected[name].low)
