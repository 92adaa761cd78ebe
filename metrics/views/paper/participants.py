"""Who was studied: the flow diagram, and the cohort's characteristics by outcome."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import altair as alt
import numpy as np

from ...disclosure import MIN_CELL_SIZE, ExportData
from ...disclosure.subgroups import ExportAttribute
from ..blocks import Heading, Table
from ..elements import formats
from ..elements.palette import COLOURS
from ..elements.plot import Plot, build_chart
from ..report import caveats, figures
from ..results import WITHHELD
from . import phrases
from .elements import CaptionedTable, CitingParagraph, Figure, PaperBlock

# In pixels.
_WIDTH, _LINE_HEIGHT, _PADDING, _GAP, _CHARACTER_WIDTH = 570, 16, 9, 26, 6.8


def build_participants(data: ExportData) -> Iterator[PaperBlock]:
    flow, totals = data.current.flow, data.class_totals
    yield Heading("Participants", 2)
    text = f"The analysis included {phrases.describe_participants(data)}"
    if excluded_count := flow.rows_read - flow.rows_used:
        text += f", after {excluded_count:,} of the {flow.rows_read:,} rows read were excluded"
    if totals:
        prevalence = formats.format_with_interval(data.estimates["prevalence"], "percent")
        text += (
            f". Of these {phrases.get_unit_noun(data)}, {totals['positive']:,} had "
            f"{phrases.get_condition(data)} and {totals['negative']:,} did not, "
            f"{'a' if data.effective_size is None else 'a weighted'} prevalence of {prevalence}"
        )
    yield CitingParagraph(f"{text}.", ("diagram", "cohort"))
    yield " ".join(caveats.list_preparation_steps(data))
    yield _build_flow_diagram(data)
    if totals and any(attribute.sizes for attribute in data.attributes):
        yield _build_cohort_table(data, totals)


def _build_cohort_table(data: ExportData, totals: dict[str, int]) -> CaptionedTable:
    """Return each group's size and outcomes.

    Every count is a sum of counts in the subgroup tables, so this table adds no equation that a
    reader could subtract from another table of the export.
    """
    counts, is_weighted = data.current.counts, data.effective_size is not None
    class_sizes = [totals["positive"], totals["negative"]]
    sample_size = sum(class_sizes)
    if is_weighted and counts is not None:
        class_sizes = [round(float(counts.positives)), round(float(counts.negatives))]
    rows: list[list[str]] = []
    for attribute in (each for each in data.attributes if each.sizes):
        outcomes = _count_outcomes(attribute)
        rows.append([attribute.name])
        sizes = dict(attribute.sizes)
        if remainder := sample_size - sum(sizes.values()):
            sizes["Other groups together"] = remainder
        for group, size in sizes.items():
            cells = list(map(_format_share, outcomes.get(group, ()), class_sizes, strict=False))
            rows.append([group, _format_share(size, sample_size), *(cells or [WITHHELD] * 2)])
    condition, size_label = phrases.get_condition(data), "estimated n" if is_weighted else "n"
    header = ["Characteristic", f"All\n(n = {sample_size:,})"]
    for prefix, size in zip(("With", "Without"), class_sizes, strict=True):
        has_size = counts is not None or not is_weighted
        header.append(f"{prefix} {condition}" + f"\n({size_label} = {size:,})" * has_size)
    note = "Values are numbers, with percentages of the column."
    note += " The first column is observed, and the others are weighted." * is_weighted
    if any(WITHHELD in row for row in rows):
        note += (
            " Outcomes are withheld wherever a group's error counts are, since with its flag rate "
            f"they could reveal a count under {MIN_CELL_SIZE}."
        )
    caption = f"Characteristics of the {phrases.get_unit_noun(data)}, by outcome"
    return CaptionedTable("cohort", caption, Table(header, rows), note)


def _count_outcomes(attribute: ExportAttribute) -> dict[str, tuple[float, float]]:
    """Return the positives and negatives of each group whose four counts are published."""
    if (figures := attribute.parts["errors"].figures) is None:
        return {}
    # Rounding each cell first keeps weighted sums to what the subgroup tables give.
    tp, fn, fp, tn = (np.round(figures.counts[cell]) for cell in ("tp", "fn", "fp", "tn"))
    return dict(zip(figures.names, zip(tp + fn, fp + tn, strict=True), strict=True))


def _format_share(count: float, total: int) -> str:
    return f"{count:,.0f}" + (f" ({formats.format_percent(count / total)})" if total else "")


@dataclass(frozen=True)
class _Box:
    centre: float
    top: float
    width: float
    texts: tuple[str, ...]

    @property
    def lines(self) -> list[str]:
        columns = int((self.width - _PADDING) / _CHARACTER_WIDTH)
        return [line for text in self.texts for line in textwrap.wrap(text, columns)]

    @property
    def bottom(self) -> float:
        return self.top + len(self.lines) * _LINE_HEIGHT + 2 * _PADDING


def _build_flow_diagram(data: ExportData) -> Figure:
    """Return the rows read, excluded and analysed, then the flags and outcomes as in STARD."""
    flow, middle = data.current.flow, _WIDTH / 2
    read_text = f"{flow.rows_read:,} rows"
    if flow.patients_read not in (None, flow.rows_read):
        noun = "stays" if data.settings.selection.unit == "stay" else "patients"
        read_text += f" from {flow.patients_read:,} {noun}"
    boxes = [read := _Box(middle, 0, 250, ("Read", read_text))]
    arrows, top = [], read.bottom + _GAP
    if flow.exclusions:
        reasons = (f"{each.reason}: {each.count:,}" for each in flow.exclusions)
        heading = f"Excluded: {flow.rows_read - flow.rows_used:,} rows"
        boxes.append(excluded := _Box(_WIDTH - 125, read.bottom + 12, 250, (heading, *reasons)))
        level, top = (excluded.top + excluded.bottom) / 2, excluded.bottom + 16
        arrows.append([(middle, level), (_WIDTH - 250, level)])
    boxes.append(used := _Box(middle, top, 250, ("Analysed", phrases.describe_participants(data))))
    arrows.append([(middle, read.bottom), (middle, used.top)])

    def add_branches(
        parent: _Box, offset: float, width: float, sizes: dict[str, int]
    ) -> list[_Box]:
        children, level = [], parent.bottom + _GAP / 2
        for sign, (label, size) in zip((-1, 1), sizes.items(), strict=True):
            x = parent.centre + sign * offset
            children.append(_Box(x, level + _GAP * 0.7, width, (label, f"n = {size:,}")))
            start = [(parent.centre, parent.bottom), (parent.centre, level)]
            arrows.append([*start, (x, level), (x, children[-1].top)])
        boxes.extend(children)
        return children

    present, absent = "Outcome present", "Outcome absent"
    if data.current.counts is not None:
        cells = data.current.counts.observed.to_dict()
        tp, fn, fp, tn = (cells[name] for name in ("tp", "fn", "fp", "tn"))
        sides = add_branches(used, _WIDTH / 4, 170, {"Flagged": tp + fp, "Not flagged": fn + tn})
        for side, (positives, negatives) in zip(sides, [(tp, fp), (fn, tn)], strict=True):
            add_branches(side, _WIDTH / 8, 130, {present: positives, absent: negatives})
    elif totals := data.class_totals:
        sizes = {present: totals["positive"], absent: totals["negative"]}
        add_branches(used, _WIDTH / 4, 170, sizes)
    caption = f"The outcome is {phrases.get_condition(data)}. {figures.describe_model(data)}."
    caption += " Counts are observed, before weighting." * (data.effective_size is not None)
    chart = alt.layer(*_draw_boxes(boxes), *_draw_arrows(arrows), view={"stroke": None})
    description = ". ".join(": ".join(box.texts) for box in boxes)
    plot = Plot(
        chart=chart,
        title="Flow of participants",
        caption=caption,
        width=_WIDTH,
        height=round(max(box.bottom for box in boxes)),
    )
    return Figure("diagram", plot, description)


def _draw_at_pixels(**columns: Any) -> Any:
    position = alt.X("x:Q", scale=None, axis=None), alt.Y("y:Q", scale=None, axis=None)
    return build_chart(**columns).encode(*position)


def _draw_boxes(boxes: list[_Box]) -> Iterator[Any]:
    left, right = ([box.centre + side * box.width / 2 for box in boxes] for side in (-1, 1))
    tops, bottoms = [box.top for box in boxes], [box.bottom for box in boxes]
    frames = _draw_at_pixels(x=left, y=tops, right=right, bottom=bottoms)
    style = {"fill": COLOURS["card"], "stroke": COLOURS["ink"], "strokeWidth": 1}
    yield frames.mark_rect(**style).encode(x2="right", y2="bottom")
    for weight, indices in (("bold", slice(1)), ("normal", slice(1, None))):
        x, y, text = zip(
            *(
                (box.centre, box.top + _PADDING + (index + 0.5) * _LINE_HEIGHT, line)
                for box in boxes
                for index, line in list(enumerate(box.lines))[indices]
            ),
            strict=True,
        )
        labels = _draw_at_pixels(x=x, y=y, text=text).encode(text="text:N")
        yield labels.mark_text(color=COLOURS["ink"], fontSize=12.5, fontWeight=weight)


def _draw_arrows(arrows: list[list[tuple[float, float]]]) -> Iterator[Any]:
    x, y, end_x, end_y = np.transpose([(*a, *b) for path in arrows for a, b in pairwise(path)])
    segments = _draw_at_pixels(x=x, y=y, end_x=end_x, end_y=end_y)
    yield segments.mark_rule(color=COLOURS["ink"]).encode(x2="end_x", y2="end_y")
    tips = np.array([path[-1] for path in arrows])
    is_down = tips[:, 1] > [path[-2][1] for path in arrows]
    x, y = (tips - 3.5 * np.column_stack([~is_down, is_down])).T
    heads = _draw_at_pixels(x=x, y=y, shape=np.where(is_down, "triangle-down", "triangle-right"))
    heads = heads.mark_point(filled=True, opacity=1, size=60, color=COLOURS["ink"])
    yield heads.encode(alt.Shape("shape:N", scale=None))
