"""The parts of an export that span analyses: summary, limitations, methods, terms and source."""

from collections.abc import Iterator

import pandas as pd

from ...core.metric import Metric
from ...core.registry import ALL_METRICS
from .. import wording
from ..blocks import Block, Bullets, Labelled, Table
from ..elements import formats
from ..provenance import describe_provenance
from ..view import Section, View
lazy from ...disclosure import ExportData
lazy from .. import glossary
lazy from ..elements.markup import Tag, div
lazy from ..report import caveats, group_text, layout, methods, privacy, summary

_OMITTED_TERMS = "balanced_accuracy youden kappa f_beta dor lr_positive lr_negative"


def _export_limitations(data: ExportData) -> list[Block]:
    limitations = caveats.list_limitations(data).items()
    return [Bullets([Labelled(f"{heading}.", text) for heading, text in limitations])]


def _list_terms(data: ExportData) -> list[Metric]:
    omitted = {ALL_METRICS[name] for name in _OMITTED_TERMS.split()}
    sections = glossary.list_glossary_sections(data.settings).values()
    return [term for section in sections for term in section if term not in omitted]


def _export_definitions(data: ExportData) -> list[Block]:
    rows = [(term.label, formats.explain_metric(term), term.formula) for term in _list_terms(data)]
    return [Table(("Term", "Meaning", "Formula"), rows, title="Definitions")]


def _export_source(data: ExportData) -> Iterator[Block]:
    yield Bullets([f"{name}: {value}" for name, value in methods.list_source_facts(data).items()])
    yield Bullets(caveats.list_preparation_steps(data))
    yield privacy.describe_protection(data)


def _build_source_section(data: ExportData) -> Tag:
    facts = methods.list_source_facts(data) | {"Privacy": privacy.describe_protection(data)}
    return layout.build_facts(facts)


def _build_about_table(data: ExportData) -> pd.DataFrame:
    facts: dict[str, str | int] = {
        "Rule": wording.describe_rule(data.current.scale, data.current.threshold),
        "Origin of the threshold": describe_provenance(data.provenance),
        **caveats.list_warnings(data),
        **methods.list_source_facts(data),
        "Seed": data.methods.seed,
        "How the data was read": " ".join(caveats.list_preparation_steps(data)),
        "Privacy": privacy.describe_protection(data),
    }
    for title, attribute, tier in group_text.list_group_tables(data):
        hidden_gaps = group_text.describe_hidden_gaps(tier, attribute.parts[tier])
        notes = [group_text.describe_withheld(attribute, tier), *hidden_gaps]
        facts[title] = " ".join(notes).strip()
    return pd.DataFrame(
        [item for item in facts.items() if item[1] != ""], columns=["Item", "Detail"]
    )


VIEWS = (
    View(
        name="summary",
        title="Summary",
        section=Section(
            live=lambda data: summary.build_live_tiles(data),
            fixed=lambda data: summary.build_summary(data),
            without_counts=lambda data: div(),
        ),
    ),
    View(name="limitations", title="Limitations", export=_export_limitations),
    View(name="methods", title="Methods", export=lambda data: [methods.describe_methods(data)]),
    View(
        name="definitions",
        title="Definitions",
        export=_export_definitions,
        section=Section(fixed=lambda data: glossary.build_definitions(_list_terms(data))),
    ),
    View(
        name="provenance",
        title="Data, version and seed",
        export=_export_source,
        section=Section(fixed=_build_source_section),
        tables=lambda data: {"About": lambda: _build_about_table(data)},
    ),
)
