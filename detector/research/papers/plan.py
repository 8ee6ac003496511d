"""What the benchmark runs."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import PositiveInt

from detector.common.exceptions import InputError
from detector.common.validation import validate_data
from detector.training.settings import read_toml

ROWS_PATH = Path(__file__).with_name("rows.toml")
TABLES = ("detection", "families", "quillbot", "windows")


@dataclass(frozen=True)
class BenchmarkRow:
    """One of `recipe`, `shipped` and `detector` says where the model comes from."""

    title: str
    recipe: str = ""
    shipped: str = ""
    detector: str = ""
    paper: float | None = None
    window: int | None = None
    seeds: PositiveInt = 1


def load_rows(path: Path = ROWS_PATH) -> dict[str, list[BenchmarkRow]]:
    """Return the rows of each table in the TOML file `path`."""
    tables = validate_data(dict[str, list[BenchmarkRow]], read_toml(path), f"In {path.name}")
    for table, rows in tables.items():
        if table not in TABLES:
            raise InputError(f"{path.name} may hold only the lists {', '.join(TABLES)}.")
        allowed = ["recipe", "shipped", "detector"] if table == "detection" else ["recipe"]
        for number, row in enumerate(rows, start=1):
            origins = [name for name in ("recipe", "shipped", "detector") if getattr(row, name)]
            if len(origins) != 1 or origins[0] not in allowed:
                raise InputError(f"Row {number} of {table} in {path.name} needs one of {allowed}.")
        if len({row.title for row in rows}) < len(rows):
            raise InputError(f"Two rows of {table} in {path.name} have the same title.")
    return {table: rows for table, rows in tables.items() if rows}
