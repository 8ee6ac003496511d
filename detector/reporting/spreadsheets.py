"""Tables as Excel workbooks in which no cell is a formula."""

import io
import math
import re
from html import escape
from itertools import batched
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd

from detector.common.exceptions import FintweetError

_MAX_EXCEL_ROWS = 1_048_576
_MAX_EXCEL_COLUMNS = 16_384
_MAX_CELL_CHARS = 32_767
_MAX_EXACT_DIGITS = 15
_CHUNK_SIZE = 5_000
_SHEET_PART, _STRINGS_PART = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
_SHEET_DATA = re.compile("<sheetData>.*</sheetData>")
_STRINGS_HEAD = (
    b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
    b'<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
)
# What XML cannot hold, and an underscore that Excel would read as the start of such an escape.
_UNSAFE_CHARACTER = re.compile(
    r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff_](?:(?<!_)|(?=x[0-9A-Fa-f]{4}))"
)


def check_excel_limits(table: pd.DataFrame) -> None:
    """Raise FintweetError if one Excel sheet cannot hold all of `table`."""
    if len(table) >= _MAX_EXCEL_ROWS or len(table.columns) > _MAX_EXCEL_COLUMNS:
        raise FintweetError(
            f"An Excel sheet holds {_MAX_EXCEL_ROWS - 1:,} rows of {_MAX_EXCEL_COLUMNS:,} "
            f"columns, and this table has {len(table):,} of {len(table.columns):,}; save it as CSV."
        )
    for _, column in table.select_dtypes(exclude="number").items():
        lengths = column.astype("str").fillna("").str.len().to_numpy()
        if lengths.max(initial=0) > _MAX_CELL_CHARS:
            raise FintweetError(
                f"Row {lengths.argmax() + 1:,} has a cell of {lengths.max():,} characters, and "
                f"Excel holds {_MAX_CELL_CHARS:,}; save the table as CSV."
            )


def encode_excel(table: pd.DataFrame) -> bytes:
    """Return `table` as a one-sheet workbook, or raise FintweetError if it does not fit.

    XlsxWriter supplies the workbook's structure. The cells are encoded here, because its own
    encoding takes most of an export's time.
    """
    check_excel_limits(table)
    parts = _build_empty_parts(table)
    head, tail = _SHEET_DATA.split(parts.pop(_SHEET_PART).decode())
    del parts[_STRINGS_PART]
    string_ids: dict[str, int] = {}
    output = io.BytesIO()
    with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=2) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
        with archive.open(_SHEET_PART, "w") as sheet:
            sheet.write(f"{head}<sheetData>".encode())
            header = pd.DataFrame([[*map(str, table.columns)]])
            sheet.write(_encode_rows(header, 1, string_ids).replace(b"<c ", b'<c s="1" '))
            for start in range(0, len(table), _CHUNK_SIZE):
                chunk = table.iloc[start : start + _CHUNK_SIZE]
                sheet.write(_encode_rows(chunk, start + 2, string_ids))
            sheet.write(f"</sheetData>{tail}".encode())
        with archive.open(_STRINGS_PART, "w") as strings:
            strings.write(_STRINGS_HEAD)
            for texts in batched(string_ids, _CHUNK_SIZE, strict=False):
                strings.write("".join(map(_encode_string, texts)).encode())
            strings.write(b"</sst>")
    return output.getvalue()


def _build_empty_parts(table: pd.DataFrame) -> dict[str, bytes]:
    """Return the files of a workbook with the dimensions of `table`. Cell style 1 is bold."""
    import xlsxwriter

    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Posts")
        sheet.freeze_panes(1, 0)
        for index, name in enumerate(table.columns):
            sheet.set_column(index, index, 80 if name == "text" else 20)
        for row, column in ((0, 0), (len(table), max(len(table.columns) - 1, 0))):
            sheet.write_string(row, column, "placeholder", book.add_format({"bold": True}))
    with ZipFile(output) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _encode_rows(table: pd.DataFrame, first_number: int, string_ids: dict[str, int]) -> bytes:
    """Return `table` as rows numbered from `first_number`, adding its texts to `string_ids`."""
    from xlsxwriter.utility import xl_col_to_name

    numbers = [*map(str, range(first_number, first_number + len(table)))]
    columns = [[f'<row r="{number}">' for number in numbers]]
    for index, (_, column) in enumerate(table.items()):
        letters, values = xl_col_to_name(index), column.astype(object).where(column.notna(), "")
        columns.append(
            [
                f'<c r="{letters}{number}"{content}</v></c>' if content else ""
                for number, value in zip(numbers, values.tolist(), strict=True)
                for content in [_encode_value(value, string_ids)]
            ]
        )
    return "".join(f"{''.join(cells)}</row>" for cells in zip(*columns, strict=True)).encode()


def _encode_value(value: object, string_ids: dict[str, int]) -> str:
    """Return the markup from a cell's type attribute up to its `value`; "" for an empty cell."""
    if not isinstance(value, str):
        if isinstance(value, bool):
            return f' t="b"><v>{value:d}'
        if (isinstance(value, float) and math.isfinite(value)) or (
            isinstance(value, int) and abs(value) < 10**_MAX_EXACT_DIGITS
        ):
            return f"><v>{value:.16G}"
        value = str(value)
    return value and f' t="s"><v>{string_ids.setdefault(value, len(string_ids))}'


def _encode_string(text: str) -> str:
    text = _UNSAFE_CHARACTER.sub(lambda match: f"_x{ord(match[0]):04X}_", escape(text, quote=False))
    return f'<si><t xml:space="preserve">{text}</t></si>'
