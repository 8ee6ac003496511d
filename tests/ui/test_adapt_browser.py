import re

from adaptation_posts import make_bot_posts
from browser_helpers import navigate_to_page, upload_file, wait_until_idle
from playwright.sync_api import expect


def get_caught_percentage(page):
    wait_until_idle(page)
    return float(page.get_by_test_id("stMetricValue").first.inner_text().rstrip("%"))


def test_label_inspect_adapt_and_adopt(page, tmp_path):
    make_bot_posts()[:60].drop(columns="label").to_csv(tmp_path / "bot.csv", index=False)
    upload_file(page, tmp_path / "bot.csv")
    expect(page.locator(".st-key-case-header")).to_be_visible()

    navigate_to_page(page, "Errors")
    page.get_by_text("All posts", exact=True).click()
    page.get_by_role("button", name="Label 60 posts AI").click()
    expect(page.get_by_text("Click a cell to list its posts.")).to_be_visible()
    before = get_caught_percentage(page)
    assert before < 50

    # The fifth cell is the first of the second row.
    page.locator(".scatterlayer .point").nth(4).click(force=True)
    expect(page.get_by_text("AI, called “No sign of AI”")).to_be_visible()
    page.reload()
    expect(page.get_by_text("AI, called “No sign of AI”")).to_be_visible()

    page.get_by_role("link", name="Adapt the model to these labels").click()
    page.get_by_role("button", name="Adapt to these labels").click()
    expect(page.get_by_text(re.compile(r"It catches \d+% of your AI posts"))).to_be_visible()
    page.get_by_label("Name", exact=True).last.fill("pet-bot")
    page.get_by_role("button", name="Adopt and rescore").click()
    expect(page.get_by_role("heading", name="Model: pet-bot")).to_be_visible()

    navigate_to_page(page, "Errors")
    expect(page.get_by_text("Click a cell to list its posts.")).to_be_visible()
    assert 100 - get_caught_percentage(page) <= (100 - before) / 2
