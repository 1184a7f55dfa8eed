"""Rows from a table, be it CSV, TSV, a sheet of a workbook or a part of a Markdown page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from optimizer.errors import BadInput
from optimizer.files.csv_rows import HOW_TO_QUOTE, OPEN_QUOTE, joins_rows, row_at
from optimizer.files.sheet import FORMULA_ERRORS
from optimizer.files.workbook import UNCALCULATED, read_workbook
from optimizer.workspace.importing.labels import (
    NOTHING,
    ImportRow,
    ImportSource,
    Section,
    normalised,
    polarity,
    under,
)

_LABELS = ("label", "not-label", "expects", "forbids", "about")


@dataclass
class Table:
    """Takes the lines of a table one by one. What stands above the header does no harm."""

    source: ImportSource
    section: Section
    overflow_fix: str
    """What to do about a row with more cells than the header."""
    by_values: bool = True
    """Whether a header will do that names no column of labels."""

    def __post_init__(self) -> None:
        self.header: list[str] = []
        self.lists: dict[int, Section] = {}  # By column, where each holds queries of one label.

    def rows(self, where: str, cells: list[str]) -> list[ImportRow]:
        names = [normalised(cell) for cell in cells]
        if self._take_header(where, cells, names) or not self.header or not any(names):
            return []
        if any(names[len(self.header) :]):
            raise BadInput(f"{where}: has more cells than the header; {self.overflow_fix}")
        for column, (name, cell) in enumerate(zip(self.header, cells, strict=False)):
            if self.source.role(name) or column in self.lists:
                _refuse_formula(where, cell)
        if not self.lists:
            return [ImportRow(where, dict(zip(self.header, cells, strict=False)), self.section)]
        filled = [column for column, name in enumerate(names) if name and column in self.lists]
        return [ImportRow(where, {"query": cells[column]}, self.lists[column]) for column in filled]

    def column_of(self, roles: tuple[str | None, ...]) -> int | None:
        found = [self.source.role(name) for name in self.header]
        return next((found.index(role) for role in roles if role in found), None)

    def _take_header(self, where: str, cells: list[str], names: list[str]) -> bool:
        roles = [self.source.role(name) for name in names if name]
        has_query = "query" in roles
        has_label = any(role in _LABELS for role in roles)
        may_hold_label = self.by_values and len(roles) > 1
        if has_query and has_label and (self.lists or self.column_of(_LABELS) is None):
            self.lists = {}  # What looked like a header was a title.
        elif self.header:
            # Tables that were joined repeat it, at times in another order.
            if set(filter(None, names)) != set(filter(None, self.header)):
                return False
        elif has_query and not has_label and self.section.positive is None and not may_hold_label:
            return False
        if not has_query:
            lists = self._lists(cells)
            if {section.positive for section in lists.values()} != {True, False}:
                return False
            self.lists = lists
        for name in names:
            if has_query and self.source.role(name) and names.count(name) > 1:
                raise BadInput(f"{where}: has two columns named {name}; keep one")
        self.header = names
        return True

    def _lists(self, cells: list[str]) -> dict[int, Section]:
        outer = Section(None, self.section.split, self.section.subject)
        sections = {
            column: under(cell, outer, self.source.skills)
            for column, cell in enumerate(cells)
            if normalised(cell) not in ("true", "false", "yes", "no")  # These are no titles.
        }
        return {column: each for column, each in sections.items() if each.positive is not None}


def _refuse_formula(where: str, cell: str) -> None:
    if cell == UNCALCULATED:
        raise BadInput(
            f"{where}: holds a formula with no saved result; "
            "open the file in a spreadsheet and save it, or type the text after a '"
        )
    if cell in (*FORMULA_ERRORS, "#N/A", "#NUM!", "#NULL!"):
        raise BadInput(f"{where}: holds a formula's error; mend it, or type the text after a '")


def workbook_rows(data: bytes, source: ImportSource) -> Iterator[ImportRow]:
    """Every sheet with a header is read. Its name may give the split, the label or the skill."""
    workbook = read_workbook(data, str(source.path))
    for sheet in workbook.sheets:
        section = under(sheet.name, Section(), source.skills)
        table = Table(source, section, "give that column a name")
        for number, cells in enumerate([] if sheet.hidden else sheet.rows, 1):
            yield from table.rows(f"{source.path}, row {number} of {sheet.name}", cells)
        if not table.header and any(map(any, sheet.rows)):
            why = "is hidden" if sheet.hidden else "has no header row with labels"
            source.not_carried.append(f"{source.path}: the sheet {sheet.name}, which {why}")
    if workbook.merges_rows:
        source.not_carried.append(f"{source.path}: a merged cell's value, below its first row")


def delimited_rows(text: str, source: ImportSource) -> list[ImportRow] | None:
    """The delimiter is the first under which a header shows. None if there is no such."""
    lines = text.split("\n")
    for delimiter in "\t;,":
        table = Table(source, Section(), f"quote text that holds {delimiter!r}")
        rows = []
        spaced = False
        start = 0
        while start < len(lines):
            where = f"{source.path}:{start + 1}"
            cells, length = _record(lines, start, delimiter, table, where)
            if not table.header:
                spaced = f"{delimiter} " in lines[start]
            rows += table.rows(where, cells)
            if table.header and not spaced:
                _refuse_cut_query(lines[start], cells, delimiter, table, where)
            start += length
        if table.header:
            return rows
    return None


def _record(
    lines: list[str], start: int, delimiter: str, table: Table, where: str
) -> tuple[list[str], int]:
    """The cells of the row that begins at `start`, and how many lines it takes."""
    # Above the header, an open quote must not swallow it.
    found = (
        row_at(lines, start, delimiter) if table.header else row_at([lines[start]], 0, delimiter)
    )
    if found is None:
        problem = OPEN_QUOTE
    elif _joins_rows(found[0], delimiter, table):
        problem = f"a quote joins this row and those down to line {start + found[1]}"
    else:
        return found
    # Most TSV is written with no quoting, so there a stray quote is part of the text.
    if not table.header or (delimiter == "\t" and "\t" in lines[start]):
        return [_unquoted(cell) for cell in lines[start].split(delimiter)], 1
    raise BadInput(f"{where}: is not valid CSV, as {problem}; {HOW_TO_QUOTE}")


def _unquoted(cell: str) -> str:
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _joins_rows(cells: list[str], delimiter: str, table: Table) -> bool:
    def is_label(cell: str) -> bool:
        names = cell in table.source.skills or normalised(cell) in NOTHING
        return names or polarity(cell) is not None

    if table.lists:
        return joins_rows(cells, delimiter, 0, lambda _: delimiter == "\t" or len(cells) == 1)
    column = table.column_of((*_LABELS, None))
    return column is not None and joins_rows(cells, delimiter, column, is_label)


def _refuse_cut_query(
    line: str, cells: list[str], delimiter: str, table: Table, where: str
) -> None:
    """After a comma outside quotes, the rest of a query would pass for a note in the next cell."""
    column = table.column_of(("query",))
    if delimiter == "\t" or column is None or column + 1 >= min(len(cells), len(table.header)):
        return
    query, rest = cells[column : column + 2]
    is_read = table.source.role(table.header[column + 1])
    if rest and not is_read and f"{query}{delimiter} {rest}" in line:
        raise BadInput(f"{where}: its query runs on into the next cell; {table.overflow_fix}")
