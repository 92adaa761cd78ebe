"""Relate a threshold to the loaded rows: did any of them influence it?"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ...analyses.threshold_selection.locking import Overlap
from ...dataset.analysis import Analysis
from ...dataset.dataset import Dataset
from ...dataset.locking import compute_fingerprint
from ...errors import InputError
from ...io.preparation import prepare
from ...settings import Independence, SampleReference, Settings, Threshold, Trial
from .overlap import Sample, measure_overlap


def reference_sample(dataset: Dataset, model: str) -> SampleReference:
    fingerprint = compute_fingerprint(dataset.models[model])
    selection = dataset.outcomes.get(dataset.selection.outcome or "", dataset).selection
    return SampleReference(fingerprint=fingerprint, digest=dataset.digest, selection=selection)


def carry_thresholds(settings: Settings, previous: Sample | None, current: Sample) -> Settings:
    """Return `settings` with each threshold's provenance updated for a change of sample."""
    table, dataset = current
    if previous and (dataset.outcomes or previous[1].outcomes):
        earlier_table, earlier = previous[0], previous[1].split_outcomes()

        def carry_outcome(part: Analysis) -> Analysis:
            before = (earlier_table, earlier[part.outcome]) if part.outcome in earlier else None
            carried = carry_thresholds(part.settings, before, (table, part.dataset))
            return replace(part, settings=carried)

        return Analysis(dataset, settings).map_outcomes(carry_outcome).settings
    for model, threshold in settings.thresholds.items():
        if model not in current[1].models or threshold.origin == "start":
            continue
        if threshold.source is None:
            if previous is None or model not in previous[1].models:
                continue
            threshold = replace(threshold, source=reference_sample(previous[1], model))
        known_samples = [current, *filter(None, [previous])]
        updated = _update_provenance(threshold, current, model, known_samples)
        settings = settings.with_threshold(model, updated)
    return settings


def _update_provenance(
    threshold: Threshold, current: Sample, model: str, known_samples: Sequence[Sample]
) -> Threshold:
    assert threshold.source is not None
    reference = reference_sample(current[1], model)
    if reference.fingerprint == threshold.source.fingerprint:
        return replace(threshold, source=reference, independence="same")
    independence = compare_samples(threshold.source, current, model, known_samples)
    if threshold.origin == "advance" and independence != "same":
        # The user's statement was about other rows, and nothing else is known of its source.
        threshold = replace(threshold, origin="manual", source=SampleReference())
        independence = "unchecked"
    if independence in ("separate", "unchecked"):
        trials = [trial for trial in threshold.trials if trial.value != threshold.value]
        after_trials = compare_trials(trials, current, model, known_samples)
        independence = independence if after_trials == "separate" else after_trials
        # Viewing results on other rows is a test, whichever page shows them.
        threshold = threshold.with_trial(reference)
    return replace(threshold, independence=independence)


def compare_trials(
    trials: Sequence[Trial], sample: Sample, model: str, known_samples: Sequence[Sample]
) -> Independence:
    """Return "tuned" if `sample` overlaps any of `trials`, else "unchecked" or "separate"."""
    outcomes = {compare_samples(trial.sample, sample, model, known_samples) for trial in trials}
    if outcomes & {"same", "partial"}:
        return "tuned"
    return "unchecked" if "unchecked" in outcomes else "separate"


def compare_samples(
    reference: SampleReference, sample: Sample, model: str, known_samples: Sequence[Sample]
) -> Independence:
    """Return whether all ("same"), some ("partial") or none of `sample` is in `reference`.

    The result is "unchecked" unless the table of `reference` is that of one of `known_samples`.
    """
    if reference.fingerprint == compute_fingerprint(sample[1].models[model]):
        return "same"
    predictions = sample[1].models[model]
    if predictions.out_of_fold and predictions.recalibration and predictions.recalibration.knots:
        # These rows placed the isotonic steps, and so every threshold between them.
        return "partial"
    if (earlier := _restore_sample(reference, known_samples)) is None:
        return "unchecked"
    earlier_model = model if model in earlier[1].models else next(iter(earlier[1].models))
    return classify_overlap(measure_overlap(earlier, sample, (earlier_model, model)))


def classify_overlap(overlap: Overlap) -> Independence:
    if overlap.is_found:
        return "same" if overlap.shared_count == overlap.total_count else "partial"
    # Without identifiers, a new row in another file may still be an earlier patient's.
    return "unchecked" if overlap.basis == "values" else "separate"


def _restore_sample(reference: SampleReference, known_samples: Sequence[Sample]) -> Sample | None:
    if (selection := reference.selection) is None:
        return None
    for table, dataset in known_samples:
        if (table.digest, table.sheet) != (reference.digest, selection.sheet):
            continue
        if dataset.selection == selection:
            return table, dataset
        with suppress(InputError):
            return table, prepare(table, selection)
    return None
