"""A hurried analyst in Chromium: Back, a reload, a second tab, a restart and no Enter key."""

import re

import pandas as pd
import pytest
from browser_helpers import (
    download_file,
    find_free_port,
    navigate_to_page,
    serve_app,
    upload_file,
    wait_until_idle,
)
from fakes import AI, HUMAN, UNSURE
from playwright.sync_api import expect

from detector.cases.store import Case


@pytest.fixture
def posts_file(tmp_path):
    posts = {"author": ["ann", "bob", "ann"], "text": [AI, HUMAN, UNSURE]}
    pd.DataFrame(posts).to_csv(tmp_path / "week 1.csv", index=False)
    return tmp_path / "week 1.csv"


def select_post(page, text):
    wait_until_idle(page)
    page.locator(".ft-cell-text", has_text=text).click()
    expect(page.locator(".ft-text")).to_have_text([text])


def open_posts(page, posts_file):
    upload_file(page, posts_file)
    expect(page.locator("tr[data-id]")).to_have_count(3)


def get_note_field(page):
    return page.get_by_role("textbox", name="Note")


def test_the_address_restores_the_case_the_post_and_the_search(page, posts_file):
    open_posts(page, posts_file)
    select_post(page, UNSURE)
    page.get_by_placeholder("Search").fill("ann")
    page.keyboard.press("Enter")

    def expect_first_case():
        expect(page.locator("tr[data-id]")).to_have_count(2)
        expect(page.get_by_placeholder("Search")).to_have_value("ann")
        expect(page.locator(".ft-text")).to_have_text([UNSURE])

    expect_first_case()
    navigate_to_page(page, "Notes")
    navigate_to_page(page, "Detect")
    expect_first_case()
    page.reload()
    expect_first_case()

    page.get_by_role("button", name="New case").click()
    page.get_by_label("Paste posts").fill(f"{HUMAN}\n{HUMAN} again\n{AI}\n{AI} again")
    page.get_by_role("button", name="Check posts").click()
    expect(page.locator("tr[data-id]")).to_have_count(4)
    expect(page.get_by_label("Paste posts")).to_be_hidden()
    wait_until_idle(page)
    page.go_back()
    expect_first_case()
    page.go_forward()
    expect(page.locator("tr[data-id]")).to_have_count(4)


def test_text_typed_without_enter_reaches_its_own_post_and_the_export(page, posts_file):
    open_posts(page, posts_file)
    select_post(page, HUMAN)
    get_note_field(page).press_sequentially("<b>$5$")
    page.locator(".ft-cell-text", has_text=UNSURE).click()
    expect(page.locator(".ft-text")).to_have_text([UNSURE])
    expect(get_note_field(page)).to_have_value("")
    get_note_field(page).fill("Then a page switch")
    navigate_to_page(page, "Cases")
    page.get_by_role("textbox", name="Name").fill("Pump/March")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()

    assert download.value.suggested_filename == "Pump-March.fintweet"
    exported = Case(download.value.path())
    assert exported.read_summary().name == "Pump/March"
    notes = {("post", "1"): "<b>$5$", ("post", "2"): "Then a page switch"}
    assert exported.read_annotations().notes == notes


def test_two_tabs_keep_both_notes_on_one_post(page, posts_file):
    open_posts(page, posts_file)
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    expect(get_note_field(other_tab)).to_have_value("")
    for tab, note in ((page, "first tab"), (other_tab, "second tab")):
        wait_until_idle(tab)
        get_note_field(tab).fill(note)
        expect(tab.locator(".ft-note small")).to_have_text("Saved")
    expect(get_note_field(other_tab)).to_have_value("first tab\nsecond tab")


def test_a_note_typed_while_the_server_is_down_is_saved(blank_page, posts_file, tmp_path):
    page, port = blank_page, find_free_port()
    with serve_app(tmp_path, port) as url:
        page.goto(url)
        open_posts(page, posts_file)
        select_post(page, HUMAN)
        wait_until_idle(page)
        get_note_field(page).focus()
    page.keyboard.type("Typed offline")
    expect(page.locator(".ft-note small")).to_have_text(re.compile("Not saved yet"))
    with serve_app(tmp_path, port):
        expect(page.locator(".ft-note small")).to_have_text("Saved")
        expect(page.locator("tr[data-id='1']")).to_contain_text("Note: Typed offline")
        assert len(pd.read_csv(download_file(page, "Download CSV"))) == 3
    [path] = tmp_path.glob("cases/local/*.fintweet")
    assert Case(path).read_annotations().notes == {("post", "1"): "Typed offline"}
