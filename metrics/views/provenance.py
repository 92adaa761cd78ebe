"""What every output says about where a threshold came from."""

from ..dataset.locking import Provenance

_OPTIMISM = "so the figures may look better than they will be on new data."
# A label and a sentence for each status. They hold no value from the data, so exports use them.
_DESCRIPTIONS = {
    "built_in": ("Yes or no", "The model answers yes or no, so there is no threshold to choose."),
    "start": (
        "Starting value",
        "No threshold has been chosen yet. The figures are for a starting value.",
    ),
    "advance": (
        "Stated as fixed in advance",
        "The author states that the threshold was fixed before this data was seen. "
        "Threshold Lab cannot check that.",
    ),
    "same": ("Chosen on this data", f"The threshold was {{method}} this data, {_OPTIMISM}"),
    "partial": (
        "Chosen partly on this data",
        f"The threshold was {{method}} data that shares rows or patients with this, {_OPTIMISM}",
    ),
    "tuned": (
        "Changed after a test",
        f"The threshold was changed after a test on some or all of these rows, {_OPTIMISM}",
    ),
    "unchecked": (
        "Overlap not checked",
        "The threshold was set earlier and is applied here unchanged. Whether any of these people "
        "played a part in choosing it was not checked. If they did, the figures may look better "
        "than they will be on new data.",
    ),
    "separate": (
        "Chosen on other data",
        "The threshold was chosen on other rows and is applied here unchanged. "
        "The two sets were compared, and share no {unit}.",
    ),
}


def get_provenance_label(provenance: Provenance) -> str:
    return _DESCRIPTIONS[provenance.status][0]


def describe_provenance(provenance: Provenance) -> str:
    """Return one or two sentences on what the threshold's origin means for the figures."""
    searched, by_hand = "found for a goal by searching", "chosen by hand while looking at"
    method = searched if provenance.is_from_goal else by_hand
    unit = "patient identifier" if provenance.has_identifier else "row"
    return _DESCRIPTIONS[provenance.status][1].format(method=method, unit=unit)


def get_origin_label(provenance: Provenance) -> str:
    """Return the label, or for a threshold chosen on the loaded rows, how it was chosen."""
    if provenance.status != "same":
        return get_provenance_label(provenance)
    return "Chosen by a goal" if provenance.is_from_goal else "Chosen by hand"
