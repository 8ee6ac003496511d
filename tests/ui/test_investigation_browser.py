"""An analyst's whole investigation, from two weekly exports to the report, in Chromium."""

import re

from browser_helpers import navigate_to_page, upload_file, wait_until_idle
from investigation_helpers import ReportParser, find_handles
from playwright.sync_api import expect

from detector.analysis.campaigns.simulation import load_example_investigation


def click_chart_point(page, point):
    """Plotly takes clicks on a layer above its points."""
    wait_until_idle(page)
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    position = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(*position, steps=3)
    expect(page.locator(".hoverlayer .hovertext").first).to_be_visible()
    page.mouse.click(*position)


def test_two_weekly_files_give_a_report_with_three_rings_and_no_bystander(page, tmp_path):
    investigation = load_example_investigation()
    weeks = [tmp_path / "week 1.csv", tmp_path / "week 2.csv"]
    for path, table in zip(weeks, investigation.weeks, strict=True):
        table.to_csv(path, index=False)
    (prices := tmp_path / "prices.csv").write_text("date,close\n2026-03-02,1\n2026-03-16,4\n")

    upload_file(page, weeks[0])
    expect(page.locator(".ft-counts")).to_contain_text(f"Posts{len(investigation.weeks[0])}")
    upload_file(page, weeks[1], "Add posts")
    expect(page.locator(".ft-counts")).to_contain_text(f"Posts{len(investigation.table)}")

    navigate_to_page(page, "Campaigns")
    expect(page.locator(".ft-counts")).to_contain_text("Rings3Accounts in rings23")
    expect(page.locator(".ft-members")).to_contain_text("example_puppet_8")
    page.get_by_label("Note on this ring").fill("Eight puppets follow one leader")
    page.locator(".st-key-ring-actions").get_by_text("Pin to report").click()
    expect(page.locator(".st-key-ring-actions input")).to_be_checked()

    click_chart_point(page, page.locator(".scatterlayer .trace").last.locator(".point").first)
    expect(page.get_by_role("heading", name="Account: example_leader")).to_be_visible()
    page.get_by_label("Note on this account").fill("Posts first in every wave")
    page.go_back()
    expect(page.get_by_label("Note on this ring")).to_have_value("Eight puppets follow one leader")

    page.get_by_role("tab", name="Timeline").click()
    page.get_by_role("combobox", name="Cashtag").click()
    page.get_by_role("option", name="$ZQRA").click()
    expect(page).to_have_url(re.compile("series="))
    click_chart_point(page, page.locator(".barlayer .trace").last.locator(".point").first)
    expect(page.get_by_text("8 posts from 2026-03-03")).to_be_visible()
    page.get_by_role("radio", name="Hour", exact=True).click()
    expect(page.get_by_text("from 2026-03-03 11:4")).to_be_visible()
    page.get_by_role("button", name="Price").click()
    page.locator("input[type=file]").last.set_input_files(prices)
    expect(page.locator(".legendtext", has_text="Price")).to_be_visible()
    page.reload()
    expect(page.locator(".legendtext", has_text="Price")).to_be_visible()
    page.get_by_role("button", name="Price").click()
    page.get_by_role("button", name="Remove prices").click()
    expect(page.locator(".legendtext", has_text="Price")).to_have_count(0)
    page.keyboard.press("Escape")

    navigate_to_page(page, "Report")
    page.get_by_label("Reference").fill("MAR-17")
    # No Enter and no pause: the click itself must save the text.
    page.get_by_label("Conclusion").fill("Refer the three rings <b>today</b>")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download report").click()
    assert re.fullmatch(r"week-1.*-report\.html", download.value.suggested_filename)
    report = ReportParser(download.value.path().read_text(encoding="utf-8"))

    for members in investigation.rings.values():
        assert f"Accounts {', '.join(sorted(members))} First poster" in report.sections["rings"]
    assert "23 accounts acted together in 3 rings" in report.sections["finding"]
    assert find_handles(report.text) == {a for ring in investigation.rings.values() for a in ring}
    assert f"Scope: {len(investigation.table)} posts" in report.sections["scope"]
    assert "$ZQRA" in report.sections["bursts"]
    assert investigation.link in report.sections["rings"]
    assert "pinned as an exhibit" in report.sections["rings"]
    assert "Eight puppets follow one leader" in report.sections["rings"]
    assert "Posts first in every wave" in report.sections["exhibits"]
    assert "Refer the three rings <b>today</b>" in report.sections["conclusion"]
    assert "Reference MAR-17" in report.text
