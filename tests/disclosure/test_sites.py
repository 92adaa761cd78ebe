import numpy as np
import pytest

import metrics
from tests.support.audit import audit_export
from tests.support.sites import expand_tables, make_sites

LARGE = {"A": (80, 30, 170, 20), "B": (45, 60, 140, 35), "C": (90, 20, 80, 15)}


def export_tables(tables, **options):
    return metrics.analyse(expand_tables(tables), **options).tables()


def test_large_sites_are_exported_with_the_apps_pool():
    result = metrics.analyse(expand_tables(LARGE))

    tables = result.tables()

    assert tables["Sites"][["tp", "fp", "tn", "fn"]].to_numpy().tolist() == [
        *map(list, LARGE.values())
    ]
    recall = tables["Pooled over sites"].set_index("metric").loc["Recall"]
    assert recall["prediction_low"] == round(result.sites().pooled["recall"].prediction_low, 3)
    assert "At the next hospital, expect AUROC between" in result.model_card()
    assert {"auroc_by_site", "observed_expected_by_site"} <= result.charts().keys()


def test_the_pool_does_not_reveal_how_withheld_sites_divide_their_counts():
    first, second = (
        export_tables(LARGE | {"D": (30, 20, 40, misses), "E": (30, 20, 40, 12 - misses)})
        for misses in (3, 5)
    )

    assert first["Sites"]["site"].tolist() == ["A", "B", "C"]
    pools = [t["Pooled over sites"].set_index("metric").loc["Recall"] for t in (first, second)]
    assert pools[0].equals(pools[1])
    assert pools[0]["withheld_sites_merged"]


def test_many_withheld_sites_are_pooled_one_by_one_and_never_named():
    result = metrics.analyse(make_sites(15, 20))

    tables = result.tables()

    assert "Sites" not in tables
    assert set(tables["Pooled over sites"]["site_count"]) <= {13, 14, 15}
    assert "Hospital 1" not in result.model_card()


def test_full_detail_withholds_no_site():
    assert len(export_tables(LARGE | {"D": (1, 1, 1, 1)}, full_detail=True)["Sites"]) == 4


def test_a_period_that_nearly_equals_a_site_is_withheld():
    frame = expand_tables(LARGE)
    frame["date"] = frame["hospital"].map({"A": "2024-01-15", "B": "2024-02-15", "C": "2024-03-15"})
    frame.loc[:2, "date"] = "2024-02-15"

    tables = metrics.analyse(frame, period="month").tables()

    assert len(tables["Sites"]) == 3
    assert "Periods" not in tables or "Jan 2024" not in set(tables["Periods"]["Month"])


def test_a_guessed_site_identifier_is_exported_only_once_named():
    frame = expand_tables(LARGE).rename(columns={"hospital": "hospital_id"})

    assert "Sites" not in metrics.analyse(frame).tables()
    assert "Sites" in metrics.analyse(frame, site="hospital_id").tables()


def test_a_withheld_fold_is_in_no_range():
    frame = expand_tables(LARGE | {"D": (30, 20, 40, 3), "E": (30, 20, 40, 9)})

    spread = metrics.analyse(frame, fold="hospital").tables()["Spread over folds"]

    assert "Recall" not in set(spread["metric"])
    assert spread["maximum"].isna().all()


def test_only_groups_with_published_errors_have_auroc_and_calibration():
    tables = LARGE | {"D": (30, 20, 40, 3), "E": (30, 20, 40, 9)}

    table = export_tables(tables, no_site=True)["AUROC and calibration by group"]

    assert table["Group"].tolist() == ["hospital: A", "hospital: B", "hospital: C"]
    assert table["Observed / expected"][0] == round(100 / (64 + 21 + 34 + 6), 4)


@pytest.mark.parametrize("moved_count", [0, 3])
def test_sites_pass_the_audit_beside_a_similar_attribute(moved_count):
    frame = make_sites(4, 200).drop(columns="sex")
    frame["score"] = frame["score"].round(1)
    frame["region"] = np.where(frame.index < 200 + moved_count, "North", "South")
    result = metrics.analyse(frame)

    assert audit_export(frame, result.analysis) == []
    assert ("Hospital 1" in result.model_card()) == (moved_count == 0)
