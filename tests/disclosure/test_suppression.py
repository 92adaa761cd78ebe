"""No small count is a linear combination of the counts in the exported subgroup tables."""

import re
from itertools import product

import numpy as np
import pandas as pd
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from metrics.disclosure import MIN_CELL_SIZE, build_export_data
from metrics.disclosure.subgroups import POOLED_LABEL
from metrics.render import exports, model_card
from metrics.settings import Fairness
from tests.support.exports import CELLS, analyse_frame, make_cell_frame

COLUMNS = {name: [name] for name in CELLS} | {"Size": [*CELLS], "Flagged": ["Found", "False alarm"]}
SIZES = st.sampled_from([0, 1, 4, 9, 10, 12, 25, 25, 40, 40, 60, 60, 60])


def count_cells(frame):
    """Return the person and row counts of each cell of each group, including empty cells."""
    people = frame.groupby([name for name in ("site", "ward", "cell") if name in frame])["patient"]
    sizes = people.agg(["nunique", "size"]).unstack(fill_value=0).stack()
    return sizes.rename(columns={"nunique": "people", "size": "rows"}).reset_index()


def read_published_sums(cells, tables):
    """Return a 0/1 matrix of the `cells` that each exported count sums, and verify each count."""
    counted = [(cells["cell"] == cell).to_numpy() for cell in CELLS]
    for title, table in tables.items():
        if not title.startswith(("Flags by", "Errors by")):
            continue
        groups, visible = cells[title.split()[-1]], table[table.iloc[:, 2] != "Withheld"]
        for (_, row), column in product(visible.iterrows(), COLUMNS.keys() & set(table)):
            is_rest = row["Group"] == POOLED_LABEL
            members = ~groups.isin(visible["Group"]) if is_rest else groups == row["Group"]
            counted.append((members & cells["cell"].isin(COLUMNS[column])).to_numpy())
            assert row[column] == cells["rows"][counted[-1]].sum()
    return np.array(counted, dtype=float)


def find_recoverable(frame, tables):
    """Return the small counts of groups and intersections that differencing `tables` reveals.

    The reader knows which groups overlap. The whole sample's counts are always given.
    """
    cells = count_cells(frame)
    counted, people = read_published_sums(cells, tables), cells["people"].to_numpy()
    # A count of zero, or of zero beyond another, shows that those cells are empty.
    parts = [*counted, *(a - b for a, b in product(counted, repeat=2) if (a >= b).all())]
    is_open = ~np.any([part for part in parts if not part @ people], axis=0)
    attributes, recoverable = [name for name in ("site", "ward") if name in cells], []
    kinds = [*COLUMNS.values(), ["Missed", "Correctly cleared"]]
    for by in [*([name] for name in attributes), attributes]:
        for (group, members), kind in product(cells.groupby(by), kinds):
            target = cells.index.isin(members.index[members["cell"].isin(kind)])
            if 0 < people @ target < MIN_CELL_SIZE:
                known, target = counted[:, is_open], target[is_open]
                if is_in_row_space(known, target) and not is_in_row_space(known[:4], target):
                    recoverable.append((group, kind))
    return recoverable


def is_in_row_space(known, target):
    return np.linalg.matrix_rank(np.vstack([known, target])) == np.linalg.matrix_rank(known)


@st.composite
def draw_frame(draw):
    sites = [f"Site {k}" for k in range(draw(st.integers(2, 6)))]
    keys = sites
    if draw(st.booleans()):
        # Wards mostly lie within one site, which allows differencing between the attributes.
        keys = [(site, f"Ward {k // 2}") for k, site in enumerate(sites)]
        keys += draw(
            st.lists(st.tuples(*map(st.sampled_from, zip(*keys, strict=True))), max_size=2)
        )
    groups = {key: draw(st.tuples(SIZES, SIZES, SIZES, SIZES)) for key in keys}
    groups[keys[0]] = (30, 30, 30, 30)
    return make_cell_frame(groups, draw(st.sampled_from([1, 3])))


# Shrinking a frame takes minutes.
@settings(max_examples=50, phases=[Phase.generate])
@given(draw_frame(), st.booleans())
def test_no_small_count_can_be_worked_out(frame, most_favoured):
    analysis = analyse_frame(frame, 0.5, fairness=Fairness(most_favoured=most_favoured))
    assert find_recoverable(frame, exports.build_tables(analysis)) == []


def test_the_check_notices_a_count_that_the_totals_give_away():
    frame = make_cell_frame({"A": (30, 30, 30, 30), "B": (30, 3, 30, 30)})
    only_a = pd.DataFrame([{"Group": "A", "Found": 30, "Missed": 30}])
    assert (("B",), ["Missed"]) in find_recoverable(frame, {"Errors by site": only_a})


def get_withheld(groups, tier, attribute="site"):
    attributes = build_export_data(analyse_frame(make_cell_frame(groups), 0.5)).attributes
    return next(entry for entry in attributes if entry.name == attribute).parts[tier].withheld


def test_nothing_is_withheld_when_every_count_is_large():
    groups = {"A": (10, 10, 10, 10), "B": (40, 10, 10, 90)}
    assert get_withheld(groups, "flags") == get_withheld(groups, "errors") == ()


def test_a_small_cell_takes_the_smallest_other_group_with_it_but_keeps_its_flag_rate():
    groups = {"A": (90,) * 4, "B": (30, 3, 30, 30), "C": (20,) * 4, "D": (50,) * 4}
    assert get_withheld(groups, "flags") == ()
    assert get_withheld(groups, "errors") == ("B", "C")


def test_a_group_whose_members_all_have_the_condition_does_not_show_it():
    groups = {"A": (90,) * 4, "B": (30, 30, 0, 0), "C": (20,) * 4}
    assert get_withheld(groups, "errors") == ("B", "C")


def test_two_attributes_that_differ_by_three_people_are_not_both_shown():
    groups = {("A", "X"): (50,) * 4, ("B", "Y"): (40,) * 4, ("A", "Y"): (3, 0, 0, 0)}
    assert get_withheld(groups, "flags") == ()
    assert get_withheld(groups, "flags", "ward") == ("X", "Y")


def test_a_withheld_group_that_is_badly_served_is_named_without_its_rates():
    groups = {"A": (400, 40, 100, 400), "Bute": (3, 134, 50, 90), "C": (60, 12, 20, 60)}
    card = model_card.render_model_card(analyse_frame(make_cell_frame(groups), 0.5))

    assert "A gap in error rates is outside tolerance for Bute" in card
    shares = re.findall(r"[\d.]+%", card)
    recall, precision, prevalence = 3 / 137, 3 / 53, 137 / 277
    assert [rate for rate in (recall, precision, prevalence) if f"{rate:.1%}" in shares] == []
