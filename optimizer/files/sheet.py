"""A CSV or TSV file as a spreadsheet saves it, which is written back in the same dialect."""

import csv
import io
import re
from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from optimizer.errors import BadInput
from optimizer.files.csv_rows import MAX_TABLE_BYTES, CsvRow, rows_from
from optimizer.files.text import decode, encoding_of

_HEAD_BYTES = 64_000
_HEAD_LINES = 20
# A spreadsheet runs a cell that starts so. Apostrophes count too, so that the guard can be undone.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
FORMULA_ERRORS = ("#NAME?", "#VALUE!", "#REF!", "#ERROR!", "#DIV/0!")


@dataclass(frozen=True)
class Dialect:
    # Without a byte-order mark, Excel takes UTF-8 for the local code page.
    encoding: str = "utf-8-sig"
    delimiter: str = ","
    line_end: str = "\n"
    quotes_all: bool = False


@dataclass
class Sheet:
    header: list[str]
    rows: list[CsvRow] = field(default_factory=list)
    dialect: Dialect = Dialect()
    title: list[str] = field(default_factory=list)
    """The lines above the header."""

    def __post_init__(self) -> None:
        self.columns = [column_name(cell) for cell in self.header]

    def values(self, row: CsvRow) -> dict[str, str]:
        """The cells that hold something, by column."""
        cells = zip(self.columns, row.cells, strict=False)
        return {column: _unguarded(cell) for column, cell in cells if cell.strip()}

    def put(self, row: CsvRow, values: Mapping[str, str]) -> None:
        """A column is added if a value needs it."""
        for column, value in values.items():
            if value and column not in self.columns:
                self.header.append(column)
                self.columns.append(column)
            if column in self.columns:
                row.cells += [""] * (len(self.columns) - len(row.cells))
                row.cells[self.columns.index(column)] = _guarded(value)

    def append(self, values: Mapping[str, str]) -> None:
        while self.rows and not self.values(self.rows[-1]):
            self.rows.pop()
        self.rows.append(CsvRow([]))
        self.put(self.rows[-1], values)

    def as_bytes(self) -> bytes:
        text = io.StringIO()
        text.writelines(f"{line}\n" for line in self.title)
        writer = csv.writer(
            text,
            delimiter=self.dialect.delimiter,
            lineterminator="\n",
            quoting=csv.QUOTE_ALL if self.dialect.quotes_all else csv.QUOTE_MINIMAL,
        )
        writer.writerow(self.header)
        width = len(self.header)
        writer.writerows((row.cells + [""] * width)[:width] for row in self.rows)
        content = text.getvalue().replace("\n", self.dialect.line_end)
        return content.encode(self.dialect.encoding, errors="replace")


def column_name(cell: str) -> str:
    """A header's cell as it is looked up: "Expect skill" is `expect_skill`."""
    return re.sub(r"[\s-]+", "_", cell.strip("\ufeff").strip().lower())


def has_header(data: bytes, columns: Set[str]) -> bool:
    """Whatever else is wrong with the file."""
    return _find_header(data, columns) is not None


def read_sheet(data: bytes, name: str, columns: Set[str]) -> Sheet:
    """The header is the first line with these columns. Errors quote none of the text."""
    found = _find_header(data, columns)
    if found is None:
        raise BadInput(
            f"{name}:1: has no header with the columns {', '.join(sorted(columns))}; "
            "add one, or rename the file"
        )
    start, dialect = found
    lines = decode(data, name, MAX_TABLE_BYTES).split("\n")
    spaced = f"{dialect.delimiter} " in lines[start]
    header, *rows = rows_from(lines, start, dialect.delimiter, name, strips=spaced)
    sheet = Sheet(header.cells, rows, dialect, lines[:start])
    _refuse_damage(sheet, name)
    return sheet


def _find_header(data: bytes, columns: Set[str]) -> tuple[int, Dialect] | None:
    """How many lines stand above the header, and the dialect that it shows."""
    encoding = encoding_of(data)
    head = data[:_HEAD_BYTES].decode(encoding, errors="replace")
    lines = io.StringIO(head, newline="").readlines()
    for number, line in enumerate(lines[:_HEAD_LINES]):
        for delimiter in ",;\t|":
            # Not strictly: a cell may go on in the next line, and a stray quote gets its own error.
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if columns <= set(map(column_name, cells)):
                line_end = line.removeprefix(line.rstrip("\r\n")) or "\n"
                return number, Dialect(encoding, delimiter, line_end, line.startswith('"'))
    return None


def _refuse_damage(sheet: Sheet, name: str) -> None:
    """A delimiter outside quotes cuts a text short, and shifts the cells after it."""
    width = len(sheet.header)
    filled = [row for row in sheet.rows if "".join(row.cells).strip()]
    ragged = len({len(row.cells) for row in filled}) > 1
    for row in filled:
        overflows = "".join(row.cells[width:]).strip() or (ragged and len(row.cells) > width)
        continues = any(cell.startswith(" ") and cell.strip() for cell in row.cells)
        if overflows or (continues and len(row.cells) != width):
            raise BadInput(
                f"{name}:{row.line}: its cells do not line up with the header; "
                f"put quotes around text that holds {sheet.dialect.delimiter!r}"
            )
        if any(cell in FORMULA_ERRORS for cell in row.cells):
            raise BadInput(
                f"{name}:{row.line}: a spreadsheet ran a cell as a formula, and its text is lost; "
                "type it again after a '"
            )


def _guarded(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) else text


def _unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
