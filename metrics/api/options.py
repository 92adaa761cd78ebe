"""The option table. `weekly_volume` in Python is `--weekly-volume` on the command line."""

from dataclasses import dataclass
from typing import Literal, get_args, get_type_hints

from ..io.schema.roles import ROLES
from ..selection import RecalibrationMethod, TimeUnit
from ..settings import Methods, PeriodUnit, ReportOptions, Selection, Settings

# "names" may follow one flag together; "each" repeats its flag.
# "columns" is a flag for every score column or, through --NAME-for, for some.
Kind = Literal["text", "number", "whole", "flag", "names", "each", "columns"]
RATES = ("recall", "flag_rate")
# What --show adds to a table. JSON and CSV hold the first five in any case.
DETAILS = (
    "metrics",
    "groups",
    "pairs",
    "calibration",
    "practice",
    "decision",
    "ranges",
    "periods",
    "slices",
    "sweep",
)


@dataclass(frozen=True)
class Option:
    kind: Kind
    shape: str
    help: str
    choices: tuple[str, ...] = ()


def _make_flag(help_text: str) -> Option:
    return Option("flag", "", help_text)


def _make_choice(settings: type, field: str, help_text: str) -> Option:
    choices = get_args(get_type_hints(settings)[field])
    return Option("text", "", f"{help_text} (default: {getattr(settings, field)})", choices)


def _build_role_options() -> dict[str, Option]:
    options = {}
    for role in ROLES.values():
        options[role.option] = Option("names" if role.is_multiple else "text", "COL", role.help)
        if role.decline_help:
            options[f"no_{role.field}"] = _make_flag(role.decline_help)
    return options


GROUPS = {
    "columns (those not named are guessed)": {
        **_build_role_options(),
        "label": Option("each", "COL", "the true outcome; repeat it for several outcomes"),
        "positive": Option("each", "VALUE", "an outcome that counts as positive; may be repeated"),
        "negative": Option("each", "VALUE", "one that counts as negative; the rest are excluded"),
        "blank_outcome": Option("text", "", "what a blank outcome means", ("negative", "excluded")),
        "missing_value": Option("each", "VALUE", "a code that means missing, such as 999"),
        "no_missing_values": _make_flag("detect no missing-value code in scores"),
        "complete_cases": _make_flag("use the labelled rows as they are, with no weights"),
        "unit": _make_choice(Selection, "unit", "what to count"),
        "lower_is_positive": Option("columns", "COL", "a lower score means positive"),
        "percentages": Option("columns", "COL", "scores are risks out of 100"),
        "logits": Option("columns", "COL", "scores are log-odds; convert them to probabilities"),
        "score_class": Option(
            "text", "VALUE", "the predicted value or list index that means positive"
        ),
        "raw_scores": _make_flag(
            "use score columns as written, deriving nothing from other columns"
        ),
    },
    "reading": {
        "analysis": Option("text", "FILE", "open a saved analysis; other options change it"),
        "demo": Option(
            "text", "NAME", "built-in data instead of FILE: nhanes, review, card, ward, documents"
        ),
        "sheet": Option("text", "NAME", "the sheet of a workbook"),
        "header_row": Option("whole", "N", "the row that holds the column names"),
        "encoding": Option("text", "NAME", "the encoding of a text file, such as cp1251"),
        "join_by_order": _make_flag("join several files by the order of their rows"),
        "join_on": Option("text", "COL", "the row identifier that joins several files"),
        "filter": Option(
            "each",
            "COL=VALUE",
            "keep these rows only; also !=, <, <=, >, >=, for numbers and dates",
        ),
        "date_order": Option("text", "", "how to read 03/04/2024", ("dmy", "mdy")),
        "time_unit": Option("text", "", "what numeric times count", get_args(TimeUnit)),
        "time_zone": Option("text", "NAME", "the zone of times that state none, or as-written"),
        "horizon": Option("number", "H", "a flag detects an event at most H hours later"),
        "min_lead": Option("number", "H", "and at least H hours later (default: 0)"),
        "snooze": Option("number", "H", "a stay is silent for H hours after each alert"),
        "bands": Option("each", "COL=EDGES", "cut a number into groups, as in age=40,60"),
        "score_roll_up": _make_choice(Selection, "score_roll_up", "a patient's score"),
        "label_roll_up": _make_choice(Selection, "label_roll_up", "a patient's outcome"),
        "recalibrate": Option(
            "text",
            "",
            "add a model that maps each score to a calibrated risk",
            (*get_args(RecalibrationMethod), "none"),
        ),
        "skip_unreadable": _make_flag("leave out rows whose score is not a number"),
    },
    "threshold": {
        "threshold": Option("names", "[COL=]T", "in the units of the scores"),
        "rationale": Option("text", "TEXT", "why this threshold, for the record"),
        "fixed_in_advance": _make_flag("it was set before this data was seen"),
        "lock": _make_flag("lock it, so that it cannot be moved by accident"),
        "unlock": _make_flag("release the lock of a saved analysis"),
        "outcome": Option(
            "text", "NAME", "of several outcomes, the one in view (default: the first)"
        ),
        "model": Option("text", "COL", "the model in view (default: the first)"),
        "pin": Option("each", "NAME=T", "another threshold of that model, to compare"),
        "grey_zone": Option(
            "each", "[COL=]OUT,IN", "rule-out and rule-in thresholds, or auto[,RECALL,SPECIFICITY]"
        ),
    },
    "choosing a threshold": {
        "goal": Option(
            "text", "NAME", "fewest_false_alarms, fewest_misses, cost, youden, f1, mcc and so on"
        ),
        "constraint": Option(
            "each",
            "RULE",
            'such as "recall>=95%", "recall_low>=0.9", "flags_per_week<=40" or '
            '"equal_opportunity by sex"',
        ),
        "miss_cost": Option("number", "N", "how many false alarms one miss is worth"),
    },
    "intervals": {
        "level": Option("number", "P", "the confidence level (default: 0.95)"),
        "methods": Option(
            "text", "", "standard: textbook methods, with no adjustment", ("default", "standard")
        ),
        "proportions": _make_choice(Methods, "proportions", "for recall, precision and the like"),
        "f1_mcc": _make_choice(Methods, "f1_mcc", "for F1 and MCC"),
        "areas": _make_choice(Methods, "areas", "for AUROC and average precision"),
        "ratios": _make_choice(Methods, "ratios", "for likelihood and odds ratios"),
        "beta": Option("number", "B", "the weight of recall in F-beta (default: 2)"),
        "seed": Option("whole", "N", "for anything that resamples (default: 0)"),
    },
    "fairness": {
        "reference": Option("names", "[COL=]VALUE", "the reference group (default: the largest)"),
        "most_favoured": _make_flag("compare with the group that has the highest rate"),
        "tolerance": Option("each", "MEASURE=X", "as in equal_opportunity=0.05"),
        "attribute": Option("text", "COL", "the attribute in view (default: the first)"),
        "crossed_with": Option("text", "COL", "also audit its intersection with this one"),
    },
    "where it fails": {
        "exclude_from_slices": Option(
            "names", "COL", "columns not to search, such as those recorded after the outcome"
        ),
    },
    "over time": {
        "period": Option(
            "text", "", "divide the dates (default: by their span)", get_args(PeriodUnit)
        ),
        "baseline": Option(
            "text",
            "RANGE",
            "such as 2024-Q1, 2024-01..2024-06 or saved (default: the first periods)",
        ),
        "outcome_delay": Option("number", "DAYS", "how long an outcome takes to be known"),
    },
    "in practice": {
        "prevalence": Option("number", "P", "the local prevalence (default: from the data)"),
        "weekly_volume": Option("number", "N", "how many are checked in a week (default: 500)"),
        "ward_size": Option("number", "N", "occupied beds, for alerts a day (default: 30)"),
        "condition": Option("text", "WORDS", "what a positive case has, such as diabetes"),
        "noun": Option("text", "WORDS", "what is counted, in the plural (default: people)"),
        "terms": _make_choice(Settings, "terms", "clinical says sensitivity and PPV"),
    },
    "time, energy and carbon": {
        "minutes": Option("each", "[COL=]N", "how long a model's run took"),
        "kwh": Option("each", "[COL=]N", "the energy that it used"),
        "watts": Option("each", "[COL=]N", "or else its average power"),
        "predictions": Option("each", "[COL=]N", "how many it made (default: the rows scored)"),
        "codecarbon": Option("each", "[COL=]FILE", "take them from CodeCarbon's emissions.csv"),
        "co2e_per_kwh": Option("number", "KG", "the emission factor (default: 0.20705)"),
    },
    "report": {
        "title": Option("text", "TEXT", "the report's title"),
        "notes": Option("text", "TEXT", "your own notes, printed in it"),
        "section": Option("names", "NAME", "include only these sections"),
        "paper": _make_choice(ReportOptions, "paper", "the page size in print"),
        "full_detail": _make_flag("withhold nothing; for public or de-identified data only"),
    },
}
OPTIONS = {name: option for group in GROUPS.values() for name, option in group.items()}
# The options that also apply to a review plan.
PLAN_OPTIONS = {
    *("score", "group", "no_groups", "id", "no_id", "unit", "score_roll_up", "missing_value"),
    *("lower_is_positive", "percentages", "logits", "positive", "score_class", "raw_scores"),
    *("sheet", "header_row", "encoding", "join_on", "join_by_order", "filter", "date_order"),
    *("bands", "skip_unreadable", "no_count", "no_weight", "model_column", "no_model_column"),
    *("model", "threshold", "prevalence", "level", "seed", "terms"),
}
