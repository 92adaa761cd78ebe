"""Add a recalibrated model to a dataset for each mapping that its selection holds or requests."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..core.arrays import Array
from ..dataset.dataset import Dataset, Notice
from ..dataset.locking import compute_fingerprint
from ..dataset.predictions import Predictions
from ..dataset.recalibration.cross_validation import cross_validate, predict_out_of_fold
from ..dataset.recalibration.model import build_recalibrated_model
from ..dataset.risk_mapping import get_recalibrated_name
from ..errors import InputError, Message
from ..selection import Recalibration, Selection
from .patients import assign_patient_codes
from .table import Table
from .text import find_name, quote_text

type Preparer = Callable[[Selection], Dataset]


def add_recalibrated_models(table: Table, dataset: Dataset, prepare: Preparer) -> Dataset:
    """Return `dataset` with a recalibrated model after each model that has a mapping.

    A fitted mapping is applied unchanged to other rows and other tables. It is fitted again only
    if its own table is now read differently, as with another outcome or unit.
    """
    selection, notices = dataset.selection, dataset.notices
    own = (mapping for mapping in selection.recalibrations if _is_for_outcome(mapping, dataset))
    requests = {find_name(mapping.model, dataset.models): mapping for mapping in own}
    if selection.recalibrate:
        graded = [name for name, model in dataset.models.items() if model.scale != "binary"]
        request = Recalibration(method=selection.recalibrate)
        requests = dict.fromkeys(graded or dataset.models, request)
    models, mappings, failures = {}, [], {}
    flows, unlabelled = dict(dataset.flows), dict(dataset.unlabelled_included)
    for name, source in dataset.models.items():
        models[name] = source
        if name not in requests:
            continue
        try:
            model = _recalibrate_model(table, dataset, source, requests[name], prepare)
        except InputError as error:
            failures[name] = Message(t"{quote_text(name)} cannot be recalibrated. {error.message}")
            continue
        assert model.recalibration is not None
        models[model.name], flows[model.name] = model, flows[name]
        mappings.append(replace(model.recalibration, outcome=selection.outcome))
        if name in unlabelled:
            unlabelled[model.name] = build_recalibrated_model(unlabelled[name], model.recalibration)
        notices = copy_warnings(notices, name, model.name)
        if requests[name].fingerprint not in ("", model.recalibration.fingerprint):
            text = f"The data is read differently now, so {quote_text(model.name)} was refitted."
            notices += (Notice(kind="recalibration", text=text, warning=False),)
    for name, message in failures.items():
        # An earlier mapping that no longer applies must not keep the data from loading.
        if not (requests[name].fingerprint or (selection.recalibrate and mappings)):
            raise InputError(message)
        notices += (Notice(kind="recalibration", text=message, model=name),)
    return replace(
        dataset,
        selection=replace(selection, recalibrate=None, recalibrations=tuple(mappings)),
        models=models,
        flows=flows,
        unlabelled_included=unlabelled,
        notices=notices,
    )


def _is_for_outcome(mapping: Recalibration, dataset: Dataset) -> bool:
    """Return whether `mapping` predicts the outcome. Only a table with several names them."""
    selection = dataset.selection
    if mapping.outcome in (selection.outcome, selection.outcome or selection.label):
        return True
    return not selection.outcomes and (mapping.outcome is None or not dataset.has_outcomes)


def copy_warnings(notices: tuple[Notice, ...], source: str, model: str) -> tuple[Notice, ...]:
    """Return `notices`, with each warning about the model `source` repeated for `model`."""
    return *notices, *(replace(n, model=model) for n in notices if n.model == source and n.warning)


def _identify_sample(source: Predictions) -> str:
    """Return a key of everything that a fit depends on."""
    cohort = source.cohort
    prevalence = cohort.design.sum_values(cohort.labels) / cohort.total
    return f"{compute_fingerprint(source)} {source.scale} {prevalence:.6g}"


def _recalibrate_model(
    table: Table, dataset: Dataset, source: Predictions, mapping: Recalibration, prepare: Preparer
) -> Predictions:
    selection = dataset.selection
    if get_recalibrated_name(source.name) in dataset.models:
        name = quote_text(get_recalibrated_name(source.name))
        raise InputError(f"There is already a score column named {name}. Rename it.")
    if mapping.fingerprint and not dataset.has_outcomes:
        return build_recalibrated_model(source, mapping)
    dataset.require_outcomes()
    fitted_on = source if mapping.fingerprint == _identify_sample(source) else None
    if mapping.fingerprint and fitted_on is None:
        if mapping.digest != _identify_table(table):
            return build_recalibrated_model(source, mapping)
        with suppress(InputError):
            rows = replace(selection, filters=mapping.filters, conditions=mapping.conditions)
            earlier = prepare(rows).get_predictions(source.name)
            fitted_on = earlier if mapping.fingerprint == _identify_sample(earlier) else None

    validation = cross_validate(fitted_on or source, mapping.method)
    folds: Array | None = validation.folds
    if fitted_on is None:
        mapping = replace(validation.mapping, fingerprint=_identify_sample(source))
    if fitted_on in (None, source):
        mapping = replace(
            mapping,
            filters=selection.filters,
            conditions=selection.conditions,
            digest=_identify_table(table),
        )
    else:
        folds = _carry_folds(table, selection, fitted_on, source, validation.folds)
    out_of_fold = None if folds is None else predict_out_of_fold(validation, source.scores, folds)
    return build_recalibrated_model(source, mapping, out_of_fold)


def _identify_table(table: Table) -> str:
    return f"{table.digest} {table.sheet or ''}".strip()


def _carry_folds(
    table: Table, selection: Selection, fitted_on: Predictions, source: Predictions, folds: Array
) -> Array | None:
    """Return the fold that each entry of `source` had in the fit, or None if none was in it."""
    patients = np.arange(len(table))
    if selection.id:
        patients = assign_patient_codes(table.get_column(selection.id).identities)
    before, after = (
        patients[: len(model.cohort)] if model.cohort.rows is None else patients[model.cohort.rows]
        for model in (fitted_on, source)
    )
    entries = np.full(patients.max() + 1, -1)
    entries[before] = np.arange(len(before))
    is_seen, carried = entries[after] >= 0, folds[entries[after]]
    if not is_seen.any():
        return None
    if folds.ndim == 1:
        return np.where(is_seen, carried, -1)
    carried *= is_seen[:, np.newaxis]
    unseen_counts = source.cohort.design.get_row_counts(len(after)) - carried.sum(axis=1)
    return np.column_stack([carried, unseen_counts])
