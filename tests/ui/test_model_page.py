import json

from adaptation_posts import make_bot_posts
from app_helpers import (
    click_button,
    create_case,
    find_widget,
    get_rendered_html,
    get_tables,
    run_page,
    visit_page,
)
from fakes import AI, HUMAN, make_fake_detector

from detector import Detector
from detector.models.manifest import ModelDirectory, list_user_models


def upload_known_human(case, post_count=120):
    rows = [f"{AI if n < 6 else HUMAN} x{n},human" for n in range(post_count)]
    rows += [f"{AI} y{n},ai" for n in range(10)]
    app = visit_page("model", case, "Recalibrate")
    content = "\n".join(["text,label", *rows]).encode()
    return run_page(app.file_uploader[0].upload("posts.csv", content))


def test_page_opens_with_recall_by_source():
    metrics = ModelDirectory.open("fast").load_metrics()
    headline = metrics["splits"][metrics["headline_split"]]
    rates = [(source["ai_caught"] or {}).get("value") for source in headline["by_source"].values()]
    app = visit_page("model", model="fast")
    figure = json.loads(app.get("plotly_chart")[0].proto.spec)
    assert app.metric[0].value == f"{headline['ai_caught']['value']:.1%}"
    assert [trace["name"] for trace in figure["data"]] == ["Caught", "Missed"]
    assert figure["data"][0]["x"] == sorted((x for x in rates if x is not None), reverse=True)


def test_card_and_benchmark_tabs_show_their_content():
    card = (ModelDirectory.open("fast").path / "README.md").read_text(encoding="utf-8")
    assert visit_page("model", tab="Card", model="fast").markdown[0].value in card
    app = visit_page("model", tab="Benchmark")
    assert len(get_tables(app)) == len(app.main.subheader) > 0


def test_recalibration_is_previewed_and_applied_only_on_confirmation():
    case = create_case(text=[AI, HUMAN])
    original = case.read_calibration()
    app = upload_known_human(case)
    assert get_tables(app)[0].iloc[:2, 2:].to_numpy().tolist() == [
        ["120", "5.0%", "0.0%"],
        ["10", "100.0%", "0.0%"],
    ]
    assert "labelled AI, left out of the fit: 10" in get_rendered_html(app)
    assert not get_tables(click_button(app, "Discard"))
    assert case.read_calibration() == original

    click_button(upload_known_human(case), "Apply to this case and new cases")
    assert case.read_calibration().basis.startswith("120 of your")
    later = visit_page()
    assert "120 of your" in get_rendered_html(later)
    assert not later.sidebar.warning
    run_page(find_widget(later.selectbox, "Model").select("baseline"))
    assert "is not used" in later.sidebar.warning[0].value


def test_undo_covers_every_case_that_was_recalibrated_and_no_other():
    first, second = (create_case(text=[AI, HUMAN]) for _ in range(2))
    original = first.read_calibration()
    imported = create_case(make_fake_detector(slopes=[2.0]), text=[AI])
    click_button(upload_known_human(first, 120), "Apply")
    app = click_button(upload_known_human(second, 150), "Apply")
    click_button(app, "Return to the model's own calibration in 2 cases")
    assert first.read_calibration() == second.read_calibration() == original
    assert imported.read_calibration().slopes == [2.0]
    assert "of your" not in get_rendered_html(visit_page("model", tab="Recalibrate"))


def test_adaptation_is_previewed_then_discarded_or_adopted():
    case = create_case(Detector.load("fast"), **make_bot_posts()[:40].to_dict("list"))
    app = click_button(visit_page("model", case, "Adapt"), "Adapt to these labels")
    assert get_tables(app)[0]["Posts"].tolist() == ["40", "3,000"]
    assert not get_tables(click_button(app, "Discard"))
    assert list_user_models() == []

    click_button(click_button(app, "Adapt to these labels"), "Adopt and rescore")
    assert list_user_models() == ["fast-adapted-1"]
    assert app.title[0].value.replace("\\", "") == "Model: fast-adapted-1"
    assert "adapted to 40 AI and 0 human posts" in get_rendered_html(app)
    assert case.read_summary().model == "fast"


def test_adapting_to_too_few_posts_names_the_minimum():
    case = create_case(Detector.load("fast"), text=[AI, HUMAN], label=["ai", "human"])
    app = click_button(visit_page("model", case, "Adapt"), "Adapt to these labels")
    assert "needs 20 different posts" in app.error[0].value
