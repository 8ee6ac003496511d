import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile
from compression import zstd

import openpyxl
import pandas as pd
import pytest

from detector.common.exceptions import InputError
from detector.ingest import read_posts, read_table, stream_posts

CSV = b"id,text\n1,Gold is up\n2,Oil is down\n"
TABLE = pd.DataFrame({"id": ["1", "2"], "text": ["Gold is up", "Oil is down"]})


class Pipe(io.BytesIO):
    def seekable(self):
        return False

    def seek(self, *_):
        raise io.UnsupportedOperation


def make_zip(**files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def make_workbook(distant_cell=None):
    book = openpyxl.Workbook()
    for row in [list(TABLE), *TABLE.to_numpy().tolist()]:
        book.active.append(row)
    if distant_cell:
        book.active[distant_cell] = "x"
    book.save(file := io.BytesIO())
    return file.getvalue()


FILES = {
    "csv": CSV,
    "json": TABLE.to_json(orient="records").encode(),
    "jsonl": TABLE.to_json(orient="records", lines=True).encode(),
    "parquet": TABLE.to_parquet(),
    "xlsx": make_workbook(),
    "gz": gzip.compress(CSV),
    "bz2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zst": zstd.compress(CSV),
    "zip": make_zip(posts=CSV),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_path_a_pipe_and_a_reread_upload_agree(kind, tmp_path):
    (path := tmp_path / f"posts.{kind}").write_bytes(FILES[kind])
    upload = io.BytesIO(FILES[kind])
    for source in (path, str(path), Pipe(FILES[kind]), upload, upload):
        assert read_posts(source).equals(TABLE)


@pytest.mark.parametrize("chunk_rows", [700, 1000, 5000])
def test_chunks_concatenate_to_the_table_with_a_late_column(chunk_rows):
    records = [{"text": f"post number {n}"} for n in range(2100)] + [{"text": "end", "late": "x"}]
    data = "\n".join(map(json.dumps, records)).encode()
    chunks = list(stream_posts(data, chunk_rows=chunk_rows))
    assert all(list(chunk) == ["late", "text"] for chunk in chunks)
    assert all(len(chunk) == chunk_rows for chunk in chunks[:-1])
    assert pd.concat(chunks).equals(read_posts(data))


def test_read_table_needs_no_text_column():
    assert read_table(b"ticker,close\nACME,3.50\n").to_numpy().tolist() == [["ACME", "3.50"]]


REFUSED = {
    "empty": (b"", "is empty"),
    "blank": (b"\xef\xbb\xbf \r\n", "is empty"),
    "header only": (b"id,text\n", "has no posts"),
    "empty array": (b"[]", "has no posts"),
    "image": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "binary"),
    "zeros": (bytes(4096), "binary"),
    "pdf": (b"%PDF-1.7\n1 0 obj", "binary"),
    "web page": (b"<!DOCTYPE html><p>Sign in</p>", "web page"),
    "no text": (b"ticker,close\nACME,3.50\n", "--text-column"),
    "cut in a quote": (b'id,text\n1,Up\n2,"Gold is', "cut off in the row at line 3"),
    "cut in a row": (b"id,user,text\n1,ana,Up\n2,b", "cut off in the row at line 3"),
    "cut in a character": ("text\nUp 🚀 and 🚀".encode()[:-1], "cut off"),
    **{f"cut {kind}": (data[:-9], "cut off") for kind, data in FILES.items() if kind != "csv"},
    "deep array": (b"[" * 100_000, "nested"),
    "deep object": (b'{"a":' * 150 + b"1" + b"}" * 150, "nested"),
    "deep field": (b'{"text":"Up","a":' + b"[" * 150 + b"]" * 150 + b"}", "nested"),
    "invalid": (b'[{"text": "a"},\n{text: "b"}, {"text": "c"}]', "line 2, column 2"),
    "wide": (b"text" + b",a" * 6000 + b"\nUp", "columns"),
    "distant cell": (make_workbook("XFD1048576"), "cells"),
    "two files": (make_zip(a=CSV, b=CSV), "ZIP of 2 files"),
    "damaged zst": (FILES["zst"][:6] + b"\xff" * 40, "damaged"),
    "compressed twice": (gzip.compress(FILES["gz"]), "twice"),
    "open quotes": (b"id,text\n" + b'a","b\n' * 5000, "unclosed quotes"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_name_the_cause_in_one_line(case):
    data, cause = REFUSED[case]
    with pytest.raises(InputError, match=cause) as error:
        read_posts(data, on_note=lambda note: None)
    assert "\n" not in str(error.value)


def test_missing_file_and_directory_are_refused(tmp_path):
    for path in (tmp_path / "nothing.csv", tmp_path):
        with pytest.raises(InputError, match="cannot be opened"):
            read_posts(path)


@pytest.mark.parametrize(
    ("limit", "kind", "cause"),
    [
        ("source.MAX_FILE_BYTES", "csv", "larger than"),
        ("MAX_ROWS", "csv", "rows"),
        ("formats.records.MAX_ROWS", "jsonl", "rows"),
        ("formats.parquet.MAX_ROWS", "parquet", "rows"),
        ("MAX_UNPACKED_BYTES", "csv", "at once"),
        ("schema.limits.MAX_UNPACKED_BYTES", "gz", "unpacks"),
        ("schema.limits.MAX_UNPACKED_BYTES", "zip", "unpacks"),
        ("schema.limits.MAX_UNPACKED_BYTES", "xlsx", "unpacks"),
    ],
)
def test_limits(limit, kind, cause, monkeypatch):
    monkeypatch.setattr(f"detector.ingest.{limit}", 1)
    with pytest.raises(InputError, match=cause):
        read_posts(Pipe(FILES[kind]))


def test_reading_csv_loads_no_other_format_library():
    code = (
        f"import sys, detector.ingest as i; i.read_posts({CSV!r}); "
        "print({'python_calamine', 'pyarrow.parquet', 'xlsxwriter'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
