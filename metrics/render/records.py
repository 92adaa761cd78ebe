"""Renders the views as one JSON document, and that document as a long CSV table."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..io.saved_format import SETTINGS_KEYS, encode_dataclasses
from ..views.registry import iter_views
from ..views.serialization import to_json_value
from ..views.view import Query
from .spreadsheet import to_csv

_ESTIMATE_KEYS = (
    *("value", "low", "high", "p", "verdict", "beyond_tolerance", "method", "reason", "test"),
)
CSV_COLUMNS = ("model", "section", "attribute", "group", "name", *_ESTIMATE_KEYS)
type Row = dict[str, Any]


def build_document(query: Query) -> dict[str, Any]:
    """Return the keys of every applicable view, as strict JSON values."""
    document: dict[str, Any] = {}
    for view, view_query in iter_views(query):
        parent = document
        if view.scope == "model":
            parent = document.setdefault("models", {}).setdefault(view_query.analysis.model, {})
        node = encode_dataclasses(view.serialize(view_query), {**SETTINGS_KEYS, **view.json_keys})
        parent.update(to_json_value(node))
    if query.outcomes:
        document["outcomes"] = {name: build_document(each) for name, each in query.outcomes.items()}
    return document


def render_json(document: Any) -> str:
    return json.dumps(document, indent=2, allow_nan=False, default=str) + "\n"


def render_csv(document: dict[str, Any]) -> str:
    """Return one row for each estimate or scalar in `document`."""
    # The object dtype keeps a count from being written as 354.0.
    columns = ["outcome"] * ("outcomes" in document) + list(CSV_COLUMNS)
    frame = pd.DataFrame(list(_iter_rows(document)), columns=columns, dtype=object)
    return to_csv(frame).decode()


def _iter_rows(document: dict[str, Any]) -> Iterator[Row]:
    for key, node in document.items():
        if key == "models":
            for model, sections in node.items():
                for section, child in sections.items():
                    yield from _iter_section_rows(section, child, model)
        elif key == "outcomes":
            for outcome, child in node.items():
                yield from (row | {"outcome": outcome} for row in _iter_rows(child))
        elif key == "comparisons":
            for pair in node:
                yield from _iter_section_rows(key, pair, f"{pair['a']} - {pair['b']}")
        else:
            yield from _iter_section_rows(key, node, None)


def _iter_section_rows(section: str, node: Any, model: str | None) -> Iterator[Row]:
    labels = {"model": model, "section": section}
    if section == "fairness":
        for attribute, audit in node.items():
            labels["attribute"] = attribute
            yield from _iter_leaves(audit["reference"], ("reference",), labels)
            for group, child in audit["groups"].items():
                yield from _iter_leaves(child, (), labels | {"group": group})
    elif isinstance(node, dict | list):
        yield from _iter_leaves(node, (), labels)
    else:
        yield from _iter_leaves(node, (section,), labels | {"section": "summary"})


def _iter_leaves(node: Any, path: tuple[str, ...], labels: Row) -> Iterator[Row]:
    if isinstance(node, dict) and node.keys() >= {"value", "low", "high"}:
        yield labels | {"name": ".".join(path)} | {key: node.get(key) for key in _ESTIMATE_KEYS}
    elif isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node, 1):
            yield from _iter_leaves(child, (*path, str(key)), labels)
    else:
        yield labels | {"name": ".".join(path), "value": node}
