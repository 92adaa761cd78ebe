"""The subgroup tables of every attribute, stacked as journals print them."""

from collections.abc import Iterator

from ...analyses.fairness.measures import MEASURES
from ...disclosure import ExportData
from ...disclosure.subgroups import POOLED_LABEL, TIERS
from .. import wording
from ..blocks import Heading, Labelled, Table
from ..fairness.gauges import format_tolerance
from ..registry import fairness
from ..report import group_text
from ..report.groups import build_group_table
from ..results import WITHHELD
from . import phrases
from .elements import CaptionedTable, CitingParagraph, Figure, PaperBlock

_RATES_END = 1 + len(TIERS["errors"].counts) + len(TIERS["errors"].rates)
# By key: the caption, the tier, and the columns of `build_group_table` after the group's name.
_TABLES = {
    "group_accuracy": ("Accuracy by subgroup", "errors", slice(1, _RATES_END)),
    "group_gaps": ("Gaps in error rates between subgroups", "errors", slice(_RATES_END, None)),
    "group_flags": ("Flag rates and their gaps, by subgroup", "flags", slice(1, None)),
}
_CELL_NOTE = "TP, true positives; FN, false negatives; FP, false positives; TN, true negatives."


def build_subgroups(data: ExportData) -> Iterator[PaperBlock]:
    yield Heading("Subgroups", 2)
    names = group_text.format_names(attribute.name for attribute in data.attributes)
    text = f"By {names}, each group was compared with a reference group at the threshold."
    yield CitingParagraph(text, tuple(_TABLES))
    for attribute in data.attributes:
        sentences = [*group_text.list_headlines(attribute)]
        sentences.append(group_text.describe_flag_ratio(attribute))
        yield Labelled(f"{attribute.name}.", " ".join(sentences).strip())
    for key, (caption, tier, columns) in _TABLES.items():
        if any(attribute.parts[tier].figures for attribute in data.attributes):
            note = _describe_table(data, tier, has_gaps=columns.stop is None)
            yield CaptionedTable(key, caption, _stack_tables(data, tier, columns), note)
    yield from (Figure(key, plot) for key, plot in fairness.VIEW.build_charts(data).items())


def _stack_tables(data: ExportData, tier: str, columns: slice) -> Table:
    rows: list[list[str]] = []
    for attribute in data.attributes:
        table = build_group_table(attribute, tier)
        body = [[row[0], *map(_shorten_cell, row[columns])] for row in table.format_rows()]
        body = [row for row in body if row[0] != POOLED_LABEL or row[1]]
        rows += [[attribute.name], *body] if body else []
    header = list(table.header)
    if tier == "errors":
        header[1:5] = map(str.upper, TIERS[tier].counts)
    return Table([header[0], *header[columns]], rows)


def _shorten_cell(text: str) -> str:
    """Return a dash for a withheld value, and keep a verdict on one line."""
    verdict = wording.VERDICTS["uncertain"]
    return "–" if text == WITHHELD else text.replace(verdict, verdict.replace(" ", "\xa0"))


def _describe_table(data: ExportData, tier: str, *, has_gaps: bool) -> str:
    sentences = [phrases.describe_intervals(data)]
    sentences += ["Counts are weighted estimates."] * (data.effective_size is not None)
    if has_gaps:
        figures = next(f for a in data.attributes if (f := a.parts[tier].figures))
        tolerances = (
            f"{MEASURES[name].label.lower()}, {format_tolerance(MEASURES[name], gaps.tolerated)}"
            for name, gaps in figures.gaps.items()
        )
        sentences += [
            "A gap in points is the reference minus the group, and a ratio is the group over the "
            "reference. Verdicts are not corrected for the number of comparisons.",
            f"Tolerances: {'; '.join(tolerances)}.",
        ]
    else:
        sentences.append(_CELL_NOTE)
    if any(attribute.parts[tier].withheld for attribute in data.attributes):
        sentences.append("A dash is a withheld value.")
    if not has_gaps or tier == "flags":
        notes = ((a.name, group_text.describe_withheld(a, tier)) for a in data.attributes)
        sentences += [f"{name}. {note}" for name, note in notes if note]
    return " ".join(sentences)
