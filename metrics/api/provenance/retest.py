"""Prepare test data in the same way as the analysis's own, and test the threshold on it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...analyses.threshold_selection.locking import Retest, compute_retest
from ...dataset.analysis import Analysis
from ...dataset.dataset import Dataset, Notice
from ...dataset.normalization import normalize_value
from ...dataset.recalibration.model import build_recalibrated_model
from ...errors import InputError
from ...io import vocabulary
from ...io.cells import labels
from ...io.filters import build_filter_masks, describe_filters, merge_filters, parse_filters
from ...io.preparation import prepare
from ...io.readers.dispatch import read_table
from ...io.recalibration import copy_warnings
from ...io.table import Table
from ...io.text import format_list, quote_text
from ...io.weights import carry_sampling
from ...selection import Selection
from .independence import classify_overlap, compare_samples, compare_trials, reference_sample
from .overlap import Sample, measure_overlap

# Among the test's filters, this word removes those of the analysis.
ALL_ROWS = "all"
READER_OPTIONS = ("sheet", "header_row", "encoding")


def read_test_table(source: Any, selection: Selection, **options: Any) -> Table:
    """Read `source` with the header row, encoding and sheet of `selection`, or of `options`."""
    options = {"header_row": selection.header_row, "encoding": selection.encoding, **options}
    table = read_table(source, **options)
    if "sheet" not in options and selection.sheet in set(table.sheets) - {table.sheet}:
        return read_table(source, sheet=selection.sheet, **options)
    return table


def prepare_test_data(
    analysis: Analysis,
    table: Table,
    test_table: Table,
    filters: Any = None,
    changes: Mapping[str, Any] | None = None,
) -> Dataset:
    """Prepare `test_table` with the selection that `analysis` applies to `table`.

    `filters` replace those on the same columns, and `changes` replace fields of the selection.
    """
    analysis = analysis.get_outcome_analyses()[analysis.outcome]
    model = analysis.model_scores
    if model.source and model.recalibration:
        original = analysis.select_model(model.source.name)
        dataset = prepare_test_data(original, table, test_table, filters, changes)
        name = original.model if original.model in dataset.models else next(iter(dataset.models))
        mapped = build_recalibrated_model(dataset.models[name], model.recalibration)
        return replace(
            dataset,
            selection=replace(
                dataset.selection, recalibrations=(replace(model.recalibration, model=name),)
            ),
            models={name: dataset.models[name], model.name: replace(mapped, name=model.name)},
            flows={name: dataset.flows[name], model.name: dataset.flows[name]},
            notices=copy_warnings(dataset.notices, name, model.name),
        )
    selection, changes = replace(analysis.dataset.selection, recalibrations=()), changes or {}
    items = list(filters) if isinstance(filters, list | tuple) else [filters]
    if ALL_ROWS in items:
        selection = replace(selection, filters={}, conditions=())
    own_filters, conditions = parse_filters([i for i in items if i != ALL_ROWS], test_table)
    merged = merge_filters(selection, {"filters": own_filters, "conditions": conditions})
    selection = replace(selection, **merged)
    if test_table is table:
        dataset = prepare(table, replace(selection, **changes))
        dataset.require_outcomes()
        return dataset

    inherited = selection.filters.keys() - own_filters.keys()
    selection, notices = _match_filters(selection, table, test_table, inherited=inherited)
    selection = match_columns(analysis, selection, table, test_table, changes)
    selection = carry_sampling(selection, analysis.dataset.selection, test_table, changes)
    dataset = prepare(test_table, selection)
    dataset.require_outcomes()
    label = dataset.selection.label or ""
    if not (selection.label or label == dataset.selection.event_time) and table.has_column(label):
        raise InputError(
            f"{quote_text(test_table.name)} has no column {quote_text(analysis.outcome)}, and "
            f"{quote_text(label)} is another column of the original data. Choose the outcome."
        )
    if "positive" not in changes:
        _check_outcome_coding((table, analysis.dataset), (test_table, dataset))
    if analysis.model not in dataset.models and "scores" not in changes:
        score, *other_scores = dataset.models
        if other_scores or score in analysis.dataset.models:
            raise InputError(
                f"{quote_text(test_table.name)} has no column {quote_text(analysis.model)}. "
                f"Choose that model's score column from {format_list(test_table.columns, 30)}."
            )
        text = f"Read {quote_text(score)} as the scores of {quote_text(analysis.model)}."
        notices.append(Notice(kind="retest", text=text, warning=False))
    return replace(dataset, notices=(*notices, *dataset.notices))


def match_columns(
    analysis: Analysis,
    selection: Selection,
    table: Table,
    test_table: Table,
    changes: Mapping[str, Any],
) -> Selection:
    """Return `selection` for `test_table`. A role whose column it lacks is left to inference."""
    predictions = analysis.predictions

    # In long form, one column holds the scores of every model.
    score_column = (selection.scores or ())[0] if selection.model_column else analysis.model

    def keep_if_present(name: str | None) -> str | None:
        if name is None or test_table.has_column(name):
            return name
        # A declined role stays declined only if there is no new column to fill it.
        return name if table.columns == test_table.columns else None

    label = changes.get("label") or keep_if_present(selection.label)
    score = keep_if_present(score_column)
    is_event = selection.label == selection.event_time
    has_known_values = (
        label is not None
        and not is_event
        and _list_outcomes(test_table, label).keys()
        <= (_list_outcomes(table, selection.label or "").keys())
    )
    if not has_known_values or "positive" in changes:
        score_class = changes.get("score_class")
        selection = replace(
            selection, other_positives=(), negatives=None, derivations={}, score_class=score_class
        )
    matched = replace(
        selection,
        sheet=None,
        header_row=None,
        encoding=None,
        join_on=None,
        join_by_order=False,
        label=label,
        positive=selection.positive if label else None,
        missing_values=selection.missing_values or None,
        model_column=keep_if_present(selection.model_column),
        scores=(score,) if score else None,
        groups=tuple(filter(keep_if_present, selection.groups or ())),
        unconfirmed_groups=tuple(filter(keep_if_present, selection.unconfirmed_groups)),
        site=keep_if_present(selection.site),
        fold=keep_if_present(selection.fold),
        id=keep_if_present(selection.id),
        count=keep_if_present(selection.count),
        weight=keep_if_present(selection.weight),
        review_strata=keep_if_present(selection.review_strata),
        time=keep_if_present(selection.time),
        event_time=keep_if_present(selection.event_time),
        lower_is_positive=predictions.lower_is_positive,
        percentages=predictions.scale == "percent",
        logits=selection.logits is True or score_column in (selection.logits or ()),
        bands={name: edges for name, edges in selection.bands.items() if keep_if_present(name)},
    )
    return replace(matched, **changes)


def _list_outcomes(table: Table, label: str) -> dict[str, str]:
    return labels.get_known_classes(table.get_column(label), None)


def _check_outcome_coding(original: Sample, test: Sample) -> None:
    """Raise if the test has new outcome values: 1 is positive in 0/1, but may not be in 1/2."""
    selections = (data.selection for _, data in (original, test))
    if any(each.label == each.event_time or each.label_delimiter for each in selections):
        return
    before, after = (
        _list_outcomes(table, dataset.selection.label or "") for table, dataset in (original, test)
    )
    if after.keys() <= before.keys() or (labels.is_yes_no(before) and labels.is_yes_no(after)):
        return
    raise InputError(
        f"The outcome is coded differently in {quote_text(test[0].name)}: "
        f"{format_list(after.values(), 20)}, against {format_list(before.values(), 20)}. "
        "Choose its positive value."
    )


def _match_filters(
    selection: Selection, table: Table, test_table: Table, inherited: set[str]
) -> tuple[Selection, list[Notice]]:
    """Keep each filter, unless it only tells the two files apart."""
    filters, notices = dict(selection.filters), []
    for name, description in describe_filters(selection).items():
        if not test_table.has_column(name):
            if name not in filters or not vocabulary.is_split(name):
                raise InputError(
                    f"The analysis keeps rows where {description}, but "
                    f"{quote_text(test_table.name)} has no column {quote_text(name)}. Add it, or "
                    "give the test its own filter."
                )
        elif name not in inherited:
            continue
        elif values := _find_present_values(selection, test_table, name):
            filters[name] = values
            continue
        elif not (vocabulary.is_split(name) or _has_same_coding(table, test_table, name)):
            # `prepare` reports the missing value, and lists those that exist.
            continue
        del filters[name]
        text = f"No row of the test file matches “{description}”, so that filter is not applied."
        notices.append(Notice(kind="retest", text=text, warning=not vocabulary.is_split(name)))
    return replace(selection, filters=filters), notices


def _find_present_values(selection: Selection, table: Table, name: str) -> tuple[str, ...]:
    values = []
    for value in selection.filters[name]:
        with suppress(InputError):
            build_filter_masks(table, replace(selection, filters={name: (value,)}, conditions=()))
            values.append(value)
    return tuple(values)


def _has_same_coding(table: Table, test_table: Table, name: str) -> bool:
    known, tested = (
        set(map(normalize_value, source.count_levels(name) or ())) for source in (table, test_table)
    )
    return bool(tested) and tested <= known


def run_test(
    analysis: Analysis, table: Table, test: Sample, original: Dataset | None = None
) -> Retest:
    """Apply the threshold to `test`, and check whether its rows influenced the threshold.

    `original` is the part of the analysis's data to compare with, when `test` is the other part.
    """
    threshold, own = analysis.threshold, (table, analysis.dataset)
    dataset = original or analysis.dataset
    result = compute_retest(dataset, analysis.model, test[1], threshold, analysis.criteria)
    model = result.new.model
    overlap = measure_overlap((table, original or analysis.dataset), test, (analysis.model, model))
    independence = classify_overlap(overlap)
    own_reference = reference_sample(analysis.dataset, analysis.model)
    source = threshold.source or own_reference
    if threshold.origin != "advance" and (original is not None or source != own_reference):
        independence = compare_samples(source, test, model, [own, test])
    changed_trials = [
        trial
        for trial in threshold.trials
        if trial.value != threshold.value or trial.criteria not in (None, threshold.criteria)
    ]
    return replace(
        result,
        overlap=overlap,
        shared_identifiers=overlap.shared_count * (overlap.basis in ("patients", "identifiers")),
        independence=independence,
        earlier_tests=compare_trials(changed_trials, test, model, [own, test]),
        sample=reference_sample(test[1], model),
    )
