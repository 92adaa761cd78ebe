"""Loads a dataset, and reduces it to plain values for comparison."""

from metrics.io import prepare, read_table
from metrics.settings import Selection


def load_dataset(source, *, name=None, **selection):
    """Return the `Dataset` of text, bytes, a path or a frame. Keywords go to `Selection`."""
    source = source.encode() if isinstance(source, str) else source
    return prepare(read_table(source, name=name), Selection(**selection))


def summarize_dataset(dataset):
    """Return the first model's labels, scores and groups as lists."""
    model = next(iter(dataset.models.values()))
    groups = {
        name.lower(): [group.names[code] for code in group.codes]
        for name, group in model.cohort.groups.items()
    }
    return {"label": model.cohort.labels.tolist(), "score": model.scores.tolist(), **groups}


def count_cells(model, threshold):
    """Return (tp, fp, tn, fn), counted row by row."""
    cells = dict.fromkeys([(True, True), (False, True), (False, False), (True, False)], 0)
    weights = model.cohort.design.counts
    pairs = zip(model.cohort.labels.tolist(), model.mark_flagged(threshold).tolist(), strict=True)
    for i, pair in enumerate(pairs):
        cells[pair] += 1 if weights is None else int(weights[i])
    return tuple(cells.values())


def get_notice_text(dataset, kind):
    """Return the notices of `kind`, joined with spaces."""
    return " ".join(notice.text for notice in dataset.notices if notice.kind == kind)
