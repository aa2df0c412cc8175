"""Numbers and users' text as Markdown, and tables of cases."""

import html
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from cases import Case, Row, geometric_mean, sets_of

DASH = "-"


def printable(words: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in words)


def text(words: str) -> str:
    """An underscore inside a word is text already."""
    marks = r"[\\`*\[\]|$~#]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])"
    return html.escape(re.sub(marks, r"\\\g<0>", printable(words)), quote=False)


def code(words: str) -> str:
    longest = max(map(len, re.findall("`+", words)), default=0)
    fence, space = "`" * (longest + 1), " " if longest else ""
    return f"{fence}{space}{printable(words)}{space}{fence}"


def number(value: float) -> str:
    """With three digits, or all those before the point."""
    if value == math.inf:
        return "never"
    if 0 < value < 1e-3 or 0.01 < value < 0.1:
        return f"{value:.2g}"
    if 0 < value <= 0.01:
        return f"{value:.4f}"
    return f"{value:.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def count(value: float) -> str:
    return "never" if value == math.inf else f"{value:.0f}"


def percent(share: float) -> str:
    return f"{100 * share:.0f}%" if share >= 0.0995 else f"{100 * share:.2g}%"


def signed_percent(share: float) -> str:
    return f"{round(100 * share):+d}%"


def times(factor: float) -> str:
    return number(factor) + "x"


def megabytes(size: float) -> str:
    return number(size / 1e6)


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def table(titles: list[str], lines: Iterable[list[str]], text_columns: int) -> str:
    rule = "|---" * text_columns + "|--:" * (len(titles) - text_columns) + "|"
    head, *body = (f"| {' | '.join(cells)} |" for cells in (titles, *lines))
    return "\n".join((head, rule, *body))


@dataclass
class Column:
    title: str
    value: Callable[[Case], float | str | None]
    form: Callable[[float], str] = number
    averaged: Callable[[Case], float | None] | None = None  # a set ends with its geometric mean
    mean_form: Callable[[float], str] = times

    def cell(self, row: Row) -> str:
        return joined([self.value(case) for case in row], self.form)

    def mean_cell(self, rows: list[Row]) -> str:
        if self.averaged is None:
            return ""
        means = [geometric_mean(map(self.averaged, own)) for own in zip(*rows, strict=True)]
        return f"**{joined(means, self.mean_form)}**" if any(means) else ""


def averaged(
    title: str, value: Callable[[Case], float | None], form: Callable[[float], str] = times
) -> Column:
    return Column(title, value, form, value, form)


def joined(values: Iterable[float | str | None], form: Callable[[float], str]) -> str:
    """A value for each of a family's operations, or one that they share."""
    cells = [
        DASH if value is None else text(value) if isinstance(value, str) else form(value)
        for value in values
    ]
    return cells[0] if len(set(cells)) == 1 else " / ".join(cells)


def table_of(rows: list[Row], columns: list[Column]) -> str:
    """Set by set, and without the columns that have no value."""
    shown = [column for column in columns if any(column.cell(row) != DASH for row in rows)]
    lines = []
    for title, members in sets_of(rows).items():
        lines += [[text(row[0].input), *(one.cell(row) for one in shown)] for row in members]
        means = [column.mean_cell(members) for column in shown]
        if any(means):
            lines.append([f"**{text(title)}, geometric mean**", *means])
    titles = ["Input", *(text(column.title) for column in shown)]
    return table(titles, lines, 2 if "Choice" in titles else 1)
