"""Synthetic analyses, and every export of one as text."""

import io
import json
import zipfile
from dataclasses import replace
from html.parser import HTMLParser
from unittest import mock

import numpy as np
import pandas as pd
from PIL import Image

from metrics.dataset.analysis import Analysis
from metrics.io import prepare, read_table
from metrics.render import exports, model_card, presentation, report, spreadsheet
from metrics.render.word import render_word
from metrics.settings import (
    ReportOptions,
    Selection,
    Settings,
    Threshold,
)
from metrics.views.elements import vega


def make_frame(rows=600, seed=0):
    random = np.random.default_rng(seed)
    risk = random.beta(2, 2, rows).round(9)
    return pd.DataFrame(
        {
            "y": (random.random(rows) < risk).astype(int),
            "score": risk,
            "site": random.choice(["North", "South", "East"], rows),
        }
    )


def analyse_frame(frame, threshold=None, *, name="predictions.csv", select=None, **settings):
    """Return an `Analysis` of the columns that start with "score", each at `threshold`."""
    scores = tuple(column for column in frame if column.startswith("score"))
    columns = {
        "label": "y",
        "scores": scores,
        "groups": tuple(column for column in ("site", "ward") if column in frame),
        "id": "patient" if "patient" in frame else "",
    }
    dataset = prepare(read_table(frame, name=name), Selection(**columns | (select or {})))
    if threshold is not None:
        shared_threshold = (
            threshold if isinstance(threshold, Threshold) else Threshold(value=threshold)
        )
        settings["thresholds"] = dict.fromkeys(dataset.models, shared_threshold)
    return Analysis(dataset, Settings(selection=dataset.selection, **settings))


def render_word_with_specs(analysis):
    """Return the Word file with blank figures, for speed, and their Vega-Lite specifications."""
    blank = io.BytesIO()
    Image.new("L", (4, 3)).save(blank, "png")
    image = mock.Mock(result=blank.getvalue)
    with mock.patch.object(vega, "submit_chart", return_value=image) as submit_chart:
        content = render_word(analysis)
    return content, [call.args[1] for call in submit_chart.call_args_list]


def read_word_parts(analysis):
    """Return the XML parts of the Word file, and the data of its figures, as one string."""
    content, specs = render_word_with_specs(analysis)
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        parts = [
            package.read(name).decode() for name in package.namelist() if name.endswith(".xml")
        ]
    return "".join(parts) + json.dumps(specs)


def render_exports(analysis):
    """Return the text of each export by name. Each chart appears as SVG and as Vega-Lite."""
    tables, plots = exports.build_tables(analysis), exports.build_plots(analysis)
    with zipfile.ZipFile(io.BytesIO(spreadsheet.to_excel(tables))) as book:
        workbook = "".join(book.read(part).decode() for part in book.namelist())
    return {
        "report": report.render_report(analysis),
        "presentation": presentation.render_presentation(analysis),
        "model card": model_card.render_model_card(analysis),
        "docx": read_word_parts(analysis),
        "workbook": workbook,
        "word": exports.to_word(tables),
        **{f"{title}.csv": spreadsheet.to_csv(table).decode() for title, table in tables.items()},
        **{f"{key}.svg": plot.svg for key, plot in plots.items()},
        **{f"{key}.json": json.dumps(plot.chart.to_dict(False)) for key, plot in plots.items()},
    }


def find_exports_with(text, exported):
    """Return the names in `exported` whose content contains `text`."""
    return [name for name, content in exported.items() if text in content]


class ParsedPage(HTMLParser):
    """A page's elements, its text outside scripts and styles, and its packed panels."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.text, self.panels = [], "", []
        self.feed(html)

    def handle_starttag(self, name, attributes):
        self.elements.append((name, dict(attributes)))

    def handle_data(self, data):
        if self.cdata_elem is None:
            self.text += data
        elif self.elements[-1][1].get("type") == "application/json":
            self.panels.append(json.loads(data))

    def find_elements(self, *names):
        return [attributes for name, attributes in self.elements if name in names]


def replace_report_options(analysis, **options):
    return replace(analysis, settings=replace(analysis.settings, report=ReportOptions(**options)))


# The outcome and score of each confusion cell, by its heading in exported tables.
CELLS = {
    "Found": (1, 0.9),
    "Missed": (1, 0.1),
    "False alarm": (0, 0.9),
    "Correctly cleared": (0, 0.1),
}


def make_cell_frame(groups, rows_per_patient=1):
    """Expand `groups`, which maps a site or a (site, ward) to its four cell sizes."""
    rows = [
        {"y": y, "score": score, "cell": cell} | dict(zip(("site", "ward"), names, strict=False))
        for key, sizes in groups.items()
        for names in [key if isinstance(key, tuple) else (key,)]
        for (cell, (y, score)), size in zip(CELLS.items(), sizes, strict=True)
        for _ in range(size)
    ]
    frame = pd.DataFrame(rows).assign(patient=range(len(rows)))
    return frame.loc[frame.index.repeat(rows_per_patient)].reset_index(drop=True)
