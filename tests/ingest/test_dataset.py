import io
import json
from dataclasses import asdict

import pandas as pd
import pytest

from detector.common.exceptions import InputError
from detector.ingest import ReadOptions, read_posts
from detector.ingest.dataset import FileReading, InputDataset, append_dataset, load_files
from detector.ingest.schema.columns import Columns
from detector.ingest.schema.fields import extract_post_fields
from detector.ingest.schema.timestamps import parse_timestamps

POSTS = pd.DataFrame(
    {
        "id": [str(1790000000000000101 + number) for number in range(627)],
        "author": [f"user{number % 9}" for number in range(627)],
        "time": pd.date_range("2024-05-13", periods=627, freq="h").strftime("%Y-%m-%d %H:%M"),
        # Copies are distinct posts.
        "text": [f"Gold is up {number % 50} percent" for number in range(627)],
    }
)


def load_tables(*tables, **options):
    files = [
        (f"{number}.csv", table.to_csv(index=False).encode()) for number, table in enumerate(tables)
    ]
    return load_files(files, ReadOptions(**options))


ID_VARIANTS = {
    "exact": lambda table: table,
    "none": lambda table: table.drop(columns="id"),
    "scientific": lambda table: table.assign(id="1.79E+18"),
    "padded": lambda table: table.assign(id="1790000000000000000"),
    "row numbers": lambda table: table.assign(id=range(len(table))),
    "other headers": lambda table: table.rename(columns={"id": "tweet_id", "author": "username"}),
}


@pytest.mark.parametrize("second", ID_VARIANTS)
@pytest.mark.parametrize("first", ["exact", "scientific", "row numbers"])
def test_overlapping_files_count_each_post_once(first, second):
    dataset = load_tables(ID_VARIANTS[first](POSTS[:400]), ID_VARIANTS[second](POSTS[317:]))
    columns = ["author", "time", "text"]
    assert dataset.table[columns].equals(POSTS[columns])
    assert list(dataset.table["file"]) == ["0.csv"] * 400 + ["1.csv"] * 227
    assert dataset.notes[-1] == "Repeated posts were removed: 83."


@pytest.mark.parametrize(
    ("first", "second", "expected_count"),
    [
        ({"id": POSTS["id"][0], "text": "Gold is…"}, {"text": "Gold is up"}, 1),
        ({"id": POSTS["id"][0], "text": "Gold is up", "label": "human"}, {"label": "gpt"}, 1),
        (
            {"id": POSTS["id"][0], "text": "Up", "label": "human"},
            {"label": "ai", "text": "Rose"},
            2,
        ),
        (POSTS.iloc[0].to_dict(), {"id": POSTS["id"][1]}, 2),
        ({"id": "1", "author": "ana", "time": "2024-05-13", "text": "Up"}, {"text": "Down"}, 2),
        ({"id": "1", "author": "ana", "time": "2024-05-13", "text": "Up"}, {"author": "bo"}, 2),
        ({"id": "1", "chat": "A", "time": "2024-05-13", "text": "Up"}, {"chat": "B"}, 2),
        ({"author": "ana", "time": "2024-05-13 09:00", "text": "Up"}, {"time": "1715590800"}, 1),
        ({"likes": "1", "text": "Gold is up"}, {"likes": "2"}, 2),
        ({"text": "Gold is up"}, {}, 1),
    ],
)
def test_which_rows_of_two_files_are_one_post(first, second, expected_count):
    dataset = load_tables(pd.DataFrame([first]), pd.DataFrame([first | second]))
    assert len(dataset.table) == expected_count


def test_one_file_loses_repeated_ids_but_not_copies_or_rewrites():
    repeated = POSTS.iloc[[0, 1, 0]]
    assert len(load_tables(repeated).table) == 2
    assert len(read_posts(repeated.to_csv(index=False).encode())) == 3
    assert len(load_tables(repeated.drop(columns="id")).table) == 3
    assert len(load_tables(repeated.assign(text=["Up", "Down", "Rose"])).table) == 3


def test_files_keep_their_own_date_order_and_flag_meaning():
    dataset = load_tables(
        pd.DataFrame({"date": ["13/01/2024"], "time": "09:30", "text": "Up", "is_human": "1"}),
        pd.DataFrame({"created_at": ["01/14/2024"], "text": "Down", "is_ai": "1"}),
    )
    times = parse_timestamps(extract_post_fields(dataset.table, dataset.get_columns())["time"])
    assert list(times.dt.strftime("%m-%d %H:%M")) == ["01-13 09:30", "01-14 00:00"]
    assert list(dataset.table["label"]) == ["human", "ai"]


def test_column_options_apply_to_the_files_that_have_the_column():
    tables = POSTS[:1].assign(owner="ana"), POSTS[1:2].rename(columns={"text": "tweet"})
    dataset = load_tables(*tables, author_column="Owner", text_column="text", id_column="")
    assert list(dataset.table["author"]) == ["ana", "user1"]
    assert dataset.get_columns() == Columns("text", "author", "time")
    with pytest.raises(InputError, match="no column 'nobody'; set --author-column"):
        load_tables(*tables, author_column="nobody")


def test_text_column_can_be_chosen_after_reading():
    dataset = load_tables(pd.DataFrame({"a": POSTS["text"], "b": POSTS["text"]}))
    with pytest.raises(InputError, match="--text-column"):
        dataset.get_columns()
    assert dataset.get_columns("b").text == "b"


def test_append_keeps_existing_rows_and_returns_the_new_ones():
    table = POSTS[:400].drop(columns="author").rename(columns={"text": "body"})
    existing = InputDataset(table, {"0.csv": "ab" * 32})
    columns = Columns("body", time="time", id="id")
    result = append_dataset(existing, columns, load_tables(POSTS[317:500], POSTS[450:]))
    appended = result.dataset.table
    assert (list(result.new_rows), result.repeat_count) == (list(range(400, 627)), 83)
    assert appended[table.columns][:400].equals(table)
    assert list(appended["body"]) == list(POSTS["text"])
    assert list(appended[result.columns.author]) == [""] * 400 + list(POSTS["author"][400:])
    assert appended["file"].value_counts().to_dict() == {"0.csv": 400, "0.csv_2": 100, "1.csv": 127}

    again = append_dataset(result.dataset, result.columns, load_tables(POSTS))
    assert len(again.new_rows) == 0
    assert again.dataset.table.equals(appended)
    assert again.dataset.get_read_options() is None


def test_readings_record_the_values_used_and_reproduce_the_table():
    table = pd.DataFrame({"user": ["ana"], "date": "13/01/2024", "tweet": "Nestlé is up"})
    with pd.ExcelWriter(workbook := io.BytesIO()) as writer:
        pd.DataFrame({"about": ["desk"]}).to_excel(writer, sheet_name="About", index=False)
        table.to_excel(writer, sheet_name="May", index=False)
    expected = {
        workbook.getvalue(): ReadOptions(sheet="May", day_first=True),
        table.to_csv(sep=";", index=False).encode("cp1252"): ReadOptions(
            encoding="cp1252", delimiter=";", day_first=True
        ),
    }
    for content, options in expected.items():
        dataset = load_files([("posts", content)])
        reading = dataset.readings["posts"]
        assert reading.columns == Columns("tweet", "user", "date")
        assert FileReading.from_dict(json.loads(json.dumps(asdict(reading)))) == reading
        assert dataset.get_read_options() == options
        assert load_files([("posts", content)], options).table.equals(dataset.table)
