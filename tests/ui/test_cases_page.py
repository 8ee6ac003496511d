from app_helpers import click_button, create_case, get_download, get_tables, run_page, visit_page
from fakes import AI, HUMAN

from detector.cases.store import CaseStore


def test_open_acts_on_the_selected_case_after_another_tab_adds_one():
    first = create_case(name="First", text=[AI])
    app = visit_page("cases")
    create_case(name="Second", text=[HUMAN])
    assert click_button(app, "Open").query_params == {"case": first.id}
    assert app.title[0].value == "First"


def test_export_delete_and_import():
    case = create_case(name="First", text=[AI, HUMAN])
    app = visit_page("cases", case)
    assert get_tables(app)[0].loc[case.id, ["Case", "Posts"]].tolist() == ["First", "2"]
    exported = get_download(app, "Export")
    assert "No cases yet" in click_button(app, "Delete permanently").info[0].value
    assert (CaseStore().list_cases(), app.query_params) == ([], {})
    assert (
        run_page(app.file_uploader[0].upload("First.fintweet", exported)).title[0].value == "First"
    )


def test_a_damaged_case_is_refused_on_its_page():
    case = create_case(text=[AI, HUMAN])
    case.path.write_bytes(case.path.read_bytes().replace(b"delve", b"dwell"))
    app = visit_page(case=case)
    assert "is damaged" in app.error[0].value
    assert get_tables(app) == []


def test_the_list_gives_each_cases_dates_and_finding():
    dated = create_case(text=[AI, HUMAN], time=["2024-03-09 10:00", "2024-03-01 10:00"])
    undated = create_case(text=[HUMAN])
    table = get_tables(visit_page("cases"))[0][["Dates (UTC)", "Finding"]]
    assert table.loc[dated.id].tolist() == ["2024-03-01 to 2024-03-09", "1 AI post"]
    assert table.loc[undated.id].tolist() == ["", "No post called AI"]


def test_the_open_case_is_summarised_without_being_read_again(monkeypatch):
    case = create_case(text=[AI, HUMAN])
    visit_page(case=case)
    monkeypatch.delattr("detector.cases.store.Case.load_batch")
    assert get_tables(visit_page("cases", case))[0]["Finding"].tolist() == ["1 AI post"]
