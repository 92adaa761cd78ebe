"""Sentences on what an export protects and withholds."""

from collections.abc import Sequence

from ...disclosure import MIN_CELL_SIZE, ExportData, Omissions
from ...disclosure.subgroups import ExportAttribute
from .group_text import format_names

UNPROTECTED = (
    "This was made with full detail, for public or de-identified data. Nothing is withheld: it may "
    "reveal individual scores and small groups."
)
COUNTS_HEADING = "Some counts are withheld"
_COUNTS_WITHHELD = {
    "few_people": (
        f"Every figure for {{}} is withheld, since it scored fewer than {MIN_CELL_SIZE} people."
    ),
    "few_on_one_side": (
        "The counts and rates of {} at the threshold are withheld, since fewer than "
        f"{MIN_CELL_SIZE} people lie on one side of it."
    ),
    "band_edge": (
        "The counts and rates of {} at the threshold are withheld: fewer than "
        f"{MIN_CELL_SIZE} people lie between it and the edge of a review band, and the weights "
        "would give their outcomes. Move the threshold to that edge, or further from it."
    ),
    "weighted_sums": (
        "The counts and rates of {} at the threshold are withheld: they are sums of weights, which "
        f"would give the outcomes of fewer than {MIN_CELL_SIZE} people on one side of it."
    ),
    "rare_weights": (
        f"Every figure for {{}} is withheld: fewer than {MIN_CELL_SIZE} people share one of the "
        "sampling weights, and in a sample of this size the sums would give their outcomes. Merge "
        "small strata or similar weights."
    ),
    "differencing": (
        "The counts and rates of {} at the threshold are withheld: set against another model's, "
        "they would give a few people's outcomes."
    ),
}


def describe_protection(data: ExportData) -> str:
    """Return the rules that this export followed, and what they withheld."""
    if not data.is_protected:
        return UNPROTECTED
    sentences = ["This holds no row or identifier, and no score other than the thresholds stated."]
    if len(data.grid.stops) > 1:
        sentences.append(
            f"At least {MIN_CELL_SIZE} people lie between any two thresholds, so curves are "
            "coarser than in the app."
        )
    sentences += describe_omissions(data.omissions).values()
    sentences += describe_withheld_groups(data.attributes)
    return " ".join(sentences)


def describe_withheld_counts(data: ExportData) -> str:
    """Return why the counts of the model in view are withheld."""
    return _COUNTS_WITHHELD[_get_reasons(data.omissions)[data.model]].format(data.model)


def _get_reasons(omissions: Omissions) -> dict[str, str]:
    return {**omissions.counts, **dict.fromkeys(omissions.rare_weights, "rare_weights")}


def describe_omissions(omissions: Omissions) -> dict[str, str]:
    """Return each omission by heading."""
    sentences = []
    for reason, template in _COUNTS_WITHHELD.items():
        if models := [name for name, cause in _get_reasons(omissions).items() if cause == reason]:
            sentences.append(template.format(format_names(models)))
    descriptions = {COUNTS_HEADING: " ".join(sentences)}
    if names := omissions.aligned_models:
        descriptions["A few people are left out"] = (
            f"The figures for {format_names(names)} leave out a few people whom another model did "
            "not score, since the two models' totals would give their outcomes. They can differ "
            "slightly from the app's."
        )
    if names := omissions.unconfirmed_groups:
        descriptions["Guessed groups are left out"] = (
            f"Groups by {format_names(names)} are left out: they were guessed from their values "
            "alone, and could identify people. To include them, confirm them on the Report page or "
            "name them with --group or --site."
        )
    return {heading: text for heading, text in descriptions.items() if text}


def describe_withheld_groups(attributes: Sequence[ExportAttribute]) -> list[str]:
    """Return one sentence on the attributes that have withheld figures, if there are any."""
    names = [a.name for a in attributes if a.has_unnamed or a.parts["errors"].withheld]
    sentence = f"Some figures by {format_names(names)} are withheld, to protect small counts."
    return [sentence] if names else []
