"""A decision rule in words: what it does, and what it leaves to the engineer."""

from collections.abc import Iterator

from ..disclosure.decision_rule import DecisionRule
from ..io.filters import describe_filters
from ..io.text import quote_text
from . import wording
from .elements.formats import format_threshold, join_with_and
from .provenance import describe_provenance
from .recalibration import KNOTS_WITHHELD, describe_mapping

# SQL tables have no order, so the first or last row of a patient needs this column.
ORDER_COLUMN = "row_order"


def describe_steps(rule: DecisionRule) -> Iterator[str]:
    """Yield a sentence for each thing that the rule does."""
    definition, selection, flag = rule.definition, rule.selection, rule.boundaries["flag"]
    yield f"{wording.describe_rule(rule.model, flag.threshold)}."
    yield describe_provenance(rule.provenance)
    first, *others = map(quote_text, definition.columns)
    positives = [quote_text(definition.columns[index]) for index in definition.positive_indices]
    yield {
        "number": f"The score is the number in {first}.",
        "lookup": f"The score is looked up from the text in {first}, spelled as listed.",
        "confidence": f"The score is {first} where {''.join(others)} predicts the positive class, "
        f"and {definition.full_scale:g} minus it elsewhere.",
    }.get(
        definition.method,
        f"The score is the {definition.method} of {' plus '.join(positives)}, among "
        f"{join_with_and([first, *others])}.",
    )
    if definition.transform == "expit":
        units = "a probability" if rule.is_transformed_first else "a logit"
        yield f"The column holds logits. The rule's score is {units}."
    if selection.unit == "patient":
        highest = "lowest" if rule.source.lower_is_positive else "highest"
        summary = highest if selection.score_roll_up == "max" else selection.score_roll_up
        yield (
            f"Every row of a patient ({quote_text(selection.id or '')}) takes that patient's "
            f"{summary} score. A row without an identifier is its own patient."
        )
    if flag.cutoff != flag.threshold:
        relation = f"{wording.get_relation(rule.source)} {format_threshold(flag.cutoff)}"
        yield f"On that score, the rule is exactly: score {relation}, compared in float64."
    if "rule_in" in rule.boundaries:
        rule_out, rule_in = (rule.boundaries[name].threshold for name in ("rule_out", "rule_in"))
        yield (
            f"The zone is ruled_in if flagged at {format_threshold(rule_in)}, ruled_out if not "
            f"flagged at {format_threshold(rule_out)}, and otherwise grey."
        )
    if rule.mapping:
        is_logit = definition.transform == "expit" and not rule.is_transformed_first
        formula = describe_mapping(rule.mapping)
        formula = formula.replace("logit(score)", "score") if is_logit else formula
        yield f"{formula} The threshold is a risk of {flag.risk:.6g}."
    codes = sorted({*codes for codes in definition.missing_codes.values()})
    listed = f", or the code {' or '.join(map(format_threshold, codes))}," if codes else ""
    kinds = "blank" if definition.allows_infinity else "blank, infinite"
    yield f"A {kinds} or unreadable score{listed} gives no decision, rather than a 0."


def describe_limits(rule: DecisionRule) -> Iterator[str]:
    """Yield a sentence for each thing that the rule assumes or does not do."""
    definition, selection = rule.definition, rule.selection
    if rule.is_mapping_withheld:
        yield KNOTS_WITHHELD
    if rule.is_rounded:
        yield (
            "A threshold would have disclosed someone's score, so it was rounded. It flags the "
            "same rows of the analysed data."
        )
    filters = [*describe_filters(selection).values(), *map(quote_text, rule.withheld_filters)]
    if filters:
        yield f"The rule applies no filter. The analysis filtered on {join_with_and(filters)}."
    if selection.model_column:
        yield (
            f"Pass only the rows whose {quote_text(selection.model_column)} names the model "
            f"{quote_text(rule.source.name)}."
        )
    if definition.list_column:
        columns = join_with_and(list(map(quote_text, definition.columns)))
        name = quote_text(definition.list_column)
        yield f"The rule cannot read the lists in {name}. Pass their items as {columns}."
    if selection.unit == "stay":
        snooze = f" The snooze of {selection.snooze:g} hours is not applied." * bool(
            selection.snooze
        )
        yield f"The rule flags single rows. A stay alerts at its first flagged row.{snooze}"
    if selection.unit == "patient":
        yield "Pass all of a patient's rows together. The analysis used those with an outcome."
        if selection.score_roll_up in ("first", "last"):
            yield f"SQL needs a column {ORDER_COLUMN} that sorts the rows as the analysed file did."
    if rule.mapping and rule.mapping.knots and rule.model.name == rule.source.name:
        yield "Decide by the flag, not the risk: the threshold may lie inside an isotonic step."
    if rule.is_computed:
        yield "A computed score within rounding error of the cutoff may fall on either side."
    if definition.method != "lookup":
        yield (
            "Numbers must have no thousands separator. Other missing-value codes are not detected, "
            "so clear them first."
        )
