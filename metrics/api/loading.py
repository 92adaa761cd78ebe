"""From files or frames, and options, to an analysis."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..dataset.analysis import Analysis
from ..errors import InputError, format_flag
from ..io import DEMOS, Table, join_tables, prepare, read_table
from ..io.engines.table import LazyTable, is_lazy_frame
from ..io.filters import parse_filters
from ..io.limits import SizeLimitError
from ..io.schema.roles import ROLES
from ..io.source import Progress
from ..io.text import format_cell
from ..selection import SAMPLING_DEFAULTS, SCORE_FLAGS, Derivation
from ..settings import Selection, Settings
from ..version import __version__
from . import files, values
from .configuration import apply_options
from .outcomes import parse_labels
from .saved import document
from .thresholds import list_stated_thresholds
lazy from ..io.engines.parquet import open_large_parquet

_VERBATIM_OPTIONS = (
    *("sheet", "header_row", "encoding", "join_on", "join_by_order", "date_order", "unit"),
    *("score_roll_up", "label_roll_up", "skip_unreadable", "raw_scores", "score_class"),
    *("time_unit", "time_zone", "horizon", "min_lead", "snooze", "blank_outcome"),
    *(role.option for role in ROLES.values() if not role.is_multiple and role.field != "label"),
)
_COLUMN_LISTS = {
    **{role.option: role.field for role in ROLES.values() if role.is_multiple},
    **{name: name for name in SCORE_FLAGS},
}


def load_analysis(
    sources: Sequence[Any],
    options: Mapping[str, Any],
    progress: Progress | None = None,
    derivations: Mapping[str, Derivation] | None = None,
) -> tuple[Table, Analysis]:
    """Read and join `sources`. `options` override a saved analysis or a demo."""
    options = values.coerce_options(options)
    has_saved = "analysis" in options
    saved = document.loads(_read_saved_content(options["analysis"])) if has_saved else None
    if "demo" in options:
        if sources:
            raise InputError("Give either your own data or a demo, not both.")
        demo = DEMOS[values.match_choice(options["demo"], DEMOS, "a demo")]
        table = demo.load_table()
        demo_analysis = document.SavedAnalysis(
            version=__version__, digest=table.digest, settings=demo.settings
        )
        saved = saved or demo_analysis
    elif sources:
        table = read_sources(sources, options, saved, progress)
    else:
        raise InputError("Name a file of predictions, or try the demo with --demo nhanes.")

    if isinstance(table, LazyTable):
        settings = saved.settings if saved else Settings()
        table.exact_thresholds = list_stated_thresholds(options, settings)
    changes = build_selection_changes(options, table)
    if derivations:
        changes["derivations"] = derivations
    if saved:
        analysis = saved.open_analysis(table, progress, **changes)
    else:
        dataset = prepare(table, Selection(**changes), progress=progress)
        analysis = Analysis(dataset, Settings(selection=dataset.selection))
    return table, apply_options(analysis, options)


def _read_saved_content(source: Any) -> str | bytes:
    if isinstance(source, bytes) or (isinstance(source, str) and source.lstrip().startswith("{")):
        return source
    return files.read_file(source, document.MAX_BYTES + 1)


def read_sources(
    sources: Sequence[Any],
    options: Mapping[str, Any],
    saved: document.SavedAnalysis | None,
    progress: Progress | None,
) -> Table:
    stored = saved.settings.selection if saved else Selection()
    header_row = options.get("header_row", stored.header_row)
    encoding = options.get("encoding", stored.encoding)
    read = partial(read_table, header_row=header_row, encoding=encoding, progress=progress)
    tables = []
    for source in sources:
        # Parquet is read column by column, perhaps after the working directory has changed.
        if isinstance(source, str | os.PathLike) and os.path.lexists(source):
            source = Path(source).absolute()
        if isinstance(source, LazyTable) or is_lazy_frame(source):
            if len(sources) > 1:
                raise InputError("A lazy table cannot be joined here. Join it in its engine.")
            return source if isinstance(source, LazyTable) else LazyTable(source)
        try:
            table = read(source, sheet=options.get("sheet"))
        except SizeLimitError as error:
            if len(sources) > 1 or not isinstance(source, str | os.PathLike):
                raise
            return open_large_parquet(Path(source).expanduser().absolute(), error)
        if saved and "sheet" not in options and (sheet := saved.select_sheet(table)) != table.sheet:
            table = read(source, sheet=sheet)
        tables.append(table)
    if options.get("join_on") or options.get("join_by_order"):
        by_order = options.get("join_by_order", False)
        return join_tables(tables, options.get("join_on"), by_order=by_order)
    # A list of events is keyed by the stay.
    stay = options.get("id") if options.get("event_time") and not stored.join_by_order else None
    return join_tables(tables, stored.join_on or stay, by_order=stored.join_by_order)


def build_selection_changes(options: Mapping[str, Any], table: Table) -> dict[str, Any]:
    """Return the fields of `Selection` that the coerced `options` set."""
    changes = {name: options[name] for name in _VERBATIM_OPTIONS if name in options}
    if positives := tuple(map(format_cell, options.get("positive", ()))):
        changes |= {"positive": positives[0], "other_positives": positives[1:]}
    for option, field in (("negative", "negatives"), ("missing_value", "missing_values")):
        if option in options:
            changes[field] = tuple(map(format_cell, options[option]))
    if options.get("no_missing_values"):
        changes.setdefault("missing_values", ())
    for option, field in _COLUMN_LISTS.items():
        if (names := options.get(option)) is not None:
            if isinstance(names, list) and names and isinstance(names[0], float):
                raise InputError(f"{option} takes the names of columns, not their values.")
            changes[field] = names if isinstance(names, bool) else tuple(map(str, names))
    if "label" in options:
        changes |= parse_labels(options["label"], options.get("score"))
    for role in ROLES.values():
        if options.get(f"no_{role.field}"):
            if changes.get(role.field):
                flags = f"{format_flag(role.option)} or {format_flag(f'no_{role.field}')}"
                raise InputError(f"Use {flags}, not both.")
            changes[role.field] = role.declined_value
    # One way to treat unlabelled rows replaces the others that a saved analysis or a demo set.
    designs = [name for name in SAMPLING_DEFAULTS if options.get(name)]
    if len(designs) > 1:
        raise InputError(f"Use only one of {' and '.join(map(format_flag, designs))}.")
    if designs:
        changes |= SAMPLING_DEFAULTS | {designs[0]: options[designs[0]]}
    if method := options.get("recalibrate"):
        changes |= {"recalibrate": None if method == "none" else method, "recalibrations": ()}
    if "groups" in changes:
        changes["unconfirmed_groups"] = ()
    if options.get("no_id"):
        changes.setdefault("unit", "row")
    if "filter" in options:
        changes["filters"], changes["conditions"] = parse_filters(options["filter"], table)
    if "bands" in options:
        changes["bands"] = {
            column: tuple(values.parse_number("bands", edge) for edge in values.split_list(edges))
            for column, edges in values.parse_named_assignments(
                "bands", options["bands"], table.columns, "a column"
            )
        }
    return changes
