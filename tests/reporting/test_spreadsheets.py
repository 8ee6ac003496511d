import csv
import io
import os

import openpyxl
import pandas as pd
import pytest
from python_calamine import load_workbook

from detector.common.csv_encoding import encode_csv
from detector.common.exceptions import FintweetError
from detector.common.files import write_atomically
from detector.reporting.spreadsheets import encode_excel

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@ana buy", "\t=1", "\r=1", " =1", "-1\n=2", "\uff1d1"]
HARMLESS = ["-0.374", "-1e-5", "-5%", "+3", "a=b", "$BTC 🚀", 'a,"b"\nc', "a\rb", "NA", "007"]


def parse_csv(data):
    return list(csv.reader(io.StringIO(data.decode(), newline="")))


def test_csv_escapes_formulas_and_nothing_else():
    rows = parse_csv(encode_csv(pd.DataFrame({"=head": FORMULAS + HARMLESS})))
    assert [row[0] for row in rows] == [f"'{cell}" for cell in ["=head", *FORMULAS]] + HARMLESS


def test_csv_of_mixed_types_and_without_a_header():
    table = pd.DataFrame(
        {"p": [-0.5, None], "any": [2**62 + 1, "=A1"], "kind": pd.Categorical(["=x", None])},
        index=[7, 7],
    )
    assert parse_csv(encode_csv(table, header=False)) == [
        ["-0.5", str(2**62 + 1), "'=x"],
        ["", "'=A1", ""],
    ]
    assert parse_csv(encode_csv(table.iloc[:0])) == [["p", "any", "kind"]]


def test_excel_keeps_text_as_text_and_numbers_as_numbers():
    texts = ["=1+1", "{=A1}", "https://example.com", "007", "<r>a & b</r>"]
    table = pd.DataFrame({"=text": texts, "id": 2**62 + 1, "p": [0.25, None, 1, 1, 1]})
    sheet = openpyxl.load_workbook(io.BytesIO(encode_excel(table))).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        (text, "s") for text in ["=text", *texts]
    ]
    assert [sheet[cell].value for cell in ("B2", "C2", "C3")] == [str(2**62 + 1), 0.25, None]


def test_excel_round_trips_control_characters_and_markup():
    texts = ["a\r\nb", "\x01\x1f", " padded\t", "_x0041_x0042_", "_x0041\x01", "</t>&amp;<c ", "🚀"]
    book = load_workbook(io.BytesIO(encode_excel(pd.DataFrame({"<c text": texts}))))
    rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert rows == [[text] for text in ["<c text", *texts]]


@pytest.mark.parametrize("row_count", [0, 1, 5])
def test_excel_keeps_every_cell_of_mixed_types_across_chunks(row_count, monkeypatch):
    monkeypatch.setattr("detector.reporting.spreadsheets._CHUNK_SIZE", 2)
    table = pd.DataFrame({"any": [True, 1, "1", None, float("inf")], "flag": False, "p": 1e-7})
    table = table.join(pd.DataFrame(7, table.index, range(27)))[:row_count]
    data = io.BytesIO(encode_excel(table))
    sheet = openpyxl.load_workbook(data).active
    expected = [(value, False, 1e-7, *[7] * 27) for value in (True, 1, "1", None, "inf")]
    assert repr(list(sheet.values)) == repr([(*map(str, table.columns),), *expected[:row_count]])
    assert [row[0].font.bold for row in sheet.rows] == [True] + [False] * row_count
    assert openpyxl.load_workbook(data, read_only=True).active.max_row == row_count + 1


@pytest.mark.parametrize("column", [["x" * 32_768], range(1_048_576)], ids=["long", "tall"])
def test_excel_refuses_what_it_would_truncate(column):
    with pytest.raises(FintweetError, match="as CSV"):
        encode_excel(pd.DataFrame({"text": column}))


def test_excel_needs_no_temporary_file(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    workbook = openpyxl.load_workbook(io.BytesIO(encode_excel(pd.DataFrame({"text": ["gm"]}))))
    assert workbook.active["A2"].value == "gm"


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out.csv").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_new_file_appears_at_the_end_with_normal_permissions(tmp_path):
    (plain := tmp_path / "plain").touch()
    with write_atomically(path := tmp_path / "out.csv") as file:
        file.write(b"new")
        assert not path.exists()
    assert path.read_bytes() == b"new"
    assert path.stat().st_mode == plain.stat().st_mode


@pytest.mark.skipif(os.name == "nt", reason="needs links and file modes")
def test_replacing_keeps_the_link_and_the_mode(tmp_path):
    (real := tmp_path / "real").touch(0o600)
    (link := tmp_path / "link").symlink_to(real)
    with write_atomically(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"new", 0o600)


@pytest.mark.parametrize(
    ("name", "cause"), [("no/out.csv", "does not exist"), ("", "Cannot write")]
)
def test_a_path_that_cannot_be_written(name, cause, tmp_path):
    with pytest.raises(FintweetError, match=cause), write_atomically(tmp_path / name):
        pytest.fail("the block must not run")
