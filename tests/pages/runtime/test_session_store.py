import weakref
from http.cookies import SimpleCookie

from metrics.dataset.cache import ResultCache
from pages.runtime import panels, session_store, startup
from tests.support.app import run_page


def test_work_expires_when_unused_and_use_keeps_it():
    now = [0.0]
    store = session_store.SessionStore(lambda: now[0])
    store.put("visitor", "idle", 1)
    store.put("visitor", "busy", 2)
    now[0] = session_store.TTL_SECONDS - 1
    store.put("visitor", "busy", 2)
    assert store.get_tabs("visitor") == {"idle": 1, "busy": 2}
    now[0] += 2
    assert store.get_tabs("visitor") == {"busy": 2}


def test_expired_work_is_freed_without_another_request():
    now, value = [0.0], set()
    store, reference = session_store.SessionStore(lambda: now[0]), weakref.ref(value)
    store.put("visitor", "tab", value)
    del value
    now[0] = session_store.TTL_SECONDS + 1
    store.remove_expired()
    assert reference() is None


def test_tabs_are_ordered_by_last_use():
    store = session_store.SessionStore()
    for tab_id in "abca":
        store.put("visitor", tab_id, 1)
    assert list(store.get_tabs("visitor")) == ["b", "c", "a"]


def test_the_least_recent_visitor_is_evicted_and_not_by_the_tabs_of_another():
    store = session_store.SessionStore()
    for index in range(session_store.MAX_VISITORS + 1):
        store.put(str(index), "tab", index)
    for index in range(100):
        store.put("2", str(index), index)
    assert (store.get_tabs("0"), store.get_tabs("1")) == ({}, {"tab": 1})
    assert len(store.get_tabs("2")) == session_store.MAX_TABS_PER_VISITOR


def test_only_full_length_keys_are_accepted():
    ((name, morsel),) = SimpleCookie(session_store.create_cookie(secure=False)).items()
    key = morsel.value
    assert session_store.get_visitor_key({name: key}) == key
    for malformed in ("", "a", key[1:], f"{key}.é"):
        assert session_store.get_visitor_key({name: malformed}) is None


def test_a_new_visitor_starts_with_a_copy_of_the_prepared_panels(monkeypatch):
    monkeypatch.setattr(startup, "initial_cache", ResultCache())
    panels.prepare_first_page()
    # The page would fail if it had to build this panel again.
    monkeypatch.delattr(panels, "build_overview_panel")

    app = run_page("explore")

    assert not app.exception
    app.session_state.workspace.cache.get_or_compute("name", lambda: "private")
    assert startup.initial_cache.get_or_compute("name", lambda: "shared") == "shared"
