import pandas as pd
import pytest

from detector.common.exceptions import InputError
from detector.ingest.schema.labels import parse_labels
from detector.ingest.schema.timestamps import parse_timestamps

TIMESTAMP = pd.Timestamp("2024-03-25 14:30", tz="UTC")


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-25 14:30",
        "2024-03-25T14:30:00.000Z",
        "2024-03-25T16:30:00+02:00",
        "2024/03/25 14:30:00",
        "Mon Mar 25 14:30:00 +0000 2024",
        "Mon, 25 Mar 2024 14:30:00 GMT",
        "Mon Mar 25 2024 16:30:00 GMT+0200 (Eastern European Standard Time)",
        "2024-03-25 09:30:00 Central Daylight Time",
        "2024-03-25 10:30:00 EDT",
        "Mar 25, 2024 · 2:30 PM UTC",
        "March 25, 2024 at 2:30PM",
        "25-Mar-24 14:30",
        "25/03/2024 14:30",
        "3/25/24 2:30 PM",
        "25.03.2024 14:30",
        "1711377000",
        "1711377000.0",
        "1711377000000",
        "20240325143000",
        "45376.604166667",
    ],
)
def test_time_formats(cell):
    assert list(parse_timestamps(pd.Series([cell]))) == [TIMESTAMP]


def test_one_date_determines_the_order_for_the_column():
    assert parse_timestamps(pd.Series(["01/02/2024", "13/02/2024"]))[0].month == 2
    assert parse_timestamps(pd.Series(["01/02/2024", "02/13/2024"]))[0].month == 1


def test_an_ambiguous_order_is_not_guessed():
    dates = pd.Series(["01/02/2024"])
    with pytest.raises(InputError, match="01/02/2024"):
        parse_timestamps(dates)
    assert parse_timestamps(dates, day_first=True)[0].month == 2
    assert parse_timestamps(dates, day_first=False)[0].month == 1
    with pytest.raises(InputError, match="mix"):
        parse_timestamps(pd.Series(["13/02/2024", "02/13/2024"]))


def test_unreadable_times_are_missing_and_noted():
    cells = ["", None, "soon", "14:30", "7", "2024-03-25 14:30 XYZ", "02/13/2024", "25/3/24 14:30"]
    notes = []
    times = parse_timestamps(pd.Series(cells, index=[5] * 8), day_first=True, on_note=notes.append)
    assert list(times.isna()) == [True] * 7 + [False]
    assert list(times.index) == [5] * 8
    assert notes == ["Times that could not be read: 5, such as 'soon'."]


@pytest.mark.parametrize("cells", [[], [""], [TIMESTAMP.tz_localize(None)], [1711377000]])
def test_times_always_have_the_same_type(cells):
    assert parse_timestamps(pd.Series(cells)).dtype == "datetime64[us, UTC]"


@pytest.mark.parametrize(
    ("cells", "label", "family"),
    [
        (["human", " Real ", "0", 0.0, False, "Human-written", "not AI"], "human", "human"),
        (["ai", "A.I.", "1", True, "fake", "AI_generated", "LLM"], "ai", ""),
        (["gpt", "ChatGPT", "gpt-4o-mini"], "ai", "gpt"),
        (["meta-llama/Llama-3.1-8B", "llama3"], "ai", "llama"),
        (["llava-mistral-7b"], "ai", "llava"),
        (["Mixtral-8x7B"], "ai", "mistral"),
        (["Phi3"], "ai", "phi"),
        (["QuillBot"], "ai", "quillbot"),
        (["other", "deepseek-v3", "gpt-j"], "ai", "other"),
        (["", None, "2", "bullish", "philip"], "", ""),
    ],
)
def test_label_values(cells, label, family):
    parsed = parse_labels(pd.Series(cells, dtype=object)).fillna("")
    assert parsed.to_dict("records") == [{"label": label, "family": family}] * len(cells)


def test_is_human_reverses_the_flags():
    assert list(parse_labels(pd.Series([1, 0], name="is_human"))["label"]) == ["human", "ai"]
