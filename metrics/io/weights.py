"""Sampling weights: read from a column, derived from review strata, or asked about."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
lazy import pandas as pd

from ..core.arrays import Array
from ..core.cohort import MISSING_GROUP, Cohort, Grouping
from ..core.design import WEIGHT_RANGE, mark_invalid_weights
from ..dataset.dataset import Notice
from ..errors import AmbiguousInputError, Hint, InputError, Reading, build_reading, format_flag
from ..selection import NO_COLUMN, SAMPLING_DEFAULTS, Condition, Selection
from . import groups, patients, vocabulary
from .cells import labels
from .notices import build_notice
from .outcomes import Outcome
from .review_bands import ReviewBands, find_review_bands
from .schema.profile import get_profiles
from .schema.structure import list_free_columns
from .scores import is_listed, read_scores
from .table import Table
from .text import format_count, format_list, quote_text

# These match a column's words joined by spaces.
_SAMPLING_WEIGHT = re.compile(
    r"\b(sampl(e|ing)|survey|design|review|case|person|final|prob(ability)?|stratum|ip|p) ?"
    r"(weights?|wts?|wgts?)\b|\b(ipw|iptw|ipsw)\b|^wt ?(mec|int|saf)"
)
_SAMPLING_PROBABILITY = re.compile(r"\b(sampling|inclusion) ?(prob(ability)?|fraction)\b")
_BARE_WEIGHT = re.compile(r"weights?|wts?|wgts?|w")
_MAX_BODY_KILOGRAMS = 300
# A fractional column with more values than this is a score to band, not a set of stratum codes.
_MAX_STRATUM_CODES = 20
# One row with more than this share of the total weight gets a warning.
_MAX_WEIGHT_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class ReviewSample:
    """A table's rows inside the filter, of which only some may have an outcome."""

    table: Table
    selection: Selection
    outcome: Outcome
    states: Array  # each row's outcome state
    in_filter: Array
    counts: Array | None

    @cached_property
    def _is_labelled(self) -> Array:
        """Whether each row was reviewed. One labelled "equivocal" was, and "pending" was not."""
        is_labelled = self.states != labels.MISSING
        if keys := labels.select_unlabelled(self.outcome.excluded, self.selection.missing_values):
            column = self.table.get_column(self.selection.label or "")
            assert column.categories is not None
            matches = labels.map_classes(column.categories, dict.fromkeys(keys, labels.POSITIVE))
            is_labelled &= (self.states >= 0) | (matches != labels.POSITIVE)
        return is_labelled

    def resolve_weights(self) -> tuple[Array | None, list[Notice]]:
        """Return each table row's weight, or None for an unweighted analysis, and any notices."""
        selection = self.selection
        if selection.weight and selection.review_strata:
            raise InputError(
                t"Use either a weight column{Hint('weight')} or review strata"
                t"{Hint('review_strata')}, not both."
            )
        if selection.weight:
            return self._read_weights(selection.weight)
        if selection.review_strata:
            weights, notices = self._derive_weights(selection.review_strata)
            if self._is_labelled[self.in_filter].all():
                # Strata correct nothing in a file that holds only the reviewed rows.
                notices += self._check_unweighted()
            return weights, notices
        return None, list(self._check_unweighted())

    def _read_weights(self, name: str) -> tuple[Array, list[Notice]]:
        column, is_used = self.table.get_column(name), self.in_filter & (self.states >= 0)
        weights = column.numbers.values.astype(float)
        if (is_invalid := is_used & mark_invalid_weights(weights)).any():
            first = np.flatnonzero(is_invalid)[:1]
            text, (lowest, highest) = column.get_text(first[0]), WEIGHT_RANGE
            content = f"holds {quote_text(text)}" if text else "is blank"
            raise InputError(
                f"Row {self.table.get_row_numbers(first)[0]} of the weight column "
                f"{quote_text(name)} {content}. Every row with an outcome needs a positive weight "
                f"({lowest:g} to {highest:g}), or 0 to leave it out."
            )
        positive = weights[is_used & (weights > 0)]
        if not len(positive):
            raise InputError(f"Every row with an outcome has a weight of 0 in {quote_text(name)}.")
        fact = f"Each row is weighted by {quote_text(name)}, so counts are estimates."
        if positive.min() == positive.max():
            fact = f"The weights in {quote_text(name)} are all equal, so each row counts once."
        elif _is_sampling_probability(name) and positive.max() <= 1:
            weights = np.divide(1, weights, out=weights, where=weights > 0)
            fact = f"Each row is weighted by 1 over {quote_text(name)}, so counts are estimates."
        elif positive.mean() < 1:
            # Such weights are relative, and counts based on them would round to zero.
            weights /= positive.mean()
            fact += " The weights average less than 1, and were scaled to average 1."
        return weights, [build_notice("weights", fact, warning=False)]

    def _derive_weights(self, name: str) -> tuple[Array, list[Notice]]:
        """Weight each labelled row by its stratum's units over its labelled units."""
        value_count = self.table.get_column(name).distinct_count
        is_score = (name in (self.selection.scores or ()) and value_count > 2) or (
            get_profiles(self.table)[name].is_fractional and value_count > _MAX_STRATUM_CODES
        )
        strata = self._band_scores(name) if is_score else self._read_strata(name)
        rows = self._list_units(self.in_filter & (strata.codes >= 0), strata.codes)
        counts = self._get_counts(rows)
        sizes, reviewed = (
            np.bincount(strata.codes[rows], counts * mask, len(strata.names))
            for mask in (True, self._is_labelled[rows])
        )
        if (is_unknown := (sizes > 0) & (reviewed == 0)).any():
            names = [strata.names[code] for code in np.flatnonzero(is_unknown)]
            raise self._build_unknown_error(name, names, int(sizes[is_unknown].sum()), is_score)
        # The last weight is for rows without a score, whose code is -1.
        weights = np.append(sizes / np.maximum(reviewed, 1), 1)
        source = f"{'score bands' if is_score else 'strata'} of {quote_text(name)}"
        fact = f"Labelled rows are weighted to represent the {source}, so counts are estimates."
        if np.ptp(weights[:-1][sizes > 0]) == 0:
            fact = f"The {source} were all reviewed at one rate, so each labelled row counts once."
        details = [
            f"{stratum}: {reviewed_count:,.0f} of {size:,.0f}"
            for stratum, reviewed_count, size in zip(strata.names, reviewed, sizes, strict=True)
            if size
        ]
        text = f"{fact} Labelled: {'; '.join(details[:10])}{'; …' * (len(details) > 10)}."
        notice = replace(build_notice("weights", fact, warning=False), text=text)
        return weights[strata.codes], [notice]

    def _build_unknown_error(
        self, column: str, names: list[str], size: int, is_score: bool
    ) -> InputError:
        problem = (
            f"No row was reviewed where {quote_text(column)} is {format_list(names)}, so the "
            f"outcomes of {format_count(size, self.selection.unit)} are unknown, and the misses "
            "cannot be estimated. Review some of them"
        )
        if is_score or MISSING_GROUP in names:
            return InputError(t"{problem}, or filter them out{Hint('filter')}.")
        conditions = [Condition(column=column, operator="!=", value=name) for name in names]
        reading = build_reading(
            "describe the other strata only",
            [word for name in names for word in ("--filter", f"{column}!={name}")],
            conditions=(*self.selection.conditions, *conditions),
        )
        return AmbiguousInputError(f"{problem}, or leave them out.", [reading])

    def _read_strata(self, name: str) -> Grouping:
        column, selection = self.table.get_column(name), self.selection
        return groups.build_grouping(column, selection.bands.get(name, ()), ())

    def _band_scores(self, name: str) -> Grouping:
        """Band the scores of column `name`. A row without a score has the code -1."""
        if self.selection.model_column:
            raise InputError(
                t"Stacked models have no common score bands. Choose a column that names each "
                t"row's stratum{Hint('review_strata')}."
            )
        scores = self._read_unit_scores(name)
        edges = np.array(self.selection.bands.get(name) or self._find_bands(name).edges)
        codes = np.searchsorted(edges.astype(scores.dtype), scores, side="right")
        limits = pairwise([None, *edges.tolist(), None])
        names = tuple(_name_band(low, high) for low, high in limits)
        return Grouping(np.where(np.isfinite(scores), codes, -1), names)

    def _read_unit_scores(self, name: str) -> Array:
        """Return each row's score or, if patients are the unit, that of its patient."""
        selection = self.selection
        scores = read_scores(self.table, name, self.outcome, selection).numbers.values
        rows = np.flatnonzero(self.in_filter & np.isfinite(scores))
        if self._patient_codes is None or not len(rows):
            return scores
        is_reversed = is_listed(name, selection.lower_is_positive)
        codes, values = patients.roll_up_scores(
            scores[rows],
            self._patient_codes[rows],
            self._get_counts(rows),
            selection.score_roll_up,
            is_reversed,
        )
        by_patient = np.full(int(self._patient_codes.max()) + 1, np.nan, scores.dtype)
        by_patient[codes] = values
        return by_patient[self._patient_codes]

    @cached_property
    def _patient_codes(self) -> Array | None:
        """Each row's patient, if patients are the unit."""
        if self.selection.unit != "patient":
            return None
        identities = self.table.get_column(self.selection.id or "").identities
        return patients.assign_patient_codes(identities)

    def _list_units(self, mask: Array, strata: Array | None = None) -> Array:
        """Return the rows in `mask`, or the first row of each patient if they are the unit."""
        rows = np.flatnonzero(mask)
        if self._patient_codes is None:
            return rows
        _, first, patient_of = np.unique(self._patient_codes[rows], True, True)
        if strata is not None and (strata[rows] != strata[rows[first]][patient_of]).any():
            raise InputError(
                t"To count patients, all of a patient's rows must be in one review stratum. "
                t"Count rows instead{Hint('unit')}."
            )
        return rows[first]

    def _get_counts(self, rows: Array) -> Array:
        return np.ones(len(rows)) if self.counts is None else self.counts[rows]

    def _find_bands(self, name: str) -> ReviewBands:
        scores = self._read_unit_scores(name)
        rows = self._list_units(self.in_filter & np.isfinite(scores))
        if not self._is_labelled[rows].any():
            return ReviewBands(np.empty(0), is_material=False)
        is_positive = self.states[rows] == labels.POSITIVE
        return find_review_bands(
            scores[rows], self._is_labelled[rows], is_positive, self._get_counts(rows)
        )

    def _check_unweighted(self) -> Iterator[Notice]:
        """Raise a question if weights may be needed, or warn if the user has declined them."""
        selection, facts, readings = self.selection, [], []
        if selection.weight is None:
            # A probability may have been taken for a model's score.
            names = [*filter(_is_sampling_probability, selection.scores or ())]
            for name in filter(self._may_be_weight, [*self._list_candidates(), *names]):
                facts.append(f"{quote_text(name)} looks like a sampling weight.")
                inverse = "1 over " * _is_sampling_probability(name)
                description = f"weight rows by {inverse}{quote_text(name)}"
                readings.append(_build_correction(description, weight=name))
        has_blanks = (self.in_filter & ~self._is_labelled).any()
        bands = {name: self._find_bands(name) for name in selection.scores or () if has_blanks}
        if dependent := [name for name in bands if bands[name].is_material]:
            score = max(dependent, key=lambda name: bands[name].evidence)
            facts.append(f"Whether a row has an outcome depends on {quote_text(score)}.")
            for name in self._list_candidates():
                if vocabulary.is_stratum(name):
                    description = f"correct within the strata of {quote_text(name)}"
                    readings.append(_build_correction(description, review_strata=name))
            if not selection.model_column:
                description = f"correct within bands of {quote_text(score)}"
                readings.append(_build_correction(description, review_strata=score))
        if not facts:
            return
        fact = " ".join(facts)
        if selection.complete_cases:
            fact += " The labelled rows are used as they are, so the figures may be biased."
            yield build_notice("weights", fact)
            return
        if selection.event_time:
            fact, readings = f"{fact} Alerts cannot be weighted.", []
        description = "use the labelled rows as they are"
        readings.append(build_reading(description, ["--complete-cases"], complete_cases=True))
        raise AmbiguousInputError(f"{fact} Uncorrected figures may be biased.", readings)

    def _list_candidates(self) -> list[str]:
        # A column with few values may have been taken for a group or a site.
        return list_free_columns(self.table, replace(self.selection, groups=(), site=None))

    def _may_be_weight(self, name: str) -> bool:
        words = " ".join(vocabulary.get_words(name))
        is_bare = _BARE_WEIGHT.fullmatch(words)
        if not (is_bare or _SAMPLING_WEIGHT.search(words) or _is_sampling_probability(name)):
            return False
        if not get_profiles(self.table)[name].is_numeric:
            return False
        values = self.table.get_column(name).numbers.values[self.in_filter & (self.states >= 0)]
        values = values[np.isfinite(values)].astype(float)
        if not len(values) or values.min() < 0 or values.min() == values.max():
            return False
        # A body weight of 0 means that it was not measured.
        return not (is_bare and _is_body_weight(values[values > 0]))


def carry_sampling(
    selection: Selection, original: Selection, table: Table, changes: Mapping[str, Any]
) -> Selection:
    """Return `selection` for a `table` that may be sampled differently from that of `original`.

    Raise `AmbiguousInputError` if it lacks a column that weighted `original`, unless `changes`
    state how it was sampled.
    """
    selection = replace(selection, complete_cases=changes.get("complete_cases", False))
    if changes.keys() & SAMPLING_DEFAULTS or table.preset or selection.label == NO_COLUMN:
        return selection
    for field in ("weight", "review_strata"):
        if (name := getattr(original, field)) and not table.has_column(name):
            readings = [
                _build_correction(f"weight rows by {quote_text(column)}", weight=column)
                for column in table.columns
                if _SAMPLING_WEIGHT.search(" ".join(vocabulary.get_words(column)))
            ]
            description, flag = "it is not a weighted sample", format_flag(f"no_{field}")
            readings.append(build_reading(description, [flag], **{field: NO_COLUMN}))
            raise AmbiguousInputError(
                f"The original data is weighted by {quote_text(name)}, and "
                f"{quote_text(table.name)} has no such column. If it was sampled in the same way, "
                "add that column.",
                readings,
            )
    return selection


def _is_sampling_probability(name: str) -> bool:
    return bool(_SAMPLING_PROBABILITY.search(" ".join(vocabulary.get_words(name))))


def _is_body_weight(values: Array) -> bool:
    """Return whether there are many distinct `values`, all above 1, with no long tail."""
    has_many_values = len(pd.unique(values)) > min(10, len(values) / 4)
    # Children's weights vary more than adults', so they must also look like a scale's readings.
    is_reading = values.max() < _MAX_BODY_KILOGRAMS and np.allclose(values, values.round(1))
    max_deviation = values.mean() * (1 if is_reading else 0.5)
    return bool(has_many_values and values.min() > 1 and values.std() < max_deviation)


def _build_correction(description: str, **choice: str) -> Reading:
    ((field, name),) = choice.items()
    changes = SAMPLING_DEFAULTS | choice
    return build_reading(description, [format_flag(field), name], **changes)


def _name_band(low: float | None, high: float | None) -> str:
    if low is None:
        return "any score" if high is None else f"below {high:.4g}"
    return f"{low:.4g} or more" if high is None else f"{low:.4g} to {high:.4g}"


def apply_weights(rows: Cohort, weights: Array, patient_of: Array | None, units: Cohort) -> Cohort:
    """Return `units` with the table's `weights`. `patient_of` maps `rows` to patients, if any."""
    weights = weights if rows.rows is None else weights[rows.rows]
    if patient_of is not None:
        by_patient = np.empty(len(units))
        by_patient[patient_of] = weights
        if (by_patient[patient_of] != weights).any():
            raise InputError(
                t"To count patients, all of a patient's rows must have one weight. "
                t"Count rows instead{Hint('unit')}."
            )
        weights = by_patient
    return replace(units, design=units.design.with_weights(weights))


def check_extreme_weights(cohort: Cohort) -> Iterator[Notice]:
    """Yield a warning if one unit carries much of the weight, and much more than its share."""
    design = cohort.design
    share = design.max_weight / cohort.total
    if design.is_weighted and share > max(_MAX_WEIGHT_SHARE, 5 / cohort.size):
        fact = (
            f"One row carries more than {_MAX_WEIGHT_SHARE:.0%} of the total weight, so the "
            "intervals are wide."
        )
        yield build_notice("weights", fact, "No weight was trimmed. Check the largest weights.")
