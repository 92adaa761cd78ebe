"""Class values of outcomes and yes/no predictions.

A `classes` mapping is from class key to the spelling in the file.
"""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from ...core.arrays import Array
from ...dataset.normalization import normalize_name, normalize_value
from ...errors import Hint, InputError
from ..limits import LIMITS
from ..text import MISSING_MARKERS, format_list, quote_text
from .column import Categories, Column
from .missing_codes import MISSING_CODES

NEGATIVE, POSITIVE, MISSING = 0, 1, -1

# Each word for no, with its word for yes.
_YES_FOR = {
    "0": "1",
    "-1": "1",
    "false": "True",
    "f": "T",
    "no": "Yes",
    "n": "Y",
    "negative": "Positive",
    "neg": "Pos",
    "absent": "Present",
    "not detected": "Detected",
    "nein": "Ja",
    "non": "Oui",
    "falsch": "Wahr",
    "faux": "Vrai",
}
_TRUTH = dict.fromkeys(_YES_FOR, False) | {yes.lower(): True for yes in _YES_FOR.values()}
_INFINITIES = frozenset({"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity"})
# These labels mean that no outcome was recorded, as a blank does.
UNLABELLED_WORDS = frozenset(
    {"unknown", "unk", "u", "not known", "unbekannt", "inconnu", "pending", "tbd", "tbc", "no data"}
    | {"not recorded", "not reported", "not assessed", "not tested", "not done", "not available"}
    | {"unlabeled", "unlabelled", "not reviewed", "unreviewed", "not sampled", "not verified"}
    | {"lost to follow-up", "lost to follow up", "ltfu"}
)
UNKNOWN_WORDS = UNLABELLED_WORDS | (
    {"unsure", "uncertain", "unclear", "indeterminate", "undetermined", "inconclusive", "equivocal"}
    | {"don't know", "dont know", "refused", "declined to answer", "not applicable"}
)
_CODE_KEYS = frozenset(map(str, MISSING_CODES))
# Above this share of rows, -1 beside 0 and 1 may be a third class.
_MAX_CODE_SHARE = 0.25


def get_class_key(value: str) -> str:
    """Return a key that is equal for spellings of one class, such as 1 and 1.0."""
    key = normalize_name(value)
    if re.fullmatch(r"[-+]?[0-9]{1,15}([.,][0-9]+)?(e[-+]?[0-9]{1,2})?", key):
        return repr(float(key.replace(",", ".")) + 0.0).removesuffix(".0")
    return key if key in MISSING_MARKERS else normalize_value(value)


def get_classes(categories: Categories) -> dict[str, str]:
    """Return the classes of `categories`, without missing markers."""
    classes: dict[str, str] = {}
    for name in categories.names:
        classes.setdefault(get_class_key(name), name)
    present = {k: v for k, v in classes.items() if k not in MISSING_MARKERS | _INFINITIES}
    # "None" beside "Mild" is a class, as is "-" beside "+". Beside 0 and 1, both are missing.
    if not all(key in _TRUTH or key.isdigit() for key in present):
        present |= {key: classes[key] for key in ("none", "nil") if key in classes}
    if "+" in present and "-" in classes:
        present["-"] = classes["-"]
    return present


def get_known_classes(column: Column, missing_values: Iterable[str] | None) -> dict[str, str]:
    """Return the classes of `column`, without missing-value codes and words such as Unknown."""
    if column.categories is None:
        return {}
    excluded = UNKNOWN_WORDS | set(map(get_class_key, missing_values or ()))
    known = {k: v for k, v in get_classes(column.categories).items() if k not in excluded}
    if missing_values == ():
        return known
    uncoded = {key: value for key, value in known.items() if key not in _CODE_KEYS}
    codes = {key for key in known.keys() - uncoded.keys() if abs(int(key)) >= 99}
    if len(uncoded) == 2 or (uncoded.keys() == {"1"} and "-1" in known):
        codes |= {"9", "-9"} if uncoded.keys() <= {"0", "1", "2"} else set()
    if len(uncoded) == 2 and "-1" in known:
        counts = dict(zip(column.categories.names, column.categories.counts, strict=True))
        if "0" not in uncoded or counts[known["-1"]] <= _MAX_CODE_SHARE * len(column.cells):
            codes.add("-1")
    return {key: value for key, value in known.items() if key not in codes} if uncoded else known


def select_unlabelled(keys: Iterable[str], missing_values: Iterable[str] | None) -> set[str]:
    """Return the class `keys` that mean no outcome was recorded: such words, and missing codes."""
    return set(keys) & {*UNLABELLED_WORDS, *_CODE_KEYS, *map(get_class_key, missing_values or ())}


def is_yes_no(keys: Iterable[str]) -> bool:
    keys = set(keys)
    # Beside 0 and 1, -1 usually means unknown.
    return bool(keys) and keys <= _TRUTH.keys() and not {"0", "-1"} <= keys


def get_truth(key: str) -> bool | None:
    """Return True for a word for yes, False for a word for no, and otherwise None."""
    return _TRUTH.get(key)


def find_obvious_positive(classes: dict[str, str]) -> str | None:
    """Return the positive class, if the spellings of `classes` determine it."""
    if classes.keys() == {"+", "-"}:
        return classes["+"]
    if is_yes_no(classes):
        positives = [name for key, name in classes.items() if _TRUTH[key]]
        return positives[0] if positives else _YES_FOR[next(iter(classes))]
    if len(classes) != 2:
        return None
    # "1:tested_negative" and "2:tested_positive" differ in one word. Digits are not words here.
    words = [set(re.findall(r"[^\W\d_]{2,}", name.casefold())) for name in classes.values()]
    truths = [_TRUTH.get(" ".join(own - other)) for own, other in (words, words[::-1])]
    return list(classes.values())[truths.index(True)] if set(truths) == {True, False} else None


def get_label_classes(column: Column) -> dict[str, str]:
    if column.categories is None:
        raise InputError(
            t"{quote_text(column.name)} has more than {LIMITS.levels} different values, so it "
            t"cannot be the outcome. Choose the column that says which cases are "
            t"positive{Hint('label')}."
        )
    classes = get_classes(column.categories)
    if not classes:
        raise InputError(
            t"The outcome column {quote_text(column.name)} has no values. Fill it in, or choose "
            t"another column{Hint('label')}."
        )
    return classes


def find_positive(label: str, classes: dict[str, str], positive: str) -> str:
    """Return `positive` as it is spelled in `classes`, those of the column `label`."""
    key = get_class_key(positive)
    if key in classes:
        return classes[key]
    if is_yes_no(classes) and key in _TRUTH:
        return next((name for k, name in classes.items() if _TRUTH[k] == _TRUTH[key]), positive)
    if len(classes) == 1 and not is_yes_no(classes):
        return positive
    raise InputError(
        t"{quote_text(positive)} is not a value of {quote_text(label)}. "
        t"Choose the positive class{Hint('positive')} from {format_list(classes.values())}."
    )


def find_positive_keys(classes: dict[str, str], positive: str) -> set[str]:
    """Return the keys of `classes` that are synonyms of `positive`, as Y is of Yes."""
    key = get_class_key(positive)
    if is_yes_no(classes) and key in _TRUTH:
        return {other for other in classes if _TRUTH[other] == _TRUTH[key]}
    return {key}


def find_flagged_keys(
    predicted: dict[str, str], outcomes: dict[str, str], positive: str
) -> set[str] | None:
    """Return the keys of `predicted` that mean positive, or None if it is no prediction."""
    key = get_class_key(positive)
    in_outcome_terms = predicted.keys() <= outcomes.keys() | {key}
    if is_yes_no(predicted) and (is_yes_no(outcomes) or not in_outcome_terms):
        return {other for other in predicted if _TRUTH[other] == _TRUTH.get(key, True)}
    return {key} if predicted and in_outcome_terms else None


def map_classes(categories: Categories, values: Mapping[str, int]) -> Array:
    """Return the entry of `values` for each row's class key, or MISSING."""
    by_level = [values.get(get_class_key(name), MISSING) for name in categories.names]
    return np.array(by_level, dtype=np.int8)[categories.codes]


def encode_states(categories: Categories, classes: Iterable[str], positives: set[str]) -> Array:
    """Return POSITIVE or NEGATIVE for each row that is in `classes`, and otherwise MISSING."""
    return map_classes(categories, {key: int(key in positives) for key in classes})
