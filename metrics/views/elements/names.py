"""Shortens long names, keeping the parts that distinguish them."""

import re
from collections.abc import Collection
from itertools import groupby, zip_longest

# Up to 12 letters of a word and up to 8 digits, with the separators that follow.
# An opening parenthesis belongs to the next word.
_TOKEN = re.compile(
    r"\(?(?:[A-Z]{2,12}(?![a-z])|[A-Z]?[^\W\d_A-Z]{1,12}|.)\d{0,8}(?:[^\w(]|_)*", re.S
)


def abbreviate_names(names: Collection[str], max_length: int = 22) -> dict[str, str]:
    """Return a distinct label for each name, in which "…" replaces the least informative parts.

    A label exceeds `max_length` only if the distinguishing parts alone do.
    """
    tokens = {name: _TOKEN.findall(name) for name in names}
    labels = {name: _abbreviate_name(tokens[name], tokens.values(), max_length) for name in names}
    return labels if len(set(labels.values())) == len(labels) else {name: name for name in names}


def _abbreviate_name(tokens: list[str], others: Collection[list[str]], max_length: int) -> str:
    def join_tokens(kept: set[int]) -> str:
        runs = groupby(range(len(tokens)), kept.__contains__)
        return "".join("".join(tokens[i] for i in run) if is_kept else "…" for is_kept, run in runs)

    if sum(map(len, tokens)) <= max_length:
        return "".join(tokens)
    # The index of the first difference from each other name, or the last index for a prefix.
    kept = {
        min(
            next(
                (
                    i
                    for i, (a, b) in enumerate(zip_longest(tokens, other, fillvalue=""))
                    if a.strip() != b.strip()
                ),
                0,
            ),
            len(tokens) - 1,
        )
        for other in others
        if other != tokens
    }
    # Add the first token, then the neighbours of the last difference, while they fit.
    anchor = max(kept, default=0)
    for indices in ([0], range(anchor + 1, len(tokens)), range(anchor - 1, 0, -1)):
        for index in indices:
            if len(join_tokens(kept | {index})) > max_length:
                break
            kept.add(index)
    return join_tokens(kept)
