"""Pair outcomes with score columns by name. The outcomes' values play no part."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import combinations

from .. import vocabulary
from ..table import Table
from .profile import ColumnProfile, get_profiles

type Words = tuple[str, ...]

# A suffix such as "_resnet" names a model, on any scale, if this many outcomes have it.
_MIN_SUFFIX_COUNT = 3


def get_column_words(table: Table) -> dict[str, Words]:
    """Return the words of each column's name, without the file name that a join added."""
    originals = {new: old for names in table.joined_names for old, new in names.items()}
    return {name: vocabulary.get_words(originals.get(name, name)) for name in table.columns}


def find_mentions(
    words: Mapping[str, Words], subjects: Collection[Words]
) -> dict[str, list[tuple[Words, Words]]]:
    """Return, by column, each of `subjects` that its `words` contain, and the remaining words."""
    mentions = defaultdict(list)
    for name, own in words.items():
        for start, stop in combinations(range(len(own) + 1), 2):
            if own[start:stop] in subjects:
                mentions[name].append((own[start:stop], own[:start] + own[stop:]))
    return mentions


def pair_scores(
    table: Table, subjects: Mapping[str, Words], columns: Iterable[str], *, are_scores: bool = False
) -> dict[str, tuple[str, ...]]:
    """Return the scores among `columns` of each outcome in `subjects` that has any.

    `subjects` has the words that name each outcome. With `are_scores`, the user chose `columns`.
    """
    profiles, words = get_profiles(table), get_column_words(table)
    known = set(subjects.values())
    matches = {}
    for name, mentions in find_mentions({name: words[name] for name in columns}, known).items():
        # "Pleural Effusion score" belongs to Pleural Effusion, and not to Effusion.
        longest = max(len(subject) for subject, _ in mentions)
        best = {subject: rest for subject, rest in mentions if len(subject) == longest}
        if len(best) == 1:
            matches[name] = best.popitem()
    suffix_counts = Counter(rest for _, rest in matches.values())

    def is_score(profile: ColumnProfile, rest: Words) -> bool:
        suffix = " ".join(rest)
        if vocabulary.is_never_score(suffix) or vocabulary.get_polarity(suffix, "") < 0:
            return False
        if vocabulary.is_model(suffix) or (not rest and vocabulary.is_model(profile.name)):
            return profile.is_numeric or profile.is_yes_no
        is_common = not rest or suffix_counts[rest] >= _MIN_SUFFIX_COUNT
        return profile.is_probability or (is_common and profile.is_fractional)

    scores = defaultdict(list)
    # As for one outcome, graded scores precede yes/no predictions.
    for name in sorted(matches, key=lambda name: profiles[name].is_yes_no):
        subject, rest = matches[name]
        if are_scores or is_score(profiles[name], rest):
            scores[subject].append(name)
    return {name: tuple(scores[own]) for name, own in subjects.items() if own in scores}
