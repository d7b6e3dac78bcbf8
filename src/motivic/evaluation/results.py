"""Tables of results, and how they are printed and saved."""

import json
from collections.abc import Iterator
from typing import TypeAlias

#: The values, by row and then by column.
Table: TypeAlias = dict[str, dict[str, float]]

SUMMARY = "results.md"


def as_files(tables: dict[str, Table]) -> dict[str, bytes]:
    texts = {"results.json": json.dumps(tables, indent=2), SUMMARY: "\n".join(as_text(tables))}
    return {name: text.encode() for name, text in texts.items()}


def as_text(tables: dict[str, Table]) -> Iterator[str]:
    """The lines of Markdown tables whose columns line up."""
    for title, table in tables.items():
        columns = list(dict.fromkeys(column for row in table.values() for column in row))
        cells = [[title, *columns]] + [
            [name, *(_format_value(row[column]) if column in row else "" for column in columns)]
            for name, row in table.items()
        ]
        cells = [[cell.replace("|", "/") for cell in row] for row in cells]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        for row in cells:
            yield f"| {' | '.join(c.ljust(w) for c, w in zip(row, widths, strict=True))} |"
        yield ""


def _format_value(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.3f}"
