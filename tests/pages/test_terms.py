"""Every page and export follows the setting `terms`, and users' own text is never renamed."""

import ast
import io
import re
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from app import NAVIGATION
from metrics import analyse
from metrics.api.result import EXPORTS
from metrics.core.registry import METRICS
from metrics.settings import Settings
from metrics.terminology import use_terms
from metrics.views.threshold_selection.goals import STARTING_POINTS
from pages.runtime import live
from pages.runtime.workspace import Workspace
from tests.support.app import PAGES, iter_tabs, run_page
from tests.support.exports import ParsedPage, make_frame
from tests.support.stays import ROLES, make_stays

ROOT = PAGES.parent
ML_TERM = re.compile(r".{0,40}(?<![a-z])(?:recall|precision)(?![a-z]).{0,40}", re.I)
# Average precision is another metric. The rest are synonyms in definitions, and identifiers.
ALLOWED = re.compile(
    r"average.precision|recall, true positive rate|positive predictive value, precision"
    r"""|data-testid=\\?"[^"]*"|(?:type:|^-) (?:recall|precision)$|lr_\w+""",
    re.I | re.M,
)


def find_ml_terms(text):
    return sorted(set(ML_TERM.findall(ALLOWED.sub("", text))))


def make_rich_frame():
    frame = make_frame(400).round(2)
    dates = pd.date_range("2024-01-01", periods=len(frame), freq="12h").normalize()
    return frame.assign(score_b=np.roll(frame["score"], 1), date=dates, sex=["F", "M"] * 200)


SCENARIOS = {
    "two models with dates": lambda: analyse(
        make_rich_frame(),
        score=["score", "score_b"],
        group="sex",
        site="site",
        constraint=["recall>=80%", "local_precision>=10%"],
        pin="cautious=0.2",
        grey_zone="0.2,0.8",
        prevalence=0.1,
        kwh={"score": 1, "score_b": 2},
        lock=True,
        terms="clinical",
    ),
    "stays": lambda: analyse(make_stays(60).round(2), **ROLES, group="sex", terms="clinical"),
    "outcomes": lambda: analyse(
        np.column_stack([make_frame(200, seed)["y"] for seed in (0, 1)]),
        np.column_stack([make_frame(200, seed)["score"].round(1) for seed in (0, 1)]),
        terms="clinical",
    ),
}


@pytest.fixture(scope="module", params=SCENARIOS)
def result(request):
    return SCENARIOS[request.param]()


def test_no_export_has_the_other_terms(result, tmp_path):
    # For several outcomes there is no HTML, and a notebook shows the text.
    texts = [repr(result), result._repr_html_() or repr(result)]
    suffixes = {kind: suffix for suffix, kind in EXPORTS.items() if kind != "decision rule"}
    for suffix in suffixes.values():
        result.export(path := tmp_path / f"export{suffix}")
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as archive:
                parts = [name for name in archive.namelist() if name.endswith(".xml")]
                texts.append("".join(archive.read(name).decode() for name in parts))
        else:
            texts.append(path.read_text(encoding="utf-8"))

    assert all("Sensitivity" in text and "PPV" in text for text in texts)
    assert find_ml_terms("\n".join([*texts, result.presentation()])) == []


def test_no_page_has_the_other_terms(result, monkeypatch):
    texts, analysis = [], result.analysis
    monkeypatch.setattr(live, "mount_panel", lambda _, data: texts.append(data.decode()))
    workspace = Workspace(result.table, analysis.dataset, analysis.settings)
    workspace.update_section("views", matched_rate="recall")
    for entry in (entry for entries in NAVIGATION.values() for entry in entries):
        is_shared = entry.is_supported is None or entry.name == "plan_review"
        # Pages that any data can open are visited in the first scenario only.
        if (is_shared and "score_b" not in result.models) or not (
            is_shared or entry.can_open(analysis)
        ):
            continue
        app = AppTest.from_file(str(PAGES / f"{entry.name}.py"), default_timeout=120)
        app.session_state.workspace = workspace
        # AppTest formats each selected option again, in this thread.
        with use_terms("clinical"):
            for _ in iter_tabs(app.run()):
                texts += [text for node in app.main for text in list_visible_texts(node)]

    assert texts
    assert find_ml_terms("\n".join(texts)) == []


def list_visible_texts(node):
    proto = getattr(node, "proto", None)
    fields = ("label", "body", "help", "placeholder", "options", "srcdoc")
    return [str(getattr(proto, field, "")) for field in fields]


@pytest.mark.parametrize("output_format", ["table", "markdown"])
def test_the_terminal_has_only_the_selected_terms(run_cli, tmp_path, output_format):
    make_rich_frame().to_csv(path := tmp_path / "scores.csv", index=False)
    options = "--score score score_b --group sex --site site --resamples 20 "
    options += "--constraint sensitivity>=0.8 "
    options += "--show all sweep --match recall --what-if recall --grey-zone auto --pin a=0.2 "
    options += f"--filter site!=East --test-filter site=East --format {output_format}"

    out = run_cli("evaluate", path, *options.split(), "--terms", "clinical").out

    assert "sensitivity of at least 80%" in out
    assert find_ml_terms(out) == []
    assert METRICS["recall"].label == "Recall"


def test_a_review_plan_has_only_the_selected_terms(run_cli, tmp_path):
    make_frame()[["score"]].to_csv(path := tmp_path / "scores.csv", index=False)

    out = run_cli("plan", path, "--budget", "100", "--terms", "clinical").out

    assert "Sensitivity" in out
    assert find_ml_terms(out) == []


def test_every_sentence_in_the_source_that_names_a_metric_is_translated():
    """Covers the branches and views that the scenarios above do not reach."""
    prose = re.compile(r"(?<!average )(?<![\w'])(?:[Rr]ecall|[Pp]recision)(?![\w>])")
    # These are translated where they are used.
    deferred = {"label", "meaning", "formula", "title", "x_title", "y_title", "_LINES", "MATCHES"}

    def iter_untranslated(node):
        match node:
            case ast.Expr(ast.Constant()) | ast.Call(ast.Name("translate_terms")):
                return
            case ast.keyword(name) | ast.Assign([ast.Name(name)]) if name in deferred:
                return
            case ast.Constant(str(text)) if text not in METRICS and prose.search(text):
                yield text
        for child in ast.iter_child_nodes(node):
            yield from iter_untranslated(child)

    directories = ("pages", "metrics/views", "metrics/render", "metrics/analyses", "metrics/io")
    paths = [path for directory in directories for path in (ROOT / directory).rglob("*.py")]
    texts = [text for path in paths for text in iter_untranslated(ast.parse(path.read_bytes()))]

    assert [text for text in texts if "in place of recall and precision" not in text] == []


def test_no_module_stores_the_terms_of_the_session_that_imports_it():
    script = """
import importlib, pkgutil, sys
import metrics, pages.components
from metrics import terminology

class Spy:
    def get(self):
        frame = sys._getframe()
        while frame.f_code.co_name != "<module>":
            frame = frame.f_back
        print(frame.f_code.co_filename)

terminology._ACTIVE_TERMS = Spy()
for package in (metrics, pages.components):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)

    assert (run.returncode, set(run.stdout.split())) == (0, set())


def test_a_goal_that_is_applied_in_the_app_is_recorded_in_the_selected_terms():
    settings = Settings(goal=STARTING_POINTS["Find 95% of cases"], terms="clinical")
    app = run_page("choose", make_frame(100).round(1)[["y", "score"]], settings)

    with use_terms("clinical"):
        app.button(key="use-0").click().run()

    rationale = app.session_state.workspace.analysis.threshold.rationale
    assert rationale == "The fewest false alarms, with sensitivity of at least 95%."


def test_json_keys_do_not_change():
    ml = analyse(make_frame(), threshold=0.5)
    clinical = ml.change(terms="clinical")

    assert clinical.to_dict()["models"] == ml.to_dict()["models"]
    assert list(clinical.sweep()) == list(ml.sweep())


def test_column_names_and_typed_text_are_not_renamed():
    frame = make_frame().rename(columns={"score": "Precision", "site": "recall"})
    options = {"score": "Precision", "group": "recall", "condition": "a precision recall"}
    result = analyse(frame, **options, constraint=["recall>=50%", "equal_opportunity by recall"])

    clinical = result.change(terms="clinical")

    rationale = clinical.analysis.threshold.rationale
    assert "sensitivity of at least 50% and equal opportunity by recall within" in rationale
    assert clinical.change(terms="ml").analysis.threshold == result.analysis.threshold
    report = ParsedPage(clinical.report()).text
    assert "Flagged when Precision is" in report
    assert "found with a precision recall" in report
    typed = result.change(rationale="For recall of at least 50%").change(terms="clinical")
    assert typed.analysis.threshold.rationale == "For recall of at least 50%"


def test_threads_that_share_cached_results_keep_their_own_terms():
    ml = analyse(make_frame(200).round(1), full_detail=True)
    barrier = Barrier(2)

    def read_names(result):
        with use_terms(result.analysis.settings.terms):
            barrier.wait()
            label = METRICS["recall"].label
            barrier.wait()
        return label, result.charts()["pr"].to_dict(False)["title"]["text"]

    ml.charts()
    with ThreadPoolExecutor(2) as pool:
        actual = list(pool.map(read_names, [ml, ml.change(terms="clinical")]))

    assert actual == [
        ("Recall", ["Precision–recall curve"]),
        ("Sensitivity", ["PPV–sensitivity curve"]),
    ]


def test_the_saved_analysis_keeps_the_terms(tmp_path):
    analyse(make_frame(), terms="clinical").save(path := tmp_path / "analysis.json")

    assert "Sensitivity" in analyse(make_frame(), analysis=path).results_table()
