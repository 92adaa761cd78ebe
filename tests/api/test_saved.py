"""A saved analysis reproduces its results, and is validated against other data."""

import copy
import json
import random
import re
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import get_args, get_type_hints

import pandas as pd
import pytest

import metrics
from metrics.api.result import Result
from metrics.api.saved import document as saved
from metrics.dataset.locking import get_provenance
from metrics.io.saved_format import SETTINGS_KEYS, build_adapter, encode_dataclasses
from metrics.settings import Settings
from tests.support.samples import DATA, count_at_threshold

# Written by the first release. Do not regenerate it: users have files in this format.
FORMAT_1 = Path(__file__).with_name("format_1.json")
# Also written by the first release, with the numbers that it computed from synthetic.csv.
FIXTURES = Path(__file__).with_name("format_1")
EXPECTED = json.loads((FIXTURES / "expected.json").read_bytes())
NHANES = DATA / "nhanes_diabetes.csv"


def join_notices(output):
    return " ".join(notice["text"] for notice in output["notices"])


def test_a_file_of_format_1_still_opens(run_evaluate):
    output = run_evaluate(NHANES, "--analysis", FORMAT_1, "--resamples", 0)
    model = output["models"]["Logistic model"]
    rows = pd.read_csv(NHANES).query("Income in ('Low income', 'Middle income')")
    rows["outcome"] = rows["Diabetes"] == "Yes"
    threshold = json.loads(FORMAT_1.read_bytes())["settings"]["thresholds"]["Logistic model"]
    assert model["counts"] == count_at_threshold(rows, threshold["value"], "Logistic model")
    assert (model["locked"], model["origin"], output["methods"]["level"]) == (True, "goal", 0.9)
    assert model["fairness"]["Ethnicity"]["reference"] == "Black"
    assert list(model["fairness"]["Age"]["groups"]) == ["Under 50", "50 and over"]
    assert model["cost"]["total"]["kg_co2e"] == pytest.approx(0.065 * 12 / 60 * 0.19)
    assert saved.OTHER_DATA not in join_notices(output)


def test_no_setting_is_lost_by_opening_and_saving():
    again = metrics.analyse(NHANES, analysis=FORMAT_1).save()
    before, after = (saved.loads(text).settings for text in (FORMAT_1.read_bytes(), again))
    assert before == replace(after, selection=replace(after.selection, negatives=None))


def test_the_same_data_gives_identical_numbers(run_evaluate, scores_path):
    options = "--goal f1 --f1-mcc bootstrap --seed 5 --grey-zone auto --pin a=0.2 --filter part=a"
    first = run_evaluate(
        scores_path, *options.split(), "--resamples", 20, "--save-analysis", "a.json"
    )
    assert run_evaluate(scores_path, "--analysis", "a.json", "--resamples", 20) == first


def test_it_holds_no_data(frame):
    frame["patient_id"] = [f"MRN{number // 2}" for number in frame.index]
    frame["risk"] += 0.000123
    text = metrics.analyse(frame, threshold=0.3).save()
    # The settings, and a score profile whose size does not grow with the rows.
    assert len(text) < 4500
    assert "MRN" not in text
    assert not any(f"{score:.6f}" in text for score in frame["risk"])


def test_next_quarter_is_checked_at_the_locked_threshold(run_cli, run_evaluate, frame):
    frame[:200].to_csv("q1.csv", index=False)
    frame[200:].drop(columns="site").to_csv("q2.csv", index=False)
    arguments = ["--goal", "youden", "--lock", "--full-detail", "--save-analysis", "q1.json"]
    threshold = run_evaluate("q1.csv", *arguments, "--resamples", 0)["models"]["risk"]["threshold"]
    output = run_evaluate("q2.csv", "--analysis", "q1.json", "--save-analysis", "q2.json")
    model = output["models"]["risk"]
    assert (model["threshold"], model["provenance"]["status"]) == (threshold, "unchecked")
    assert model["counts"] == count_at_threshold(frame[200:], threshold)
    assert saved.OTHER_DATA in join_notices(output)
    assert '"site" is not in this data' in join_notices(output)
    assert not saved.loads(Path("q2.json").read_bytes()).settings.report.full_detail
    assert "The best threshold is" not in run_cli("evaluate", "q2.csv", "--analysis", "q1.json").out

    moved = ["q2.csv", "--analysis", "q1.json", "--threshold", 0.9, "--resamples", 0]
    assert "locked" in run_cli("evaluate", *moved).err
    assert run_evaluate(*moved, "--unlock")["models"]["risk"]["threshold"] == 0.9


def test_patients_who_only_repeat_in_the_new_data_are_allowed_for(frame):
    once = frame.assign(patient_id=frame.index)
    twice = pd.concat([once, once])
    reopened = metrics.analyse(twice, analysis=metrics.analyse(once).save())
    assert reopened.metrics["recall"] == metrics.analyse(twice).metrics["recall"]
    declined = metrics.analyse(twice, no_id=True)
    assert metrics.analyse(twice, analysis=declined.save()).metrics == declined.metrics


def test_a_new_count_column_is_pointed_out(frame):
    later = metrics.analyse(frame.assign(count=3), analysis=metrics.analyse(frame).save())
    assert any("looks like a count" in notice.text and notice.warning for notice in later.notices)


def test_a_change_of_units_is_pointed_out(frame):
    earlier = metrics.analyse(frame, score="risk").save()
    later = metrics.analyse(frame.assign(risk=frame["risk"] * 5), analysis=earlier)
    assert any("held probabilities" in notice.text and notice.warning for notice in later.notices)


@pytest.mark.parametrize("column", ["outcome", "part"])
def test_what_decides_who_is_counted_is_never_dropped(frame, column):
    earlier = metrics.analyse(frame, filter={"part": "a"}).save()
    with pytest.raises(metrics.InputError, match=column):
        metrics.analyse(frame.drop(columns=column), analysis=earlier)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 3', "newer Threshold Lab"),
        ('"format": 1,', "", "format number"),
        ("Threshold Lab analysis", "Something else", "not a saved analysis"),
        ('"level": 0.9', '"level": 90', "confidence level"),
        ('"level": 0.9', '"level": NaN', "methods.level"),
        ('"level": 0.9', '"levle": 0.9', "methods.levle"),
        ('"level": 0.9', '"level" 0.9', "stops being JSON"),
        ('"metric": "recall"', '"metric": "luck"', "not a metric"),
    ],
)
def test_a_damaged_or_newer_file(run_cli, write_file, old, new, message):
    file = write_file(FORMAT_1.read_text(encoding="utf-8").replace(old, new), "a.json")
    result = run_cli("evaluate", NHANES, "--analysis", file)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def list_settings_classes(cls):
    """Return `cls` and every dataclass that its fields hold, at any depth."""
    children = get_type_hints(cls).values() if is_dataclass(cls) else get_args(cls)
    return {*[cls] * is_dataclass(cls)}.union(
        *map(list_settings_classes, set(children) - {Settings})
    )


def test_every_settings_field_has_a_key():
    unsaved = {
        f"{cls.__name__}.{field.name}"
        for cls in list_settings_classes(Settings)
        for field in fields(cls)
        if field.name not in re.findall(r"(\w+)(?: |$)", SETTINGS_KEYS.get(cls, ""))
    }
    # The first is derived on opening, and each of the second is saved as a whole analysis.
    assert unsaved == {"Threshold.independence", "Settings.other_outcomes"}


def test_renaming_a_field_keeps_its_key():
    @dataclass
    class Renamed:
        confidence_level: float

    keys = {Renamed: "level=confidence_level"}
    assert encode_dataclasses(Renamed(0.9), keys) == {"level": 0.9}
    assert build_adapter(Renamed, keys).validate_python({"level": 0.9}) == Renamed(0.9)


def test_omitted_settings_take_their_defaults(frame):
    document = json.loads(metrics.analyse(frame, threshold=0.3).save())
    assert document["format"] == 2
    document["settings"] = {"thresholds": {"risk": {"value": 0.3}}}
    assert metrics.analyse(frame, analysis=json.dumps(document)).counts == count_at_threshold(
        frame, 0.3
    )


def open_format_1(name, tmp_path):
    frame, sources = pd.read_csv(FIXTURES / "synthetic.csv"), [FIXTURES / "synthetic.csv"]
    if name == "joined":
        sources = [frame[["visit", "outcome"]], frame[["visit", "risk"]][::-1]]
    if name == "sheet":
        sources = [tmp_path / "book.xlsx"]
        with pd.ExcelWriter(sources[0]) as workbook:
            frame[:10].to_excel(workbook, sheet_name="Draft", index=False)
            frame.to_excel(workbook, sheet_name="Final", index=False)
    return Result.from_sources(sources, {"analysis": FIXTURES / f"{name}.json"})


@pytest.mark.parametrize("name", EXPECTED)
def test_format_1_gives_the_numbers_of_the_release_that_wrote_it(name, tmp_path):
    migrated = open_format_1(name, tmp_path)
    reopened = Result.from_sources(migrated.sources, {"analysis": migrated.save()})
    for result in (migrated, reopened):
        assert result.models == list(EXPECTED[name])
        for model, expected in EXPECTED[name].items():
            recall, auroc = (result[model].metrics[key] for key in ("recall", "auroc"))
            assert result[model].counts == expected["counts"]
            assert [recall.value, recall.low, recall.high] == pytest.approx(expected["recall"])
            assert auroc.value == pytest.approx(expected["auroc"])


def flatten_json(node, path=()):
    if not isinstance(node, dict):
        return {path: node}
    return {k: v for key in node for k, v in flatten_json(node[key], (*path, key)).items()}


def test_format_2_keeps_every_value_of_format_1(tmp_path):
    before = flatten_json(json.loads((FIXTURES / "every_setting.json").read_bytes())["settings"])
    after = flatten_json(json.loads(open_format_1("every_setting", tmp_path).save())["settings"])
    expected = {path: value for path, value in before.items() if path[-1] != "chosen_on"}
    assert {path: after.get(path) for path in expected} == expected


@pytest.mark.parametrize(
    ("name", "status"),
    [("stated", "advance"), ("inferred", "unchecked"), ("inferred_and_returned", "unchecked")],
)
def test_an_inferred_origin_of_format_1_does_not_become_a_statement(name, status, tmp_path):
    result = open_format_1(name, tmp_path)
    assert get_provenance(result.analysis).status == status
    assert any("state that again" in notice.text for notice in result.notices) == (name != "stated")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_as_an_editor_may_save_it(encoding):
    text = FORMAT_1.read_text(encoding="utf-8")
    assert saved.loads(text.replace("\n", "\r\n").encode(encoding)) == saved.loads(text)


ODD = [
    None,
    True,
    0,
    -1,
    1,
    0.5,
    1e308,
    -1e308,
    1e-320,
    10**30,
    "",
    "Sex",
    "\ud800",
    "a\x00",
    [],
    {},
]


def iter_entries(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from iter_entries(child)


def corrupt_document(document, seed):
    """Return `document` as JSON with one value deleted or replaced, usually keeping its type."""
    generator, document = random.Random(seed), copy.deepcopy(document)
    node, key = generator.choice(list(iter_entries(document)))
    values = [*ODD, *(other[at] for other, at in iter_entries(document))]
    if generator.random() < 0.15:
        del node[key]
    elif generator.random() < 0.4:
        node[key] = generator.choice(ODD)
    else:
        node[key] = copy.deepcopy(
            generator.choice([v for v in values if type(v) is type(node[key])])
        )
    return json.dumps(document)


def test_a_corrupted_file_opens_or_is_refused_but_never_crashes(run_cli, write_file):
    pd.read_csv(NHANES, nrows=300).to_csv("few.csv", index=False)
    document, statuses = json.loads(FORMAT_1.read_bytes()), set()
    for seed in range(60):
        file = write_file(corrupt_document(document, seed), "a.json")
        statuses.add(run_cli("evaluate", "few.csv", "--analysis", file, "--resamples", 0).status)
    assert statuses == {0, 2}


def test_a_saved_threshold_is_converted_or_refused_between_probabilities_and_percentages():
    labels, percents = [0, 0, 1, 1, 1], pd.Series([3, 40, 6, 7, 90])
    fractions, points = (pd.DataFrame({"y": labels, "score": percents / n}) for n in (100, 1))
    original = metrics.analyse(fractions, threshold=0.07)

    converted = metrics.analyse(points, analysis=original.save(), percentages=True)

    assert (converted.threshold, converted.counts) == (7, original.counts)
    with pytest.raises(metrics.InputError, match="--percentages"):
        metrics.analyse(points, analysis=original.save())
    with pytest.raises(metrics.InputError, match="multiply them by 100"):
        metrics.analyse(fractions, analysis=converted.save())
