"""Keeps each browser tab's workspace in memory for `TTL_SECONDS`, so that it survives a reload."""

import re
import secrets
import time
from collections.abc import Callable, Mapping
from threading import Lock
from typing import Any

import streamlit as st
from cachetools import TTLCache

TTL_SECONDS = 60 * 60
MAX_VISITORS = 20
MAX_TABS_PER_VISITOR = 10


class SessionStore:
    """One value for each visitor and tab, dropped `TTL_SECONDS` after its last `put`."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._visitors: TTLCache[str, TTLCache[str, Any]] = self._create_cache(MAX_VISITORS)
        self._lock = Lock()

    def put(self, visitor_key: str, tab_id: str, value: Any) -> None:
        with self._lock:
            # Removing first keeps both caches in order of last use.
            tabs = self._visitors.pop(visitor_key, None) or self._create_cache(MAX_TABS_PER_VISITOR)
            tabs.pop(tab_id, None)
            tabs[tab_id] = value
            self._visitors[visitor_key] = tabs

    def get_tabs(self, visitor_key: str) -> dict[str, Any]:
        """Return the visitor's values by tab ID, with the most recently stored one last."""
        with self._lock:
            if (tabs := self._visitors.get(visitor_key)) is None:
                return {}
            # Entering the timer freezes it, so that no entry expires during iteration.
            with tabs.timer:
                return dict(tabs)

    def remove_expired(self) -> None:
        """Free expired values, which a `TTLCache` otherwise holds until its next write."""
        with self._lock, self._visitors.timer:
            self._visitors.expire()
            for tabs in list(self._visitors.values()):
                tabs.expire()

    def _create_cache(self, max_size: int) -> TTLCache[str, Any]:
        return TTLCache(max_size, TTL_SECONDS, self._clock)


SESSION_STORE = SessionStore()


def create_cookie(*, secure: bool) -> str:
    """Return a Set-Cookie value with a new visitor key, valid for the browser session."""
    flags = "Path=/; HttpOnly; SameSite=Strict" + "; Secure" * secure
    return f"{_get_cookie_name()}={secrets.token_hex(16)}; {flags}"


def get_visitor_key(cookies: Mapping[str, str]) -> str | None:
    """Return the 128-bit key in `cookies`, or None if it is missing or malformed.

    A key from before a server restart stays valid, because an open tab reconnects without
    loading a page and so gets no new cookie.
    """
    key = str(cookies.get(_get_cookie_name(), ""))
    return key if re.fullmatch("[0-9a-f]{32}", key) else None


def _get_cookie_name() -> str:
    # Browsers share cookies between ports, and two copies of the app must not swap keys.
    return f"thresholdlab-{st.get_option('server.port')}"
