"""The cells of an .xlsx workbook, as text."""

import io
import re
import warnings
import zipfile
from dataclasses import dataclass
from itertools import islice
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.as_typed import Altered
from optimizer.files.csv_rows import MAX_TABLE_BYTES
from optimizer.files.text import one_line, refuse_large

MAX_ROWS = 50_000
MAX_COLUMNS = 100
UNCALCULATED = "#UNCALCULATED!"
"""Stands for a formula whose result the file does not hold."""
_MERGED = re.compile(rb'mergeCell ref="[A-Z]+(\d+):[A-Z]+(?!\1")\d+"')
_NOT_TEXT = "the spreadsheet holds it as a number, a date or a truth value; type it again after a '"


@dataclass(frozen=True)
class Worksheet:
    name: str
    rows: list[list[str]]
    hidden: bool


@dataclass(frozen=True)
class Workbook:
    sheets: list[Worksheet]
    merges_rows: bool
    """Whether a merged cell spans rows. Its value shows only in the first."""


def is_workbook(data: bytes) -> bool:
    """It is a zip archive, or the container of an .xls or of a workbook with a password."""
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_workbook(data: bytes, name: str) -> Workbook:
    """A formula gives the result that was saved with it. Errors quote none of the text."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = archive.infolist()
            unpacked = sum(part.file_size for part in parts)
            refuse_large(f"{name}, unpacked", unpacked, MAX_TABLE_BYTES)
            merges_rows = any(_MERGED.search(archive.read(part)) for part in parts)
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            return Workbook(_sheets(data, name), merges_rows)
    except BadInput:
        raise
    except Exception:  # openpyxl has no error of its own for a damaged file.
        raise BadInput(
            f"{name}: is damaged, has a password, or is no .xlsx workbook; "
            "save it again as .xlsx or CSV"
        ) from None


def _sheets(data: bytes, name: str) -> list[Worksheet]:
    import openpyxl  # Slow to import, and seldom needed.

    results = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True)
    sheets = []
    room = MAX_ROWS
    for shown, typed in zip(results.worksheets, formulas.worksheets, strict=True):
        pairs = islice(zip(_rows(shown), _rows(typed), strict=True), room + 1)
        rows = [_texts(*pair, name) for pair in pairs]
        room -= len(rows)
        if room < 0:
            raise BadInput(f"{name}: has over {MAX_ROWS:,} rows; import a sample")
        sheets.append(Worksheet(one_line(shown.title), rows, shown.sheet_state != "visible"))
    return sheets


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would cut rows off.
    return sheet.iter_rows()


def _texts(shown: Any, typed: Any, name: str) -> list[str]:
    if len(shown) > MAX_COLUMNS and any(cell.value for cell in shown[MAX_COLUMNS:]):
        raise BadInput(f"{name}: has over {MAX_COLUMNS} columns; remove those that are not needed")
    return list(map(_text, shown[:MAX_COLUMNS], typed))


def _text(shown: Any, typed: Any) -> str:
    if shown.value is None:
        # A formula whose result is an empty text has the type "str".
        return UNCALCULATED if typed.data_type == "f" and shown.data_type != "str" else ""
    if isinstance(shown.value, str):
        return shown.value.replace("_x000D_", "")  # How Excel stores a carriage return.
    return Altered(str(shown.value), _NOT_TEXT)
