"""The queries that account for rows, roll them up to patients and reduce them to counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from ...dataset.score_grid import ScoreGrid
from ...errors import AmbiguousInputError, Hint, build_reading
from ...selection import NO_COLUMN, Selection
from ..cells import labels
from ..limits import LIMITS
from ..outcomes import EXCLUDED
from ..source import Progress
from ..text import quote_text
from .expressions import INFINITE, UNREADABLE, GroupRule, ScoreRule, build_identifier
from .flooring import STEP_COUNTS, floor_scores, plan_grid
from .frame import EngineFrame, build_refusal

# The `reason` of a row inside the filter, and the group code of a patient whose rows disagree.
KEPT, CONFLICT = -1, -2
# By status code, the reason for which a score is unusable. Code 0 is a usable score.
SCORE_REASONS = {1: "No score", 2: "Infinite score", 3: "Unreadable score"}
# A grid is tried on the whole table if the first rows fill at most this share of the limit.
_MAX_PROBE_SHARE = 0.25

type Rows = nw.LazyFrame[Any]
_SIZE, _STATE, _PATIENT = nw.col("size"), nw.col("state"), nw.col("patient")
_IN_FILTER = nw.col("reason") == KEPT


def _sum_sizes(rows: Rows, keys: Sequence[str]) -> Rows:
    return rows.group_by(*keys).agg(_SIZE.sum().cast(nw.Int64))


@dataclass(frozen=True)
class PatientTotals:
    known_count: int
    # Rows without an identifier, each of which is a patient.
    unknown_count: int
    has_repeats: bool
    # The rule of `patients.fill_outcomes`: most patients have an outcome, and none has two.
    has_outcome_once: bool


def count_patients(frame: EngineFrame, rows: Rows) -> PatientTotals:
    """Summarize `rows`, which has the columns `patient`, `size` and `state`."""
    labelled = nw.col("labelled")
    patients = (
        rows.with_columns(labelled=(_STATE >= 0).cast(nw.Int32))
        .group_by("patient")
        .agg(_SIZE.sum(), labelled.sum())
    )
    is_known = ~_PATIENT.is_null()
    terms = {
        "known": is_known,
        "unknown": nw.when(is_known).then(0).otherwise(_SIZE),
        "repeated": is_known & (_SIZE > 1),
        "once": is_known & (labelled == 1),
        "twice": is_known & (labelled > 1),
    }
    sums = {name: term.cast(nw.Int64).sum().cast(nw.Int64) for name, term in terms.items()}
    totals = frame.collect_row(patients.select(**sums))
    has_outcome_once = not totals["twice"] and 2 * totals["once"] > totals["known"]
    return PatientTotals(
        totals["known"], totals["unknown"], totals["repeated"] > 0, has_outcome_once
    )


def read_identifier(frame: EngineFrame, name: str) -> nw.Expr:
    alias = frame.aliases[name]
    return build_identifier(nw.col(alias), frame.schema[alias])


@dataclass(frozen=True, eq=False, kw_only=True)
class Reduction:
    """The queries for one selection. `scores` and `groups` are keyed by their column in these."""

    frame: EngineFrame
    selection: Selection
    # Has `size`, `reason`, `state`, the scores, the groups and, with an identifier, `patient`.
    source: Rows
    scores: Mapping[str, ScoreRule]
    groups: Mapping[str, GroupRule]
    patients: PatientTotals | None
    has_blank_outcomes: bool

    @property
    def is_rolled_up(self) -> bool:
        return self.selection.unit == "patient" and self._has_repeats

    @property
    def is_clustered(self) -> bool:
        return self.selection.unit == "row" and self._has_repeats

    @property
    def _has_repeats(self) -> bool:
        return self.patients is not None and self.patients.has_repeats

    @cached_property
    def rows(self) -> Rows:
        """`source`, with blank outcomes filled as by `patients.fill_outcomes`."""
        rows = self.source
        is_once = self.patients is not None and self.patients.has_outcome_once
        if not (self.has_blank_outcomes and self._has_repeats and (is_once or self.is_rolled_up)):
            return rows.with_columns(is_filled=nw.lit(False))
        labelled = rows.filter((_STATE >= 0) if is_once else (_STATE >= 0) & _IN_FILTER)
        outcomes = labelled.group_by("patient").agg(outcome=_STATE.max())
        return (
            rows.join(outcomes, on="patient", how="left")
            .with_columns(is_filled=(_STATE == labels.MISSING) & ~nw.col("outcome").is_null())
            .with_columns(state=nw.when(nw.col("is_filled")).then("outcome").otherwise(_STATE))
            .drop("outcome")
        )

    def count_statuses(self, extra_keys: Sequence[str]) -> pa.Table:
        """Return row counts by filter reason, outcome state, status of each score and more."""
        statuses = {
            key: nw.when(nw.col(key).is_null())
            .then(1)
            .otherwise(
                (nw.col(key) == INFINITE).cast(nw.Int32) * 2
                + (nw.col(key) == UNREADABLE).cast(nw.Int32) * 3
            )
            for key in self.scores
        }
        rows = self.rows.with_columns(**statuses)
        if self.patients:
            rows = rows.with_columns(is_unknown=_PATIENT.is_null())
        keys = ["reason", "state", "is_filled", *statuses, *extra_keys]
        return self.frame.run_query(_sum_sizes(rows, keys + ["is_unknown"] * bool(self.patients)))

    def reduce_to_counts(
        self, thresholds: Sequence[float], progress: Progress
    ) -> tuple[pa.Table, dict[str, ScoreGrid]]:
        """Return the counts inside the filter, and the grid of each score that needed one."""
        limit = LIMITS.count_rows
        usable = {key: nw.when(nw.col(key).is_finite()).then(nw.col(key)) for key in self.scores}
        rows = self.rows.filter(_IN_FILTER).with_columns(**usable)
        keys = ["state", *self.scores, *self.groups, *["patient"] * self.is_clustered]
        units = self._roll_up_patients(rows) if self.is_rolled_up else rows
        # Ruling a grid out on the first rows avoids a hash table as large as the table.
        probe = rows.select(*keys, "size").head(2 * limit)
        is_small = self.frame.row_count <= limit
        if self.is_rolled_up and self.patients:
            is_small = self.patients.known_count + self.patients.unknown_count <= limit
        for step_count in (None,) if self.is_clustered else (None, *STEP_COUNTS):
            grids = {
                key: plan_grid(rule, step_count, thresholds)
                for key, rule in self.scores.items()
                if step_count and self._count_distinct_scores(rule) > step_count
            }
            if step_count and not grids:
                continue
            max_probe_count = limit * _MAX_PROBE_SHARE if grids else limit
            if not is_small and step_count != STEP_COUNTS[-1]:
                cells = _sum_sizes(self._floor_all(probe, grids), keys)
                if self.frame.collect_row(cells.select(nw.len()))["len"] > max_probe_count:
                    continue
            progress(0.7, f"Counting in {self.frame.engine}")
            all_keys = [*keys, *["is_mixed"] * self.is_rolled_up]
            cells = _sum_sizes(self._floor_all(units, grids), all_keys)
            if len(counts := self.frame.run_query(cells.head(limit + 1))) <= limit:
                # Engines return groups in any order, and resampling depends on it.
                return counts.sort_by([(key, "ascending") for key in all_keys]), grids
        raise self._build_size_error()

    def _count_distinct_scores(self, rule: ScoreRule) -> float:
        is_mean = self.is_rolled_up and self.selection.score_roll_up == "mean"
        return np.inf if is_mean and rule.distinct_count > 1 else rule.distinct_count

    def _floor_all(self, rows: Rows, grids: Mapping[str, ScoreGrid]) -> Rows:
        for key, grid in grids.items():
            rows = floor_scores(rows, key, self.scores[key], grid)
        return rows

    def _build_size_error(self) -> Exception:
        limit = f"{LIMITS.count_rows:,}"
        if not self.is_clustered:
            return build_refusal(
                "This many models and groups",
                f"they form more than {limit} combinations, even on the coarsest grid of scores",
                t"Choose fewer scores{Hint('score')} or groups{Hint('group')}.",
            )
        question = (
            f"{quote_text(self.selection.id or '')} repeats. Intervals that allow for that need "
            f"each patient's rows, and at most {limit} come back from {self.frame.engine}."
        )
        independent = "treat rows as independent, with intervals that may be too narrow"
        readings = [
            build_reading("count each patient once", ["--unit", "patient"], unit="patient"),
            build_reading(independent, ["--no-id"], id=NO_COLUMN),
        ]
        return AmbiguousInputError(question, readings)

    def _roll_up_patients(self, rows: Rows) -> Rows:
        """Return a row for each patient, as `patients.roll_up_patients` does."""
        assert self.patients is not None
        # A patient with no outcome is kept, to check whether having one depends on the score.
        rows = rows.filter(_STATE != EXCLUDED)
        is_mean = self.selection.score_roll_up == "mean"
        inputs: dict[str, nw.Expr] = {}
        totals = {"state": _STATE.max(), "state_low": _STATE.min()}
        results = {"size": nw.lit(1, nw.Int64), "is_mixed": nw.col("state_low") != _STATE}
        for key, rule in self.scores.items():
            score = nw.col(key)
            totals[key] = score.min() if rule.is_reversed and not is_mean else score.max()
            if is_mean:
                inputs[f"{key}_sum"] = score * _SIZE
                inputs[f"{key}_size"] = nw.when(~score.is_null()).then(_SIZE)
                totals |= {name: nw.col(name).sum() for name in (f"{key}_sum", f"{key}_size")}
                totals[f"{key}_low"] = score.min()
                results[key] = _compute_mean(key, rule)
        for key, group in self.groups.items():
            code = nw.col(key)
            inputs[key] = nw.when(code != group.missing_code).then(code)
            totals |= {key: code.max(), f"{key}_low": code.min()}
            agreed = nw.when(code != nw.col(f"{key}_low")).then(CONFLICT).otherwise(code)
            results[key] = agreed.fill_null(group.missing_code).cast(nw.Int32)
        known = rows.filter(~_PATIENT.is_null())
        known = known.with_columns(**inputs) if inputs else known
        columns = ["state", "size", "is_mixed", *self.scores, *self.groups]
        patients = known.group_by("patient").agg(**totals).with_columns(**results).select(columns)
        if not self.patients.unknown_count:
            return patients
        unknown = rows.filter(_PATIENT.is_null()).with_columns(is_mixed=nw.lit(False))
        return nw.concat([patients, unknown.select(columns)])


def _compute_mean(key: str, rule: ScoreRule) -> nw.Expr:
    """Return a patient's mean score, rounded to 14 digits as by `patients.roll_up_scores`."""
    highest, size = nw.col(key), nw.col(f"{key}_size").cast(nw.Float64)
    mean = nw.col(f"{key}_sum") / nw.when(size > 0).then(size)
    magnitude = mean.abs().clip(1e-9, 1e13).log(10).floor().cast(nw.Float64)
    scale = 10.0 ** (13 - magnitude)
    rounded = (mean * scale + 0.5).floor().cast(nw.Float64) / scale
    mean = nw.when((mean.abs() >= 1e-9) & (mean.abs() < 1e14)).then(rounded).otherwise(mean)
    mean = mean.clip(nw.col(f"{key}_low"), highest)
    return mean.cast(nw.Float32).cast(nw.Float64) if rule.dtype == np.float32 else mean
