import pytest
from app_helpers import (
    click_button,
    create_case,
    find_widget,
    get_download,
    get_note_fields,
    run_page,
    visit_page,
)
from fakes import AI, HUMAN, make_fake_detector
from investigation_helpers import ReportParser

from detector.cases.filters import CaseFilter
from detector.cases.store import Case


@pytest.fixture
def case():
    return create_case(name="March pump", text=[f"{AI} $ABC", HUMAN], author=["ann", "bob"])


def download_report(app) -> ReportParser:
    return ReportParser(get_download(app, "Download report").decode())


def test_download_follows_each_change_to_notes_and_pins(case):
    app = visit_page("report", case)
    assert "fintweet report March-pump.fintweet" in download_report(app).sections["reproduce"]
    case.set_note("report", "conclusion", "Refer it.")
    case.set_note("post", 0, "A template")
    case.set_pin("post", 1, True)
    report = download_report(app)
    assert get_note_fields(app)["report", "conclusion"] == "Refer it."
    assert "Refer it." in report.sections["conclusion"]
    assert "A template" in report.sections["notes"]
    assert "Exhibit 1 · bob" in report.sections["exhibits"]
    click_button(app, "Unpin")
    assert case.read_annotations().pins == ()
    assert "bob" not in download_report(app).text


def test_scope_is_saved_with_the_case(case):
    app = visit_page("report", case)
    run_page(find_widget(app.main.multiselect, "Cashtags").select("$ABC"))
    app = visit_page("report", case)
    assert "1 of 2 posts ($ABC)" in download_report(app).sections["scope"]
    click_button(app, "Cover the whole case")
    assert "Scope: 2 posts" in download_report(app).sections["scope"]


def test_filter_sets_the_scope_of_the_report_and_the_exported_case(case, tmp_path):
    app = visit_page("report", case, author="bob")
    assert not case.read_annotations().scope
    (path := tmp_path / "exported.fintweet").write_bytes(get_download(app, "Export case"))
    assert Case(path).read_annotations().scope == CaseFilter(accounts=("bob",))
    assert "1 of 2 posts (@bob)" in download_report(app).sections["scope"]


def test_empty_scope_is_explained_and_can_be_widened(case):
    case.set_scope(CaseFilter(accounts=("eve",)))
    app = visit_page("report", case)
    assert "No post is in the scope" in app.main.warning[0].value
    assert find_widget(app.button, "Download report").disabled
    assert not click_button(app, "Cover the whole case").main.warning


def test_report_of_a_replaced_model_says_so():
    case = create_case(make_fake_detector("earlier"), text=[AI])
    report = download_report(visit_page("report", case))
    assert "was replaced" in report.sections["replaced"]
    assert "mark" not in report.tags
