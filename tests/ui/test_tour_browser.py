"""A new user's first minutes, in Chromium at 1280 x 800."""

from browser_helpers import download_file, load_examples, wait_until_idle
from playwright.sync_api import expect


def follow_tour(page, title, step):
    wait_until_idle(page)
    page.get_by_role("link", name=f"Next: {title}").click()
    expect(page.get_by_text(f"Tour, {step} of 5")).to_be_visible()


def test_the_tour_leads_from_a_worked_result_to_a_report(page):
    expect(page.locator(".ft-verdict")).to_be_in_viewport(ratio=1)
    expect(page.locator(".ft-text mark").first).to_be_in_viewport()

    load_examples(page)
    expect(page.get_by_text("Simulated: the accounts")).to_be_visible()
    expect(page.get_by_label("Paste posts")).to_be_hidden()
    row = page.locator("tr[data-id]").nth(2)
    post = row.locator(".ft-cell-text")
    post.click()
    expect(row).to_have_attribute("aria-selected", "true")
    expect(page.locator(".ft-text")).to_have_text([post.text_content()])
    expect(page.locator(".ft-verdict")).to_be_in_viewport(ratio=1)
    expect(page.locator(".ft-scale b")).to_have_count(2)
    expect(page.get_by_text("Shading:")).to_be_in_viewport(ratio=1)

    follow_tour(page, "Campaigns", 2)
    expect(page.locator(".ft-members")).to_contain_text("example_puppet_1")
    follow_tour(page, "Account", 3)
    expect(page.get_by_role("heading", level=1)).to_contain_text("example_puppet_1")
    page.locator(".ft-note textarea").first.fill("Follows the leader within minutes")
    follow_tour(page, "Errors", 4)
    expect(page.get_by_text("AI caught").first).to_be_visible()
    follow_tour(page, "Report", 5)
    report = download_file(page, "Download report").read_text(encoding="utf-8")
    for expected in ("Tour (simulated)", "example_leader", "Follows the leader within minutes"):
        assert expected in report
    page.get_by_role("button", name="End tour").click()
    expect(page.get_by_text("Tour, 5 of 5")).to_be_hidden()
