"""From a lazy table and a selection to a `Dataset` of counts, with every row accounted for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import narwhals as nw
import numpy as np
import pyarrow as pa

from ...core.arrays import Array
from ...core.cohort import Cohort, Grouping
from ...core.design import Design
from ...dataset.dataset import Dataset, Exclusion, Flow, Notice
from ...dataset.predictions import Predictions
from ...dataset.score_grid import ScoreGrid
from ...errors import AmbiguousInputError, InputError
from ...selection import NO_COLUMN, Selection
from .. import groups, notices, patients, vocabulary
from ..cells import labels
from ..cells.bounds import find_missing_codes
from ..cells.identifiers import encode_identifiers
from ..outcomes import EXCLUDED, NEITHER_CLASS, NO_OUTCOME
from ..preparation import build_no_score_error
from ..readers.typed import read_arrow
from ..scores import infer_scale, is_listed
from ..source import Progress
from ..table import Table
from ..text import format_count, quote_text
from ..weights import ReviewSample
from . import expressions
from .expressions import ScoreRule
from .flooring import build_grid_notice
from .frame import EngineFrame, build_refusal
from .reduction import (
    CONFLICT,
    KEPT,
    SCORE_REASONS,
    PatientTotals,
    Reduction,
    count_patients,
    read_identifier,
)
from .selection import complete_selection, list_identifier_candidates, read_row_sizes


def prepare_counts(
    frame: EngineFrame, selection: Selection, thresholds: Sequence[float], progress: Progress
) -> Dataset:
    """Reduce `frame` to counts in its engine. These are exact at each of `thresholds`."""
    progress(0.1, f"Checking columns in {frame.engine}")
    return _Preparer(frame, selection).build_dataset(thresholds, progress)


def check_recalibration(dataset: Dataset) -> None:
    """Raise `InputError` if the counts cannot support the selection's recalibration."""
    selection = dataset.selection
    if not (selection.recalibrate or selection.recalibrations):
        return
    subset = selection.filters, selection.conditions
    if any(model.grid for model in dataset.models.values()):
        cause = "its scores were rounded to a grid, which would bias the new risks"
    elif not selection.recalibrate and any(
        mapping.digest == dataset.digest and (mapping.filters, mapping.conditions) != subset
        for mapping in selection.recalibrations
    ):
        cause = "counts do not tell which rows the saved mapping was fitted on"
    else:
        return
    raise build_refusal("Recalibration", cause)


class _Preparer:
    def __init__(self, frame: EngineFrame, requested: Selection) -> None:
        self.frame, self.requested = frame, requested
        self.selection, self.outcome, self.table, self.notices = complete_selection(
            frame, requested
        )
        selection, table = self.selection, self.table
        self.filter_tests = expressions.build_filter_tests(table, selection)
        # Each column's key in the engine's queries. The key of a site or a fold is its role.
        self.group_keys = {name: f"group{i}" for i, name in enumerate(selection.groups or ())}
        self.label_keys = {
            role: name for role in ("site", "fold") if (name := getattr(selection, role))
        }
        self.split_keys = {
            name: f"split{i}"
            for i, name in enumerate(filter(vocabulary.is_split, table.columns))
            if table.get_column(name).categories
        }
        self.reduction = self._plan_reduction()

    def _plan_reduction(self) -> Reduction:
        selection, table, outcome = self.selection, self.table, self.outcome
        scores = {
            f"score{i}": expressions.build_score_rule(table, name, outcome, selection)
            for i, name in enumerate(selection.scores or ())
        }
        rules = {
            key: expressions.build_group_rule(table, name, selection)
            for name, key in self.group_keys.items()
        }
        for key, name in self.label_keys.items():
            rules[key] = expressions.build_group_rule(table, name, selection, is_label=True)
        reason = nw.lit(KEPT)
        for index, (is_excluded, _) in reversed(list(enumerate(self.filter_tests))):
            reason = nw.when(is_excluded).then(index).otherwise(reason)
        label = table.get_summary(selection.label or "")
        states = outcome.encode_states(label.column)
        rows = self.frame.rows.with_columns(
            size=read_row_sizes(table, selection),
            reason=reason,
            state=expressions.build_lookup(label, states),
            **{key: rule.expression for key, rule in scores.items()},
            **{key: rule.codes for key, rule in rules.items()},
            **{key: nw.col(self.frame.aliases[name]) for name, key in self.split_keys.items()},
        )
        rows = rows.filter(nw.col("size") > 0) if selection.count else rows
        rows, totals = self._find_patients(rows)
        return Reduction(
            frame=self.frame,
            selection=self.selection,
            source=rows.drop(list(self.frame.aliases.values())),
            scores=scores,
            groups=rules,
            patients=totals,
            has_blank_outcomes=bool(np.any(states == labels.MISSING)),
        )

    def _find_patients(self, rows: nw.LazyFrame) -> tuple[nw.LazyFrame, PatientTotals | None]:
        """Add the column `patient`. Whether a possible identifier repeats is asked of all rows."""
        selection, is_declined = self.selection, self.requested.id == NO_COLUMN
        names = (
            [selection.id]
            if selection.id
            else list_identifier_candidates(self.frame.sample, selection)
        )
        for name in names:
            identified = rows.with_columns(patient=read_identifier(self.frame, name))
            checked = identified.filter(nw.col("reason") == KEPT) if is_declined else identified
            totals = count_patients(self.frame, checked)
            if is_declined and totals.has_repeats:
                self.notices.append(notices.build_repeats_warning(name))
                break
            if selection.id or totals.has_repeats:
                self.selection = replace(selection, id=name)
                return identified, totals
        return rows, None

    def build_dataset(self, thresholds: Sequence[float], progress: Progress) -> Dataset:
        progress(0.4, f"Accounting for rows in {self.frame.engine}")
        statuses = self.reduction.count_statuses(list(self.split_keys.values()))
        flows, is_kept = self._account_for_rows(statuses)
        counts, grids = self.reduction.reduce_to_counts(thresholds, progress)
        self._check_sampling(counts)
        counts = counts.filter(counts["state"].to_numpy() >= 0)
        cohort, index = self._build_cohort(counts)
        selection, table = self.selection, self.table
        self.notices += notices.check_outcome(cohort, selection, self.outcome)

        models = []
        for key, rule in self.reduction.scores.items():
            values = counts[key].to_numpy()[index].astype(rule.dtype)
            if not np.isfinite(values).any():
                if self.requested.scores is not None:
                    raise build_no_score_error(rule.name)
                self.notices.append(notices.build_unscored_notice(rule.name))
                continue
            models.append(
                (rule.name, model := self._build_model(rule, values, cohort, grids.get(key)))
            )
            if not self.reduction.is_rolled_up and model.cohort.size != flows[rule.name].rows_used:
                raise InputError(
                    "The table changed between two queries. Store the result of any random or "
                    "changing query, and analyse that."
                )
            if selection.id:
                flows[rule.name] = replace(flows[rule.name], patients_used=model.cohort.people)
        if not models:
            raise build_no_score_error((selection.scores or ("",))[0])

        self.selection = selection = replace(selection, scores=tuple(dict(models)))
        sample = self.frame.sample
        self.notices += notices.build_direction_notices(sample, selection, self.outcome, models)
        self.notices += self._check_kept_rows(statuses.filter(is_kept), cohort)
        self.notices += notices.build_column_notices(sample, selection)
        for name in dict.fromkeys([*self.group_keys, *(c.column for c in selection.conditions)]):
            if codes := find_missing_codes(table.get_column(name), selection.missing_values):
                self.notices.append(expressions.build_code_notice(name, codes))
        fact = (
            f"The rows were counted in {self.frame.engine}. The data's hash is that of its row "
            "count and column checksums."
        )
        progress(1.0, "Ready")
        return Dataset(
            name=self.frame.name,
            digest=self.frame.digest,
            engine=self.frame.engine,
            selection=selection,
            cohort=cohort,
            models=dict(models),
            flows={name: flows[name] for name, _ in models},
            notices=(notices.build_notice("read", fact, warning=False), *self.notices),
        )

    def _account_for_rows(self, statuses: pa.Table) -> tuple[dict[str, Flow], Array]:
        """Return each model's flow, and a mask of the `statuses` with an outcome in the filter."""
        sizes, reasons, states = (statuses[key].to_numpy() for key in ("size", "reason", "state"))

        def list_exclusions(masks: dict[str, Array]) -> list[Exclusion]:
            return [
                Exclusion(reason=reason, count=int(sizes[mask].sum()), row_numbers=np.empty(0, int))
                for reason, mask in masks.items()
                if mask.any()
            ]

        label, in_filter = self.selection.label or "", reasons == KEPT
        masks = {reason: reasons == i for i, (_, reason) in enumerate(self.filter_tests)}
        masks[NO_OUTCOME] = in_filter & (states == labels.MISSING)
        masks[NEITHER_CLASS] = in_filter & (states == EXCLUDED)
        if not (is_kept := in_filter & (states >= 0)).any():
            raise InputError(
                f"No row inside the filter has an outcome in {quote_text(label)}. Widen it."
            )
        if np.any(statuses["is_filled"].to_numpy() & in_filter):
            self.notices.append(notices.build_filled_notice(label))
        if masks[NEITHER_CLASS].any():
            self.notices.append(notices.build_excluded_notice(label, self.outcome))
        totals, flows = self.reduction.patients, {}
        for key, rule in self.reduction.scores.items():
            codes = statuses[key].to_numpy()
            own = {reason: is_kept & (codes == code) for code, reason in SCORE_REASONS.items()}
            if own["Unreadable score"].any() and not self.selection.skip_unreadable:
                raise expressions.build_unreadable_error(self.table, rule)
            flows[rule.name] = Flow(
                rows_read=int(sizes.sum()),
                exclusions=tuple(list_exclusions(masks | own)),
                rows_used=int(sizes[is_kept & (codes == 0)].sum()),
                patients_read=totals.known_count + totals.unknown_count if totals else None,
            )
        return flows, is_kept

    def _check_sampling(self, counts: pa.Table) -> None:
        """Ask, as for rows in memory, if there is a weight or if outcomes depend on the score."""
        selection = replace(self.selection, unit="row", derivations={}, logits=())
        sample, states = self.frame.sample, counts["state"].to_numpy()
        sample_states = self.outcome.encode_states(sample.get_column(selection.label or ""))
        checks = [
            ReviewSample(sample, selection, self.outcome, sample_states, sample_states >= 0, None)
        ]
        label = self.table.get_column(selection.label or "")
        label_states = self.outcome.encode_states(label)
        if np.any(states < 0):
            # The first spelling of each state stands for all of them.
            spellings = {s: int(np.argmax(label_states == s)) for s in np.unique(states)}
            cells = {label.name: label.cells.take([spellings[s] for s in states.tolist()])}
            cells |= {rule.name: counts[key] for key, rule in self.reduction.scores.items()}
            table = Table(read_arrow(pa.table(cells)), name=self.frame.name, digest="")
            in_filter, sizes = np.ones(len(states), bool), counts["size"].to_numpy()
            checks.append(ReviewSample(table, selection, self.outcome, states, in_filter, sizes))
        try:
            self.notices += (notice for check in checks for notice in check.resolve_weights()[1])
        except AmbiguousInputError as error:
            question = f"{error.question} To correct them, load the rows into memory."
            raise AmbiguousInputError(question, error.readings[-1:]) from None

    def _build_cohort(self, counts: pa.Table) -> tuple[Cohort, Array]:
        """Return the cohort, and the row of `counts` for each of its entries."""
        sizes, index, clusters = counts["size"].to_numpy(), np.arange(len(counts)), None
        groupings = {key: self._read_grouping(counts, key) for key in self.reduction.groups}
        if self.reduction.is_rolled_up:
            if mixed_count := int(sizes[counts["is_mixed"].to_numpy()].sum()):
                rolled = patients.RolledUp(Cohort(labels=index[:0]), index[:0], mixed_count, {}, 0)
                self.notices += notices.check_roll_up(rolled, self.selection)
        elif self.reduction.is_clustered:
            identities = encode_identifiers(counts["patient"])
            index, sizes = patients.split_unknown(index, identities, sizes)
            clusters = patients.assign_patient_codes(identities[index])
        kept = {key: grouping.take(index) for key, grouping in groupings.items() if grouping}
        attributes = {
            name: groups.drop_empty_groups(kept[key])
            for name, key in self.group_keys.items()
            if key in kept
        }
        site = self.selection.site if "site" in kept else NO_COLUMN
        self.selection = replace(self.selection, groups=tuple(attributes), site=site)
        cohort = Cohort(
            labels=counts["state"].to_numpy()[index] == labels.POSITIVE,
            design=Design(counts=sizes, clusters=clusters),
            groups=attributes,
            sites=kept.get("site"),
            folds=kept.get("fold"),
        )
        return cohort.drop_unique_patients(), index

    def _read_grouping(self, counts: pa.Table, key: str) -> Grouping | None:
        """Return the grouping in the column `key`, or None if patients have several values."""
        codes = counts[key].to_numpy().astype(np.int16)
        if not (conflict_count := int(counts["size"].to_numpy()[codes == CONFLICT].sum())):
            return Grouping(codes, self.reduction.groups[key].names)
        name = self.label_keys.get(key) or next(n for n, k in self.group_keys.items() if k == key)
        cause = f"differs between the rows of {format_count(conflict_count, 'patient')}"
        if key != "fold" and (self.requested.site if key == "site" else self.requested.groups):
            raise build_refusal(
                quote_text(name),
                f"it {cause}, and rows have no order that could tell which value is first",
                "Give each patient one value in the engine, or leave the column out.",
            )
        fact = f"{quote_text(name)} differs between the rows of some patients, so it was not used."
        self.notices.append(notices.build_notice("conflicts", fact))
        return None

    def _build_model(
        self, rule: ScoreRule, values: Array, cohort: Cohort, grid: ScoreGrid | None
    ) -> Predictions:
        scored = None if np.isfinite(values).all() else np.flatnonzero(np.isfinite(values))
        if scored is not None:
            values, cohort = values[scored], cohort.take(scored).drop_unique_patients()
        is_percent = is_listed(rule.name, self.selection.percentages)
        # Flooring could move a score that is just above 1 into the range of probabilities.
        is_unbounded = grid is not None and rule.finite_range[1] > 1 >= values.max()
        extremes = np.array(rule.finite_range) if is_unbounded else values
        scale = infer_scale(rule.name, rule.summary, extremes, is_percent)
        model = Predictions(
            name=rule.name,
            cohort=cohort,
            scores=values,
            scale="other" if scale == "binary" and np.any(values % 1) else scale,
            lower_is_positive=rule.is_reversed,
            scored=scored,
            grid=grid,
            definition=rule.summary.definition,
        )
        self.notices += (replace(notice, model=rule.name) for notice in rule.summary.notices)
        is_only_model = len(self.reduction.scores) == 1
        self.notices += notices.check_model(model, rule.name, rule.summary, is_only_model)
        if grid:
            self.notices.append(build_grid_notice(model))
        return model

    def _check_kept_rows(self, statuses: pa.Table, cohort: Cohort) -> Iterator[Notice]:
        sizes = statuses["size"].to_numpy()
        if self.selection.id:
            yield from notices.check_unknown_count(
                int(sizes[statuses["is_unknown"].to_numpy()].sum())
            )
            rows = Cohort(labels=sizes > 0, design=Design(counts=sizes))
            yield from notices.check_patients(self.table, self.selection, rows, cohort.people)
        if self.split_keys:
            cells = pa.table({name: statuses[key] for name, key in self.split_keys.items()})
            splits = Table(read_arrow(cells), name=self.frame.name, digest="")
            yield from notices.check_split(splits, sizes > 0)
