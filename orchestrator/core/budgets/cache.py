"""A cache that is limited by the size of what it holds, and not by the count."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

Value = TypeVar("Value")


class SizedCache(Generic[Value]):
    def __init__(self, most: int, size_of: Callable[[Value], int]) -> None:
        self._most, self._size_of, self._size = most, size_of, 0
        self._entries: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()
        self._making: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Value], *, keep: bool = True) -> Value:
        """Return the cached value, or make it. Threads that want the same key wait for the first.

        Without `keep`, a missing value is made without waiting, and is not cached.
        """
        with self._lock:
            making = self._making.setdefault(key, threading.Lock())
        with making if keep else nullcontext():
            with self._lock:
                if key in self._entries:
                    self._entries.move_to_end(key)
                    return self._entries[key][0]
            value = make()
            if keep and (size := self._size_of(value)) <= self._most:
                self._add(key, value, size)
            return value

    def _add(self, key: Hashable, value: Value, size: int) -> None:
        with self._lock:
            self._entries[key] = value, size
            self._size += size
            while self._size > self._most:
                self._size -= self._entries.popitem(last=False)[1][1]
