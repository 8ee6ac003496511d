"""The real server in real Chromium: the main path, and the analyst's three jobs."""

import re
from urllib.parse import urlsplit

import pandas as pd
import pytest
from browser_helpers import (
    download_file,
    load_examples,
    navigate_to_page,
    serve_app,
    upload_file,
    wait_until_idle,
)
from fakes import MARKUP_POST
from playwright.sync_api import expect


def test_paste_explain_upload_download(page, tmp_path, examples):
    page.get_by_label("Paste posts").fill(MARKUP_POST)
    page.get_by_role("button", name="Check posts").click()
    expect(page.locator(".ft-text")).to_have_text([MARKUP_POST])
    page.get_by_role("link", name="Explain this post").click()
    expect(page.get_by_text("edit it to see the score move")).to_be_visible()
    expect(page.locator(".ft-text")).to_have_text([MARKUP_POST])
    expect(page.locator(".ft-text mark").first).to_have_text("$BTC")

    navigate_to_page(page, "Detect")
    pd.DataFrame({"id": "1452474803382890497", "tweet": examples[:30]}).to_csv(
        tmp_path / "in.csv", index=False
    )
    upload_file(page, tmp_path / "in.csv", "New case")
    expect(page.locator(".ft-counts")).to_contain_text("Posts30")
    wait_until_idle(page)  # until then the buttons are those of the previous case
    escaped = [re.sub("^@", "'@", text) for text in examples[:30]]
    assert pd.read_csv(download_file(page, "Download CSV"))["tweet"].tolist() == escaped
    assert (
        pd.read_excel(download_file(page, "Download Excel"), dtype=str, engine="openpyxl")["id"][0]
        == "1452474803382890497"
    )
    page.reload()
    expect(page.locator(".ft-counts")).to_contain_text("Posts30")


def test_find_out_where_the_model_is_wrong(page, tmp_path, examples):
    # Mislabelled on purpose, so that one desk's "human" posts are often accused.
    slang = [f"ugh stopped out at {n} lol wtf" for n in range(40)]
    promoted = [text for text in examples if "$EXMPL" in text]
    table = pd.DataFrame(
        {"text": slang + promoted, "label": "human", "desk": ["retail"] * 40 + ["promo"] * 30}
    )
    table.to_csv(tmp_path / "labelled.csv", index=False)
    upload_file(page, tmp_path / "labelled.csv")
    expect(page.locator(".ft-counts")).to_contain_text("Posts70")
    navigate_to_page(page, "Errors")
    expect(page.get_by_text("Click a cell to list its posts.")).to_be_visible()
    wait_until_idle(page)
    page.locator(".scatterlayer .point").nth(2).click(force=True)  # first row, third column
    expect(page.get_by_text("Human, called “AI”")).to_be_visible()
    page.get_by_text("Show attributions").click()
    expect(page.get_by_text("The baseline says")).to_be_visible()
    expect(page.get_by_text("The nearest posts")).to_be_visible()
    page.get_by_role("radio", name="AI", exact=True).click()
    corrected = pd.read_csv(download_file(page, "Export as training data (1 correction)"))
    assert corrected["label"].value_counts().to_dict() == {"human": 69, "ai": 1}
    page.get_by_role("tab", name="Where it fails").click()
    expect(page.locator(".ft-table", has_text="Elsewhere")).to_contain_text("False alarm")


def test_a_report_holds_a_note_typed_before_a_crash(page, tmp_path):
    with serve_app(tmp_path) as first:
        page.goto(first)
        load_examples(page)
        page.get_by_role("textbox", name="Note").fill("Six accounts, one script <b>$5$")
        navigate_to_page(page, "Cases")
        expect(page).to_have_url(re.compile("case="))
        expect(page.get_by_text("one SQLite file each")).to_be_visible()
        query = urlsplit(page.url).query
    with serve_app(tmp_path) as second:
        page.goto(f"{second}/report?{query}")
        expect(page.get_by_text("False alarms allowed")).to_be_visible()
        report = download_file(page, "Download report").read_text(encoding="utf-8")
    page.goto("about:blank")
    page.set_content(report)
    for expected in (
        "SHA-256",
        "example_paster_1",
        "Six accounts, one script <b>$5$",
        "does not prove",
    ):
        expect(page.locator("body")).to_contain_text(expected)
    expect(page.locator("article mark").first).to_be_visible()


def test_eight_sessions_get_their_own_results(browser, address, examples, fast):
    pages = [browser.new_page() for _ in range(8)]
    for number, page in enumerate(pages):
        page.goto(address)
        page.get_by_label("Paste posts").fill(
            "\n".join(" ".join(text.split()) for text in examples[number::8])
        )
    for page in pages:
        page.get_by_role("button", name="Check posts").click()
    for number, page in enumerate(pages):
        scores = pd.read_csv(download_file(page, "Download CSV"))["p_ai"]
        assert scores.tolist() == pytest.approx(
            fast.score(examples[number::8])["p_ai"].tolist(), abs=1e-3
        )
        page.close()
