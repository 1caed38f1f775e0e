"""What people call the columns of their files. Labels are compared as `words` gives them."""

import re
from typing import Any


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENDS = (
    ("row", "column"),
    ("row", "col"),
    ("rows", "columns"),
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("origin", "destination"),
    ("lower", "higher"),
)
IDENTIFIERS = _set("id ids name names label code key")
NODES = IDENTIFIERS.union(
    *ENDS,
    _set(
        "node nodes vertex left right top bottom user item customer product person people "
        "member group actor movie film author paper document doc term word tag plant plants "
        "pollinator pollinators animal host parasite virus predator prey species taxon site "
        "plot sample station otu gene drug disease event woman women country company director "
        "student course senator bill voter"
    ),
)
WEIGHTS = _set(
    "weight weights count counts freq frequency n value values rating score visits abundance "
    "quantity qty amount strength flow interactions"
)
TIMES = _set("year yr date time timestamp datetime month day week")
REMARKS = _set("note notes remark remarks comment comments description")
COORDINATES = _set("lat latitude lon long longitude elevation altitude")
TOTALS = _set("total totals subtotal sum sums totale totaal totales gesamt summe somme suma 合計")
SUMMARIES = TOTALS | _set("all mean average margin abundance richness")
ABOUT_SHEETS = _set("readme read about info notes metadata legend explanation description contents")
HEADINGS = NODES | WEIGHTS | TIMES | REMARKS


def words(label: Any) -> list[str]:
    """The words of a label in lower case: "userId" and "User ID" both give user, id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", "" if label is None else str(label)[:100])
    return re.findall(r"[^\W_]+", spaced.casefold())


def is_heading(label: Any) -> bool:
    """Whether this is a usual heading, such as "plant" or "user_id", and unlike a node's name."""
    parts = words(label)
    if parts in (["node1"], ["node2"], ["v1"], ["v2"], ["var1"], ["var2"]):
        return True
    known = [part in HEADINGS or part.removesuffix("id") in NODES for part in parts]
    return bool(parts) and (all(known) or parts[-1] == "id")


def is_total(label: Any) -> bool:
    """Whether a label reads like "Total", "Grand total" or "Row sums"."""
    parts = words(label)
    return len(parts) <= 3 and not TOTALS.isdisjoint(parts)
