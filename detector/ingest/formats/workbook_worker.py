"""A script that parses the workbook on stdin and writes its sheets to stdout as a pickle.

It runs in a child process, because calamine allocates whatever size a file declares and aborts
the process when that fails. It imports nothing from this package, so that it starts quickly.
"""

import io
import pickle
import sys
from itertools import batched

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum


def parse_workbook(
    content: bytes, requested: str | None
) -> tuple[list[str], dict[str, list[bytes]]]:
    """Return the sheet names in `content`, and pickled batches of numbered rows for some sheets.

    Those are the `requested` sheet, by name or number, or else all visible worksheets.
    """
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    selected = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if requested is not None:
        choices = {str(number): [name] for number, name in enumerate(book.sheet_names, start=1)}
        choices |= {name.casefold(): [name] for name in book.sheet_names}
        selected = choices.get(requested.casefold(), [])
    sheets = {}
    for name in selected:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = enumerate(sheet.iter_rows() if sheet.height else (), start=1)
        non_blank = ((number, row) for number, row in rows if row.count("") < len(row))
        sheets[name] = [pickle.dumps(batch) for batch in batched(non_blank, 100, strict=False)]
    return book.sheet_names, sheets


if __name__ == "__main__":
    requested_sheet = sys.argv[1] if len(sys.argv) > 1 else None
    pickle.dump(parse_workbook(sys.stdin.buffer.read(), requested_sheet), sys.stdout.buffer)
