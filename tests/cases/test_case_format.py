"""Every released case format opens whole, and a damaged file is refused."""

import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
from fakes import AI, HUMAN, MARKUP_POST, UNSURE

from detector.cases.filters import CaseFilter
from detector.cases.reviews import apply_reviews
from detector.cases.store import Case, CaseStore
from detector.common.exceptions import CaseError
from detector.scoring.attribution import Explanation

FIXTURES = Path(__file__).parent / "fixtures"
PRICES = pd.Series([0.1, 1e-9], pd.to_datetime(["2024-03-01 10:00", "2024-03-02 00:01"], utc=True))


def import_fixture(version) -> Case:
    return CaseStore().import_case("old", (FIXTURES / f"version_{version}.fintweet").read_bytes())


def run_statement(case, statement):
    with closing(sqlite3.connect(case.path)) as connection, connection:
        return connection.execute(statement).fetchall()


def read_posts(case):
    return apply_reviews(case.load_batch().posts, case.read_annotations().reviews)


def test_format_1_opens_whole_and_unchanged():
    case = import_fixture(1)
    posts = read_posts(case)
    assert case.read_summary().name == "Version 1"
    assert posts["text"].tolist() == [AI, HUMAN, MARKUP_POST, ""]
    assert posts["verdict"].tolist() == ["ai", "human", "inconclusive", "unscored"]
    assert posts["p_ai"][0] == pytest.approx(0.952574)
    first_post = posts.loc[0, ["id", "label", "note"]].tolist()
    assert first_post == ["1452474803382890497", "ai", "A template"]
    assert (case.load_batch().strictness, case.load_batch().model_record) == (0.05, None)
    assert case.path.read_bytes() == (FIXTURES / "version_1.fintweet").read_bytes()


def test_the_first_write_migrates_format_1():
    case = import_fixture(1)
    before = read_posts(case)
    case.set_note("account", "b", "New")
    assert run_statement(case, "PRAGMA user_version") == [(2,)]
    pd.testing.assert_frame_equal(read_posts(case), before)
    assert case.read_annotations().notes == {("post", "0"): "A template", ("account", "b"): "New"}
    run_statement(case, "UPDATE scores SET raw = -raw")
    with pytest.raises(CaseError, match="checksum"):
        case.load_batch()


def test_a_refused_write_leaves_format_1_unchanged():
    case = import_fixture(1)
    with pytest.raises(CaseError):
        case.set_note("account", "b", object())
    assert case.path.read_bytes() == (FIXTURES / "version_1.fintweet").read_bytes()


def test_format_2_opens_whole():
    case = import_fixture(2)
    batch, posts, annotations = case.load_batch(), read_posts(case), case.read_annotations()
    assert (case.read_summary().name, case.read_summary().previous_post_count) == ("Version 2", 3)
    assert posts["text"].tolist() == [AI, HUMAN, MARKUP_POST, UNSURE]
    assert posts["verdict"].tolist() == ["ai", "human", "inconclusive", "inconclusive"]
    assert posts.loc[0, ["author", "label", "note"]].tolist() == ["ann", "ai", "A template"]
    assert posts["time"][3] == pd.Timestamp("2024-04-01 09:00", tz="UTC")
    assert (batch.strictness, batch.model_record.description) == (0.05, "A keyword counter.")
    assert batch.dataset.readings["first.csv"].delimiter == ";"
    assert annotations.notes == {
        ("post", "0"): "A template",
        ("account", "bob"): "Known trader",
        ("ring", "ann"): "One script",
        ("report", "conclusion"): "A pump",
        ("report", "reference"): "2024/17",
    }
    assert annotations.pins == (("post", "0"), ("account", "bob"), ("ring", "ann"))
    assert annotations.scope == CaseFilter(date(2024, 3, 1), None, ("$BTC",))
    assert Explanation.from_dict(annotations.attributions[0]).text == AI
    assert case.get_overview().account_post_counts == {"ann": 2, "bob": 1, "cy": 1}


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE scores SET raw = -raw WHERE row = 0",
        "DELETE FROM scores WHERE row = 3",
        "UPDATE posts SET cells = replace(cells, 'ann', 'bob')",
        "UPDATE settings SET value = '0.001' WHERE key = 'strictness'",
        "UPDATE reviews SET row = 2",
        "DELETE FROM notes",
        "DELETE FROM pins",
        "DELETE FROM checksums",
    ],
)
def test_a_damaged_case_is_refused_and_left_unchanged(statement):
    case = import_fixture(2)
    run_statement(case, statement)
    content = case.path.read_bytes()
    with pytest.raises(CaseError, match=f"{case.id}.*damaged.*checksum"):
        read_posts(case)
    assert case.path.read_bytes() == content
    with pytest.raises(CaseError, match=r"sent\.fintweet is damaged"):
        CaseStore().import_case("sent.fintweet", content)
    assert CaseStore().list_cases() == [case]


def test_a_write_does_not_hide_earlier_damage():
    case = import_fixture(2)
    run_statement(case, "UPDATE reviews SET label = 'human'")
    with pytest.raises(CaseError, match="checksum"):
        case.set_labels([1], "ai")


@pytest.mark.parametrize("version", [1, 2])
def test_prices_are_saved_exported_copied_and_removed(version):
    case = import_fixture(version)
    before = read_posts(case)
    assert case.read_prices("$BTC") is None
    case.set_prices("$BTC", PRICES)
    exported = CaseStore().import_case("sent", case.export_bytes())
    for copy in (exported, CaseStore().create_case("Copy", case.load_batch(), case)):
        assert list(copy.read_prices("$BTC").items()) == list(PRICES.items())
        assert copy.read_prices("$ETH") is None
    case.set_prices("$BTC", None)
    assert case.read_prices("$BTC") is None
    pd.testing.assert_frame_equal(read_posts(case), before)
    assert run_statement(case, "PRAGMA user_version") == [(2,)]


@pytest.mark.parametrize("statement", ["DROP TABLE prices", "UPDATE prices SET cashtag = '$ETH'"])
def test_damaged_prices_are_refused(statement):
    case = import_fixture(2)
    case.set_prices("$BTC", PRICES)
    run_statement(case, statement)
    with pytest.raises(CaseError, match="prices table does not match"):
        CaseStore().import_case("sent", case.path.read_bytes())


def test_a_truncated_case_is_refused():
    content = (FIXTURES / "version_2.fintweet").read_bytes()
    with pytest.raises(CaseError, match="damaged"):
        CaseStore().import_case("sent.fintweet", content[: len(content) // 2])


def test_a_newer_case_is_refused():
    case = import_fixture(2)
    run_statement(case, "PRAGMA user_version = 3")
    with pytest.raises(CaseError, match=f"{case.id}.*newer"):
        case.load_batch()
