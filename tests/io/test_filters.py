import datetime
import operator

import numpy as np
import pandas as pd
import pytest

from metrics.errors import AmbiguousInputError, InputError
from metrics.io import read_table
from metrics.io.filters import build_filter_masks, describe_filters, parse_filters
from metrics.selection import Condition, Selection

COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def make_table(name, values):
    frame = pd.DataFrame({"y": np.arange(len(values)) % 2, name: values})
    return read_table(frame)


def make_selection(table, expressions, **fields):
    filters, conditions = parse_filters(expressions, table)
    return Selection(filters=filters, conditions=conditions, **fields)


def get_kept_indices(table, expressions, **fields):
    masks = build_filter_masks(table, make_selection(table, expressions, **fields))
    return np.flatnonzero(~np.any([mask for mask, _ in masks], axis=0)).tolist()


@pytest.mark.parametrize("symbol", COMPARISONS)
@pytest.mark.parametrize(("dtype", "row_count"), [(float, 60), ("float32", 60), (str, 3000)])
def test_numeric_comparisons_match_python(symbol, dtype, row_count):
    random = np.random.default_rng(0)
    values = random.integers(-2000, 2000, row_count) / 10
    values[random.integers(1, row_count, 5)] = np.nan
    table = make_table("dose", values.astype(dtype))

    actual = get_kept_indices(table, f"dose{symbol}{values[0]}")

    compare = COMPARISONS[symbol]
    assert actual == [i for i, v in enumerate(values) if not np.isnan(v) and compare(v, values[0])]


@pytest.mark.parametrize(
    "date_format",
    ["%Y-%m-%d", "%Y/%m/%d %H:%M", "%Y-%m-%dT%H:%M:%S+01:00", "%d/%m/%Y", "%m/%d/%y %I:%M %p",
     "%d.%m.%Y", "%d-%b-%y", "%d%b%Y:%H:%M:%S", "%B %d, %Y", "%Y%m%d", None],
)  # fmt: skip
def test_date_comparisons_match_python(date_format):
    start = datetime.datetime(2024, 2, 20)
    times = [start + datetime.timedelta(hours=9 * step) for step in range(60)]
    table = make_table("seen", [t.strftime(date_format) for t in times] if date_format else times)

    for symbol, compare in COMPARISONS.items():
        expected = [i for i, t in enumerate(times) if compare(t.date(), datetime.date(2024, 3, 2))]
        assert get_kept_indices(table, f"seen {symbol} 2024-03-02") == expected


@pytest.mark.parametrize(
    ("expressions", "expected"),
    [
        ("seen>=31/03/2024", [2, 3]),
        ("seen>=3/31/2024", [2, 3]),
        ("seen<31st March 2024", [0, 1]),
        ("seen<=Mar 31, 2024", [0, 1, 2]),
        ("seen=March 2024", [1, 2]),
        ("seen>2024-03", [3]),
        ("seen>=2024", [1, 2, 3]),
        ("seen>2024-03-31 6:00 pm", [2, 3]),
    ],
)
def test_a_date_covers_its_whole_period(expressions, expected):
    table = make_table("seen", ["2023-12-31", "2024-03-01", "2024-03-31 23:30", "2024-04-01", ""])

    assert get_kept_indices(table, expressions) == expected


@pytest.mark.parametrize(
    ("cells", "expressions"),
    [
        (["2024-03-10", "2024-04-10"], "seen>=03/04/2024"),
        (["04/03/2024", "05/04/2024"], "seen>=2024-04-01"),
    ],
)
def test_an_ambiguous_day_and_month_are_asked_about(cells, expressions):
    table = make_table("seen", cells)

    with pytest.raises(AmbiguousInputError, match="3 April 2024") as caught:
        get_kept_indices(table, expressions)

    indices = {
        r.option: get_kept_indices(table, expressions, **r.changes) for r in caught.value.readings
    }
    assert indices == {"--date-order dmy": [1], "--date-order mdy": [0, 1]}


def test_no_question_when_both_orders_keep_the_same_rows():
    assert get_kept_indices(make_table("seen", ["04/03/2023", "05/04/2024"]), "seen>=2024") == [1]


def test_the_column_overrides_a_date_order_that_it_contradicts():
    table = make_table("seen", ["25/03/2024", "01/04/2024"])

    assert get_kept_indices(table, "seen>=2024-04-01", date_order="mdy") == [1]


def test_a_placeholder_date_can_be_declared_missing():
    table = make_table("seen", ["1900-01-01", "2023-04-01"])

    assert get_kept_indices(table, "seen<2024", missing_values=("1900-01-01",)) == [1]


def test_missing_values_satisfy_no_comparison_and_have_their_own_reason():
    table = make_table("age", ["70", "30", "", "NA", "999", "-1", "88", "90+", ">60", "<1"])
    selection = make_selection(table, ["age>=65", "age!=70"], missing_values=("88",))

    masks = build_filter_masks(table, selection)

    assert [(reason, np.flatnonzero(mask).tolist()) for mask, reason in masks] == [
        ("Outside the filter on age", [0, 1, 9]),
        ("No usable age for the filter", [2, 3, 4, 5, 6, 8]),
    ]


@pytest.mark.parametrize(
    ("expressions", "expected"),
    [
        ("site!=north", [1, 3]),
        ("Site <> 'North'", [1, 3]),
        ("site==South", [1]),
        ("site!=(missing)", [0, 1, 3]),
        (["site=North", "site=South"], [0, 1]),
        (["site!=North", "site!=South"], [3]),
        ({"site": ["North", ""]}, [0, 2]),
        ({"site": "!=North"}, [1, 3]),
    ],
)
def test_categories(expressions, expected):
    assert (
        get_kept_indices(make_table("site", ["North", "South", "", "NA"]), expressions) == expected
    )


@pytest.mark.parametrize("wards", [["1", "2", "3", "ICU", "NA"], ["4", "2", "3", "ICU", "NA"]])
def test_not_equal_keeps_text_among_numeric_codes(wards):
    expected = [i for i, ward in enumerate(wards) if ward not in ("1", "NA")]

    assert get_kept_indices(make_table("ward", wards), "ward!=1") == expected


@pytest.mark.parametrize("bands", [{}, {"age": (40.0, 60.0)}])
def test_bands_and_ranges(bands):
    table = make_table("age", ["39", "40", "59", "60", "90+", ""])

    assert get_kept_indices(table, "age=40 to 59", bands=bands) == [1, 2]
    assert get_kept_indices(table, "age=40-60", bands=bands) == [1, 2, 3]
    assert get_kept_indices(table, "age!=Under 40", bands=bands) == [1, 2, 3, 4]
    assert get_kept_indices(table, "age=60 and over", bands=bands) == [3, 4]


def test_names_and_values_may_contain_operators():
    table = make_table("bmi>=30", ["a=b", ">89"])

    assert parse_filters(["bmi>=30=a=b", "bmi>=30=>89", {"bmi>=30": ">89"}], table) == (
        {"bmi>=30": ("a=b", ">89", ">89")},
        (),
    )


@pytest.mark.parametrize(
    ("expressions", "message"),
    [
        ("site", "COL=VALUE"),
        (3, "COL=VALUE"),
        ("ward>=3", '"ward" is not a column'),
        ("site!=Nort", 'No row has "Nort".*"North"'),
        ("site>=North", "both be numbers"),
        ("site>=", "both be numbers"),
        ("y>=31/02/2024", "both be dates"),
        ("y=>1", "Use <= or >="),
        ("y>=50%", "not written in percent"),
    ],
)
def test_invalid_filters_name_the_cause(expressions, message):
    with pytest.raises(InputError, match=message):
        get_kept_indices(make_table("site", ["North", "South"]), expressions)


def test_a_saved_exclusion_applies_to_data_without_that_value():
    selection = Selection(conditions=(Condition(column="site", operator="!=", value="North"),))

    masks = build_filter_masks(make_table("site", ["East", "South"]), selection)

    assert not np.any([mask for mask, _ in masks])


def test_descriptions_are_by_column():
    table = read_table(b"age,site,seen\n70,North,2024-01-01\n80,South,2024-01-02")
    expressions = ["age>=65", "age<80", "site=North", "site=South", "seen>03/04/2024"]

    assert describe_filters(make_selection(table, expressions, date_order="mdy")) == {
        "site": "site is North or South",
        "age": "age ≥ 65 and age < 80",
        "seen": "seen > 03/04/2024 (4 March 2024)",
    }
    assert describe_filters(Selection()) == {}
