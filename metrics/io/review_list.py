"""Write a blinded review list, and expand a completed one into a weighted table."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pandas as pd

from ..core.arrays import Array
from ..core.cohort import MISSING_GROUP
from ..dataset.analysis import Analysis
from ..dataset.predictions import Predictions
from ..errors import Hint, InputError
from ..selection import NO_COLUMN
from . import vocabulary
from .cells import labels
from .preset import Preset
from .source import MemorySource
from .table import Contents, Table, make_read_notice
from .text import quote_text
lazy from .review_key import KEY_PREFIX, ListHeader, ReviewKey, decode_key, encode_keys

_ITEM, _OUTCOME, _KEY = "Item", "Outcome", "Review key"
_WEIGHT, _PATIENT = "Sampling weight", "Patient number"
_RESERVED = (_ITEM, _OUTCOME, _KEY, _WEIGHT, _PATIENT)
# Above this correlation with the score band, a row number reveals the score.
_MAX_ORDER_CORRELATION = 0.5


def list_showable_columns(table: Table, analysis: Analysis) -> list[str]:
    """Return the columns that are neither a score nor a source of one."""
    selection = analysis.dataset.selection
    sources = (name for source in selection.derivations.values() for name in source.columns)
    hidden = {*(selection.scores or ()), *sources, *_RESERVED}
    return [name for name in table.columns if name not in hidden]


def list_identifier_columns(table: Table, analysis: Analysis) -> list[str]:
    """Return the columns that locate a chart. Any other column may restate the score."""
    selection = analysis.dataset.selection
    if selection.id and selection.unit != "row":
        return [selection.id]
    min_count = min(len(table) / 2, 200)
    return [
        name
        for name in list_showable_columns(table, analysis)
        if name == selection.id
        or vocabulary.is_patient(name)
        # A "class_id" or "risk_band_id" has few values.
        or (vocabulary.is_identifier(name) and table.sample[name].distinct_count > min_count)
    ]


def build_review_list(
    table: Table, analysis: Analysis, bands: Array, sample: Array, columns: Sequence[str]
) -> pd.DataFrame:
    """Return the list of the units at the indices `sample`. `bands` has each unit's stratum."""
    predictions, selection = analysis.model_scores, analysis.dataset.selection
    cohort = predictions.cohort
    rows = np.arange(len(cohort)) if cohort.rows is None else cohort.rows
    if not columns and abs(np.corrcoef(rows, bands)[0, 1]) > _MAX_ORDER_CORRELATION:
        raise InputError(
            t"The rows are in order of score, so row numbers would reveal it. Choose a column "
            t"that identifies each chart{Hint('keep')}."
        )
    models = {predictions.name: predictions} | analysis.dataset.models
    if clashes := models.keys() & _RESERVED:
        raise InputError(f"A review list uses the name {quote_text(min(clashes))}. Rename it.")
    groups = {
        name: [None if g.names[c] == MISSING_GROUP else g.names[c] for c in g.codes[sample]]
        for name, g in cohort.groups.items()
        if name not in _RESERVED
    }
    header = ListHeader(
        sample_digest=hashlib.shake_256(table.digest.encode() + sample.tobytes()).hexdigest(4),
        population_size=len(cohort),
        threshold=analysis.threshold.value,
        models=tuple(models),
        lower_is_positive=tuple(name for name, m in models.items() if m.lower_is_positive),
        percentages=tuple(name for name, m in models.items() if m.scale == "percent"),
        groups=tuple(groups),
        unconfirmed_groups=tuple(name for name in selection.unconfirmed_groups if name in groups),
    )
    entries = sample if predictions.scored is None else predictions.scored[sample]
    scores = [_take_scores(m, entries, len(analysis.dataset.cohort)) for m in models.values()]
    sizes, clusters = np.bincount(bands), cohort.design.clusters
    keys = [
        ReviewKey(
            header=header,
            item=i + 1,
            band=int(bands[unit]),
            band_size=int(sizes[bands[unit]]),
            patient=None if clusters is None else int(clusters[unit]),
            scores=tuple(values[i] for values in scores),
            groups=tuple(values[i] for values in groups.values()),
        )
        for i, unit in enumerate(sample)
    ]
    if columns:
        frame = table.get_rows(rows[sample], columns).reset_index(drop=True)
    else:
        frame = pd.DataFrame({"Row": table.get_row_numbers(rows[sample])})
    frame.insert(0, _ITEM, range(1, len(keys) + 1))
    return frame.assign(**{_OUTCOME: None, _KEY: encode_keys(keys)})


def _take_scores(model: Predictions, entries: Array, entry_count: int) -> list[float | None]:
    scores = np.full(entry_count, np.nan, model.scores.dtype)
    scores[slice(None) if model.scored is None else model.scored] = model.scores
    # Through text, so that a float32 0.7 still equals the threshold 0.7.
    return [None if np.isnan(score) else float(str(score)) for score in scores[entries]]


def expand_review_list(table: Table, contents: Contents) -> Table:
    """Replace the keys of a review list with their columns. Return any other table unchanged."""
    if _KEY not in table.columns:
        return table
    texts = table.sample[_KEY]
    if not any(texts.get_text(i).startswith(KEY_PREFIX) for i in range(len(texts.cells))):
        return table
    for name in (_ITEM, _OUTCOME):
        if not table.has_column(name):
            raise InputError(f"The review list has lost its column {quote_text(name)}. Restore it.")
    keys, is_reviewed = _read_keys(table), _mark_reviewed(table)
    header = keys[0].header
    _, first, bands = np.unique([key.band for key in keys], True, True)
    sizes = np.array([keys[index].band_size for index in first])
    reviewed = np.bincount(bands, is_reviewed)
    if unknown := header.population_size - sizes[reviewed > 0].sum():
        raise InputError(
            f"{is_reviewed.sum():,} items have an outcome, and none is from a score band that "
            f"holds {unknown:,} of the {header.population_size:,} charts, so those are unknown. "
            "Review more of the list, in its order."
        )
    hidden: dict[str, Any] = {_WEIGHT: (sizes / reviewed)[bands]}
    hidden |= zip(header.models, zip(*(key.scores for key in keys), strict=True), strict=True)
    hidden |= zip(header.groups, zip(*(key.groups for key in keys), strict=True), strict=True)
    if keys[0].patient is not None:
        hidden[_PATIENT] = [key.patient for key in keys]
    columns = {name: table.get_column(name).cells for name in table.columns if name != _KEY}
    columns |= {name: pa.array(values) for name, values in hidden.items()}
    roles = {
        "label": table.find_column(_OUTCOME),
        "scores": header.models,
        "groups": header.groups,
        "id": _PATIENT if _PATIENT in hidden else NO_COLUMN,
        "count": NO_COLUMN,
        "model_column": NO_COLUMN,
        "raw_scores": True,
        "missing_values": (),
        "lower_is_positive": header.lower_is_positive,
        "percentages": header.percentages,
        "unconfirmed_groups": header.unconfirmed_groups,
    }
    message = (
        f"This is a review list: {is_reviewed.sum():,} reviewed items represent "
        f"{header.population_size:,}. Its keys supplied the scores, weights and threshold."
    )
    expanded = replace(
        contents,
        source=MemorySource(columns.values()),
        columns={name: index for index, name in enumerate(columns)},
        kept_rows=None,
        decimal_commas={k: v for k, v in contents.decimal_commas.items() if k not in hidden},
        notices=[*contents.notices, make_read_notice(message)],
        preset=Preset(_WEIGHT, roles, {header.models[0]: header.threshold}),
    )
    return Table(expanded, name=table.name, digest=table.digest)


def _read_keys(table: Table) -> list[ReviewKey]:
    texts, items = table.get_column(_KEY), table.get_column(_ITEM).numbers.values
    keys: dict[int, ReviewKey] = {}
    for index, row in enumerate(table.get_row_numbers(np.arange(len(table)))):
        where = f"Row {row} of the review list"
        try:
            key = decode_key(texts.get_text(index))
        except ValueError:
            raise InputError(
                f"{where} has a blank or changed {quote_text(_KEY)}. Copy it from the original."
            ) from None
        if key.item != items[index]:
            raise InputError(
                f"{where} has the key of item {key.item}, so its columns were sorted separately. "
                "Restore their order."
            )
        if key.header != next(iter(keys.values()), key).header:
            raise InputError(f"{where} is from another plan. Load one list at a time.")
        if key.item in keys:
            raise InputError(f"{where} repeats item {key.item}. Keep one row for each item.")
        keys[key.item] = key
    return list(keys.values())


def _mark_reviewed(table: Table) -> Array:
    categories = table.get_column(_OUTCOME).categories
    if categories is None or not (classes := labels.get_classes(categories)):
        raise InputError(
            f"Fill in the review list's column {quote_text(_OUTCOME)} with Yes or No, and then "
            "load it."
        )
    return np.array([labels.get_class_key(n) in classes for n in categories.names])[
        categories.codes
    ]
