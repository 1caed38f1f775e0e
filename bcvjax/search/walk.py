"""The refined method's search: up the diagonal, then from neighbour to neighbour."""

from typing import Protocol

from bcvjax.options import K
from bcvjax.search.driver import Score, Search

Path = list[tuple[K, K | None]]


class Candidates(Protocol):
    def visit(self, path: Path) -> Score:
        """Fit each (candidate, parent) in turn, and score the last. No parent: start afresh."""

    def keep(self, kept: set[K]) -> None:
        """Free the fits of all other candidates."""


def _moved(k: K, axis: int, step: int) -> K:
    return (k[0] + step, k[1]) if axis == 0 else (k[0], k[1] + step)


class Walk:
    """A search whose length grows with K1 + K2."""

    def __init__(self, search: Search, candidates: Candidates) -> None:
        self._search, self._candidates = search, candidates

    def run(self) -> str:
        self._climb_diagonal()
        while self._step():
            pass
        return "no neighbour within two groups has a lower penalised loss"

    def _visit(self, *path: tuple[K, K | None]) -> None:
        self._search.record({path[-1][0]: self._candidates.visit(list(path))})

    def _climb_diagonal(self) -> None:
        search, size, failures = self._search, 1, 0
        while failures < (2 if size <= 8 else 1) or (size <= 8 and search.best == search.low):
            k = search.nearest((size, size))
            if k not in search.scores:
                self._visit((k, None))
                failures = 0 if search.best == k else failures + 1
            if k == search.high:
                break
            size = (
                size + 1 if size < 4 else size * 3 // 2 if size & (size - 1) == 0 else size * 4 // 3
            )

    def _step(self) -> bool:
        """Look around the best candidate. Returns whether another took its place."""
        search, here = self._search, self._search.best
        for reach in (1, 2):
            for sign in (-1, 1):
                for axis in (0, 1):
                    parent = _moved(here, axis, sign * (reach - 1))
                    k = _moved(here, axis, sign * reach)
                    if not search.allows(k):
                        continue
                    self._visit((k, parent))
                    if search.best != here:
                        return True
                    self._visit((parent, k))
                    if search.best != here:
                        return True
        for sign in (-1, 1):
            between = _moved(here, 0, sign)
            k = _moved(between, 1, sign)
            if search.allows(k):
                self._visit((k, between))
        return search.best != here
