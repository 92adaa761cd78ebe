import pandas as pd

from tests.support.exports import find_exports_with, make_cell_frame, render_exports
from tests.support.periods import analyse_year, lower_scores, make_year

LARGE = (40, 30, 30, 60)


def build_table(cells_by_month, sites=None, **options):
    """Return the exported periods of months with the given four cell sizes."""
    frame = make_cell_frame({f"2024-{m:02}-15": cells for m, cells in enumerate(cells_by_month, 1)})
    frame = frame.rename(columns={"site": "date"})[["date", "y", "score"]]
    if sites:
        frame["site"], options["group"] = sites(frame), "site"
    tables = analyse_year(frame, period="month", **options).tables()
    return tables.get("Periods", pd.DataFrame(columns=["Month"])).set_index("Month")


def test_large_periods_are_published():
    assert build_table([LARGE] * 4)["Recall"].round(3).tolist() == [0.571] * 4


def test_a_small_cell_is_withheld_with_a_second_period():
    table = build_table([LARGE, LARGE, (40, 3, 30, 60), LARGE])

    assert table["Flag rate"].notna().all()
    for column in ("Recall", "Precision", "Prevalence", "AUROC", "Observed / expected"):
        assert table[column].isna().sum() == 2
        assert pd.isna(table.loc["Mar 2024", column])


def test_full_detail_withholds_nothing():
    assert build_table([LARGE, (1, 1, 1, 1)], full_detail=True)["Recall"].notna().all()


def test_a_period_that_nearly_equals_a_published_group_is_withheld():
    def assign_sites(frame):
        return (frame["date"].eq("2024-04-15") | (frame.index < 3)).map({True: "New", False: "Old"})

    assert "Apr 2024" not in build_table([LARGE] * 4, assign_sites).index
    assert "Apr 2024" in build_table([LARGE] * 4, lambda frame: frame.index % 2).index


def test_no_export_holds_the_time_of_one_person():
    frame = lower_scores(make_year(), 7)
    frame.loc[0, "date"] = pd.Timestamp("2023-06-17 04:56:07")

    exports = render_exports(analyse_year(frame).analysis)

    assert {"report", "model card"} <= set(find_exports_with("since Jul 2024", exports))
    for text in ("Jun 2023", "2023-06", "04:56", "recall fell from"):
        assert find_exports_with(text, exports) == []


def test_a_finding_among_few_people_is_not_dated():
    frame = make_year(month_count=7)
    last_month = frame[frame["date"] >= "2024-07-01"][:20].assign(y=1, score=0.01)
    result = analyse_year(pd.concat([frame[frame["date"] < "2024-07-01"], last_month]))

    assert result.drift().findings[0].first == 6
    assert "by more than chance: recall fell." in result.model_card()
    assert "since Jul" not in result.model_card()
