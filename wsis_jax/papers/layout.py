"""A measured table beside the paper's, as Markdown and CSV."""

import csv
import io
import itertools
from collections.abc import Mapping
from typing import NamedTuple

from wsis_jax.evaluation.tables import printable
from wsis_jax.papers.published import Row


class Table(NamedTuple):
    title: str
    columns: tuple[str, ...]
    measured: Mapping[str, Row]
    paper: Mapping[str, Row]

    def markdown(self) -> str:
        """The paper's figure follows each of ours, in brackets."""
        rows = [["", *map(_markdown_text, self.columns)], ["---"] * (len(self.columns) + 1)]
        for name, pairs in self._pairs().items():
            cells = (
                self._text(column, ours) + ("" if theirs is None else f" ({self._text(column, theirs)})")
                for column, (ours, theirs) in enumerate(pairs)
            )
            rows.append([_markdown_text(name), *cells])
        return f"{self.title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)

    def csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(
            ["row", *(title for column in map(_csv_text, self.columns) for title in (column, f"{column}, paper"))]
        )
        for name, pairs in self._pairs().items():
            writer.writerow([_csv_text(name), *(value and round(value, 2) for pair in pairs for value in pair)])
        return text.getvalue()

    def _pairs(self) -> dict[str, list[tuple[float | None, float | None]]]:
        return {name: [*itertools.zip_longest(row, self.paper.get(name, ()))] for name, row in self.measured.items()}

    def _text(self, column: int, value: float | None) -> str:
        return (
            "-"
            if value is None
            else f"{value:,.0f}"
            if self.columns[column].removeprefix("± ") in ("ms", "ms, CRF")
            else f"{value:.1f}"
        )


def _markdown_text(name: str) -> str:
    return "".join(f"\\{c}" if c in "\\|<>[]`*&" else c for c in printable(name))


def _csv_text(name: str) -> str:
    """A spreadsheet would run a class name that starts like a formula."""
    return "'" * printable(name).lstrip().startswith(tuple("=+-@")) + printable(name)
