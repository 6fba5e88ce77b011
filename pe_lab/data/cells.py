"""From the bytes of a user's file to numbered rows of cells."""

import codecs
import csv
import io
import re
import warnings
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from pe_lab.errors import InputError, PELabWarning, first_line

_BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),  # first: it begins like UTF-16's
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
_ANY_WORD_BEYOND_ASCII = re.compile(rb"[\x80-\xff]{4}")


class Cells(NamedTuple):
    number: int
    cells: list[str]
    problem: str = ""  # with the whole row
    faults: Mapping[int, str] = MappingProxyType({})  # with single cells


def decode(content: bytes, encoding: str | None, name: str) -> str:
    marked = (codec for codec, marks in _BYTE_ORDER_MARKS.items() if content.startswith(marks))
    codec = encoding or next(marked, "utf-8")
    try:
        text = content.decode(codec)
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}: try utf-8, cp1252 or gb18030.") from None
    except UnicodeError as error:
        text = _as_western(content, name) if codec == "utf-8" and not encoding else ""
        if not text:
            line = content[: getattr(error, "start", 0)].count(b"\n") + 1
            raise InputError(
                f"line {line} is not {codec}: save the file as UTF-8, or name its --encoding."
            ) from None
    if "\0" in text:
        raise InputError("this is not a text file in a known encoding: save it as UTF-8.")
    # Joined files repeat the byte order mark, and old Windows tools end a file with Ctrl-Z.
    return re.sub("(?m)^\ufeff+", "", text).removesuffix("\x1a")


def _as_western(content: bytes, name: str) -> str:
    """What Excel writes in western Europe; empty for another script, or for damaged UTF-8."""
    if _ANY_WORD_BEYOND_ASCII.search(content) or not content.decode(errors="ignore").isascii():
        return ""
    try:
        text = content.decode("cp1252")
    except UnicodeError:
        return ""
    guess = f"{name} is not UTF-8 and was read as Windows-1252: check its accents"
    warnings.warn(f"{guess}, or name its encoding.", PELabWarning, stacklevel=2)
    return text


def numbered_lines(content: str) -> list[tuple[int, str]]:
    lines = re.split(r"\r\n|\r|\n", content)
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]


def delimited_rows(content: str, separator: str, after: int = 0) -> list[Cells]:
    """The rows that are not empty, from the line after `after`."""
    lines = io.StringIO(content, newline=None).readlines()
    limit = csv.field_size_limit(2**31 - 1)  # a long text is the model's to refuse
    try:
        rows = _parse(lines, separator, after, csv.QUOTE_MINIMAL)
        if separator == "\t" and any(row.problem for row in rows):
            # Such a file seldom quotes, and then a quotation mark is part of the text.
            return _parse(lines, separator, after, csv.QUOTE_NONE)
        return rows
    finally:
        csv.field_size_limit(limit)


def _parse(lines: list[str], separator: str, start: int, quoting: Any) -> list[Cells]:
    rows = []
    while start < len(lines):
        rest, first = map(lines.__getitem__, range(start, len(lines))), start
        reader = csv.reader(
            rest, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=True
        )
        try:
            for cells in reader:
                if _swallows_next_row(cells, separator):
                    raise csv.Error("a quotation runs on into the next row")
                if any(cell.strip() for cell in cells):
                    rows.append(Cells(start + 1, cells))
                start = first + reader.line_num
        except csv.Error as error:
            start += 1  # go on from the next line, which the open quotation may have swallowed
            rows.append(
                Cells(start, [], f"It cannot be read ({error}): check its quotation marks.")
            )
    return rows


def _swallows_next_row(cells: list[str], separator: str) -> bool:
    """A later stray quotation mark can close an open one. Only numbered rows give that away."""
    if not cells or not cells[0].isdecimal() or len(cells[0]) > 18:
        return False
    return any(f"\n{int(cells[0]) + 1}{separator}" in cell for cell in cells)


def sheets(content: bytes) -> dict[str, list[Cells]]:
    """The rows that are not empty, for each visible sheet of a workbook."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(content), data_only=computed)
                for computed in (True, False)
            )
    except Exception as error:  # zip, XML and openpyxl each raise their own
        raise InputError(
            f"this is not a readable workbook ({first_line(error)}): save it again as .xlsx, "
            "with no password."
        ) from error
    visible = [sheet for sheet in values.worksheets if sheet.sheet_state == "visible"]
    return {sheet.title: _sheet_rows(sheet, formulas[sheet.title]) for sheet in visible}


def _sheet_rows(values: Any, formulas: Any) -> list[Cells]:
    from openpyxl.utils.escape import unescape

    rows = []
    for number, (shown, typed) in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
        cells = ["" if cell.value is None else unescape(str(cell.value)) for cell in shown]
        faults = {
            k: f"Cell {cell.coordinate} is a formula with no result: format it as text."
            for k, (cell, source) in enumerate(zip(shown, typed, strict=True))
            if cell.data_type == "e" or (source.data_type == "f" and cell.value is None)
        }
        if faults or any(cell.strip() for cell in cells):
            rows.append(Cells(number, cells, "", faults))
    return rows
