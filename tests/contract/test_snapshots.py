"""Outputs that programs depend on. After an intended change, run with UPDATE_SNAPSHOTS=1."""

import json
import os
import shlex
from pathlib import Path

import pytest

from metrics.cli.main import main

SNAPSHOTS = Path(__file__).with_name("snapshots")
DATA = Path(__file__).resolve().parents[2] / "data"

EVERY_QUESTION = f"""
    {shlex.quote(str(DATA / "nhanes_diabetes.csv"))} --score "Logistic model" "Boosted model"
    --group Sex --filter "Income=Low income" --constraint "recall>=80%" --rationale Screening
    --constraint "equal_opportunity by Sex" --resamples 50 --lock --pin cautious=0.1
    --grey-zone 0.05,0.4 --prevalence 8% --weekly-volume 300 --minutes "Boosted model=3"
    --watts "Boosted model=40" --require "auroc>=0.7" --what-if recall --match recall
    --test-filter "Income=Upper income" --show all
"""
REPEATED_PATIENTS = f"{shlex.quote(str(DATA / 'synthetic_documents.csv'))} --group Sex"
CASES = {"every_question": EVERY_QUESTION, "repeated_patients": REPEATED_PATIENTS}
# Later items of a list repeat the keys of the first ones.
MAX_LIST_LENGTH = 2


def read_snapshot(name, actual):
    path = SNAPSHOTS / name
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(actual, encoding="utf-8")
    return path.read_text(encoding="utf-8")


def flatten_json(node, path=""):
    """Map each path to its value. An object that holds only scalars stays whole."""
    if isinstance(node, list):
        node = dict(enumerate(node[:MAX_LIST_LENGTH]))
    if not isinstance(node, dict) or not any(isinstance(v, dict | list) for v in node.values()):
        return {path: node}
    return {**flatten_json(child, f"{path}/{key}") for key, child in node.items()}


def assert_matches_json_snapshot(name, text):
    document = json.loads(text, parse_float=lambda digits: float(f"{float(digits):.8g}"))
    assert document.pop("version")
    lines = (json.dumps(entry) for entry in sorted(flatten_json(document).items()))
    text = "\n".join(lines) + "\n"
    actual, expected = (
        dict(map(json.loads, content.splitlines())) for content in (text, read_snapshot(name, text))
    )
    assert actual.keys() == expected.keys()
    for path, value in expected.items():
        assert actual[path] == pytest.approx(value), path


@pytest.mark.parametrize("case", CASES)
def test_json_and_saved_analysis(case, capsys, tmp_path):
    saved = tmp_path / "analysis.json"
    arguments = [*shlex.split(CASES[case]), "--format", "json", "--save-analysis", str(saved)]

    main(["evaluate", *arguments])

    assert_matches_json_snapshot(f"{case}.jsonl", capsys.readouterr().out)
    assert_matches_json_snapshot(f"{case}.saved.jsonl", saved.read_text(encoding="utf-8"))


@pytest.mark.parametrize("command", ["", "evaluate", "report", "plan"])
def test_help(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")

    with pytest.raises(SystemExit):
        main([*command.split(), "--help"])

    actual = capsys.readouterr().out
    assert actual == read_snapshot(f"help_{command or 'app'}.txt", actual)
