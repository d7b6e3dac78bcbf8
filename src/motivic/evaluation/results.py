"""Tables of results, and how they are printed and saved."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, Self, TypeAlias

#: The values, by row and then by column.
Table: TypeAlias = dict[str, dict[str, float]]

SUMMARY = "results.md"
#: Tables by their titles. A cell may also hold a text.
Tables: TypeAlias = Mapping[str, Mapping[str, Mapping[str, Any]]]


class Estimate(float):
    """A measured value, with the ends of its interval."""

    interval: tuple[float, float] | None

    def __new__(cls, value: float, interval: tuple[float, float] | None = None) -> Self:
        estimate = super().__new__(cls, value)
        estimate.interval = interval
        return estimate


def as_json(tables: Tables) -> dict[str, dict[str, dict[str, Any]]]:
    """The tables, with each estimate's interval in a column after it."""

    def cells(row: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        for column, value in row.items():
            yield column, value
            if isinstance(value, Estimate) and value.interval:
                yield f"{column}, 95% interval", [*value.interval]

    return {
        title: {name: dict(cells(row)) for name, row in table.items()}
        for title, table in tables.items()
    }


def as_files(tables: Tables) -> dict[str, bytes]:
    texts = {
        "results.json": json.dumps(as_json(tables), indent=2),
        SUMMARY: "\n".join(as_text(tables)),
    }
    return {name: text.encode() for name, text in texts.items()}


def as_text(tables: Tables) -> Iterator[str]:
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


def _format_value(value: float | str) -> str:
    if isinstance(value, Estimate) and value.interval:
        return "{:.3f} ({:.3f} to {:.3f})".format(value, *value.interval)
    return str(value) if isinstance(value, int | str) else f"{value:.3f}"
