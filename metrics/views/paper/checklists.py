"""Which items of TRIPOD+AI and STARD 2015 a paper addresses, from the parts that it contains.

The numbers follow Collins et al., BMJ 2024;385:e078378 and Bossuyt et al., BMJ 2015;351:h5527.
The labels are short paraphrases.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..blocks import Heading, Labelled, Table
from .elements import CaptionedTable, PaperBlock


@dataclass(frozen=True)
class Item:
    label: str
    # The keys of the views, tables and figures that address the item, separated by spaces.
    # NAME_results is the view NAME if it has a table, so not if all of its figures are withheld.
    sources: str = ""
    # What the authors must still add, unless the paper has the key `completed_by`.
    remainder: str = ""
    completed_by: str = ""


_LIMITATIONS = Item("Limitations", "limitations", "those of the design and the setting")
_TRIPOD_AI = {
    "1": Item("Title"),
    "2": Item("Abstract", "summary", "background, setting, conclusion and registration"),
    "3a": Item("Clinical context"),
    "3b": Item("Intended population and use"),
    "3c": Item("Known health inequalities"),
    "4": Item("Objectives"),
    "5a": Item("Data sources"),
    "5b": Item("Study dates"),
    "6a": Item("Setting"),
    "6b": Item("Eligibility"),
    "6c": Item("Treatments"),
    "7": Item("Data preparation"),
    "8a": Item("Outcome definition", "methods", "how and when it was assessed, and why"),
    "8b": Item("Outcome assessors"),
    "8c": Item("Blinding of the outcome"),
    "9a": Item("Choice of predictors"),
    "9b": Item("Predictor definitions"),
    "9c": Item("Predictor assessors"),
    "10": Item("Sample size"),
    "11": Item("Missing data", "methods", "missing predictors, and why values were missing"),
    "12a": Item("Data partitioning"),
    "12b": Item("Handling of predictors"),
    "12c": Item("Model building"),
    "12d": Item("Methods for heterogeneity", "sites_results"),
    "12e": Item("Performance measures", "measures", "why these measures"),
    "12f": Item("Methods for updating", "recalibration"),
    "12g": Item("How predictions were computed"),
    "13": Item("Class imbalance"),
    "14": Item("Fairness methods", "group_gaps group_flags", "the rationale, and any mitigation"),
    "15": Item("Output and threshold", "threshold", "the rationale", "rationale"),
    "16": Item("Development versus evaluation data"),
    "17": Item("Ethics"),
    "18a": Item("Funding"),
    "18b": Item("Conflicts of interest"),
    "18c": Item("Protocol"),
    "18d": Item("Registration"),
    "18e": Item("Data sharing"),
    "18f": Item("Code sharing"),
    "19": Item("Patient and public involvement"),
    "20a": Item("Participant flow", "diagram", "steps before this data, and any follow-up"),
    "20b": Item("Participant characteristics", "cohort", "dates, predictors and treatments"),
    "20c": Item("Comparison with development data"),
    "21": Item("Participants and events", "confusion", "those of any development data"),
    "22": Item("Full model"),
    "23a": Item(
        "Performance with intervals", "accuracy group_accuracy", "key subgroups", "group_accuracy"
    ),
    "23b": Item("Heterogeneity between clusters", "sites_results"),
    "24": Item("Results of updating", "recalibration_results"),
    "25": Item("Interpretation"),
    "26": _LIMITATIONS,
    "27a": Item("Poor input data in use"),
    "27b": Item("Users' role and expertise"),
    "27c": Item("Future research"),
}
_STARD = {
    "1": Item("Identification as an accuracy study"),
    "2": Item("Abstract", "summary", "design and conclusion"),
    "3": Item("Background"),
    "4": Item("Objectives"),
    "5": Item("Prospective or retrospective design"),
    "6": Item("Eligibility"),
    "7": Item("How participants were identified"),
    "8": Item("Setting and dates"),
    "9": Item("Type of series"),
    "10a": Item("Index test details"),
    "10b": Item("Reference standard details"),
    "11": Item("Choice of reference standard"),
    "12a": Item("Index test cut-off", "threshold", "the rationale", "rationale"),
    "12b": Item("Reference standard cut-off"),
    "13a": Item("Blinding of the index test"),
    "13b": Item("Blinding of the reference standard"),
    "14": Item("Methods for accuracy", "measures"),
    "15": Item("Indeterminate results"),
    "16": Item("Missing data", "methods"),
    "17": Item(
        "Variability in accuracy",
        "group_accuracy sites_results slices periods_results",
        "which analyses were pre-specified",
    ),
    "18": Item("Sample size"),
    "19": Item("Flow diagram", "diagram", "steps before this data"),
    "20": Item("Participant characteristics", "cohort", "other clinical characteristics"),
    "21a": Item("Disease severity"),
    "21b": Item("Alternative diagnoses"),
    "22": Item("Interval between the tests"),
    "23": Item("Cross-tabulation", "confusion"),
    "24": Item("Accuracy with intervals", "accuracy"),
    "25": Item("Adverse events"),
    "26": _LIMITATIONS,
    "27": Item("Implications for practice"),
    "28": Item("Registration"),
    "29": Item("Protocol"),
    "30": Item("Funding"),
}
_CHECKLISTS = {"TRIPOD+AI (2024)": _TRIPOD_AI, "STARD 2015": _STARD}
_DEVELOPMENT_ONLY = (
    "Items 9a, 12a, 12b, 12c, 15, 22, 27a and 27b apply only to a study that develops a model."
)


def build_checklists(locations: Mapping[str, str]) -> Iterator[PaperBlock]:
    """`locations` maps the key of each part of the paper to its heading or number."""
    yield Heading("Reporting checklists", 1)
    yield (
        "These lists follow from the sections, tables and figures above. They do not certify "
        "compliance: check the finished paper against the full wording of each item."
    )
    for name, items in _CHECKLISTS.items():
        rows, remaining = [], []
        addressed: list[str] = []
        partial: list[str] = []
        for number, item in items.items():
            sections = [locations[key] for key in item.sources.split() if key in locations]
            if not sections:
                remaining.append(f"{number} {item.label[0].lower()}{item.label[1:]}")
                continue
            remainder = "" if item.completed_by in locations else item.remainder
            (partial if remainder else addressed).append(number)
            rows.append((f"{number} {item.label}", ", ".join(sections), remainder))
        yield Heading(name, 2)
        yield Labelled("Addressed:", f"{', '.join(addressed) or 'none'}.")
        yield Labelled("Addressed in part:", f"{', '.join(partial) or 'none'}.")
        note = f" {_DEVELOPMENT_ONLY}" * (items is _TRIPOD_AI)
        yield Labelled("Left to the authors:", f"{'; '.join(remaining)}.{note}")
        if rows:
            table = Table(("Item", "Where", "Authors to add"), rows)
            yield CaptionedTable(name, f"Where the {name} items are addressed", table)
