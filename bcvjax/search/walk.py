"""The refined method's search: up the diagonal, then from neighbour to neighbour."""

from collections.abc import Iterator
from itertools import product, takewhile

from bcvjax.kernels.arrays import padded_groups
from bcvjax.options import K
from bcvjax.search.candidates import Candidates, Path
from bcvjax.search.driver import Search

MAX_MOVES = 200
# In multiples of the penalty between two neighbours.
HOPELESS = 20
_MOVES = [(0, -1), (1, -1), (0, 1), (1, 1)]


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
    return [*path, *trips, *trips, *trips, (k, None)]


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
        has_settled = not all(self._look_around() for _ in range(MAX_MOVES))
        self._settle()
        if self._candidates.is_exhausted():
            return "the limit on work was reached; thorough=True lifts it"
        if has_settled:
            return "no split or merge of the choice lowered the penalised loss"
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
        taken: set[tuple[K, K]] = set()

        def strides(here: K, divisor: int) -> Iterator[Path]:
            for axis, sign in _MOVES:
                # Stopping at the arrays' width spares compiling for the next one in vain.
                room = padded_groups(max(here[axis] + 1, *here)) - here[axis]
                step = min(sign * round(here[axis] / divisor), room)
                k = self._search.nearest(_moved(here, axis, step))
                if abs(k[axis] - here[axis]) > 1 and (k, here) not in taken:
                    taken.add((k, here))
                    yield [(k, here)]

        for divisor in (5, 10):
            while self._moves_along(strides(self._settle(), divisor)):
                pass

    def _look_around(self) -> bool:
        """Try the choice's neighbours until one takes its place."""
        here = self._settle()
        return self._moves_along(self._paths_around(here))

    def _moves_along(self, paths: Iterator[Path]) -> bool:
        return any(
            map(self._visit, takewhile(lambda _: not self._candidates.is_exhausted(), paths))
        )

    def _is_hopeless(self, k: K, here: K) -> bool:
        """Whether `k` is so much worse than `here` that nothing reached through it can help."""
        if k not in self._search.scores:
            return False
        there, best = self._search.scores[k], self._search.scores[here]
        return there.total - best.total > HOPELESS * abs(there.penalty - best.penalty)

    def _paths_around(self, here: K) -> Iterator[Path]:
        allows, shape = self._search.allows, self._candidates.shape
        neighbours = [k for move in _MOVES if _exists(k := _moved(here, *move), shape)]
        for k in filter(allows, neighbours):
            yield [(k, here)]
        neighbours = [k for k in neighbours if not self._is_hopeless(k, here)]
        # A round trip can repair the choice's own fit, even through a K that is not allowed.
        for k in neighbours:
            yield [(k, here), (here, k)]
        for axis, step in _MOVES:
            near = _moved(here, axis, step)
            if near in neighbours and allows(far := _moved(near, axis, step)):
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

    def _settle(self) -> K:
        """Make sure that the choice has a fit, and free those that are far from it."""
        # A refit can raise the choice's held-out loss and hand the lead back to a freed candidate.
        while not self._candidates.has(here := self._search.best):
            self._visit(thorough_path(here, self._candidates.shape))
        near = product(*(range(k - 2, k + 3) for k in here))
        self._candidates.keep({(a, b) for a, b in near if abs(a - here[0]) + abs(b - here[1]) <= 2})
        return here
