"""The sentences of a summary, which the text and the HTML both show."""

from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from bcvjax.errors import InputError
from bcvjax.network import shortened
from bcvjax.sides import SIDES, Side, sides

if TYPE_CHECKING:
    from bcvjax.results import Fit, Selection

SHOWN_GROUPS = 6
SHOWN_CANDIDATES = 5
FLAT_CANDIDATES = 6
FLAT_SPREAD = 3
UNSURE = 0.8


class GroupLine(NamedTuple):
    group: str
    size: str
    mean_degree: str
    leading_members: str
    main_partners: str
    remark: str


class Section(NamedTuple):
    title: str
    lines: list[GroupLine]
    footnotes: list[str]


class Report(NamedTuple):
    """`facts` are (topic, sentence) pairs. Nothing in a report is escaped yet."""

    headline: str
    cautions: list[str]
    facts: list[tuple[str, str]]
    sections: list[Section]


def describe_fit(fit: "Fit", groups: int | None) -> Report:
    if groups is not None and (not isinstance(groups, int) or groups < 1):
        raise InputError(f"groups is {groups!r}. Use a whole number, 1 or more, or None for all.")
    network = fit.network
    size = [_counted(network.shape[0], "row") + " × " + _counted(network.shape[1], "column")]
    size.append(_counted(network.n_edges, "edge"))
    size.append("binary" if network.is_binary else f"total weight {network.weight_sum:,.10g}")
    if network.n_missing:
        size.append(_counted(network.n_missing, "unobserved pair"))
    method = "the paper's Algorithm 1" if fit.method == "paper" else fit.method
    return Report(
        f"K = {fit.k}: {_counted(fit.k[0], 'row group')} and {_counted(fit.k[1], 'column group')}",
        [],
        [
            ("Network", ", ".join(size)),
            *(("" if line else "Input", note) for line, note in enumerate(network.notes)),
            ("Method", f"{method}, {fit.likelihood.title()} model, seed {fit.options.seed}"),
        ],
        [_section(fit, side, groups) for side in SIDES],
    )


def describe_selection(result: "Selection", groups: int | None) -> Report:
    report, options = describe_fit(result, groups), result.options
    splits = _counted(result.folds_run, "split" if options.splits else "fold")
    hashed = " (hashed)" * (result.split == "hashed")
    scored = f"{_counted(len(result.losses), 'candidate')} on {splits}{hashed}"
    facts = [("Search", f"{scored}; stopped because {result.stop_reason}")]
    if len(result.losses) > 1:
        facts.append(("Plausible", _plausible(result)))
    if result.stability is not None:
        times = [f"({k1}, {k2}) {n}×" for k1, k2, n, _ in result.k_frequencies.itertuples(False)]
        facts.append(("Repeats", f"{len(result.stability.ks)} runs chose {_first_few(times)}"))
    return report._replace(cautions=_cautions(result), facts=report.facts + facts)


def _plausible(result: "Selection") -> str:
    if result.losses.se.isna().all():
        return "unknown, since a single split gives no standard error"
    return _first_few([str(k) for k in result.plausible]) + " only" * (len(result.plausible) == 1)


def _cautions(result: "Selection") -> list[str]:
    cautions, plausible, options = [], result.plausible, result.options
    if not result.has_structure and len(result.losses) > 1:
        return ["No structure was found: no candidate with more groups has a lower penalised loss."]
    if result.has_structure and (1, 1) in plausible:
        cautions.append("The evidence is weak: (1, 1), with no structure at all, is plausible too.")
    low, high = ([pick(ks) for ks in zip(*plausible, strict=True)] for pick in (min, max))
    if len(plausible) >= FLAT_CANDIDATES or max(high[0] - low[0], high[1] - low[1]) >= FLAT_SPREAD:
        rows, columns = (a if a == b else f"{a} to {b}" for a, b in zip(low, high, strict=True))
        cautions.append(
            f"The loss is flat: {len(plausible)} candidates, with {rows} row groups and {columns} "
            "column groups, fit about equally well. Take K as a level of detail, not as a count."
        )
    for axis, noun in enumerate(("row", "column")):
        is_capped = result.k[axis] == options.max_k[axis] and options.k[axis] is None
        if is_capped and 1 < result.k[axis] < result.network.shape[axis]:
            cautions.append(
                f"The {noun} groups reached max_k = {result.k[axis]}. There may be more, or the "
                "loss may be flat, as on a gradient with no true K. Raise max_k to see."
            )
    return cautions


def _section(fit: "Fit", side: str, most: int | None) -> Section:
    own, other = sides(fit, side)
    table = fit.group_table(side)
    lines = [_group_line(line, own, other) for line in table.iloc[:most].itertuples()]
    footnotes = []
    if len(rest := table["size"].iloc[len(lines) :]):
        footnotes.append(
            f"and {_counted(len(rest), 'more group')}, with {_counted(rest.sum(), own.noun)}: "
            f'see group_table("{side}")'
        )
    if own.groups.k > 1:
        doubts = {
            f"with a confidence below {UNSURE:.0%}": (own.groups.confidence < UNSURE).sum(),
            "with one edge or none": (own.degrees <= 1).sum(),
        }
        if found := [f"{_counted(n, own.noun)} {doubt}" for doubt, n in doubts.items() if n]:
            footnotes.append("; ".join(found))
    return Section(f"{own.noun.title()} groups", lines, footnotes)


def _group_line(line: Any, own: Side, other: Side) -> GroupLine:
    partners = ", ".join(f"{group} ({share:.0%})" for group, share in line.partners.items())
    plural = "s" * (len(line.partners) > 1)
    twin = line.degree_twin
    return GroupLine(
        str(line.Index),
        _counted(line.size, own.noun),
        f"{line.mean_degree:,.1f}",
        ", ".join(f'"{shortened(name)}"' for name in line.leading_members),
        f"{other.noun} group{plural} {partners}" if partners else "none",
        "" if pd.isna(twin) else f"differs from group {twin} by degree alone",
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def _first_few(items: list[str]) -> str:
    more = len(items) - SHOWN_CANDIDATES
    return ", ".join(items[:SHOWN_CANDIDATES]) + f" and {more} more" * (more > 0)
