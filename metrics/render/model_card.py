"""Renders a model card in Markdown, with the front matter that the Hugging Face Hub reads."""

import math
from collections.abc import Iterator
from typing import Any

import yaml

from ..core.registry import ALL_METRICS, HEADLINE
from ..dataset.analysis import Analysis
from ..disclosure import ExportData
from ..views.blocks import Block, Heading
from ..views.elements.text import escape_markdown
from ..views.registry import DOCUMENT_ORDER, get_export_data, list_exported_views
from .markdown import render_markdown

# The Hub's metric names, where they differ from the registry's.
_HUB_NAMES = {"mcc": "matthews_correlation", "auroc": "roc_auc"}
_METRICS = (*HEADLINE, "auroc", "average_precision", "accuracy_ratio")


class _Quoted(str):
    """Text that YAML writes in double quotes."""


class _Dumper(yaml.SafeDumper):
    pass


_TAG = "tag:yaml.org,2002:"
_Dumper.add_representer(_Quoted, lambda d, text: d.represent_scalar(_TAG + "str", text, '"'))
_Dumper.add_representer(float, lambda d, value: d.represent_scalar(_TAG + "float", f"{value:.4f}"))


def render_model_card(analysis: Analysis) -> str:
    """Return a README.md for the model in view."""
    data = get_export_data(analysis)
    front_matter = yaml.dump(
        _build_metadata(data), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=math.inf
    )
    return f"---\n{front_matter}---\n\n{render_markdown(_iter_blocks(data), escape_markdown)}"


def _iter_blocks(data: ExportData) -> Iterator[Block]:
    yield Heading(f"Model card for {data.model}", 1)
    yield from data.settings.report.notes.splitlines()
    for view in list_exported_views(data, DOCUMENT_ORDER):
        blocks = view.build_export_blocks(data)
        if blocks and not (isinstance(blocks[0], Heading) and blocks[0].level == 2):
            yield Heading(view.title, 2)
        yield from blocks


def _build_metadata(data: ExportData) -> dict[str, Any]:
    metrics = [
        {
            "type": _HUB_NAMES.get(name, name),
            "name": _quote_name(ALL_METRICS[name].label),
            "value": float(data.estimates[name].value),
        }
        for name in _METRICS
        if name in data.estimates and math.isfinite(data.estimates[name].value)
    ]
    metadata: dict[str, Any] = {"tags": ["binary-classification"]}
    if metrics:
        task = {"type": "binary-classification", "name": "Binary classification"}
        dataset = {"type": "custom", "name": _quote_name(data.data_name or "Evaluation data")}
        result = {"task": task, "dataset": dataset, "metrics": metrics}
        metadata["metrics"] = [metric["type"] for metric in metrics]
        metadata["model-index"] = [{"name": _quote_name(data.model), "results": [result]}]
    return metadata


def _quote_name(name: str) -> _Quoted:
    return _Quoted("".join(character if character.isprintable() else " " for character in name))
