"""A thread-safe cache of computed results, with keys derived from their inputs."""

from collections.abc import Callable, Hashable, Mapping, Set
from dataclasses import fields, is_dataclass
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache

from ..terminology import get_terms

# Held only during a lookup or an insertion. Sharing it keeps instances copyable.
_LOCK = Lock()


class ResultCache:
    """One LRU cache for each kind of result, so that one kind never evicts another.

    Parameters
    ----------
    max_size : int
        The number of results that are kept under each name.
    """

    def __init__(self, max_size: int = 16) -> None:
        self._max_size = max_size
        self._caches: dict[Hashable, LRUCache[Hashable, Any]] = {}

    def get_or_compute[T](
        self, name: Hashable, compute: Callable[[], T], *inputs: object, max_size: int | None = None
    ) -> T:
        """Return the result stored for `name` and `inputs`, calling `compute` on a miss.

        `compute` runs outside the lock, so it may use the cache. Threads that miss at the same
        time each compute, and all return the first result stored.
        """
        # A result may contain text that names a metric.
        key = get_terms(), build_cache_key(inputs)
        with _LOCK:
            if name not in self._caches:
                self._caches[name] = LRUCache(max_size or self._max_size)
            cache = self._caches[name]
            if key in cache:
                return cache[key]
        result = compute()
        with _LOCK:
            return cache.setdefault(key, result)

    def __copy__(self) -> ResultCache:
        """Return a cache with the same results, which shares no later ones."""
        duplicate = ResultCache(self._max_size)
        with _LOCK:
            for name, cache in self._caches.items():
                duplicate._caches[name] = LRUCache(cache.maxsize)
                duplicate._caches[name].update(cache)
        return duplicate

    def clear(self) -> None:
        with _LOCK:
            self._caches.clear()


def build_cache_key(value: Any) -> Hashable:
    """Convert settings, containers and arrays to a hashable value that compares by content.

    Other objects, including dataclasses with `eq=False`, are their own keys.
    """
    if isinstance(value, Mapping):
        return Mapping, build_cache_key(list(value.items()))
    if isinstance(value, list | tuple):
        return tuple(map(build_cache_key, value))
    if isinstance(value, Set):
        return frozenset(value)
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if is_dataclass(value) and type(value).__eq__ is not object.__eq__:
        values = [getattr(value, field.name) for field in fields(value)]
        return build_cache_key([type(value), *values])
    return value
