"""A locked threshold on new data, beside the original."""

from ...analyses.threshold_selection import Retest
from ...analyses.threshold_selection.locking import Overlap
from ...core.registry import METRICS
from ...dataset.predictions import Predictions
from ...settings import Settings
from ...terminology import translate_terms
from .. import wording
from ..elements import formats, parts
from ..elements.markup import Tag, tag
from .goals import describe_requirements, describe_rule
from .tables import Column, build_threshold_table, list_shown_metrics

SAME_ROWS = (
    "These are the same labels and scores that the threshold was chosen on, so this is not a test."
)
SCALES_DIFFER = (
    "One set of scores goes beyond 1 and the other does not. Check that they are in the same units."
)
NOT_HELD_OUT = (
    "The threshold may have been chosen with these test rows in view, which would flatter it. "
    "For a fair test, set them aside, choose on the rest and then lock."
)
_EARLIER_TESTS = {
    "tuned": "The threshold or its goal was changed after an earlier test on some or all of these "
    "rows, so they no longer give an independent test. Test it on new data.",
    "unchecked": "The threshold or its goal was changed after an earlier test. Whether these are "
    "different patients from those in that test was not checked.",
}


def list_test_warnings(result: Retest) -> list[str]:
    """Return the reasons to distrust the test, for every output."""
    overlap, warnings = result.overlap, []
    if result.same_rows:
        warnings.append(SAME_ROWS)
    elif overlap is not None and overlap.is_found:
        warnings.append(_describe_overlap(overlap))
    is_explained = result.same_rows or (bool(warnings) and result.independence == "partial")
    if result.independence in ("same", "partial") and not is_explained:
        warnings.insert(0, NOT_HELD_OUT)
    if result.earlier_tests in _EARLIER_TESTS:
        warnings.append(_EARLIER_TESTS[result.earlier_tests])
    return [*warnings, *[SCALES_DIFFER] * result.scales_differ]


def _describe_overlap(overlap: Overlap) -> str:
    count = overlap.shared_count
    if overlap.basis == "identifiers":
        subject = "1 identifier is" if count == 1 else f"{count:,} identifiers are"
        return (
            f"{subject} in both files. If they name the same patients, the test is not independent."
        )
    if overlap.basis == "patients":
        subject = "1 patient has" if count == 1 else f"{count:,} patients have"
        return f"{subject} rows on both sides of this split, so the test is not independent."
    relation = "also in" if overlap.basis == "rows" else "identical to rows of"
    verb = "is" if count == 1 else "are"
    return (
        f"{count:,} of the {overlap.total_count:,} test rows {verb} {relation} the original data, "
        "so the test is not independent."
    )


def describe_overlap_check(result: Retest) -> str:
    """Return what was checked about the test's independence, or "" if a warning covers it."""
    overlap = result.overlap
    if overlap is None or result.is_compromised:
        return ""
    if overlap.basis == "values":
        identical = "no row is identical"
        if overlap.shared_count:
            identical = "no more rows are identical than chance explains"
        return (
            "The two files have no patient identifier to compare, so whether they hold the same "
            f"patients was not checked. In outcome, score and groups, {identical}."
        )
    checked = f"The two sets share no {'row' if overlap.basis == 'rows' else 'patient identifier'}."
    if result.independence == "unchecked":
        checked += " Overlap with the data that the threshold was chosen on was not checked."
    return checked


def describe_retest(result: Retest) -> str:
    sentences = []
    for name in ("recall", "specificity"):
        change, label = result.changes[name], METRICS[name].label
        points = (result.original, result.new)
        before, after = (formats.format_percent(point.estimates[name].value) for point in points)
        if change.reason:
            sentences.append(f"{label} cannot be compared. {change.reason}")
        elif change.low > 0 or change.high < 0:
            change_text = f"{'rose' if change.value > 0 else 'fell'} from {before} to {after}"
            sentences.append(f"{label} {change_text}, by more than chance explains.")
        else:
            sentences.append(f"{label} went from {before} to {after}, which chance could explain.")
    return " ".join(sentences)


def describe_goal_outcome(result: Retest, settings: Settings) -> list[str]:
    sentences = []
    if result.goal is not None and result.new.checks:
        descriptions = describe_requirements(result.goal, settings)
        requirements = zip(descriptions, result.new.checks, strict=True)
        unmet = "; ".join(text for text, check in requirements if not check.holds)
        if unmet:
            sentences.append(f"Not met in the test: {unmet}.")
        elif result.is_compromised:
            sentences.append("Each limit holds here, but this is not an independent test.")
        elif result.earlier_tests == "unchecked":
            sentences.append("Each limit holds here, but this may not be an independent test.")
        else:
            sentences.append("The test meets each limit of the goal.")
    if result.untested:
        rules = "; ".join(describe_rule(rule, settings) for rule in result.untested)
        sentences.append(f"Not tested, for want of the groups: {rules}.")
    return sentences


def build_retest_card(
    result: Retest, names: tuple[str, str], predictions: Predictions, settings: Settings
) -> Tag:
    """`names` describe the original data and the new."""
    columns = [
        Column.from_point("Original", names[0], result.original),
        Column.from_point("Test", names[1], result.new),
        Column("Change", "test minus original", result.changes, are_differences=True),
    ]
    metric_names = list_shown_metrics(
        result.goal, settings.practice, "prevalence", "accuracy", "f1", "mcc"
    )
    threshold = wording.format_score_threshold(predictions, result.new.threshold)
    return parts.build_card(
        f"The threshold {threshold} on the test data",
        tag("p", "tl-lead", describe_retest(result), data_testid="retest"),
        [tag("p", "tl-says", sentence) for sentence in describe_goal_outcome(result, settings)],
        build_threshold_table(columns, metric_names, result.goal, settings),
        parts.build_note(
            translate_terms(
                "Precision and NPV move with prevalence even when the model has not changed. "
            )
            + "The intervals for the change assume that no patient is in both sets. "
            + describe_overlap_check(result)
        ),
        aside=f"{formats.format_level(settings.methods.level)} intervals",
    )
