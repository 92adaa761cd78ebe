"""A registered view reaches every output. The example is the one in docs/architecture.md."""

import importlib
import re
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import yaml
from streamlit.testing.v1 import AppTest

import metrics
import metrics.analyses
from metrics.render import report
from metrics.views import registry
from metrics.views.blocks import Chart
from metrics.views.elements.plot import Plot, build_chart
from metrics.views.view import Query, View
from tests.support.exports import ParsedPage, make_cell_frame

ARCHITECTURE = Path(__file__).resolve().parents[2] / "docs" / "architecture.md"
SENTENCE = "Enrichment is precision over prevalence."
# TP, FN, FP and TN. Precision is 0.75 and prevalence is 0.25, so the enrichment is 3.
CELL_SIZES = {"North": (30, 20, 10, 140)}
OPTIONS = {"label": "y", "score": "score", "threshold": 0.5}


@pytest.fixture
def register_view(monkeypatch):
    return lambda view: monkeypatch.setattr(registry, "VIEWS", [*registry.VIEWS, view])


@pytest.fixture
def enrichment_view(monkeypatch, tmp_path):
    """Write the manual's three files under `tmp_path`, and import the view from there."""
    for path, code in re.findall(r"```py\n# (\S+)\n(.*?)```", ARCHITECTURE.read_text(), re.S):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(code)
    for package in (metrics.analyses, registry):
        directory = tmp_path.joinpath(*package.__name__.split("."))
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(directory)])
    yield importlib.import_module("metrics.views.registry.enrichment").VIEW
    for package in (metrics.analyses, registry):
        del sys.modules[f"{package.__name__}.enrichment"], package.enrichment


@pytest.fixture
def cell_frame():
    return make_cell_frame(CELL_SIZES)[["y", "score"]]


def test_a_new_view_appears_in_every_output(enrichment_view, register_view, run_cli, cell_frame):
    register_view(enrichment_view)
    cell_frame.to_csv("cells.csv", index=False)
    arguments = ("cells.csv", "--threshold", "0.5")

    terminal = run_cli("evaluate", *arguments).out
    markdown = run_cli("evaluate", *arguments, "--format", "markdown").out
    csv = run_cli("evaluate", *arguments, "--format", "csv").out
    document = run_cli("evaluate", *arguments, "--format", "json").json
    outputs = ("-o", "out.html", "-o", "out.xlsx", "-o", "out.md")
    run_cli("report", *arguments, "--section", "enrichment", *outputs)

    assert SENTENCE in terminal
    assert re.search(r"75\.0% \(.+\) +3\n", terminal)
    assert document["models"]["score"]["enrichment"]["ratio"] == pytest.approx(3)
    assert "score,enrichment,,,ratio,3" in csv
    sheet = pd.read_excel("out.xlsx", sheet_name="Enrichment", engine="calamine")
    assert list(sheet) == ["Precision", "Precision_low", "Precision_high", "Enrichment"]
    assert sheet.loc[0, ["Precision", "Enrichment"]].tolist() == pytest.approx([0.75, 3])
    page = ParsedPage(Path("out.html").read_text("utf-8"))
    assert "enrichment" in [section.get("id") for section in page.find_elements("section")]
    assert SENTENCE in page.text
    card = Path("out.md").read_text("utf-8")
    assert f"## Enrichment\n\n{SENTENCE}\n\n| Precision | Enrichment |" in card
    assert f"{SENTENCE}\n\n| Precision | Enrichment |" in markdown


def test_the_example_page_runs(enrichment_view, tmp_path):
    app = AppTest.from_file(tmp_path / "pages" / "enrichment.py", default_timeout=60).run()

    assert not app.exception
    assert SENTENCE in str([element.proto for element in app.get("bidi_component")])


@pytest.mark.parametrize(
    "changes",
    [{"applies": lambda analysis: False}, {"export": None}, {"disclose": lambda plan: None}],
    ids=["does not apply", "default export", "withheld"],
)
def test_a_view_stays_out_of_exports(enrichment_view, register_view, cell_frame, changes):
    register_view(replace(enrichment_view, **changes))
    result = metrics.analyse(cell_frame, **OPTIONS)

    assert "Enrichment" not in result.tables()
    assert "Enrichment" not in result.model_card()
    assert "Enrichment" not in ParsedPage(result.report()).text
    assert ("enrichment" in result.to_dict()["models"]["score"]) == ("applies" not in changes)


def test_a_dataset_view_has_top_level_keys_and_a_chart(register_view, cell_frame):
    plot = Plot(chart=build_chart(x=[1.0]).mark_point(), title="One point")
    register_view(
        View(
            name="size",
            title="Size",
            scope="dataset",
            serialize=lambda query: {"size": query.analysis.flow.rows_read},
            export=lambda data: [Chart("point", lambda: plot)],
        )
    )
    result = metrics.analyse(cell_frame, **OPTIONS, section="size")

    assert result.to_dict()["size"] == 200
    assert result.charts()["point"].title == "One point"
    assert "One point" in ParsedPage(result.report()).text
    assert report.list_section_titles(result.analysis)["size"] == "Size"


def test_a_disclosed_value_cannot_refer_to_rows(register_view, cell_frame):
    register_view(View(name="leak", disclose=lambda plan: {"rows": [plan.analysis.predictions]}))

    with pytest.raises(TypeError, match="no rows"):
        metrics.analyse(cell_frame, **OPTIONS).tables()


def test_a_dataclass_needs_explicit_json_keys(enrichment_view, register_view, cell_frame):
    register_view(replace(enrichment_view, json_keys={}))

    with pytest.raises(TypeError, match="Enrichment has no entry"):
        metrics.analyse(cell_frame, **OPTIONS).to_dict()


def test_view_names_and_json_keys_are_distinct(cell_frame):
    analysis = metrics.analyse(cell_frame, **OPTIONS).analysis
    pairs = list(registry.iter_views(Query(analysis, show=["all", "sweep"])))
    keys = [(view.scope, key) for view, query in pairs for key in view.serialize(query)]

    assert len(keys) == len(set(keys))
    assert len({view.name for view in registry.VIEWS}) == len(registry.VIEWS)


def test_an_impossible_goal_fails_without_its_notice(cell_frame):
    result = metrics.analyse(cell_frame, constraint=["recall>=0.9", "precision>=0.9"])
    dataset = replace(result.analysis.dataset, notices=())
    result = replace(result, analysis=replace(result.analysis, dataset=dataset))

    assert result["score"].goal_is_impossible
    assert result.to_dict(resamples=0)["passed"] is False
    assert not result.change(threshold=0.5).goal_is_impossible


def test_the_model_cards_front_matter_keeps_names_as_text(cell_frame):
    name = 'a: "b" #c [d]'
    card = metrics.analyse(cell_frame.rename(columns={"score": name})).model_card()

    assert yaml.safe_load(card.split("---\n")[1])["model-index"][0]["name"] == name
