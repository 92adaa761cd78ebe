"""The rules for groups, applied to a further grouping that an export publishes beside them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..analyses.sites.summary import Kind, get_grouping, list_kinds
from ..core.arrays import Array
from ..core.cohort import Grouping
from ..core.estimate import Estimate
from .people import MIN_CELL_SIZE
from .plan import DisclosurePlan, get_or_compute
from .subgroups import ExportAttribute, encode_tiers
from .suppression import select_withheld_groups

# No column has this name, since names are stripped of control characters.
_KEY = "\0"

# By tier, a mask of the withheld groups.
type TierMasks = dict[str, Array]


def select_withheld_by_tier(
    plan: DisclosurePlan, grouping: Grouping, partitions: Sequence[Array] = ()
) -> TierMasks:
    """Return a mask of the withheld groups for the tiers "sizes", "flags" and "errors".

    `grouping` divides the rows of the selected model, whose counts `plan` must publish. It is
    checked against every table of `plan`, the sites and the folds, which all stay as they are.
    `partitions` are further blocks whose outcomes are published.
    """
    extended = replace(plan, partitions=[*plan.partitions, *partitions])
    return _select_withheld(extended, grouping, select_withheld_partitions(plan))


def select_withheld_partitions(plan: DisclosurePlan) -> dict[Kind, TierMasks]:
    """Apply `select_withheld_by_tier` to the sites and then the folds, if they are exported."""
    analysis = plan.analysis

    def select_masks() -> dict[Kind, TierMasks]:
        masks: dict[Kind, TierMasks] = {}
        for kind in list_kinds(analysis.predictions):
            grouping = get_grouping(analysis.predictions.cohort, kind)
            column = getattr(analysis.dataset.selection, kind)
            if grouping and column not in plan.omissions.unconfirmed_groups:
                masks[kind] = _select_withheld(plan, grouping, masks)
        return masks

    if analysis.model in plan.omissions.counts:
        return {}
    # A caller may have added partitions to the plan, which must not change the sites' own export.
    return get_or_compute(analysis, f"sites against {len(plan.partitions)}", select_masks)


def round_estimate(estimate: Estimate) -> Estimate:
    """With every digit, observed over expected would give the exact sum of a group's scores."""
    value, low, high = np.round([estimate.value, estimate.low, estimate.high], 4).tolist()
    return replace(estimate, value=value, low=low, high=high)


def _select_withheld(
    plan: DisclosurePlan, grouping: Grouping, earlier: dict[Kind, TierMasks]
) -> TierMasks:
    predictions, group_count = plan.analysis.predictions, len(grouping.names)
    cohort = predictions.cohort
    others = {_KEY + kind: each for kind in earlier if (each := get_grouping(cohort, kind))}
    cohort = replace(cohort, groups=cohort.groups | others | {_KEY: grouping})
    tiers = encode_tiers(predictions, plan.analysis.threshold.value)
    if plan.analysis.settings.report.full_detail:
        return dict.fromkeys(tiers, np.zeros(group_count, dtype=bool))
    people = cohort.design.count_people_by_code(grouping.codes, group_count)
    hidden, references, masks = {_KEY: people < MIN_CELL_SIZE}, {_KEY: int(people.argmax())}, {}
    for tier, kinds in tiers.items():
        published = {
            each.name: ~np.isin(cohort.groups[each.name].names, _list_shown_groups(each, tier))
            for each in plan.attributes
        } | {_KEY + kind: by_tier[tier] for kind, by_tier in earlier.items()}
        partitions = plan.partitions if tier == "errors" else ()
        by_name = select_withheld_groups(cohort, kinds, hidden, references, partitions, published)
        masks[tier] = hidden[_KEY] = by_name[_KEY]
    return masks


def _list_shown_groups(attribute: ExportAttribute, tier: str) -> list[str]:
    if tier == "sizes":
        return list(attribute.sizes)
    figures = attribute.parts[tier].figures
    return list(figures.names) if figures else []
