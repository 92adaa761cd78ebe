"""Arranges the views as a paper, and numbers its tables and figures."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from ...disclosure import ExportData
from ..blocks import Chart, Heading, Table, to_table
from ..view import View
from . import participants, sections, subgroups
from .checklists import build_checklists
from .elements import CaptionedTable, Figure, PaperBlock

# By view name, the wording that replaces the view's `export`. Any other view appears as it exports.
_BUILDERS: dict[str, Callable[[ExportData], Iterable[PaperBlock]]] = {
    "summary": sections.build_summary,
    "methods": sections.build_methods,
    "threshold": sections.build_threshold,
    "flow": participants.build_participants,
    "results": sections.build_accuracy,
    "curves": sections.build_curves,
    "calibration": sections.build_calibration,
    "impact": sections.build_impact,
    "fairness": subgroups.build_subgroups,
    "comparison": sections.build_comparison,
    "provenance": sections.build_source,
}
# The first-level headings in order, with their views. The ellipsis stands for every other view.
_CHAPTERS = {
    "Summary": ("summary",),
    "Methods": ("methods", "threshold"),
    "Results": (...,),
    "Limitations": ("limitations",),
    "Definitions": ("definitions",),
    "Data, version and seed": ("provenance",),
}


def build_paper(data: ExportData, views: Sequence[View]) -> list[PaperBlock]:
    """Return the blocks of `views`, followed by the checklists."""
    blocks: list[PaperBlock] = []
    locations, assigned = {}, [*name for name in _CHAPTERS.values()]
    for chapter, names in _CHAPTERS.items():
        members = [view for name in names for view in views if view.name == name]
        if names == (...,):
            members = [view for view in views if view.name not in assigned]
        blocks += [Heading(chapter, 1)] if members else []
        for view in members:
            build = _BUILDERS.get(view.name)
            content = list(filter(None, build(data) if build else _convert_view(view, data)))
            if not content:
                continue
            has_heading = isinstance(content[0], Heading) and content[0].level == 2
            if not has_heading and view.title != chapter:
                content.insert(0, Heading(view.title, 2))
            locations[view.name] = content[0].text if isinstance(content[0], Heading) else chapter
            if any(isinstance(block, CaptionedTable) for block in content):
                locations[f"{view.name}_results"] = locations[view.name]
            blocks += content
    if "methods" in locations and data.estimates:
        locations["measures"] = "Statistical analysis"
    if data.rationale:
        locations["rationale"] = ""
    return [*blocks, *build_checklists(locations | number_exhibits(blocks))]


def number_exhibits(blocks: Iterable[PaperBlock]) -> dict[str, str]:
    """Return labels such as "Table 1" and "Figure 2", by key."""
    counter: Counter[str] = Counter()
    labels = {}
    for block in blocks:
        if isinstance(block, CaptionedTable | Figure):
            kind = "Figure" if isinstance(block, Figure) else "Table"
            counter[kind] += 1
            labels[block.key] = f"{kind} {counter[kind]}"
    return labels


def _convert_view(view: View, data: ExportData) -> Iterator[PaperBlock]:
    """Yield the blocks of `view.export`, or else its tables, and every chart of the view."""
    plots, blocks = dict(view.build_charts(data)), view.build_export_blocks(data)
    if view.export is None:
        builders = view.get_table_builders(data).items()
        blocks = [replace(to_table(build()), title=title) for title, build in builders]
    heading = view.title
    for index, block in enumerate(blocks):
        key = f"{view.name} {index}"
        heading = block.text if isinstance(block, Heading) else heading
        if isinstance(block, Table):
            yield CaptionedTable(key, block.title or heading, block)
        elif not isinstance(block, Chart):
            yield block
        elif block.key in plots:
            yield Figure(key, plots.pop(block.key))
    yield from (Figure(f"{view.name} {key}", plot) for key, plot in plots.items())
