"""Runs the compiled programs of several searches, each in its own thread, under one `vmap`."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from bcvjax.search.parallel import dispatcher

_Static = tuple[tuple[str, Any], ...]


class _Call(NamedTuple):
    program: Callable[..., Any]
    static: _Static
    arrays: tuple[Any, ...]
    result: Future[Any]

    @property
    def signature(self) -> Hashable:
        leaves, structure = jax.tree.flatten(self.arrays)
        return self.program, self.static, structure, tuple(map(jax.typeof, leaves))


class Batch:
    """Holds each member's call until all have made one, then runs the like ones together."""

    def __init__(self, members: int, stopped: threading.Event) -> None:
        self._size = self._members = members
        self._stopped = stopped
        self._calls: list[_Call] = []
        self._lock = threading.Lock()

    @contextmanager
    def member(self) -> Iterator[None]:
        """Each of the `members` threads does its work inside this, once."""
        token = dispatcher.set(self._launch)
        try:
            yield
        finally:
            dispatcher.reset(token)
            with self._lock:
                self._members -= 1
                self._run_if_complete()

    def _launch(self, program: Callable[..., Any], *arrays: Any, **static: Any) -> Any:
        if self._stopped.is_set():
            raise CancelledError
        call = _Call(program, tuple(sorted(static.items())), arrays, Future())
        with self._lock:
            self._calls.append(call)
            self._run_if_complete()
        # A call with no partner, or whose batch failed, runs alone: its error is then its own.
        result = call.result.result()
        return program(*arrays, **static) if result is None else result

    def _run_if_complete(self) -> None:
        if len(self._calls) < self._members:
            return
        calls, self._calls = self._calls, []
        try:
            groups = defaultdict(list)
            for call in calls if len(calls) > 1 else []:
                groups[call.signature].append(call)
            for group in groups.values():
                if len(group) > 1:
                    with suppress(jax.errors.JaxRuntimeError):
                        _run_together(group, self._size)
        finally:
            for call in calls:
                if not call.result.done():
                    call.result.set_result(None)


def _run_together(calls: list[_Call], size: int) -> None:
    # Each size would be another compilation, so a member is repeated to fill the batch.
    padded = calls + calls[-1:] * (size - len(calls))
    columns = list(zip(*(call.arrays for call in padded), strict=True))
    shared = tuple(map(_is_shared, columns))
    arguments = [c[0] if same else c for c, same in zip(columns, shared, strict=True)]
    results = _vmapped(calls[0].program, calls[0].static, shared, size)(arguments)
    for call, result in zip(calls, jax.block_until_ready(results), strict=False):
        call.result.set_result(result)


def _is_shared(values: tuple[Any, ...]) -> bool:
    """Equal host values, such as a plan, stay unbatched, so that branches on them stay branches."""
    return all(
        not any(isinstance(leaf, jax.Array) for leaf in leaves)
        and all(np.array_equal(leaves[0], leaf) for leaf in leaves[1:])
        for leaves in zip(*map(jax.tree.leaves, values), strict=True)
    )


@lru_cache(maxsize=64)
def _vmapped(
    program: Callable[..., Any], static: _Static, shared: tuple[bool, ...], size: int
) -> Callable[[list[Any]], list[Any]]:
    def many(arguments: list[Any]) -> list[Any]:
        stacked = [
            value if same else jax.tree.map(lambda *leaves: jnp.stack(leaves), *value)
            for value, same in zip(arguments, shared, strict=True)
        ]
        axes = tuple(None if same else 0 for same in shared)
        results = jax.vmap(partial(program, **dict(static)), axes, axis_size=size)(*stacked)
        return [jax.tree.map(itemgetter(member), results) for member in range(size)]

    return jax.jit(many)
