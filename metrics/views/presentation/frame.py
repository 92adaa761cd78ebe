"""The screens' common markup, and the navigation bar."""

from typing import Any

import numpy as np

from ...dataset.predictions import ScoreScale
from .. import wording
from ..elements.markup import Tag, div, span, tag

SCREEN_TITLES = ("What happens", "Who is served less well", "How sure we are")


def build_screen(index: int, headline: Any, *children: Any) -> Tag:
    """Return the screen at `index` of `SCREEN_TITLES`, which is displayed while it is selected."""
    sentence = tag("h2", "pr-headline", headline, data_testid=f"headline-{index}")
    label = SCREEN_TITLES[index]
    return tag("section", "pr-screen", sentence, children, data_screen=index, aria_label=label)


def build_label(*children: Any) -> Tag:
    return tag("h3", "pr-label", *children)


def build_footnote(*children: Any, **attributes: Any) -> Tag:
    return tag("p", "pr-footnote", *children, **attributes)


def build_button(classes: str, *children: Any, **attributes: Any) -> Tag:
    return tag("button", classes, *children, type="button", **attributes)


def emphasize_text(*children: Any, cell: str = "") -> Tag:
    """Return bold text, in the colour of the confusion `cell` if one is given."""
    return tag("strong", cell and f"pr-{cell}", *children)


def describe_threshold(scale: ScoreScale, values: Any) -> list[Any]:
    """Return the parts of a phrase that says which of the thresholds `values` applies."""
    if np.size(values) == 1 and wording.follows_yes(scale, np.ravel(values)[0]):
        return ["For the model's yes/no answers"]
    return ["At a threshold of ", wording.format_score_threshold(scale, values)]


def build_navigation(outcome: str | None, *captions: str) -> Tag:
    """Return the bar whose `aria-current` button selects the screen."""
    buttons = [
        build_button(
            "pr-step",
            span("pr-number", index + 1),
            span("", title),
            value=index,
            aria_current="false" if index else "true",
        )
        for index, title in enumerate(SCREEN_TITLES)
    ]
    is_named = outcome is not None and outcome.lower() != "outcome"
    caption = " · ".join(filter(None, [*captions, f"Outcome: {outcome}" * is_named]))
    return tag(
        "nav",
        "pr-bar",
        div("pr-steps", buttons),
        span("pr-caption", caption, title=caption or None),
        build_button("pr-fullscreen", "Full screen"),
        aria_label="Screens",
    )
