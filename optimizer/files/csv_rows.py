"""Lines of CSV or TSV into cells. Tables of tasks and imports are all read here."""

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from optimizer.errors import BadInput

MAX_TABLE_BYTES = 20_000_000
OPEN_QUOTE = "a quote is left open, or text follows it"
HOW_TO_QUOTE = 'put the whole cell in quotes, and write each " inside it as ""'

csv.field_size_limit(MAX_TABLE_BYTES)


@dataclass
class CsvRow:
    cells: list[str]
    line: int = 0
    """Where it starts in the file that it was read from."""


def row_at(
    lines: Sequence[str], start: int, delimiter: str, *, strips: bool = True
) -> tuple[list[str], int] | None:
    """The cells of the row that begins at `start`, and how many lines it takes.

    None if its quotes are broken. `lines` have no line ends. `strips` drops a cell's first spaces.
    """
    rest = (f"{lines[number]}\n" for number in range(start, len(lines)))
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=strips, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return None


def rows_from(
    lines: Sequence[str], start: int, delimiter: str, name: str, *, strips: bool = True
) -> Iterator[CsvRow]:
    """Errors quote none of the text, which may be a held-out task."""
    end = len(lines) if lines[-1] else len(lines) - 1  # The last line end starts no row.
    while start < end:
        found = row_at(lines, start, delimiter, strips=strips)
        if found is None:
            raise BadInput(f"{name}:{start + 1}: {OPEN_QUOTE}; {HOW_TO_QUOTE}")
        cells, length = found
        yield CsvRow(cells, start + 1)
        start += length


def joins_rows(cells: list[str], delimiter: str, column: int, fits: Callable[[str], bool]) -> bool:
    """Whether two stray quotes have made one row of several, which is still valid CSV.

    Then its first line and its last are each a row, with a cell that `fits` in `column`.
    """

    def is_row(line: str) -> bool:
        parts = line.split(delimiter)
        # Delimiters in a text shift the cells after it, so the column is counted from both ends.
        places = {column, column + max(0, len(parts) - len(cells))}
        return len(parts) > max(column, 1) and any(fits(parts[place].strip()) for place in places)

    lines = delimiter.join(cells).split("\n")
    return len(lines) > 1 and column < len(cells) and is_row(lines[0]) and is_row(lines[-1])
