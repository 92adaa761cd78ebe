"""Linear programmes over everything that one export publishes. They use no disclosure code.

Each row of `frame` is one person, with the outcome in "y".
"""

import json
from itertools import combinations, pairwise, product

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linprog

from metrics.render import exports

MIN_PEOPLE = 10
POOLED = "Withheld groups together"
CELLS = {"Found": (1, 1), "Missed": (0, 1), "False alarm": (1, 0), "Correctly cleared": (0, 0)}


def audit_export(frame, analysis):
    """Return a description of each disclosure in the tables and charts of `analysis`."""
    tables = exports.build_tables(analysis)
    partitions = list(read_partitions(frame, analysis, tables))
    return [
        *find_isolated_sets(partitions),
        *find_determined_outcomes(frame["y"].to_numpy(), partitions),
        *find_determined_cells(frame, analysis, tables),
    ]


def parse_count(text):
    return int(str(text).replace(",", ""))


def read_group_rows(frame, table, attribute, column):
    """Yield a mask of the members, and the published count, for each row that has one."""
    rows = table[table[column] != "Withheld"]
    listed = table["Group"][table.iloc[:, 2] != "Withheld"]
    for group, count in zip(rows["Group"], rows[column], strict=True):
        members = ~frame[attribute].isin(listed) if group == POOLED else frame[attribute] == group
        yield members.to_numpy(), parse_count(count)


def read_partitions(frame, analysis, tables):
    """Yield lists of masks. The export gives the number of positives under each mask."""
    outcomes, scored, flags = frame["y"].to_numpy(), {}, {}
    models = list(analysis.dataset.models)
    steps = tables["Rows and patients"]
    used = steps[steps["Step"] == "Used"].set_index("Model")["Rows"]
    for model, *counts in tables["Confusion matrix"].itertuples(index=False):
        scored[model] = frame[model].notna().to_numpy()
        if scored[model].sum() != used[model]:
            scored[model] = frame[models].notna().all(axis=1).to_numpy()
        flags[model] = (frame[model] >= analysis.select_model(model).threshold.value).to_numpy()
        if "Withheld" not in counts:
            sides = [scored[model] & flags[model], scored[model] & ~flags[model]]
            assert counts == [(outcomes[side] == y).sum() for y in (1, 0) for side in sides]
            yield sides

    current, scores = analysis.model, frame[analysis.model].to_numpy()
    if "All metrics" in tables:
        yield [scored[current]]
    if "Sweep" in tables:
        stops = tables["Sweep"]["threshold"]
        assert tables["Sweep"]["tp"].tolist() == [
            outcomes[scored[current] & (scores >= stop)].sum() for stop in stops
        ]
        yield split_at(scores, stops, scored[current])
    if "Calibration" in tables:
        yield split_at(scores, tables["Calibration"]["risk_from"], scored[current])

    # Each risk of an isotonic mapping, which the decision rule also lists, is a share of positives.
    if "Isotonic steps" in tables:
        source = frame[current.removesuffix(" (recalibrated)")].to_numpy()
        knots = tables["Isotonic steps"].iloc[1:, 0].astype(float)
        yield split_at(source, knots, scored[current])

    for title, table in tables.items():
        if title.startswith("Errors by "):
            groups = read_group_rows(frame, table, title.removeprefix("Errors by "), "Found")
            sides = flags[current], ~flags[current]
            yield [scored[current] & rows & side for rows, _ in groups for side in sides]

    for role in ("site", "fold"):
        if (table := tables.get(f"{role.capitalize()}s")) is not None:
            column = frame[getattr(analysis.dataset.selection, role)].astype(str)
            members = [column == name for name in table[role]] + [~column.isin(table[role])]
            sides = flags[current], ~flags[current]
            yield [scored[current] & rows.to_numpy() & side for rows in members for side in sides]

    for _, row in tables.get("Slices", pd.DataFrame()).iterrows():
        members = scored[current] & mark_slice_members(frame, row["Slice"])
        assert members.sum() == row["Size"]
        sides = flags[current], ~flags[current]
        yield [rows & side for rows in (members, scored[current] & ~members) for side in sides]

    # McNemar's test and the paired intervals determine the joint table of two models' flags, and
    # with each model's own counts, the table of the rows that only that model scored.
    for _, row in tables.get("Model comparison", pd.DataFrame()).iterrows():
        if row["Recall"] != "Withheld":
            other = row["Difference"].split(" − ")[1]
            first, second = (scored[name] * (1 + flags[name]) for name in (current, other))
            states = list(product(range(3), repeat=2))[1:]
            yield [(first == a) & (second == b) for a, b in states]

    if plot := exports.build_plots(analysis).get("roc_by_model"):
        spec = plot.chart.to_dict(validate=False)
        lines = [layer for layer in spec["layer"] if layer["mark"]["type"] == "line"][-1]
        points = pd.DataFrame(json.loads(spec["datasets"][lines["data"]["name"]]))
        for model, curve in points.groupby("series"):
            own = frame[model].to_numpy()
            yield split_at(own, decode_curve(curve, frame[scored[model]], model), scored[model])


def mark_slice_members(frame, description):
    """Return a mask of the rows that match a description of categories or integers."""
    mask = np.ones(len(frame), dtype=bool)
    for condition in description.split(" and "):
        column, value = condition.split(" is ")
        match value.split():
            case [low, "or", "more"]:
                mask &= frame[column].to_numpy() >= float(low)
            case [high, "or", "less"]:
                mask &= frame[column].to_numpy() <= float(high)
            case _:
                mask &= frame[column].astype(str).to_numpy() == value
    return mask


def split_at(scores, thresholds, scored):
    edges = [-np.inf, *sorted(thresholds), np.inf]
    return [scored & (scores >= low) & (scores < high) for low, high in pairwise(edges)]


def decode_curve(curve, frame, model):
    """Return the thresholds of the ROC points, if every point is a whole table of the data."""
    counts = curve[["x", "y"]].to_numpy() * [(frame["y"] == 0).sum(), frame["y"].sum()]
    if np.abs(counts - counts.round()).max() > 0.05:
        return []
    descending = np.sort(frame[model].to_numpy())[::-1]
    return [descending[size - 1] for size in counts.round().sum(axis=1).astype(int) if size]


def find_isolated_sets(partitions):
    """Yield the sets of 1 to 9 people whose number of positives is a linear combination."""
    if not partitions:
        return
    blocks = np.array([block for partition in partitions for block in partition])
    atoms, sizes = np.unique(blocks, axis=1, return_counts=True)
    offsets = np.cumsum([0, *map(len, partitions)])
    unions = [
        np.vstack([atoms[start:end], np.logical_or.accumulate(atoms[start:end])])
        for start, end in pairwise(offsets)
    ]
    candidates = [atoms, np.eye(len(sizes), dtype=bool)]
    for first, second in combinations(unions, 2):
        candidates.append((first[:, None] ^ second).reshape(-1, len(sizes)))
        candidates.append((first[:, None] & second).reshape(-1, len(sizes)))
    candidates = np.vstack(candidates)
    people = candidates @ sizes
    small = np.unique(candidates[(people > 0) & (people < MIN_PEOPLE)], axis=0).astype(float)
    projection = np.linalg.pinv(atoms.astype(float)) @ atoms
    for candidate in small[np.abs(small - small @ projection).max(axis=1) < 1e-8]:
        yield f"the outcomes of a set of {candidate @ sizes:.0f} people"


def find_determined_outcomes(outcomes, partitions):
    """Yield the people whose outcome no other solution changes, for a reader who knows all scores.

    A published block of 10 or more people with one outcome is a stated limit, and is exempt.
    """
    blocks = [block for partition in partitions for block in partition]
    if not blocks:
        return
    columns, inverse = np.unique(np.vstack([*blocks, outcomes]), axis=1, return_inverse=True)
    size = columns.shape[1]
    # Feasible steps away from the truth form a cone. Each is a part up to 1 plus a free part, so
    # maximising the first parts sets them to 1 for exactly the outcomes that can change.
    signed = sparse.csr_array(columns[:-1] * (1.0 - 2 * columns[-1]))
    solution = linprog(
        np.repeat([-1, 0], size),
        A_eq=sparse.hstack([signed, signed]),
        b_eq=np.zeros(len(blocks)),
        bounds=[(0, 1)] * size + [(0, None)] * size,
    )
    is_determined = solution.x[inverse] < 0.5
    for block in blocks:
        if block.sum() >= MIN_PEOPLE and np.ptp(outcomes[block]) == 0:
            is_determined &= ~block
    for index in np.flatnonzero(is_determined):
        yield f"the outcome of row {index}"


def find_determined_cells(frame, analysis, tables):
    """Yield the groups' counts under 10 that have only one feasible value.

    The reader knows which groups intersect, but not who is flagged.
    """
    attributes = [title.removeprefix("Flags by ") for title in tables if "Flags by " in title]
    totals = tables["Confusion matrix"].set_index("Model").loc[analysis.model].tolist()
    if not attributes or "Withheld" in totals:
        return
    frame = frame[frame[analysis.model].notna()]
    if len(frame) != sum(totals):
        frame = frame.dropna(subset=list(analysis.dataset.models))
    cells = frame[attributes].drop_duplicates().merge(pd.Series(list(CELLS), name="cell"), "cross")
    names = {flag_and_outcome: name for name, flag_and_outcome in CELLS.items()}
    flags = frame[analysis.model] >= analysis.threshold.value
    frame = frame.assign(cell=[names[key] for key in zip(flags, frame["y"], strict=True)])
    truth = cells.merge(frame.value_counts([*attributes, "cell"]).reset_index(), "left")["count"]
    truth = truth.fillna(0).to_numpy()

    kinds = {name: [name] for name in CELLS} | {
        "Size": [*CELLS],
        "Flagged": ["Found", "False alarm"],
    }
    masks = {name: cells["cell"].isin(kind).to_numpy() for name, kind in kinds.items()}
    equations = [masks[name] for name in CELLS]
    for attribute, prefix in product(attributes, ("Flags", "Errors")):
        table = tables.get(f"{prefix} by {attribute}", pd.DataFrame())
        for column in kinds.keys() & set(table):
            for members, count in read_group_rows(cells, table, attribute, column):
                equations.append(members & masks[column])
                assert equations[-1] @ truth == count
    matrix = np.array(equations, dtype=float)
    for attribute, (name, mask) in product(attributes, masks.items()):
        for group in cells[attribute].unique():
            target = (mask & (cells[attribute] == group).to_numpy()).astype(float)
            is_whole_sample = target @ truth == mask @ truth and cells[attribute].nunique() == 1
            if target @ truth < MIN_PEOPLE and mask @ truth and not is_whole_sample:
                low, high = (
                    sign * linprog(sign * target, A_eq=matrix, b_eq=matrix @ truth).fun
                    for sign in (1, -1)
                )
                if high - low < 0.5:
                    yield f"{name} = {low:.0f} for {attribute} {group}"
