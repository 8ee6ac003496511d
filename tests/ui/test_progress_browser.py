"""Verdicts as they arrive, in Chromium. The server's model stops at a known post until told."""

import re
from collections import Counter
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from browser_helpers import download_file, find_free_port, navigate_to_page, serve_app, upload_file
from fakes import AI, HUMAN
from playwright.sync_api import expect

# The first chunk has 16 posts, and the second waits for the gate.
TEXTS = [f"{(AI, HUMAN)[row % 2]} number {row}{' gate' * (row == 16)}" for row in range(400)]


@pytest.fixture
def serve_gated_app(tmp_path):
    script = Path(__file__).with_name("gated_server.py")
    return partial(serve_app, tmp_path, find_free_port(), script, FINTWEET_MODEL="fake")


def write_posts(path, texts):
    pd.DataFrame({"text": texts}).to_csv(path, index=False)
    return path


def expect_partial_verdicts(page, status):
    expect(page.get_by_text(f"Partial: {status}")).to_be_visible()
    expect(page.locator(".ft-counts")).to_contain_text("Scored so far16AI8")
    expect(page.locator("tr[data-id]")).to_have_count(16)
    expect(page.get_by_role("button", name="Download")).to_have_count(0)
    expect(page.locator(".st-key-ai-share")).to_have_count(0)


def test_partial_verdicts_survive_a_closed_tab_and_a_restart(blank_page, serve_gated_app, tmp_path):
    page = blank_page
    with serve_gated_app() as url:
        first_tab = page.context.new_page()
        first_tab.goto(url)
        upload_file(first_tab, write_posts(tmp_path / "posts.csv", TEXTS))
        expect_partial_verdicts(first_tab, "16 of 400 posts scored")
        first_tab.close()

        page.goto(url)
        page.get_by_role("link", name="posts.csv · 400 posts, partial").click()
        for row in (*range(15, 3, -1), 3):  # no click is lost to the page's polling
            page.locator(f"tr[data-id='{row}'] .ft-cell-text").click()
            expect(page.locator(".ft-text")).to_have_text([TEXTS[row]])
        navigate_to_page(page, "Report")
        expect(page.get_by_text("Report opens here once every post is scored.")).to_be_visible()
        expect_partial_verdicts(page, "16 of 400 posts scored")
        assert list(tmp_path.glob("cases/local/*.fintweet")) == []

    with serve_gated_app():
        page.reload()
        navigate_to_page(page, "Detect")
        expect_partial_verdicts(page, "16 of 400 posts scored")
        (tmp_path / "open").touch()
        expect(page.locator(".ft-counts")).to_have_text([re.compile("^Posts400AI200")])
        expect(page.locator(".ft-text")).to_have_text([TEXTS[3]])
        assert pd.read_csv(download_file(page, "Download CSV"))["text"].tolist() == TEXTS
    counts = Counter((tmp_path / "scored.txt").read_text().splitlines())
    # The selected post is scored again to explain it.
    assert {counts[text] for text in TEXTS if text != TEXTS[3]} == {1}
    assert list(tmp_path.glob("cases/local/*.pending")) == []


def test_added_posts_stay_out_of_the_case_until_all_are_scored(
    blank_page, serve_gated_app, tmp_path
):
    page = blank_page
    with serve_gated_app() as url:
        page.goto(url)
        upload_file(page, write_posts(tmp_path / "first.csv", [AI, HUMAN]))
        expect(page.locator(".ft-counts")).to_contain_text("Posts2AI1")
        upload_file(page, write_posts(tmp_path / "second.csv", TEXTS), "Add posts")
        expect_partial_verdicts(page, "16 of 400 added posts scored")
        navigate_to_page(page, "Report")
        expect(page.get_by_text("Adding posts: 16 of 400 are scored.")).to_be_visible()
        assert "Scope: 2 posts" in download_file(page, "Download report").read_text()
        (tmp_path / "open").touch()
        expect(page.get_by_text("Case: first.csv · 402 posts")).to_be_visible()
        expect(page.get_by_text("Adding posts:")).to_have_count(0)


@pytest.mark.parametrize("popover", ["New case", "Add posts"])
def test_cancelling_keeps_the_open_case(blank_page, serve_gated_app, tmp_path, popover):
    page = blank_page
    with serve_gated_app() as url:
        page.goto(url)
        upload_file(page, write_posts(tmp_path / "first.csv", [AI, HUMAN]))
        expect(page.locator(".ft-counts")).to_contain_text("Posts2AI1")
        upload_file(page, write_posts(tmp_path / "second.csv", TEXTS), popover)
        expect_partial_verdicts(page, "16 of 400")
        page.get_by_role("button", name="Cancel").click()
        page.get_by_role("button", name="Discard the posts").click()
        expect(page.locator(".ft-counts")).to_contain_text("Posts2AI1")
    assert [path.suffix for path in tmp_path.glob("cases/local/*")] == [".fintweet"]
