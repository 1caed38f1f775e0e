"""The options that say how to read an input."""

from dataclasses import dataclass, fields
from typing import Any, Self

from bcvjax.errors import InputError

_CHOICES = {
    "layout": ("edges", "table"),
    "blank": ("zero", "missing"),
    "decimal": (".", ","),
    "totals": ("drop", "keep"),
    "header": (True, False),
}
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_FOR_ANY_INPUT = {"binary", "same_nodes", "rows", "columns", "missing"}
FOR_CELLS = {"layout", "source", "target", "weight", "names", "drop", "blank", "decimal", "totals"}


@dataclass
class Options:
    """The keywords of `read`, which documents them. None leaves the choice to the reader."""

    layout: str | None = None
    sheet: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip: int | None = None
    header: bool | None = None
    source: Any = None
    target: Any = None
    weight: Any = None
    names: Any = None
    drop: Any = None
    totals: str | None = None
    blank: str | None = None
    side: str | None = None
    binary: bool = False
    same_nodes: bool = False
    rows: Any = None
    columns: Any = None
    missing: Any = None

    @classmethod
    def of(cls, keywords: dict[str, Any]) -> Self:
        known = [field.name for field in fields(cls)]
        if unknown := sorted(keywords.keys() - set(known)):
            raise InputError(f"There is no option {unknown[0]}=. Reading takes {', '.join(known)}.")
        return cls(**keywords)

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) is not None and value not in choices:
                raise InputError(f"{name}= is {choices[0]!r} or {choices[1]!r}, not {value!r}.")
        if self.separator is not None:
            self.separator = _SEPARATORS.get(self.separator, self.separator)
            if len(self.separator.encode()) != 1 or self.separator in '"\r\n':
                raise InputError('separator= is one ASCII character, "tab" or "space".')
        if self.skip is not None and (not isinstance(self.skip, int) or self.skip < 0):
            raise InputError(f"skip= is a number of lines, 0 or more, not {self.skip!r}.")

    def given(self) -> list[str]:
        """The options that differ from their defaults."""
        return [f.name for f in fields(self) if getattr(self, f.name) is not f.default]

    def allow(self, what: str, *names: str) -> None:
        """Refuse an option that this kind of input would otherwise ignore."""
        for name in self.given():
            if name not in names and name not in _FOR_ANY_INPUT:
                raise InputError(f"{name}= does not apply to {what}. Leave it out.")


def is_none(option: Any) -> bool:
    """Whether an option that names a column says to use none."""
    return option is False or (isinstance(option, str) and option == "none")
