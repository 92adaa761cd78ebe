"""The Word document: its numbers, its structure, its checklists and users' text in it."""

import io
import json
import re
import zipfile
from dataclasses import replace
from itertools import pairwise

import docx
import pytest
from docx.table import Table as WordTable
from sklearn.metrics import confusion_matrix, roc_auc_score

import metrics
from metrics.render import exports
from metrics.render.word.tables import split_columns
from metrics.settings import Practice, ReportOptions, Threshold
from metrics.views import registry
from metrics.views.blocks import Table
from metrics.views.view import View
from tests.support.exports import (
    analyse_frame,
    make_cell_frame,
    make_frame,
    render_word_with_specs,
    replace_report_options,
)

# The item numbers of the published checklists.
TRIPOD_AI = """1 2 3a 3b 3c 4 5a 5b 6a 6b 6c 7 8a 8b 8c 9a 9b 9c 10 11 12a 12b 12c 12d 12e 12f 12g
13 14 15 16 17 18a 18b 18c 18d 18e 18f 19 20a 20b 20c 21 22 23a 23b 24 25 26 27a 27b 27c"""
STARD = """1 2 3 4 5 6 7 8 9 10a 10b 11 12a 12b 13a 13b 14 15 16 17 18 19 20 21a 21b 22 23 24 25 26
27 28 29 30"""


def open_document(analysis):
    return docx.Document(io.BytesIO(render_word_with_specs(analysis)[0]))


def read_text(element):
    """Return the text, with the results of fields, which python-docx skips."""
    return "".join(element._element.xpath(".//w:t/text()"))


def read_table(document, caption):
    blocks = list(document.iter_inner_content())
    for previous, block in pairwise(blocks):
        if isinstance(block, WordTable) and caption in read_text(previous):
            return [[cell.text for cell in row.cells] for row in block.rows]
    return None


def list_paragraphs(document, style):
    return [read_text(p) for p in document.paragraphs if p.style.name == style]


def read_checklists(document):
    """Return the addressed, partly addressed and remaining numbers of TRIPOD+AI, then of STARD."""
    lines = [p.text for p in document.paragraphs if p.text.startswith(("Addressed", "Left to"))]
    numbers = [re.findall(r"[:;,] (\d+[a-g]?)\b", line.split(" Items ")[0]) for line in lines]
    return numbers[:3], numbers[3:]


@pytest.fixture(scope="module")
def frame():
    frame = make_frame(900)
    frame.loc[:19, "score"] = None
    return frame


@pytest.fixture(scope="module")
def analysis(frame):
    return analyse_frame(frame, 0.4, practice=Practice(condition="sepsis", units="children"))


@pytest.fixture(scope="module")
def document(analysis):
    return open_document(analysis)


def test_counts_and_sentences_match_scikit_learn(frame, document):
    used = frame.dropna()
    tn, fp, fn, tp = confusion_matrix(used["y"], used["score"] >= 0.4).ravel().tolist()
    text = read_text(document)

    assert read_table(document, "Results of score")[:3] == [
        ["Result", "With sepsis", "Without sepsis", "Total"],
        ["Flagged", str(tp), str(fp), str(tp + fp)],
        ["Not flagged", str(fn), str(tn), str(fn + tn)],
    ]
    assert f"flagged {tp} of the {tp + fn} children with sepsis" in text
    assert f"AUROC was {roc_auc_score(used['y'], used['score']):.3f}" in text
    assert "880 children, after 20 of the 900 rows read were excluded" in text
    diagram = document.inline_shapes[0]._inline.docPr.get("descr")
    assert f"No score: 20. Analysed: 880 children. Flagged: n = {tp + fp}." in diagram


def test_cohort_table_matches_a_crosstab(frame, document):
    used = frame.dropna()
    rows = {name: cells for name, *cells in read_table(document, "Characteristics")}

    for site, members in used.groupby("site"):
        subsets = [(members, used)]
        subsets += [(members[members["y"] == y], used[used["y"] == y]) for y in (1, 0)]
        assert rows[site] == [f"{len(a)} ({len(a) / len(b):.1%})" for a, b in subsets]


def test_cohort_table_withholds_outcomes_wherever_the_error_table_does():
    # B's outcomes and flags are all 10 or more, but together they would bound its 2 misses.
    groups = {"A": (60, 50, 40, 90), "B": (30, 2, 20, 40), "C": (20,) * 4, "Tiny": (1,) * 4}
    analysis = analyse_frame(make_cell_frame(groups), 0.5)
    errors = exports.build_tables(analysis)["Errors by site"].set_index("Group")

    rows = read_table(open_document(analysis), "Characteristics")[2:]

    assert [row[0] for row in rows if row[2:] != ["Withheld"] * 2] == ["A"]
    assert errors.loc["A", ["Found", "Missed"]].sum() == int(rows[0][2].split()[0]) == 110
    assert errors.loc["B", "Found"] == errors.loc["C", "Found"] == "Withheld"
    assert all(int(row[1].split()[0]) >= 10 and row[0] != "Tiny" for row in rows)


def test_structure_is_editable_and_accessible(document):
    assert list_paragraphs(document, "Heading 1")[:3] == ["Summary", "Methods", "Results"]
    captions = [c.split(".")[0] for c in list_paragraphs(document, "Caption") if "contin" not in c]
    for kind in ("Table", "Figure"):
        labels = [caption for caption in captions if caption.startswith(kind)]
        assert labels == [f"{kind} {number}" for number in range(1, len(labels) + 1)]
    for table in document.tables:
        assert table._tbl.xpath("w:tr[1]/w:trPr/w:tblHeader and w:tblPr/w:tblDescription")
    assert all(shape._inline.docPr.get("descr") for shape in document.inline_shapes)
    fields = document.element.xpath("//w:fldSimple/@w:instr")
    targets = {field.split()[1] for field in fields if field.startswith("REF")}
    assert set() < targets <= set(document.element.xpath("//w:bookmarkStart/@w:name"))
    assert document.sections[0].footer._element.xpath(".//@w:instr") == ["PAGE"]
    assert document.core_properties.author == document.core_properties.comments == ""


def test_checklists_account_for_every_published_item_once(document):
    for lists, expected in zip(read_checklists(document), (TRIPOD_AI, STARD), strict=True):
        assert sorted([*numbers for numbers in lists]) == sorted(expected.split())


def test_checklists_follow_the_content(analysis, document):
    tripod, stard = read_checklists(document)
    assert "23a" in tripod[0]
    assert {"19", "20", "12a"} <= set(stard[1])

    brief = replace_report_options(analysis, sections=("results", "threshold"))
    thresholds = {"score": Threshold(value=0.4, rationale="Agreed")}
    brief = replace(brief, settings=replace(brief.settings, thresholds=thresholds))
    tripod, stard = read_checklists(open_document(brief))
    assert "23a" in tripod[1]
    assert stard[:2] == [["12a", "23", "24"], []]

    _, stard = read_checklists(open_document(analyse_frame(make_frame(5))))
    assert {"14", "20", "23", "24"} <= set(stard[2])


def test_a_new_view_appears_among_the_results(analysis, monkeypatch):
    blocks = ["A sentence.", Table(("Name", "Count"), [("a", 1234)], title="New counts")]
    view = View(name="new", title="New view", export=lambda data: blocks)
    monkeypatch.setattr(registry, "VIEWS", [*registry.VIEWS, view])

    document = open_document(replace_report_options(analysis, sections=("new",)))

    assert list_paragraphs(document, "Heading 2")[0] == "New view"
    assert read_table(document, "Table 1. New counts") == [["Name", "Count"], ["a", "1,234"]]


def test_user_text_with_control_characters_and_field_codes_stays_text():
    field = '\x13 INCLUDETEXT "a.txt" \x15 { PAGE } </w:t><w:fldSimple w:instr="DATE"/>\x00\u202e'
    analysis = analyse_frame(
        make_frame().replace({"North": f"n{field}"}),
        Threshold(value=0.5, rationale=f"r{field}"),
        practice=Practice(condition=f"c{field}", units=f"u{field}"),
        report=ReportOptions(title=f"t{field}" * 5, notes=f"m{field}\ud800"),
    )

    document = open_document(analysis)

    text = read_text(document)
    assert [start for start in "nrcutm" if f'{start}  INCLUDETEXT "a.txt"' not in text] == []
    assert "\u202e" not in text
    instructions = document.element.xpath("//@w:instr | //w:instrText/text()")
    assert {instruction.split()[0] for instruction in instructions} == {"SEQ", "REF"}


def test_a_wide_table_is_split_without_losing_a_column():
    header = ["Name", *(f"Column {index}" for index in range(12))]
    table = Table(header, [["a", *["50.0% (40.0% to 60.0%)"] * 12]])

    parts = list(split_columns(table, 470))

    assert len(parts) == 3
    assert [part[0][0] for part in parts] == ["Name"] * 3
    assert [*part[0][1:] for part in parts] == header[1:]


def test_a_yes_no_rule_is_drawn_beside_the_curves(frame):
    analysis = analyse_frame(frame.dropna().assign(score_rule=lambda f: 1 * (f["score"] > 0.7)))
    plot = exports.build_plots(analysis)["roc_by_model"]
    used = frame.dropna()
    false_alarm_rate, recall = (used["score"] > 0.7).groupby(used["y"]).mean()

    points = [*json.loads(rows) for rows in plot.chart.to_dict(False)["datasets"].values()]

    (point,) = (each for each in points if each.get("rule") == "score_rule")
    assert (point["x"], point["y"]) == pytest.approx((false_alarm_rate, recall), rel=1e-5)
    assert "score_rule says yes: AUROC" in " ".join(plot.subtitle)


def test_export_writes_print_resolution_figures_and_no_template_properties(frame, tmp_path):
    result = metrics.analyse(frame, label="y", score="score", noun="chil\x13dren")
    result.change(section=["flow"]).export(path := tmp_path / "paper.docx")

    document = docx.Document(path)
    (shape,) = document.inline_shapes
    (image,) = document.part.package.image_parts
    assert image.image.px_width / shape.width.inches >= 299.9
    assert [name for name in zipfile.ZipFile(path).namelist() if "docProps" in name] == [
        "docProps/core.xml"
    ]
