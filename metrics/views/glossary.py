"""Every term, with its plain meaning and its formula, from the registries."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from unicodedata import normalize

from ..analyses.fairness.measures import MEASURES, get_tolerance_range
from ..core.metric import Metric
from ..core.registry import HEADLINE, METRICS, SCORE_METRICS
from ..settings import Settings
from . import wording
from .elements import formats
from .elements.markup import Tag, div, span, tag
from .elements.parts import build_card
from .fairness.gauges import format_tolerance

_CELL_MEANINGS = {
    "tp": "Really positive, and flagged.",
    "fn": "Really positive, but cleared.",
    "fp": "Really negative, but flagged.",
    "tn": "Really negative, and cleared.",
}
# These appear on the Glossary page, and not among the report's definitions.
_FURTHER_TERMS = [
    Metric(
        label="Grey zone",
        also_called="gray zone, indeterminate range, rule-out and rule-in thresholds",
        formula="rule-out threshold ≤ score < rule-in threshold",
        meaning="Scores that neither rule the condition out nor rule it in, and so call for a "
        "further test.",
    ),
    Metric(
        label="ROC curve",
        also_called="receiver operating characteristic",
        formula="recall against 1 − specificity",
        meaning="Positives found against false alarms, at every threshold.",
    ),
    Metric(
        label="Precision–recall curve",
        also_called="PR curve",
        formula="precision against recall",
        meaning="How often a flag is right, as more of the positives are found.",
    ),
    Metric(
        label="Calibration curve",
        also_called="reliability diagram, calibration plot",
        formula="observed share of positives against predicted risk",
        meaning="Whether a predicted risk of 20% comes true one time in five.",
    ),
    Metric(
        label="Decision curve",
        also_called="decision curve analysis, DCA, clinical utility",
        formula="net benefit against the threshold",
        meaning="Where acting on the model does more good than flagging everyone or nobody.",
    ),
    Metric(
        label="Number needed to evaluate",
        also_called="NNE, work-up to detection ratio",
        formula="1 / precision",
        meaning="How many flags must be checked to find one positive.",
    ),
    Metric(
        label="Confusion matrix",
        also_called="2×2 table, 2x2, contingency table",
        formula="TP, FN, FP and TN",
        meaning="Everyone, counted by their real outcome and by whether they are flagged.",
    ),
]


def list_glossary_sections(settings: Settings) -> dict[str, list[Metric]]:
    level = formats.format_level(settings.methods.level)
    basics = [
        Metric(
            label="Threshold",
            also_called="cut-off, operating point",
            formula="flagged when score ≥ threshold (≤ when lower means positive)",
            meaning="The score from which a case is flagged. Every other case is cleared.",
        ),
        *(
            Metric(
                label=name,
                also_called=wording.CELL_TERMS[cell],
                formula=cell.upper(),
                meaning=_CELL_MEANINGS[cell],
            )
            for cell, name in wording.CELL_NAMES.items()
        ),
        Metric(
            label="Interval",
            also_called="confidence interval, CI",
            formula="",
            meaning=f"The range of true values that the data supports. About {level} of such "
            "ranges hold the truth, provided that future cases resemble these.",
        ),
        wording.COVERAGE,
    ]
    fairness: list[Metric] = []
    for name, measure in MEASURES.items():
        tolerance = format_tolerance(measure, get_tolerance_range(name, settings.fairness))
        fairness.append(replace(measure, meaning=f"{measure.meaning} Tolerance: {tolerance}."))
    fairness += [
        Metric(
            label="Reference",
            formula="",
            meaning="The group that the others are compared with: the largest, unless you choose.",
        ),
        Metric(
            label="Verdict",
            formula="",
            meaning="Within or outside the tolerance when the whole interval is. Otherwise we "
            "cannot tell, which is no evidence of fairness.",
        ),
    ]
    cost = Metric(
        label="CO₂e",
        also_called="carbon dioxide equivalent",
        formula=f"kWh × {settings.co2e_per_kwh:g} kg per kWh",
        meaning="The greenhouse gases behind the electricity that a model's run used.",
    )
    return {
        "The basics": basics,
        "At one threshold": [METRICS[name] for name in HEADLINE],
        "More at one threshold": [m for name, m in METRICS.items() if name not in HEADLINE],
        "Across thresholds": list(SCORE_METRICS.values()),
        "Fairness": fairness,
        "Cost": [cost],
    }


def build_definitions(terms: Iterable[Metric]) -> Tag:
    entries = []
    for term in terms:
        label = tag("dt", "", term.label, span("tl-small", term.also_called))
        formula = tag("dd", "tl-formula", term.formula)
        entries.append(div("", label, tag("dd", "", term.meaning), formula))
    return tag("dl", "tl-definitions", entries)


def build_glossary(settings: Settings, search: str = "") -> Tag:
    """Return the terms with a name that matches `search`, or else with a meaning that does."""
    sections = list_glossary_sections(settings) | {"Charts and decisions": _FURTHER_TERMS}
    # The match starts at a word and ignores punctuation, so "cutoff" finds "cut-off".
    characters = re.findall(r"[^\s,.'’/–-]", normalize("NFKC", search))
    pattern = re.compile(r"(?<!\w)" + r"\W*".join(map(re.escape, characters)), re.IGNORECASE)

    def build_cards(get_text: Callable[[Metric], str]) -> list[Tag]:
        return [
            build_card(title, build_definitions(matches))
            for title, terms in sections.items()
            if (matches := [t for t in terms if pattern.search(normalize("NFKC", get_text(t)))])
        ]

    cards = build_cards(lambda term: f"{term.label} {term.also_called}")
    cards = cards or build_cards(lambda term: term.meaning)
    return div("tl-stack", cards or tag("p", "", "No term matches. Try a shorter word."))
