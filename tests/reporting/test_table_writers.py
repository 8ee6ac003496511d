import io
import json

import pandas as pd
import pytest

from detector import FintweetError
from detector.reporting.tables import encode_table, get_table_writer

TABLE = pd.DataFrame({"text": ["=1+1", "@ana 🚀\u2028é"], "p_ai": [0.123456789012345, None]})


def write_chunks(suffix):
    file = io.BytesIO()
    get_table_writer(suffix)([TABLE.iloc[:1], TABLE.iloc[1:]], file)
    return file.getvalue()


def test_only_a_csv_download_has_a_byte_order_mark():
    expected = "text,p_ai\r\n'=1+1,0.123456789012345\r\n'@ana 🚀\u2028é,\r\n"
    assert encode_table(TABLE, ".csv") == expected.encode("utf-8-sig")
    assert write_chunks(".csv") == write_chunks("") == expected.encode()
    assert encode_table(TABLE, ".jsonl") == write_chunks(".jsonl")


def test_json_lines_are_exact_and_unescaped():
    assert [json.loads(line) for line in write_chunks(".jsonl").decode().splitlines()] == [
        {"text": "=1+1", "p_ai": 0.123456789012345},
        {"text": "@ana 🚀\u2028é", "p_ai": None},
    ]


def test_parquet_is_exact_and_unescaped():
    pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(write_chunks(".parquet"))), TABLE)


@pytest.mark.parametrize("suffix", [".json", ".XLS", ".gz"])
def test_another_formats_extension_is_refused(suffix):
    with pytest.raises(FintweetError, match=r"Use one of \.csv"):
        get_table_writer(suffix)
