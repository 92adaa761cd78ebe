"""`evaluate`: its formats, its column options and its exit statuses."""

import csv
import io
import sys

import pandas as pd
import pytest

from tests.support.samples import DATA, count_at_threshold

NAMES = {
    *("accuracy", "precision", "recall", "specificity", "npv", "f1", "mcc", "balanced_accuracy"),
    *("lr_positive", "lr_negative", "dor", "average_precision", "auroc", "accuracy_ratio"),
    *("brier", "calibration_intercept", "calibration_slope", "net_benefit"),
}
MEASURES = ("demographic_parity", "equal_opportunity", "equalized_odds", "disparate_impact")
FORMATS = ("table", "markdown", "csv", "json")
DEGENERATE = {
    "one class": "y,score,sex\n1,0.9,F\n1,0.8,M\n",
    "one row": "y,score,sex\n0,0.2,F\n",
    "perfect": "y,score,sex\n1,0.9,F\n0,0.1,F\n1,1,M\n0,0,M\n0,0.2,\n",
    "all tied": "y,score,risk,sex\n1,0.5,0.5,F\n0,0.5,0.5,F\n",
    "yes or no": "y,prediction,sex\n1,1,F\n0,1,M\n0,0,M\n1,0,F\n",
    "nothing shared": "y,score,risk,sex\n1,-3,,F\n0,40,,M\n1,,0.7,F\n0,,0.1,M\n",
}


def iter_estimates(node):
    if isinstance(node, dict) and node.keys() >= {"value", "low", "high"}:
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from iter_estimates(child)


def test_the_json_has_the_promised_shape(run_evaluate, scores_path, frame):
    document = run_evaluate(scores_path, "--threshold", 0.3)
    model = document["models"]["risk"]
    assert (document["rows_read"], model["rows_used"], model["threshold"]) == (400, 400, 0.3)
    assert model["counts"] == count_at_threshold(frame, 0.3)
    assert all(model["metrics"][n].keys() >= {"value", "low", "high", "method"} for n in NAMES)
    audit = model["fairness"]["sex"]
    assert audit["reference"] == "F"
    for name, rows in frame.groupby("sex"):
        assert audit["groups"][name]["counts"] == count_at_threshold(rows, 0.3)
        for measure in MEASURES:
            gap = audit["groups"][name][measure]
            assert gap["low"] <= gap["value"] <= gap["high"]
            assert gap["verdict"] in ("within", "outside", "uncertain")
            assert isinstance(gap["beyond_tolerance"], bool)
    (pair,) = document["comparisons"]
    a, b = (document["models"][pair[side]]["metrics"]["auroc"]["value"] for side in "ab")
    assert pair["auroc_difference"]["value"] == pytest.approx(a - b)
    assert 0 <= pair["auroc_difference"]["p"] < 0.05


@pytest.mark.parametrize("case", DEGENERATE)
def test_whatever_is_undefined_is_null_with_a_reason(run_cli, run_evaluate, write_file, case):
    arguments = [
        write_file(DEGENERATE[case]),
        "--group",
        "sex",
        "--show",
        "all",
        "--what-if",
        "recall",
    ]
    estimates = list(iter_estimates(run_evaluate(*arguments)))
    empty = [
        estimate
        for estimate in estimates
        if None in (estimate["value"], estimate["low"], estimate["high"])
    ]
    assert empty
    assert [estimate for estimate in empty if not estimate.get("reason")] == []
    result = run_cli("evaluate", *arguments)
    assert result.status == 0
    assert not {"nan", "None", "inf"} & set(result.out.replace("(", " ").replace(")", " ").split())


@pytest.mark.parametrize("case", DEGENERATE)
def test_a_goal_on_awkward_data_never_crashes(run_cli, write_file, case):
    goal = ["--constraint", "recall>=90%", "--resamples", 20, "--match", "recall"]
    result = run_cli("evaluate", write_file(DEGENERATE[case]), *goal)
    assert "Goal" in result.out
    assert result.status == ("meets the goal" in result.out)


def test_the_model_cards_whole_row(run_cli):
    documents = DATA / "synthetic_documents.csv"
    arguments = ["--unit", "patient", "--f1-mcc", "bootstrap", "--format", "markdown"]
    lines = run_cli("evaluate", documents, *arguments).out.splitlines()
    *cells, f1, mcc = next(line for line in lines if "768 (" in line).strip("| ").split(" | ")[2:]
    assert cells == [
        "768 (100.00%)",
        "89.67% (CI: 86.64% - 92.08%)",
        "90.31% (CI: 86.97% - 92.86%)",
        "96.72% (CI: 94.36% - 98.11%)",
        "67.80% (CI: 58.92% - 75.55%)",
        "86.96% (CI: 78.57% - 92.38%)",
    ]

    def parse_numbers(cell):
        return [float(word.strip("%)")) for word in cell.split() if word[0].isdigit()]

    assert (f1[:6], mcc[:6]) == ("93.40%", "0.7060")
    assert parse_numbers(f1)[1:] == pytest.approx([91.81, 94.96], abs=0.2)
    assert parse_numbers(mcc)[1:] == pytest.approx([0.6298, 0.7795], abs=0.01)


def test_the_csv_holds_the_jsons_figures(run_cli, run_evaluate, scores_path):
    model = run_evaluate(scores_path)["models"]["risk"]
    text = run_cli("evaluate", scores_path, "--format", "csv").out
    rows = pd.read_csv(io.StringIO(text), dtype=str).query("model == 'risk'")
    mcc = rows.query("section == 'metrics' and name == 'mcc'").iloc[0]
    gap = rows.query("group == 'M' and name == 'equal_opportunity'").iloc[0]
    assert float(mcc["low"]) == model["metrics"]["mcc"]["low"]
    expected = model["fairness"]["sex"]["groups"]["M"]["equal_opportunity"]
    assert (float(gap["value"]), gap["verdict"]) == (expected["value"], expected["verdict"])


@pytest.mark.parametrize("width", [60, 80, 120])
def test_the_table_fits_the_terminal(run_cli, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    out = run_cli("evaluate", "--demo", "nhanes", "--show", "all", "--pin", "low=0.1").out
    assert max(map(len, out.splitlines())) <= width
    assert "Diabetes (positive: Yes)" in out


def test_the_table_says_which_columns_were_guessed(run_cli):
    out = run_cli("evaluate", DATA / "synthetic_documents.csv").out
    assert "Patient (counting rows)" in out
    assert "768 rows from 484 patients" in out


def test_many_models_are_each_compared_with_one(run_cli, frame):
    frame.assign(risk_3=frame["risk"] ** 2, risk_4=1 - frame["risk"] ** 3).to_csv("four.csv")
    assert run_cli("evaluate", "four.csv").out.count("that both scored") == 3
    assert run_cli("evaluate", "four.csv", "--show", "pairs").out.count("that both scored") == 6


def test_values_for_each_column(run_evaluate, scores_path, frame):
    arguments = ["--score", "risk", "--score", "old risk", "--group", "sex", "--group", "site"]
    arguments += ["--threshold", "0.2", "--threshold", "OLD RISK=35%"]
    models = run_evaluate(scores_path, *arguments, "--reference", "sex=m", "--reference", "East")[
        "models"
    ]
    assert models["risk"]["counts"] == count_at_threshold(frame, 0.2)
    assert models["old risk"]["counts"] == count_at_threshold(frame, 0.35, "old risk")
    assert [audit["reference"] for audit in models["risk"]["fairness"].values()] == ["M", "East"]


def test_names_and_values_may_hold_an_equals_sign(run_evaluate, write_file):
    file = write_file("y,p=1,band\n1,0.9,>=65\n0,0.6,<65\n0,0.2,<65\n")
    arguments = [
        "--score",
        "p=1",
        "--threshold",
        "p=1=0.7",
        "--group",
        "band",
        "--reference",
        ">=65",
    ]
    model = run_evaluate(file, *arguments)["models"]["p=1"]
    assert (model["threshold"], model["fairness"]["band"]["reference"]) == (0.7, ">=65")


def test_named_outcome_and_lower_scores(run_evaluate, write_file):
    file = write_file("state,level\nill,-0.002\nill,-0.001\nwell,4\nwell,-5\nwell,9\n")
    arguments = ["--label", "state", "--positive", "ill", "--score", "level", "--lower-is-positive"]
    document = run_evaluate(*arguments, "--threshold", "-1e-3", file)
    assert document["models"]["level"]["counts"] == {"tp": 2, "fp": 1, "tn": 2, "fn": 0}


def test_patients_are_guessed_named_or_declined(run_evaluate, write_file):
    rows = "".join(f"{who},1,{0.9 if who < 8 else 0.1}\n" * 10 for who in range(10))
    file = write_file("patient_id,y,score\n" + rows)

    def evaluate_accuracy(*arguments):
        model = run_evaluate(file, *arguments)["models"]["score"]
        return model["counts"]["tp"], round(model["metrics"]["accuracy"]["low"], 1)

    assert evaluate_accuracy() == evaluate_accuracy("--id", "patient_id") == (80, 0.5)
    assert evaluate_accuracy("--unit", "patient") == (8, 0.5)
    assert evaluate_accuracy("--no-id") == (80, 0.7)


def test_a_count_is_guessed_named_or_declined(run_evaluate, write_file):
    file = write_file("y,score,count,n\n1,0.9,30,5\n0,0.1,70,6\n")
    read = [run_evaluate(file, *o)["rows_read"] for o in ([], ["--count", "n"], ["--no-count"])]
    assert read == [100, 11, 2]


def test_standard_input(run_evaluate, scores_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(scores_path.read_bytes())))
    assert run_evaluate("-")["models"] == run_evaluate(scores_path)["models"]


@pytest.mark.parametrize(
    ("condition", "status"),
    [
        ("recall>=0.96", 0),
        ("recall_low>=0.96", 1),
        ("recall_low >= 94%", 0),
        ("false_positive_rate_high<=0.4", 1),
        ("auroc>=0.8", 0),
        ("brier<=1", 1),
    ],
)
def test_requirements_set_the_exit_status(run_cli, condition, status):
    result = run_cli("evaluate", "--demo", "card", "--require", condition, "--format", "json")
    assert (result.status, result.json["passed"]) == (status, not status)
    assert ("NOT MET" in result.err) == bool(status)


def test_requirements_on_one_model_and_on_fairness(run_cli, scores_path):
    assert run_cli("evaluate", scores_path, "--require", "auroc>=0.85").status == 1
    assert run_cli("evaluate", scores_path, "--require", "risk=auroc>=0.85").status == 0
    result = run_cli("evaluate", "--demo", "nhanes", "--require", "equal_opportunity by Ethnicity")
    assert (result.status, "for Asian" in result.err) == (1, True)


def test_a_fairness_requirement_names_the_groups_that_it_cannot_judge(run_cli, frame):
    frame.loc[:2, "sex"] = "Other"
    frame.to_csv("few.csv")
    result = run_cli("evaluate", "few.csv", "--require", "risk=demographic_parity by sex")
    assert "Too small to judge: Other" in " ".join(result.out.split())


def test_a_reference_in_another_unicode_form(run_evaluate, write_file):
    file = write_file("y,score,site\n1,0.9,Zürich\n0,0.2,Bern\n1,0.4,Bern\n")
    audit = run_evaluate(file, "--reference", "zu\u0308rich")["models"]["score"]["fairness"]["site"]
    assert audit["groups"][audit["reference"]]["size"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--label nope", '"nope"'),
        ("--score site", '"site"'),
        ("--positive 7", '"7"'),
        ("--threshold abc", "needs a number"),
        ("--threshold nan", "needs a number"),
        ("--threshold 0.1 0.2", "COL=VALUE"),
        ("--threshold nope=0.2", "not a score column"),
        ("--no-site --reference Mars", '"North"'),
        ("--format xml", "invalid choice"),
        ("--unit patient", "--id"),
        ("--id site --no-id", "not both"),
        ("--count risk", '"risk"'),
        ("--level 95", "confidence level"),
        ("--require recall", "recall>=0.95"),
        ("--require recall_high>=0.9", "recall_low"),
        ("--require nope>=1", "nope"),
        ("--goal nope", "not a goal"),
        ("--goal f1 --resamples -3", "resamples"),
        ("--show nope", "not a part"),
        ("--margin 3", "margin"),
        ("--filter site=Mars", "Mars"),
        ("--filter site", "COL=VALUE"),
        ("--bands risk=a,b", "needs a number"),
        ("--grey-zone 0.2", "two thresholds"),
        ("--minutes 3", "which model"),
        ("--tolerance equal_opportunity=5", "between 0 and 1"),
        ("--no-groups --what-if recall", "group column"),
        ("--test-filter part=b", "no test"),
        ("--cases fn --most 0", "at least 1"),
        ("--output scores.csv", "overwrite"),
        ("--save-analysis scores.csv", "overwrite"),
        ("--output nowhere/out.txt", "no folder"),
        ("--output .", "Cannot write"),
        ("--analysis scores.csv", "not a saved analysis"),
        ("--demo card", "not both"),
        ("--frobnicate", "--help"),
    ],
)
def test_bad_options(run_cli, scores_path, options, message):
    before = scores_path.read_bytes()
    result = run_cli("evaluate", scores_path, *options.split())
    assert (result.status, result.out, len(result.err.splitlines())) == (2, "", 1)
    assert message in result.err
    assert scores_path.read_bytes() == before


@pytest.mark.parametrize("command", [["evaluate"], ["report", "-o", "r.html"], ["--no-browser"]])
@pytest.mark.parametrize("text", [None, "", "y,score\n", "y,score\n1,0.2\n0,high\n", "\x00\x01"])
def test_bad_files(run_cli, write_file, command, text):
    result = run_cli(*command, "missing.csv" if text is None else write_file(text))
    assert (result.status, result.out, len(result.err.splitlines())) == (2, "", 1)


def test_a_missing_file_is_named_even_after_a_list(run_cli):
    assert '"nope.csv"' in run_cli("evaluate", "--threshold", 0.5, "nope.csv").err


@pytest.mark.parametrize("extra_arguments", [[], ["--cases", "tp"]])
def test_no_cell_of_a_csv_is_a_formula(run_cli, write_file, extra_arguments):
    file = write_file("y,=score,@sex\n1,0.9,=1+1\n0,0.2,-cmd\n1,0.7,+x\n0,0.6,=1+1\n")
    arguments = ["--score", "=score", "--group", "@sex", "--format", "csv", *extra_arguments]
    cells = {
        cell
        for row in csv.reader(io.StringIO(run_cli("evaluate", file, *arguments).out))
        for cell in row
    }
    assert "'=1+1" in cells
    assert [cell for cell in cells if cell.startswith(("=", "@", "+", "-c"))] == []


def test_names_cannot_inject_terminal_escapes_or_markup(run_cli, write_file):
    file = write_file(
        'y,score,sex\n1,0.9,\x1b[2Jx\n0,0.2,"<b>a|b</b>"\n1,0.4,![i](u)\n0,0.3,F\n0,0.3,F\n'
    )
    assert "\x1b" not in run_cli("evaluate", file).out
    markdown = run_cli("evaluate", file, "--format", "markdown").out
    assert r"\<b\>a\|b\</b\>" in markdown
    assert r"!\[i\](u)" in markdown


@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_gets_what_the_screen_would(run_cli, scores_path, tmp_path, kind):
    assert run_cli("evaluate", scores_path, "--format", kind, "-o", "out").out == ""
    written = (tmp_path / "out").read_bytes().decode("utf-8-sig")
    assert written == run_cli("evaluate", scores_path, "--format", kind).out


def test_report_writes_each_kind_and_can_be_run_again(run_cli, tmp_path):
    arguments = ["--demo", "documents", "--threshold", 0.8, "--title", "Board <paper>"]
    assert run_cli("report", *arguments, "-o", "r.html", "-o", "r.md", "-o", "r.xlsx").status == 0
    assert run_cli("report", *arguments, "-o", "r.xlsx", "-o", "r.md").status == 0
    page, card = ((tmp_path / name).read_text(encoding="utf-8") for name in ("r.html", "r.md"))
    assert "Board &lt;paper&gt;" in page
    assert "0.8 or higher" in page
    assert "Doc Coverage" in card
    assert pd.read_excel(tmp_path / "r.xlsx", dtype=str, engine="calamine")[
        "Threshold"
    ].tolist() == ["0.8"]
    assert run_cli("report", *arguments, "-o", "r.pdf").status == 2


@pytest.mark.parametrize("command", [[], ["evaluate"], ["report"]])
def test_help(run_cli, capfd, command):
    with pytest.raises(SystemExit) as stopped:
        run_cli(*command, "--help")
    assert (stopped.value.code, "--lower-is-positive" in capfd.readouterr().out) == (0, True)
