"""The options of `select` and `fit`, checked once."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

import numpy as np

from bcvjax.errors import InputError
from bcvjax.network import Network

K = tuple[int, int]
OpenK = tuple[int | None, int | None]

_CHOICES: dict[str, tuple[Any, ...]] = {
    "method": ("refined", "paper"),
    "split": ("auto", "exact"),
    "likelihood": (None, "poisson", "bernoulli"),
    "degree_correction": (None, True, False),
    "thorough": (True, False),
}
_LEAST = {"seed": 0, "folds": 2, "splits": 1, "patience": 1, "restarts": 1, "repeats": 1}
METHOD_OPTIONS = {
    "paper": ("penalty_constant", "penalty_factor", "complexity", "restarts", "patience"),
    "refined": ("degree_correction", "likelihood"),
}


@dataclass(frozen=True)
class Options:
    """What `select` was asked. `select` documents each field."""

    method: str = "refined"
    seed: int = 0
    k: OpenK = (None, None)
    max_k: OpenK = (None, None)
    candidates: tuple[K, ...] | None = None
    folds: int = 10
    splits: int | None = None
    train_share: float = 0.9
    split: str = "auto"
    repeats: int = 1
    patience: int = 3
    penalty_constant: float = 0.01
    penalty_factor: float | None = None
    complexity: Callable[[int, int], float] | None = None
    restarts: int = 3
    degree_correction: bool | None = None
    likelihood: str | None = None
    thorough: bool = False

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                allowed = " or ".join(map(repr, choices))
                raise InputError(f"{name} is {getattr(self, name)!r}. Use {allowed}.")
            # NumPy's False and 0 equal False, and must act as it.
            self._set(name, choices[choices.index(getattr(self, name))])
        for name, least in _LEAST.items():
            if name != "splits" or self.splits is not None:
                self._set(name, whole_number(getattr(self, name), name, least))
        self._set("k", _pair(self.k, "k"))
        self._set("max_k", _pair(self.max_k, "max_k"))
        self._check_candidates()
        self._check_numbers()
        self._check_combinations()

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    def _check_candidates(self) -> None:
        if self.candidates is None:
            return
        pairs = list(self.candidates) if np.iterable(self.candidates) else []
        if not pairs or any(np.shape(pair) != (2,) for pair in pairs):
            raise InputError("candidates is a list of (K1, K2) pairs, such as [(2, 2), (2, 3)].")
        whole = {tuple(whole_number(k, "a candidate's K", 1) for k in pair) for pair in pairs}
        self._set("candidates", tuple(sorted(whole)))
        if self.k != (None, None) or self.max_k != (None, None):
            raise InputError("candidates lists every K to try. Leave out k and max_k.")

    def _check_numbers(self) -> None:
        if self.seed >= 2**63:
            raise InputError(f"seed is {self.seed}. Use a number below 2**63.")
        if not isinstance(self.train_share, Real) or not 0 < self.train_share < 1:
            raise InputError(f"train_share is {self.train_share!r}. Use a number between 0 and 1.")
        for name in ("penalty_constant", "penalty_factor"):
            value = getattr(self, name)
            if name == "penalty_factor" and value is None:
                continue
            if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
                raise InputError(f"{name} is {value!r}. Use a finite number, 0 or more.")
        if self.complexity is not None and not callable(self.complexity):
            raise InputError("complexity is a function of K1 and K2, such as lambda a, b: a + b.")

    def _check_combinations(self) -> None:
        changed = {f.name for f in fields(self) if getattr(self, f.name) != f.default}
        for method, names in METHOD_OPTIONS.items():
            if self.method != method and (misplaced := sorted(changed & set(names))):
                raise InputError(
                    f'{misplaced[0]} belongs to method="{method}". Use that method or leave it out.'
                )
        if "train_share" in changed and self.splits is None:
            raise InputError("train_share is for independent splits. Give their number: splits=10.")
        if {"folds", "splits"} <= changed:
            raise InputError("Give folds for a partition or splits for independent ones, not both.")
        if self.likelihood == "bernoulli" and self.degree_correction:
            raise InputError('Only likelihood="poisson" corrects for degree. Leave one option out.')
        for fixed, most in zip(self.k, self.max_k, strict=True):
            if fixed and most and fixed > most:
                raise InputError(f"k fixes {fixed} groups, above max_k = {most}. Raise max_k.")

    def check_against(self, network: Network) -> None:
        """Refuse options that this network cannot meet."""
        for pair in self.candidates or [self.k]:
            for k, nodes, side in zip(pair, network.shape, ("row", "column"), strict=True):
                if k is not None and k > nodes:
                    raise InputError(
                        f"{k} {side} groups were asked of {nodes} {side}s. Ask for at most {nodes}."
                    )
        if not network.is_binary and (self.method == "paper" or self.likelihood == "bernoulli"):
            what = "The paper's method" if self.method == "paper" else "The Bernoulli likelihood"
            raise InputError(
                f"{what} takes binary data, and this network has weights. Use the default method "
                "and likelihood, or drop the weights with binary=True (--binary)."
            )

    def bounds(self, shape: K) -> tuple[K, K]:
        """The least and the greatest K that a search may choose."""
        low = (self.k[0] or 1, self.k[1] or 1)
        rows, columns = (self.k[a] or min(self.max_k[a] or shape[a], shape[a]) for a in (0, 1))
        return low, (rows, columns)


def whole_number(value: Any, name: str, least: int) -> int:
    """The option as an int, or an error that names it."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} is {value!r}. Use a whole number, {least} or more.")
    return int(value)


def _pair(value: Any, name: str) -> tuple[int | None, ...]:
    sides = tuple(value) if np.iterable(value) else (value, value)
    if len(sides) != 2:
        raise InputError(f"{name} is {value!r}. Give one number, or a pair: (rows, columns).")
    return tuple(None if k is None else whole_number(k, name, 1) for k in sides)
