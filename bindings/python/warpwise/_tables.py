"""Results as rows, and rows as HTML for Jupyter."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

MOST_ROWS = 20
_CELL = 'style="text-align:left;vertical-align:top"'


def flatten(fields: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested objects become names with dots, as in occupancy.blocks_per_sm."""
    flat = {}
    for name, value in fields.items():
        if isinstance(value, Mapping):
            flat.update(flatten(value, f"{prefix}{name}."))
        else:
            flat[prefix + name] = value
    return flat


def is_table(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, Mapping) for row in value)


def cell_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1e4 else f"{value:,.0f}"
    if isinstance(value, Mapping):
        return ", ".join(f"{name}: {cell_text(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(cell_text, value))
    return "" if value is None else str(value)


def html_table(header: Sequence[str], rows: Iterable[Iterable[object]], left_out: int = 0) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag} {_CELL}>{escape(cell_text(c))}</{tag}>" for c in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    more = f"<p>and {left_out:,} more rows</p>" if left_out > 0 else ""
    # The classes keep MathJax away from dollar signs in names and source lines.
    table = f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}{more}</div>'


def rows_html(rows: Sequence[Mapping[str, Any]]) -> str:
    shown = rows[:MOST_ROWS]
    names = list(dict.fromkeys(name for row in shown for name in row))
    names = [name for name in names if any(cell_text(row.get(name)) for row in shown)]
    return html_table(names, ([row.get(name) for name in names] for row in shown), len(rows) - len(shown))


def fields_html(fields: Mapping[str, Any]) -> str:
    """Plain values and lists of rows in view; nested objects folded."""
    plain, parts = [], []
    for name, value in fields.items():
        if is_table(value):
            parts.append(f"<details open><summary>{escape(name)}</summary>{rows_html(value)}</details>")
        elif isinstance(value, Mapping) and value:
            parts.append(f"<details><summary>{escape(name)}</summary>{fields_html(value)}</details>")
        elif name != "schema" and cell_text(value):
            plain.append((name, value))
    return (html_table(["field", "value"], plain) if plain else "") + "".join(parts)
