import datetime
import io

import openpyxl
import pandas as pd
import pytest

from detector.common.exceptions import InputError
from detector.ingest import read_pasted, read_posts, read_table

CLEAN = (
    "id,user,text\n"
    '1452474803382890497,NA,"Nestlé isn\u2019t cheap, at €95; ""sell""\nor hold"\n'
    "007,null,Rates stay higher for longer\n"
)
ROWS = [
    ["1452474803382890497", "NA", 'Nestlé isn\u2019t cheap, at €95; "sell"\nor hold'],
    ["007", "null", "Rates stay higher for longer"],
]


def read_rows(data, name=None, **options):
    notes = []
    data = data.encode() if isinstance(data, str) else data
    posts = read_posts(data, name=name, on_note=notes.append, **options)
    return posts.to_numpy().tolist(), " ".join(notes)


def make_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("name", [None, "posts.csv", "posts.txt"])
def test_encodings_and_delimiters_for_any_file_name(encoding, delimiter, name):
    text = pd.DataFrame(ROWS, columns=["id", "user", "text"]).to_csv(index=False, sep=delimiter)
    rows, notes = read_rows(text.encode(encoding), name)
    assert rows == ROWS
    assert bool(notes) == (encoding == "cp1252")


@pytest.mark.parametrize("name", [None, "posts.csv"])
def test_a_markdown_fence_around_a_table_is_not_a_row(name):
    assert read_rows(f"```csv\n{CLEAN}```\n", name) == (ROWS, "")
    assert read_rows("```\nGold is up\n```\n", name)[0] == [["Gold is up"]]


@pytest.mark.parametrize("post", ["£5", "café", "“buy” now…", "±5° ½ ™", "Ørsted Ålesund"])
@pytest.mark.parametrize("padding", [0, 30_000])
def test_windows_1252_is_detected_from_one_word_at_any_offset(post, padding):
    rows, _ = read_rows(("text\n" + "plain post\n" * padding + post).encode("cp1252"))
    assert rows[-1] == [post]


def test_a_change_of_encoding_part_way_is_refused():
    with pytest.raises(InputError, match="--encoding"):
        read_rows(b"text\n" + "Nestlé is up 🚀\n".encode() * 9000 + b"caf\xe9 au lait\n")


@pytest.mark.parametrize("start", ["BMW", "MZ", "OTTO", "ID3", "GIF", "RIFF", "PK", "FLV", "BZh"])
def test_a_post_may_start_like_a_binary_format(start):
    post = f"{start} shares look cheap after the fall"
    assert read_rows(post)[0] == [[post]]


def test_options_override_detection():
    data = "a~b\n1~Рубль падает\n".encode("cp1251")
    rows, _ = read_rows(data, encoding="cp1251", delimiter="~", text_column="b")
    assert rows == [["1", "Рубль падает", "Рубль падает"]]


@pytest.mark.parametrize(
    "content",
    [
        "Tweets\n\n" + CLEAN,
        "Report, made on May 5, by the desk, in full\nSource,X\n" + CLEAN,
        "sep=,\n" + CLEAN,
        "\n\n" + CLEAN.replace("\n007", "\n,,\n\n007") + "\n \n",
        CLEAN.replace("text\n", "text,,\n").replace('hold"', 'hold",,'),
        CLEAN.replace("id,user,text", " id , user , text "),
        CLEAN + "id,user,text\n",
    ],
)
def test_titles_padding_and_repeated_headers_are_ignored(content):
    assert read_rows(content, "posts.csv")[0] == ROWS


def test_a_row_without_text_is_kept():
    assert read_rows("id,text\n1,\n2,Buy gold\n") == ([["1", ""], ["2", "Buy gold"]], "")


def test_one_column_keeps_unquoted_commas():
    assert read_rows('text\nUp, up, up\n"Down, a bit"\n')[0] == [["Up, up, up"], ["Down, a bit"]]


@pytest.mark.parametrize("name", [None, "posts.txt", "posts.csv"])
def test_lines_of_prose_are_not_split_or_taken_for_a_header(name):
    lines = ["[BREAKING] Gold hits $2,500, a record", "Oil sheds 1,000 jobs, says the union"]
    assert read_rows("\r\n".join(lines), name)[0] == [[line] for line in lines]


def test_a_table_without_a_header_keeps_its_first_row():
    rows, notes = read_rows("1,Gold is up today\n2,Oil is down again\n", "posts.csv")
    assert [row[-1] for row in rows] == ["Gold is up today", "Oil is down again"]
    assert "no header" in notes


def test_bad_rows_are_reported_by_line_and_the_rest_is_read():
    rows, notes = read_rows('id,text\n1,"two\nlines"\n2,too,many\n3,"stray\n4,fine\n5,"a, b"\n6\n')
    assert [row[1] for row in rows] == ["two\nlines", '"stray', "fine", "a, b", ""]
    assert "line 4 has 3 cells" in notes
    assert "line 5 has a stray quote" in notes
    assert "line 8 has 1 of 2 cells" in notes


def test_repeated_and_blank_headers_get_names():
    assert list(read_table(b",a,a\n0,x,y\n", name="t.csv")) == ["column_1", "a", "a_2"]


def test_excel_values_become_the_text_that_the_sheet_shows():
    rows = [
        ["Desk report"],
        [],
        ["n", "when", "text"],
        [12, datetime.datetime(2024, 3, 5, 9), "Up"],
    ]
    posts, notes = read_rows(make_workbook(Posts=rows))
    assert posts == [["12", "2024-03-05T09:00:00", "Up"]]
    assert "row 3" in notes


def test_excel_ids_stored_as_numbers_are_flagged():
    assert "last digits" in read_rows(make_workbook(Posts=[["id", "text"], [2**62, "Up"]]))[1]


def test_the_sheet_with_posts_is_read_and_the_others_are_named():
    about = [["Made by the surveillance desk in May"]] * 3
    data = make_workbook(About=about, Empty=[], May=[["text"], ["Up"]], June=[["text"], ["Down"]])
    rows, notes = read_rows(data)
    assert rows == [["Up"]]
    assert "'June'" in notes
    assert read_rows(data, sheet="june") == read_rows(data, sheet=4) == ([["Down"]], "")
    with pytest.raises(InputError, match="--sheet to one of 'About'"):
        read_rows(data, sheet="July")


def test_parquet_keeps_long_ids_beside_nulls():
    table = pd.DataFrame({"id": pd.array([2**62 + 1, None]), "text": [None, "Up"]}, index=[3, 9])
    assert read_rows(table.to_parquet())[0] == [[str(2**62 + 1), ""], ["", "Up"]]


def test_pasted_text():
    text = "text, first\r\n\n$BTC to $90k\u2028soon\n"
    assert list(read_pasted(text)["text"]) == ["text, first", "$BTC to $90k\u2028soon"]
    assert list(read_pasted(text, split="none")["text"]) == [text.strip()]
    with pytest.raises(InputError, match="no text"):
        read_pasted(" \n")
