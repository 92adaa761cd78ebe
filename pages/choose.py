"""Choose: find a threshold for a goal, compare candidates, and test the one that is locked."""

from functools import partial

from pages.components.page import Page
from pages.components.tabs import show_lazy_tabs
from pages.components.threshold_selection import goal, lock, pins, zone

TABS = {
    "Find a threshold": goal.show_goal_tab,
    "Compare pins": pins.show_pins_tab,
    "Grey zone": zone.show_zone_tab,
    "Lock and test": lock.show_lock_tab,
}

page = Page("Choose")
page.show_slider()
show_lazy_tabs({title: partial(show, page) for title, show in TABS.items()}, "choose")
