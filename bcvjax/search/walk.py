"""The refined method's search: up the diagonal, then from neighbour to neighbour."""

from collections.abc import Iterator
from itertools import product
from typing import Protocol

from bcvjax.options import K
from bcvjax.search.driver import Score, Search

Path = list[tuple[K, K | None]]
"""Fits to make in turn: (candidate, parent). With no parent, a fit starts from the spectrum."""

MAX_MOVES = 200
_MOVES = [(0, -1), (1, -1), (0, 1), (1, 1)]


class Candidates(Protocol):
    shape: K

    def visit(self, path: Path) -> Score:
        """Make the path's fits, and score the last."""

    def keep(self, kept: set[K]) -> None:
        """Free the fits of all other candidates."""


def _moved(k: K, axis: int, step: int) -> K:
    return (k[0] + step, k[1]) if axis == 0 else (k[0], k[1] + step)


def _exists(k: K, shape: K) -> bool:
    return 1 <= k[0] <= shape[0] and 1 <= k[1] <= shape[1]


def _route(start: K, goal: K) -> Path:
    """Resize the rows and then the columns, at most doubling a side at a time."""
    path: Path = []
    for axis in (0, 1):
        while start[axis] != goal[axis]:
            step = _moved(start, axis, min(goal[axis] - start[axis], start[axis]))
            path.append((step, start))
            start = step
    return path


def thorough_path(k: K, shape: K) -> Path:
    """Ways to a good fit at a given K: afresh, from above, from below, and through neighbours."""
    size = max(k) + 1 + max(k) // 4
    above, below = (min(size, shape[0]), min(size, shape[1])), (min(k), min(k))
    path: Path = [(k, None), (above, None), *_route(above, k), (below, None), *_route(below, k)]
    neighbours = [*(_moved(k, *move) for move in _MOVES), (k[0] + 1, k[1] + 1)]
    trips = [step for n in neighbours if _exists(n, shape) for step in [(n, k), *_route(n, k)]]
    # A trip is made again only if the fit that it starts from has improved since.
    return path + 3 * trips


def _diagonal_sizes() -> Iterator[int]:
    yield from (1, 2, 3)
    for power in range(2, 32):
        yield from (2**power, 3 * 2 ** (power - 1))


class Walk:
    """A search whose length grows with K1 + K2."""

    def __init__(self, search: Search, candidates: Candidates) -> None:
        self._search, self._candidates = search, candidates

    def run(self) -> str:
        """Search, and say why it stopped."""
        search = self._search
        if search.low == search.high:
            self._visit(thorough_path(search.low, self._candidates.shape))
            return "only one candidate is allowed"
        self._climb_diagonal()
        self._stride()
        for _ in range(MAX_MOVES):
            if not self._look_around():
                return "no candidate within two groups of the choice has a lower penalised loss"
        return f"the loss is so flat that the choice still moved after {MAX_MOVES} steps"

    def _visit(self, path: Path) -> bool:
        """Score the path's last candidate. Returns whether the choice changed."""
        before = self._search.best if self._search.scores else None
        self._search.record({path[-1][0]: self._candidates.visit(path)})
        return self._search.best != before

    def _climb_diagonal(self) -> None:
        search, failures = self._search, 0
        climbed: list[K] = []
        for size in _diagonal_sizes():
            k = search.nearest((size, size))
            if k in search.scores:
                continue
            last = climbed[-1] if climbed else None
            grown = _route(last, k) if last and (k[0] == last[0] or k[1] == last[1]) else []
            failures = 0 if self._visit([(k, None), *grown]) else failures + 1
            climbed.append(k)
            # Many weak groups can hide from every small K, so no structure is given longer.
            is_patient = size < 8 and (failures < 2 or search.best == search.low)
            if k == search.high or not (is_patient or (not failures and self._is_steep(last, k))):
                break
        # Merging down from too many groups finds what one bad spectral start missed.
        for above, k in zip(climbed[:0:-1], climbed[-2::-1], strict=True):
            if sum(k) >= sum(search.best):
                self._visit(_route(above, k))

    def _is_steep(self, last: K | None, k: K) -> bool:
        """Whether the loss fell so much faster than the penalty rose that a leap may still pay."""
        if last is None:
            return True
        before, after = self._search.scores[last], self._search.scores[k]
        return before.loss - after.loss > 1.5 * (after.penalty - before.penalty)

    def _stride(self) -> None:
        """Cross long distances in steps of a fifth, then a tenth, of each side's K."""
        for divisor in (5, 10):
            for _ in range(MAX_MOVES):
                here = self._settle_memory()
                steps = [(axis, sign * round(here[axis] / divisor)) for axis, sign in _MOVES]
                tried = (self._search.nearest(_moved(here, *step)) for step in steps if abs(step[1]) > 1)
                if not any(self._visit([(k, here)]) for k in tried if k != here):
                    break

    def _look_around(self) -> bool:
        """Try the choice's neighbours until one takes its place."""
        here = self._settle_memory()
        return any(self._visit(path) for path in self._paths_around(here))

    def _paths_around(self, here: K) -> Iterator[Path]:
        allows, shape = self._search.allows, self._candidates.shape
        neighbours = [k for move in _MOVES if _exists(k := _moved(here, *move), shape)]
        yield from ([(k, here)] for k in neighbours if allows(k))
        # A round trip can repair the choice's own fit, even through a K that is not allowed.
        yield from ([(k, here), (here, k)] for k in neighbours)
        for axis, step in _MOVES:
            near = _moved(here, axis, step)
            if allows(far := _moved(near, axis, step)):
                yield [(near, here), (far, near)]
                yield [(near, far)]
        # Two row groups and two column groups can differ only through each other.
        above, below = (here[0] + 1, here[1] + 1), (here[0] - 1, here[1] - 1)
        if allows(above):
            yield [(above, here), (above, None)]
        if _exists(above, shape):
            yield [(above, here), *_route(above, here)]
            if allows(between := _moved(above, 0, -1)):
                yield [(between, above)]
        if allows(below):
            yield _route(here, below)

    def _settle_memory(self) -> K:
        here = self._search.best
        near = product(*(range(k - 2, k + 3) for k in here))
        self._candidates.keep({k for k in near if abs(k[0] - here[0]) + abs(k[1] - here[1]) <= 2})
        return here
