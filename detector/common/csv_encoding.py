"""Tables as CSV in which a spreadsheet runs no cell as a formula."""

import pandas as pd

# Spreadsheets skip leading space, and East Asian versions accept the full-width signs too.
_FORMULA = "[\t\r]|\\s*[-=+@\uff0d\uff1d\uff0b\uff20]"
_NUMBER = r"[-+](\d[\d.,]*|\.\d+)([eE][-+]?\d+)?%?"


def encode_csv(table: pd.DataFrame, header: bool = True) -> bytes:
    """Return UTF-8 CSV, with an apostrophe before each cell that would run as a formula."""
    columns = (column for _, column in table.reset_index(drop=True).items())
    cells = pd.DataFrame(dict(enumerate(map(_to_cells, columns))))
    names = _escape_formulas(pd.Series([str(name) for name in table.columns])).tolist()
    text = cells.to_csv(index=False, header=names if header else False, lineterminator="\r\n")
    return text.encode("utf-8", errors="replace")


def _to_cells(column: pd.Series) -> pd.Series:
    if column.dtype == "float64":
        return column.astype(object)  # Python formats floats as NumPy does, in half the time
    return column if pd.api.types.is_numeric_dtype(column) else _escape_formulas(column)


def _escape_formulas(column: pd.Series) -> pd.Series:
    cells = column.astype("str").fillna("")
    risky = cells.str.match(f"(?:{_FORMULA})") & ~cells.str.fullmatch(_NUMBER)
    return cells.where(~risky, "'" + cells) if risky.any() else cells
