"""Notices of what was assumed or excluded in preparing a table, and of what may mislead."""

from collections.abc import Iterator

import numpy as np

from ..core.arrays import Array, split_blocks
from ..core.cohort import Cohort
from ..dataset.dataset import Notice
from ..dataset.normalization import normalize_name
from ..dataset.predictions import Predictions
from ..errors import Hint, Message
from ..selection import Selection
from . import vocabulary
from .cells.identifiers import has_repeats
from .outcomes import Outcome
from .patients import RolledUp
from .schema import evidence
from .schema.class_columns import match_class
from .schema.profile import ColumnProfile, get_profiles
from .schema.roles import get_assigned_columns
from .scores import Scores
from .table import Table, make_read_notice
from .text import format_count, format_list, quote_text

FEW_CASES = 30
# The margin below 0.5 keeps an uninformative model from being reported as reversed.
_MAX_REVERSED_AUROC = 0.45
_DIRECTION_SAMPLE_SIZE = 20_000
_MAX_LOGIT = 50


def build_notice(kind: str, fact: str, advice: str = "", *, warning: bool = True) -> Notice:
    """Return a notice whose `fact` quotes no cell, so that exports may print it."""
    text = Message(t"{fact} {advice}") if advice else fact
    return Notice(kind=kind, text=text, warning=warning, export_text=fact)


def check_outcome(cohort: Cohort, selection: Selection, outcome: Outcome) -> Iterator[Notice]:
    label = quote_text(selection.label or "")
    if len(outcome.classes) > 2:
        yield make_read_notice(
            f"In {label}, {format_list(outcome.positives.values())} count"
            f"{'s' * (len(outcome.positives) == 1)} as positive, and "
            f"{format_list(outcome.negatives.values()) or 'none'} count"
            f"{'s' * (len(outcome.negatives) < 2)} as negative.",
            export_text=f"The values of {label} were combined into positive and negative.",
        )
    positives = int(cohort.design.count_by_code(cohort.labels, 2)[1])
    minority_count = min(positives, cohort.size - positives)
    minority = "positive" if minority_count == positives else "negative"
    if minority_count == 0:
        yield build_notice(
            "one_class",
            f"There are no {minority} cases, so measures that need both outcomes are undefined.",
            f"Check the outcome column ({label}), the positive class "
            f"({quote_text(outcome.positive)}) and any filter, or add cases with the other "
            "outcome.",
        )
    elif minority_count < FEW_CASES:
        case_count = format_count(minority_count, f"{minority} case")
        text = (
            f"With only {case_count}, estimates are uncertain. "
            "Go by the intervals, and add cases before fixing a threshold."
        )
        export_text = f"With fewer than {FEW_CASES} cases of one outcome, estimates are uncertain."
        yield Notice(kind="few_cases", text=text, export_text=export_text)


def build_excluded_notice(label: str, outcome: Outcome) -> Notice:
    name = quote_text(label)
    text = Message(
        t"Rows with {format_list(outcome.excluded.values())} in {name} are "
        t"neither positive nor negative, and were excluded. To count them, mark them as "
        t"positive{Hint('positive')} or negative{Hint('negative')}."
    )
    export_text = f"Rows whose {name} is neither positive nor negative were excluded."
    return Notice(kind="unknown_outcomes", text=text, export_text=export_text)


def check_model(
    model: Predictions, column: str, scores: Scores, is_only_model: bool
) -> Iterator[Notice]:
    """Yield notices on the scale of `model`, which was read from `column`."""
    name = quote_text(column)
    values = model.scores if model.stays is None else model.ranking.sign * model.stays.scores
    low, high = values.min(), values.max()
    if scores.numbers.decimal_comma:
        yield make_read_notice(f"Read the commas in {name} as decimal marks.", model=column)
    if scores.flagged is not None:
        flags = f" It flags {format_list(scores.flagged)}." if scores.flagged else ""
        fact = f"{name} holds yes/no predictions, so it has a single operating point."
        # A 2×2 table is complete without scores.
        is_two_by_two = model.cohort.design.is_counted and len(model.cohort) <= 4
        advice = " To explore thresholds, export the model's scores or probabilities."
        text = fact if is_two_by_two else fact + flags + advice
        is_warning = not is_two_by_two and (is_only_model or vocabulary.is_score(column))
        yield Notice(
            kind="hard_labels", model=column, text=text, warning=is_warning, export_text=fact
        )
    elif model.scale == "other" and low >= 0 and 10 < high <= 100:
        yield Notice(
            kind="maybe_percent",
            model=column,
            text=f"{name} lies between 0 and 100. If these are risks in percent, confirm it to "
            "see calibration and net benefit.",
            warning=False,
        )
    elif -_MAX_LOGIT < low < 0 and high < _MAX_LOGIT and np.any(values[:1000] % 1):
        advice = Message(
            t"{name} has negative values. If these are logits, convert them to "
            t"probabilities{Hint('logits')} to see calibration and net benefit."
        )
        yield Notice(kind="maybe_logits", model=column, text=advice, warning=False)


def build_direction_notices(
    table: Table, selection: Selection, outcome: Outcome, models: list[tuple[str, Predictions]]
) -> Iterator[Notice]:
    """Yield a notice for each reversed model in `models`, which pairs them with their columns."""
    is_reversed = [_estimate_rough_auroc(model) < _MAX_REVERSED_AUROC for _, model in models]
    for (column, model), is_model_reversed in zip(models, is_reversed, strict=True):
        if not is_model_reversed:
            continue
        direction = "higher" if model.lower_is_positive else "lower"
        advice: str = Message(
            t"Check the positive class, or say that lower means "
            t"positive{Hint('lower_is_positive')}."
        )
        if model.lower_is_positive:
            advice = "Check the positive class, or stop treating lower as positive."
        elif complement := _find_complement(table, column, selection, outcome):
            advice = Message(
                t"It seems to be another class's score: use "
                t"{quote_text(complement)}{Hint('score')}."
            )
        elif others := _find_other_probabilities(table, column, selection):
            advice = Message(
                t"If it is not the model's score, choose from "
                t"{format_list(others, 4)}{Hint('score')}."
            )
        elif not all(is_reversed):
            advice = Message(
                t"Other models are not reversed. Leave it out{Hint('score')} if it is no score; if "
                t"it is one, mark it alone{Hint('lower_is_positive_for')}."
            )
        fact = f"{quote_text(model.name)} looks reversed: positive cases tend to score {direction}."
        text = Message(t"{fact} Nothing was flipped. {advice}")
        yield Notice(kind="reversed", model=model.name, text=text, export_text=fact)


def _find_complement(
    table: Table, column: str, selection: Selection, outcome: Outcome
) -> str | None:
    """Return a column that falls as `column` rises, or is its twin for the positive class."""
    if column in selection.derivations:
        return None
    profiles, own_match = get_profiles(table), match_class(column, outcome)
    for name, profile in profiles.items():
        if name == column or not profile.is_fractional:
            continue
        match = match_class(name, outcome)
        if match and own_match and match[1] == own_match[1] and outcome.is_positive(match[0]):
            return name
        if evidence.sums_to_one(evidence.stack_values([profile, profiles[column]])):
            return name
    return None


def _find_other_probabilities(table: Table, column: str, selection: Selection) -> list[str]:
    """Return the unused probability columns, unless `column` is a probability itself."""
    profiles = get_profiles(table)
    if profiles[column].is_probability or column in selection.derivations:
        return []
    return [name for name in _list_unused_scores(table, selection) if profiles[name].is_probability]


def _list_unused_scores(table: Table, selection: Selection) -> list[str]:
    used = {name for source in selection.derivations.values() for name in source.columns}
    used.update(get_assigned_columns(selection))
    enclosed = table.list_columns_between(selection.scores or ())

    def may_be_score(profile: ColumnProfile) -> bool:
        name = profile.name
        if vocabulary.is_model(name):
            return profile.is_fractional or profile.is_probability
        if vocabulary.is_never_score(name):
            is_varied = profile.is_probability and profile.column.distinct_count > 1
            return vocabulary.mentions_model(name) and is_varied
        is_binary = name in enclosed and profile.is_numeric and profile.is_yes_no
        return profile.is_probability or is_binary

    return [name for name, p in get_profiles(table).items() if name not in used and may_be_score(p)]


def build_column_notices(table: Table, selection: Selection) -> Iterator[Notice]:
    """Yield what the choice of columns implies, and which likely scores it leaves out."""
    if selection.count:
        fact = f"Each row stands for as many as its {quote_text(selection.count)} says."
        yield build_notice("read", fact, warning=False)
    if unused := _list_unused_scores(table, selection):
        fact = f"Not analysed as models: {format_list(unused, 6)}."
        advice = Message(t"Choose any that is one{Hint('score')}.")
        yield build_notice("unused_columns", fact, advice, warning=False)
    profiles = get_profiles(table)
    outcome = profiles[selection.label or ""]
    if vocabulary.may_be_prediction(outcome.name) and len(outcome.classes) == 2:
        for name in selection.scores or ():
            score = profiles[name]
            is_plain = name not in selection.derivations and score.is_probability
            if is_plain and len(table) >= FEW_CASES and evidence.is_confidence(outcome, score):
                yield build_notice(
                    "maybe_confidence",
                    f"{quote_text(name)} is high for both values of {quote_text(outcome.name)}, "
                    "as if it were a model's confidence in that label.",
                    Message(
                        t"If so, add the true outcome to the file and choose it{Hint('label')}."
                    ),
                )


def _estimate_rough_auroc(model: Predictions) -> float:
    """Return the AUROC. A large cohort is subsampled by class, to avoid a full sort."""
    if len(model.cohort) > 2 * _DIRECTION_SAMPLE_SIZE and not model.cohort.design.is_counted:
        indices = []
        for outcome in (False, True):
            in_class = model.cohort.labels == outcome
            step = np.count_nonzero(in_class) // _DIRECTION_SAMPLE_SIZE + 1
            for block in split_blocks(len(in_class)):
                indices.append(np.flatnonzero(in_class[block])[::step] + block.start)
        model = model.take(np.sort(np.concatenate(indices)))
    return model.ranking.auroc


def check_identities(identities: Array | None) -> Iterator[Notice]:
    if identities is not None:
        yield from check_unknown_count(int(np.count_nonzero(identities < 0)))


def check_unknown_count(missing_count: int) -> Iterator[Notice]:
    """Yield a notice if `missing_count` rows have no identifier."""
    if missing_count:
        template = "Each row without an identifier{} is its own patient."
        text = template.format(f" ({format_count(missing_count, 'row')})")
        yield make_read_notice(text, export_text=template.format(""))


def check_patients(
    table: Table, selection: Selection, rows: Cohort, patient_count: int
) -> Iterator[Notice]:
    if selection.event_time and selection.id:
        return
    if selection.id and patient_count < rows.size:
        effect = "Intervals allow for that." if selection.unit == "row" else "Each is counted once."
        fact = f"{quote_text(selection.id)} repeats, so some patients have several rows. {effect}"
        yield build_notice("repeats", fact, warning=False)
    elif not selection.id:
        assigned, profiles = get_assigned_columns(selection), get_profiles(table)
        for name in filter(vocabulary.is_patient, table.columns):
            if name in assigned or profiles[name].is_fold:
                continue
            identities = table.get_column(name).identities
            identities = identities if rows.rows is None else identities[rows.rows]
            if identities.min() < identities.max() and has_repeats(identities):
                yield build_repeats_warning(name)
                break


def build_repeats_warning(name: str) -> Notice:
    return build_notice(
        "repeats",
        f"{quote_text(name)} repeats, but rows are treated as independent, so the intervals may be "
        "too narrow.",
        Message(t"If it names patients, choose it as the identifier{Hint('id')}."),
    )


def build_filled_notice(label: str) -> Notice:
    fact = f"Rows with no {quote_text(label)} take it from another row of the same patient."
    return build_notice("derived", fact, warning=False)


def build_unscored_notice(name: str) -> Notice:
    fact = f"No row has both an outcome and a score in {quote_text(name)}."
    return build_notice("read", f"{fact} It was left out.")


def check_roll_up(rolled: RolledUp, selection: Selection) -> Iterator[Notice]:
    if rolled.mixed_labels:
        rule = selection.label_roll_up
        effect = (
            "Any positive row makes a patient positive" if rule == "any" else f"The {rule} counts"
        )
        template = f"The outcome differs between the rows of {{}}. {effect}."
        text = template.format(format_count(rolled.mixed_labels, "patient"))
        export_text = template.format("some patients")
        yield Notice(kind="conflicts", text=text, warning=False, export_text=export_text)
    by_site = {selection.site: rolled.site_conflicts} if selection.site else {}
    for name, patient_count in (rolled.conflicts | by_site).items():
        if patient_count:
            start = f"{quote_text(name)} differs between the rows of"
            end = "The first value given is used."
            yield Notice(
                kind="conflicts",
                text=f"{start} {format_count(patient_count, 'patient')}. {end}",
                export_text=f"{start} some patients. {end}",
            )


def check_split(table: Table, is_kept: Array) -> Iterator[Notice]:
    """Yield a warning for each column that marks one of the rows in `is_kept` as training data."""
    for name in filter(vocabulary.is_split, table.columns):
        if not table.sample[name].categories or not (levels := table.get_column(name).categories):
            continue
        training_flags = [normalize_name(level) in ("train", "training") for level in levels.names]
        is_training = np.array(training_flags)
        if is_training.any() and np.any(is_training[levels.codes] & is_kept):
            fact = (
                f"{quote_text(name)} marks some rows as training data, on which a model looks "
                "better than it is."
            )
            yield build_notice("training_rows", fact, "Filter to the test rows.")
