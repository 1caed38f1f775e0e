"""An inequality from one of the papers, with both sides evaluated."""

from dataclasses import dataclass

# Iterative singular values and k-variances carry single-precision rounding.
_ROUNDING = 1e-5


@dataclass(frozen=True)
class Bound:
    """`left` ≤ `right`, as the named result states it.

    `vacuous` means that the right side is no better than what is true of every input. `exact`
    is false when a side is one end of an interval; `note` then gives the interval. `scale` is the
    size of the numbers behind the two sides, which sets how much of a difference is rounding.
    """

    name: str
    statement: str
    left: float
    right: float
    vacuous: bool = False
    exact: bool = True
    note: str = ""
    scale: float = 1.0

    @property
    def holds(self) -> bool:
        """Whether left ≤ right, up to rounding."""
        return bool(self.left <= self.right + _ROUNDING * max(self.scale, abs(self.right)))

    def __repr__(self) -> str:
        sign = "≤" if self.holds else ">"
        sides = f"{self.name}, {self.statement}: {self.left:.4g} {sign} {self.right:.4g}."
        vacuous = " The bound is vacuous." if self.vacuous else ""
        return f"{sides}{vacuous} {self.note}".rstrip()
