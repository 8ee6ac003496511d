"""Small files that expand to gigabytes, read under limits that are lowered to keep tests quick."""

import io
import json
import zipfile
from compression import zstd

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from detector.common.exceptions import InputError
from detector.ingest import read_posts


def make_ods(row_count=1, column_count=1, paragraph="Gold is up"):
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="A"><table:table-row table:number-rows-repeated="{row_count}">'
        f'<table:table-cell table:number-columns-repeated="{column_count}" '
        f'office:value-type="string"><text:p>{paragraph}</text:p></table:table-cell>'
        "</table:table-row></table:table></office:spreadsheet></office:body>"
        "</office:document-content>"
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", content)
    return file.getvalue()


def make_xlsx(sheet_data, shared_string="Up"):
    """Replace the cells and shared strings of a minimal workbook."""
    openpyxl.Workbook().save(template := io.BytesIO())
    with zipfile.ZipFile(template) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["xl/worksheets/sheet1.xml"] = (
        f"<worksheet><sheetData>{sheet_data}</sheetData></worksheet>"
    )
    members["xl/sharedStrings.xml"] = f"<sst><si><t>{shared_string}</t></si></sst>"
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def make_parquet(column, **options):
    table = pa.table({"text": column})
    pq.write_table(table, file := io.BytesIO(), compression="zstd", store_schema=False, **options)
    return file.getvalue()


def repeat_string(count, length=10**6):
    return pa.DictionaryArray.from_arrays(np.zeros(count, "int32"), ["a" * length])


REPOST = {"id": "2", "text": "", "referenced_tweets": [{"type": "retweeted", "id": "1"}]}
SHARED_CELL = '<c t="s"><v>0</v></c>'
WIDE_HEADER = b"id,text" + b"".join(b",c%d" % number for number in range(4000)) + b"\n"
EXPANDING_FILES = {
    "ods cells": lambda: make_ods(50_000, 1_000),
    "ods text": lambda: make_ods(1_000_000, 1, "a" * 10_000),
    "ods spaces": lambda: make_ods(1000, paragraph='a<text:s text:c="2000000"/>b'),
    "xlsx distant cell": lambda: make_xlsx(
        f"<row>{SHARED_CELL}</row><row><c r='CV1048576'><v>1</v></c></row>"
    ),
    "xlsx shared string": lambda: make_xlsx(f"<row>{SHARED_CELL}</row>" * 10_000, "a" * 10**6),
    "csv wide rows": lambda: zstd.compress(b"id,text\n" + (b"a" + b"," * 4 * 10**6 + b"\n") * 4),
    "csv wide row": lambda: b"id,text\n1" + b"," * 10**5 + b"\n",
    "csv blank lines": lambda: zstd.compress(b"text\nUp" + b"\n" * 10**7),
    "csv padded rows": lambda: WIDE_HEADER + b"1,Gold is up\n" * 1000,
    "json empty lists": lambda: zstd.compress(b'{"text":"Up","a":[' + b"[]," * 10**6 + b"[]]}"),
    "json reposts": lambda: json.dumps(
        {"data": [REPOST] * 1000, "includes": {"tweets": [{"id": "1", "text": "a" * 10**5}]}}
    ).encode(),
    "parquet dictionary": lambda: make_parquet(repeat_string(10_000)),
    "parquet categorical list": lambda: make_parquet(
        pa.ListArray.from_arrays([0, 10_000], repeat_string(10_000))
    ),
    "parquet nulls": lambda: make_parquet(
        pa.ListArray.from_arrays([0, 5 * 10**6], pa.nulls(5 * 10**6, pa.int8()))
    ),
}


@pytest.mark.parametrize("kind", EXPANDING_FILES)
def test_expanding_file_is_refused(kind, monkeypatch):
    monkeypatch.setattr("detector.ingest.schema.limits.MIN_EXPANSION_BYTES", 20 * 10**6)
    monkeypatch.setattr("detector.ingest.formats.excel.MIN_WORKBOOK_MEMORY_BYTES", 100 * 10**6)
    with pytest.raises(InputError, match=r"the limit|too many cells"):
        read_posts(EXPANDING_FILES[kind](), on_note=lambda _: None)


def test_small_repeats_are_read():
    files = [
        make_ods(3),
        make_xlsx(f"<row>{SHARED_CELL}</row>" * 3, "Gold is up"),
        make_parquet(pa.array(["Gold is up"] * 3).dictionary_encode()),
        b"text" + b"," * 6000 + b"\n" + (b"Gold is up" + b"," * 6000 + b"\n") * 3,
    ]
    for content in files:
        assert list(read_posts(content, on_note=lambda _: None)["text"]) == ["Gold is up"] * 3
