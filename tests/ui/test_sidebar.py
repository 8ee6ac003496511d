"""The open case owns the model and the strictness; without a case, the address does."""

from app_helpers import (
    click_button,
    create_case,
    find_widget,
    get_note_fields,
    get_rendered_html,
    get_tables,
    run_page,
    visit_page,
)
from fakes import AI, HUMAN, make_fake_detector

from detector.cases.store import CaseStore


def get_strictness_control(app):
    return find_widget(app.segmented_control, "False alarms")


def test_strictness_is_saved_with_the_case_and_shown_by_another_tab():
    case = create_case(text=[AI, HUMAN])
    app, other_tab = visit_page(case=case), visit_page(case=case)
    run_page(get_strictness_control(app).set_value(0.001))
    for tab in (app, run_page(other_tab), visit_page(case=case, strictness=0.05)):
        assert get_strictness_control(tab).value == 0.001
        assert get_tables(tab)[0].loc["0", "Verdict"].startswith("Inconclusive")
    assert case.load_batch().strictness == 0.001


def test_a_new_case_takes_the_settings_that_the_sidebar_shows():
    app = visit_page()
    run_page(get_strictness_control(app).set_value(0.05))
    run_page(find_widget(app.selectbox, "Model").select("baseline"))
    reloaded = visit_page(**app.query_params)
    for _ in range(2):  # the second case inherits from the first
        reloaded.text_area("pasted").set_value(AI)
        click_button(reloaded, "Check posts")
    batches = [case.load_batch() for case in CaseStore().list_cases()]
    assert [(batch.model.name, batch.strictness) for batch in batches] == [("baseline", 0.05)] * 2


def test_the_quoted_rate_is_that_of_the_cases_own_model():
    earlier = make_fake_detector("earlier", thresholds={"0.001": 9.0, "0.01": 7.0, "0.05": 1.0})
    html = get_rendered_html(visit_page(case=create_case(earlier, text=[AI]), model="baseline"))
    assert "fake at 1%: expected to catch about 30%" in html


def test_rescoring_keeps_the_old_case_and_copies_its_notes():
    case = create_case(make_fake_detector("earlier"), text=[AI, HUMAN])
    case.set_note("post", 0, "A template")
    app = visit_page(case=case)
    run_page(app.button("rescore-replaced").click())
    assert app.query_params["case"] != case.id
    assert not app.warning
    assert get_note_fields(app) == {("post", "0"): "A template"}
    assert case.load_batch().model.fingerprint == make_fake_detector("earlier").info.fingerprint


def test_another_model_rescores_as_a_new_case():
    app = visit_page(case=create_case(text=[AI, HUMAN]))
    find_widget(app.selectbox, "Rescore with").select("baseline")
    assert "baseline at 1%" in get_rendered_html(click_button(app, "Rescore as a new case"))
    assert {case.read_summary().model for case in CaseStore().list_cases()} == {"fake", "baseline"}
