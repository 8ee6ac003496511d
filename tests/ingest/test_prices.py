import pandas as pd
import pytest

from detector.common.exceptions import InputError
from detector.ingest.prices import read_prices

EXPECTED = {
    pd.Timestamp("2026-03-13 14:00", tz="UTC"): 0.125,
    pd.Timestamp("2026-03-14 14:00", tz="UTC"): 1250.5,
}


@pytest.mark.parametrize(
    "content",
    [
        "time,price\n2026-03-13T14:00:00Z,0.125\n2026-03-14T15:00:00+01:00,1250.5\n",
        "\ufeffDate,Open,Close\r\n2026-03-14 14:00,9,1250.5\r\n2026-03-13 14:00,9,.125",
        'Date,Time,Close/Last\n03/13/2026,14:00,$0.125\n03/14/2026,14:00,"$1,250.50"\n',
        "Date;Close\n13.03.2026 14:00;0,125\n14.03.2026 14:00;1.250,50 €\n",
        "timestamp,close\n1773410400000,1.25e-1\n1773496800000,1250.5\n",
    ],
    ids=["iso", "newest_first", "us", "european", "unix_milliseconds"],
)
def test_common_layouts_give_the_same_prices(content):
    prices = read_prices("prices.csv", content.encode())
    assert list(prices.items()) == list(EXPECTED.items())


def test_unreadable_rows_are_skipped_with_a_note():
    notes = []
    content = b"date,close\n2026-03-13,2\n2026-03-14,null\n2026-03-15,inf\nsoon,3\n"
    assert read_prices("p.csv", content, on_note=notes.append).tolist() == [2]
    assert notes == ["p.csv: rows without a readable time or price were skipped: 3."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"date,volume\n2026-03-13,2\n", "p.csv has no price column"),
        (b"ticker,close\nABC,2\n", "p.csv has no time column"),
        (b"date,close\n2026-03-13,high\n", "a number in 'close'"),
    ],
)
def test_unusable_file_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        read_prices("p.csv", content)
