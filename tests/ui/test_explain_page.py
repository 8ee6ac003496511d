import json

from app_helpers import create_case, find_widget, get_rendered_html, run_page, visit_page
from fakes import AI, HUMAN, UNSURE, make_fake_detector


def get_bar_charts(container) -> list[dict]:
    """Return each chart's first trace, with its bars' labels under `labels`."""
    figures = [json.loads(chart.proto.spec) for chart in container.get("plotly_chart")]
    return [
        figure["data"][0] | {"labels": figure["layout"]["yaxis"]["ticktext"]} for figure in figures
    ]


def create_replaced_case():
    """Save a case whose model has the installed model's name, and scored a post 6 higher."""
    detector = make_fake_detector("earlier", intercepts=[6.0])
    assert detector.info.fingerprint != make_fake_detector().info.fingerprint
    return create_case(detector, text=[HUMAN, AI]), detector


def test_the_likeliest_ai_post_is_explained_with_the_answer_first():
    app = visit_page("explain", create_case(text=[HUMAN, AI]))
    html = get_rendered_html(app)
    for expected in (
        "at most 1 in 100 human posts scored this high",
        "Counted most toward AI: “delve”",
        ">delve</mark>",
        ">toward human</mark>",
        "Check passed",
    ):
        assert expected in html
    method_html = find_widget(app.expander, "Method").get("html")[0].proto.body
    assert "add up to +3.00 log-odds" in method_html
    assert "log-odds" not in html.replace(method_html, "")
    assert get_bar_charts(app)[0]["labels"] == ["delve"]


def test_the_address_selects_the_post_and_the_class():
    app = visit_page("explain", create_case(text=[AI, HUMAN]), post=1, toward="human")
    assert app.text_area[0].value == HUMAN
    assert "Counted most toward human: “lol”" in get_rendered_html(app)
    run_page(find_widget(app.selectbox, "Post").select("0"))
    assert app.text_area[0].value == AI
    assert "Counted most toward AI: “delve”" in get_rendered_html(app)


def test_editing_a_post_moves_the_score():
    app = visit_page("explain", create_case(text=[AI, HUMAN]))
    html = get_rendered_html(run_page(app.text_area[0].set_value(HUMAN)))
    assert "moves the probability of AI from 95% to 5%" in html
    assert "No sign of AI" in html


def test_a_failed_check_is_stated_outside_the_method():
    html = get_rendered_html(visit_page("explain", create_case(text=[UNSURE])))
    assert "No word stands out" in html
    assert "<b>✗ Check failed:</b>" in html


def test_typed_text_needs_no_case_and_may_be_unscored_or_too_long():
    app = visit_page("explain")
    assert "Type a post" in app.info[0].value
    assert "too short" in get_rendered_html(run_page(app.text_area[0].set_value("gm all")))
    html = get_rendered_html(run_page(app.text_area[0].set_value(f"{AI} " * 200)))
    assert "AI, model unknown" in html
    assert "up to 5,000 characters" in html


def test_an_unnamed_family_is_not_charted_as_certain():
    app = visit_page("explain", create_case(text=[AI]))
    _, authorship, families = get_bar_charts(app)
    assert (authorship["labels"], authorship["text"]) == (
        ["Human", "AI, any family"],
        ["5%", "95%"],
    )
    assert get_bar_charts(find_widget(app.expander, "By family (not reliable")) == [families]
    assert len(set(families["marker"]["color"][1:])) == 1


def test_a_named_family_is_charted():
    case = create_case(make_fake_detector(named_families={"llama": 0.8}), text=[AI])
    _, families = get_bar_charts(visit_page("explain", case))
    assert families["labels"] == ["Human", "Llama", "GPT"]
    assert families["text"] == ["5%", "86%", "10%"]


def test_a_replaced_model_keeps_its_score_and_an_edit_names_the_installed_one():
    case, _ = create_replaced_case()
    app = visit_page("explain", case, post=0)
    html = get_rendered_html(app)
    assert "Probability of AI: 95%" in html
    assert "no longer installed" in html
    assert "<mark" not in html

    html = get_rendered_html(run_page(app.text_area[0].set_value(f"{HUMAN} today")))
    assert "Probability of AI: 5%" in html
    assert f"Model: fake {make_fake_detector().info.fingerprint[:8]}" in html
    assert "cannot be compared" in html
    assert "The edit moves" not in html


def test_a_replaced_model_shows_the_explanation_that_the_case_stored():
    case, detector = create_replaced_case()
    case.set_attribution(1, detector.explain(AI).to_dict())
    html = get_rendered_html(visit_page("explain", case, post=1))
    assert "add up to +9.00 log-odds" in html
    assert "explained when the post was pinned" in html
