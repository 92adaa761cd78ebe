"""Settings that a file states for itself, as a review list does."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..selection import Selection


@dataclass(frozen=True)
class Preset:
    weight: str
    fields: Mapping[str, Any]  # of `Selection`
    thresholds: Mapping[str, float]  # by model

    def fill_selection(self, selection: Selection) -> Selection:
        """Return `selection` with the preset's value in each field that is at its default."""
        defaults = Selection()
        changes = {
            name: value
            for name, value in self.fields.items()
            if getattr(selection, name) == getattr(defaults, name)
        }
        if selection.groups is not None:
            changes.pop("unconfirmed_groups", None)
        # NO_COLUMN may come from another file's analysis, so it does not remove the weights.
        if not (selection.weight or selection.complete_cases):
            changes["weight"] = self.weight
        return replace(selection, **changes)
