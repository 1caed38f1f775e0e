"""A report laid out as plain text and as HTML."""

import textwrap
from collections.abc import Iterable
from html import escape

from bcvjax.summary.wording import Report, Section

WIDTH = 100
_HEADINGS = ("group", "size", "mean degree", "leading members", "main partners")
_CELL_STYLE = "text-align:left;vertical-align:top;padding:2px 8px"


class Summary(str):
    """Text that shows as itself at a prompt, and as tables in a notebook."""

    _report: Report

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return _html(self._report)


def summary(report: Report) -> Summary:
    text = Summary("\n".join(_lines(report)))
    text._report = report
    return text


def printable(text: str) -> str:
    """One line with no control characters for a terminal to obey."""
    return "".join(c if c.isprintable() else " " for c in text)


def _lines(report: Report) -> Iterable[str]:
    yield report.headline
    yield from map(_wrapped, report.cautions)
    yield ""
    for topic, sentence in report.facts:
        yield _wrapped(sentence, f"{topic:<11}")
    for section in report.sections:
        yield f"\n{section.title}"
        for line in section.lines:
            figures = f"{line.size}, mean degree {line.mean_degree}; partners: {line.main_partners}"
            yield _wrapped(figures, f"{line.group:>3}  ")
            yield from (
                _wrapped(part, " " * 5) for part in (line.leading_members, line.remark) if part
            )
        yield from (_wrapped(footnote, "  ") for footnote in section.footnotes)


def _wrapped(text: str, start: str = "") -> str:
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=start,
        subsequent_indent=" " * len(start),
        break_on_hyphens=False,
        break_long_words=False,
    )


def _html(report: Report) -> str:
    parts = [
        f"<p>{_element('strong', report.headline)}</p>",
        *(f"<p>{_element('em', caution)}</p>" for caution in report.cautions),
        _table([_cells("th", [topic]) + _cells("td", [fact]) for topic, fact in report.facts]),
        *map(_html_section, report.sections),
    ]
    # The classes keep MathJax 2 and 3 from typesetting what lies between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _html_section(section: Section) -> str:
    has_remarks = any(line.remark for line in section.lines)
    headings = _HEADINGS + ("remark",) * has_remarks
    rows = [_cells("td", line[: len(headings)]) for line in section.lines]
    notes = "".join(f"<div>{_element('small', note)}</div>" for note in section.footnotes)
    table = _table([_cells("th", headings), *rows])
    return f"<details open>{_element('summary', section.title)}{table}{notes}</details>"


def _table(rows: list[str]) -> str:
    lines = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table style="margin:4px 0;table-layout:auto">{lines}</table>'


def _cells(tag: str, texts: Iterable[str]) -> str:
    return "".join(_element(tag, text, f' style="{_CELL_STYLE}"') for text in texts)


def _element(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{escape(printable(text))}</{tag}>"
