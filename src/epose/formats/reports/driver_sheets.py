"""A plan as one web page that prints a sheet for each driver. It loads nothing from outside."""

from html import escape
from typing import Any

from epose.formats.reports.figures import Figures, Link, TimeOfDay
from epose.formats.reports.timetables import Timetable, route_tables, unserved_table
from epose.problem.instance import Instance
from epose.problem.solution import Solution
from epose.system.text import printable

_STYLE = """
body { font: 14px/1.35 system-ui, sans-serif; color: #111; margin: 1.5em }
section { overflow-x: auto; margin-bottom: 3em }
section + section { break-before: page }
h1 { font-size: 1.6em; margin: 0 }
h1 small, footer { font-size: 12px; font-weight: normal; color: #555 }
p { margin: .2em 0 .7em }
nav { margin-bottom: 1.5em }
nav a { margin-right: 1em }
table { border-collapse: collapse; width: 100% }
th, td { padding: .25em .5em; text-align: left; vertical-align: top; border-bottom: 1px solid #bbb }
th { border-bottom: 2px solid #111; vertical-align: bottom }
tr { break-inside: avoid }
tbody tr:nth-child(even) { background: #f3f5f8 }
tr.work { font-weight: 600 }
.figure { text-align: right; font-variant-numeric: tabular-nums }
td.figure, td.short { white-space: nowrap }
footer { margin-top: .6em }
@page { margin: 10mm }
@media print {
  body { font-size: 8.5pt; margin: 0 }
  section { overflow: visible; margin: 0 }
  th, td { padding: .15em .35em }
  nav { display: none }
  a { color: inherit; text-decoration: none }
}
"""
_SHORT = 12  # letters
_WORK = ("serve", "refill", "dump")  # in bold, since a street crew must see where work starts


def sheets_html(instance: Instance, solution: Solution) -> str:
    figures = Figures(instance)
    tables = route_tables(figures, solution)
    if solution.unserved:
        tables.append(unserved_table(figures, solution))
    footer = " ".join([f"Distances are {figures.manner}."] * bool(figures.manner) + figures.credit)
    links = "".join(f'<a href="#s{k}">{_text(table.title)}</a> ' for k, table in enumerate(tables))
    sections = "".join(
        f'<section id="s{k}"><h1>{_text(table.title)} <small>{_text(instance.name)}</small></h1>\n'
        f"<p>{_text(' · '.join(table.facts))}</p>\n{_table(table)}"
        f"<footer>{_text(footer)}</footer></section>\n"
        for k, table in enumerate(tables)
    )
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{_text(instance.name)}</title><style>{_STYLE}</style></head>\n"
        f"<body><nav>{links}</nav>\n{sections}</body></html>\n"
    )


def _table(table: Timetable) -> str:
    styles, decimals = list(map(_style, table.columns.values())), table.decimals
    head = "".join(
        f'<th class="{style}">{_text(heading)}</th>'
        for heading, style in zip(table.columns, styles, strict=True)
    )
    actions = table.columns.get("Action", [None] * len(table.rows))
    body = "".join(
        ('<tr class="work">' if action in _WORK else "<tr>")
        + "".join(_cell(*cell) for cell in zip(row, styles, decimals, strict=True))
        + "</tr>\n"
        for row, action in zip(table.rows, actions, strict=True)
    )
    return f"<table><thead><tr>{head}</tr></thead>\n<tbody>{body}</tbody></table>\n"


def _style(values: list[Any]) -> str:
    if all(value is None or isinstance(value, int | float | TimeOfDay) for value in values):
        return "figure"
    is_short = all(isinstance(value, Link) or len(str(value)) <= _SHORT for value in values)
    return "short" if is_short else "long"


def _cell(value: Any, style: str, decimals: int) -> str:
    if isinstance(value, Link):
        text = f'<a href="{escape(value.address)}" rel="noreferrer">{_text(value.text)}</a>'
    elif isinstance(value, int | float):
        text = f"{value:.{decimals}f}"
    else:
        text = _text(value or "")
    return f'<td class="{style}">{text}</td>'


def _text(value: object) -> str:
    return escape(printable(value))
