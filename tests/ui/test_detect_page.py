import codecs
import errno
import html
import io
import re

import pandas as pd
import pytest
from app_helpers import (
    click_button,
    create_case,
    find_widget,
    get_download,
    get_note_fields,
    get_page_text,
    get_rendered_html,
    get_tables,
    run_page,
    visit_page,
)
from fakes import AI, HUMAN, MARKUP_POST, UNSURE, make_batch, make_fake_detector

from detector.cases.pending import ScoringPlan
from detector.cases.store import CaseStore
from detector.ingest.schema.limits import MAX_POST_CHARS


@pytest.fixture
def case():
    return create_case(
        text=[f"{AI} $TSLA", f"{HUMAN} $tsla", f"{UNSURE} for S&amp;P", "=1+1 delve into it now"],
        author=["ann", "bob", "ann", "cy"],
        time=["2024-03-01 10:00", "2024-03-02 23:59", "2024-03-03 00:00", ""],
    )


def get_listed_ids(app):
    return get_tables(app)[0].index.tolist()


def paste_posts(app, text):
    app.text_area("pasted").set_value(text)
    return click_button(app, "Check posts")


def test_a_pasted_post_is_shown_as_typed_and_saved():
    assert html.escape(MARKUP_POST) in get_rendered_html(paste_posts(visit_page(), MARKUP_POST))
    assert CaseStore().list_cases()[0].load_batch().results["text"].tolist() == [MARKUP_POST]


def test_the_table_shows_verdicts_decoded_text_and_account_links(case):
    app = visit_page(case=case)
    table = get_tables(app)[0]
    assert table.loc["0"].tolist() == ["AI\n95%", f"{AI} $TSLA\nann · 2024-03-01 10:00"]
    assert table.loc["2", "Post"].startswith(f"{UNSURE} for S&P\n")
    assert f'href="./account?case={case.id}&amp;account=bob"' in get_rendered_html(app)


def test_the_bar_marks_both_thresholds(case):
    # The fake calibration's log-odds are -1 and 2.
    assert '<b style="left:26.9%"></b><b style="left:88.1%"></b>' in get_rendered_html(
        visit_page(case=case)
    )


def test_a_rounded_probability_does_not_contradict_its_threshold():
    # Log-odds of 3 are 95.26%, and the threshold of 2.98 is 95.17%.
    detector = make_fake_detector(thresholds={"0.001": 5.0, "0.01": 2.98, "0.05": 1.0})
    page_text = get_page_text(visit_page(case=create_case(detector, text=[AI])))
    assert "Probability of AI: 95% (95.3%) · no sign below 26.9%, AI above 95.2%" in page_text


@pytest.mark.parametrize(("post", "expected"), [(2, "2"), (None, "0"), (99, "0"), ("x", "0")])
def test_the_address_selects_the_post(case, post, expected):
    app = visit_page(case=case, post=post)
    assert get_tables(app)[0].attrs["selected"] == expected
    assert list(get_note_fields(app)) == [("post", expected)]


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ({"verdict": "ai"}, ["0", "3"]),
        ({"verdict": "nonsense"}, ["0", "1", "2", "3"]),
        ({"search": "s&p"}, ["2"]),
        ({"search": "@Bob"}, ["1"]),
        ({"order": "Least likely AI"}, ["1", "2", "0", "3"]),
        ({"cashtag": "tsla"}, ["0", "1"]),
        ({"author": ["ann", "cy"]}, ["0", "2", "3"]),
        ({"from": "2024-03-02", "to": "2024-03-02"}, ["1"]),
        ({"from": "tomorrow", "author": "bob"}, ["1"]),
    ],
)
def test_the_table_and_the_download_follow_the_address(case, address, expected):
    app = visit_page(case=case, **address)
    assert get_listed_ids(app) == expected
    authors = pd.read_csv(io.BytesIO(get_download(app, "Download CSV")))["author"]
    assert authors.tolist() == [["ann", "bob", "ann", "cy"][int(row)] for row in expected]


def test_a_filter_that_matches_nothing_can_be_cleared(case):
    app = visit_page(case=case, author="nobody")
    assert "Filtered to 0 of 4 posts: @nobody" in get_rendered_html(app)
    assert len(get_listed_ids(click_button(app, "Clear filter"))) == 4


def test_a_search_is_in_the_address_and_does_not_reach_a_new_case(case):
    app = visit_page(case=case)
    run_page(find_widget(app.text_input, "Search").set_value("lol"))
    assert (get_listed_ids(app), app.query_params["search"]) == (["1"], "lol")
    paste_posts(app, f"{AI}\n{UNSURE}")
    assert get_listed_ids(app) == ["0", "1"]
    assert list(app.query_params) == ["case"]


def test_an_empty_paste_or_a_bad_file_keeps_the_case(case):
    app = visit_page(case=case)
    assert "no text" in click_button(app, "Check posts").error[0].value
    run_page(find_widget(app.file_uploader, "Or upload").upload("photo.csv", b"\x00\x01\x02" * 99))
    assert "photo" in app.error[0].value
    assert len(get_listed_ids(app)) == 4


def test_an_unclear_text_column_is_asked_for():
    app = visit_page()
    run_page(app.file_uploader[0].upload("two.csv", f"left,right\n{AI},{HUMAN} again\n".encode()))
    run_page(find_widget(app.selectbox, "Text column").select("right"))
    assert f"{HUMAN} again" in get_page_text(app)


def test_a_full_disk_keeps_the_scored_batch(monkeypatch):
    def fail_to_sync(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", fail_to_sync)
        assert "No space left" in paste_posts(visit_page(), f"{AI}\n{HUMAN}").error[0].value
        reloaded = visit_page()
        verdicts = pd.read_csv(io.BytesIO(get_download(reloaded, "Download the verdicts")))
    assert verdicts["verdict"].tolist() == ["ai", "human"]
    assert list(CaseStore().directory.iterdir()) == []
    assert get_listed_ids(click_button(reloaded, "Save again")) == ["0", "1"]
    assert not reloaded.error


def create_pending_case(detector):
    """Return a new case of which `detector` scored one post of two before a restart."""
    case, whole = CaseStore().reserve_case(), make_batch(detector, text=[AI, HUMAN])
    case.pending.create(ScoringPlan("Cut short", 2), whole.dataset, make_batch(detector, text=[AI]))
    return case


def test_scoring_is_not_resumed_by_another_model():
    case = create_pending_case(make_fake_detector("earlier"))
    app = visit_page(case=case)
    assert "was replaced or removed" in app.error[0].value
    assert get_listed_ids(app) == ["0"]
    assert get_listed_ids(click_button(app, "Score them all with fake")) == ["0", "1"]
    [saved] = CaseStore().list_cases()
    assert saved.load_batch().model == make_fake_detector().info
    assert CaseStore().list_pending_cases() == []


def test_a_damaged_pending_file_is_reported_and_can_be_discarded():
    case = create_pending_case(None)
    case.pending.path.write_bytes(case.pending.path.read_bytes()[:5000])
    app = visit_page(case=case)
    assert "damaged" in app.error[0].value
    assert not click_button(app, "Discard the unfinished").error
    assert CaseStore().list_pending_cases() == []


def test_an_overlong_post_is_refused_before_any_is_scored():
    app = paste_posts(visit_page(), f"{AI}\n" * 200 + "a " * MAX_POST_CHARS)
    assert "the limit is" in app.error[0].value
    assert "case" not in app.query_params


def test_the_first_screen_explains_an_example_and_saves_no_case():
    assert "<mark" in get_rendered_html(visit_page(model="baseline"))
    assert CaseStore().list_cases() == []


def test_the_selected_post_is_explained_beside_the_table(case):
    assert re.search(r"<mark[^>]*>lol</mark>", get_rendered_html(visit_page(case=case, post=1)))


def test_a_pinned_post_keeps_its_explanation_once_the_model_is_replaced(case, monkeypatch):
    run_page(find_widget(visit_page(case=case).toggle, "Pin to report").set_value(True))
    replacement = make_fake_detector("later")
    monkeypatch.setattr("detector.ui.models.load_detector", lambda *_: (replacement, []))
    assert re.search(r"<mark[^>]*>delve</mark>", get_rendered_html(visit_page(case=case, post=0)))
    assert "<mark" not in get_rendered_html(visit_page(case=case, post=1))


def test_pasted_posts_keep_their_line_breaks():
    app = paste_posts(visit_page(), f"{AI}\n{UNSURE}\n\n{HUMAN}")
    assert get_tables(app)[0]["Post"].tolist() == [f"{AI}\n{UNSURE}", HUMAN]


def test_a_csv_download_has_a_byte_order_mark_and_no_formula(case):
    content = get_download(visit_page(case=case), "Download CSV")
    assert content.startswith(codecs.BOM_UTF8)
    assert b"'=1+1 delve" in content


def encode_posts(authors, texts, first_id=0):
    ids = [str(1_700_000_000_000_000_001 + first_id + row) for row in range(len(texts))]
    return pd.DataFrame({"id": ids, "author": authors, "text": texts}).to_csv(index=False).encode()


def test_adding_posts_keeps_notes_and_says_what_changed(examples):
    texts = [f"we delve and delve: {post}" for post in examples[:8]]
    app = visit_page()
    run_page(app.file_uploader[0].upload("first.csv", encode_posts("ann", texts[:2])))
    [case] = CaseStore().list_cases()
    case.set_note("post", 1, "Early")
    second = encode_posts(["ann"] * 6 + ["bob"], texts[1:], first_id=1)
    run_page(find_widget(app.file_uploader, "Add an export").upload("second.csv", second))

    page_text = get_page_text(app)
    assert "Added 6 posts." in page_text
    assert "1 changed verdict: ann (Inconclusive → AI)" in page_text
    assert "1 new account: bob" in page_text
    assert get_tables(app)[0].loc["1", "Post"].endswith("Note: Early")
    assert CaseStore().list_cases() == [case]

    run_page(find_widget(app.file_uploader, "Add an export").upload("again.csv", second))
    assert "already has every post" in app.error[0].value
    assert case.read_summary().post_count == 8


def test_posts_cannot_be_added_under_a_replaced_model():
    app = visit_page(case=create_case(make_fake_detector("earlier"), text=[AI, HUMAN]))
    assert "Rescore it first" in app.info[0].value
    assert [uploader.label for uploader in app.file_uploader] == ["Or upload files"]
