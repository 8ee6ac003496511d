import pytest
from app_helpers import (
    click_button,
    create_case,
    get_rendered_html,
    get_tables,
    run_page,
    visit_page,
)
from fakes import AI, HUMAN, make_fake_detector

from detector import Detector
from detector.reporting.formatting import format_probability


def submit_pair(posts, case=None, **address):
    app = visit_page("compare", case, "Two posts", **address)
    for field, post in zip(app.text_area, posts, strict=True):
        field.set_value(post)
    return click_button(app, "Which is")


@pytest.mark.parametrize(("ordinal", "posts"), [("second", [HUMAN, AI]), ("first", [AI, HUMAN])])
def test_the_ai_post_is_named_in_either_order(ordinal, posts):
    app = submit_pair(posts)
    assert f"it is the {ordinal} post" in app.subheader[0].value
    html = get_rendered_html(app)
    assert "one is called AI" in html
    assert ">delve</mark>" in html
    assert ">lol</mark>" in html


@pytest.mark.parametrize(("ordinal", "posts"), [("first", ["gm", AI]), ("second", [HUMAN, "gm"])])
def test_an_unscored_post_gives_no_answer(ordinal, posts):
    expected = f"Cannot tell: the {ordinal} post could not be scored"
    assert submit_pair(posts).subheader[0].value == expected


def test_two_posts_uses_the_strictness_and_calibration_of_the_case():
    case = create_case(make_fake_detector(intercepts=[1.0]), text=[AI, HUMAN])
    case.update_settings(strictness=0.001)
    html = get_rendered_html(submit_pair([AI, HUMAN], case, strictness="0.05"))
    assert "neither is called AI by fake at a strictness of 0.1%" in html
    assert f"Probability of AI: {format_probability(case.load_batch().posts['p_ai'][0])}" in html
    assert "Inconclusive" in html


def test_two_models_are_explained_side_by_side():
    strong_post = f"{AI} delve delve"
    app = visit_page("compare", create_case(text=[strong_post, HUMAN]), post=0, differing=False)
    assert [subheader.value for subheader in app.subheader] == ["fake", r"RF\-Word2Vec"]
    summary = get_tables(app)[0]
    assert summary["Model"].tolist() == ["fake", "RF-Word2Vec"]
    assert summary["Called AI"].iloc[0] == "1"
    html = get_rendered_html(app)
    p_ai = Detector.load("baseline").score(strong_post)["p_ai"][0]
    assert f"over 99% by fake against {format_probability(p_ai)} by RF-Word2Vec" in html
    assert "those of fake are stronger" in html
    assert "cannot see word order" in html
    assert html.count("Counted most") == 2


def test_labels_add_rates_and_a_roc_chart():
    app = visit_page("compare", create_case(text=[AI, HUMAN], label=["ai", "human"]))
    summary, verdicts, _ = get_tables(app)
    assert summary["AUC"].iloc[0] == "1.000"
    assert summary["Humans accused"].iloc[0].startswith("0.0%")
    assert verdicts.set_index("").astype(int).sum(axis=1).to_dict() == {
        "No sign of AI": 1,
        "Inconclusive": 0,
        "AI": 1,
    }
    assert len(app.expander[0].get("plotly_chart")) == 2


def test_a_network_scores_a_large_case_only_when_asked():
    texts = [f"{HUMAN} {number}" for number in range(300)]
    app = visit_page("compare", create_case(Detector.load("baseline"), text=texts))
    assert "all 300 posts" in app.info[0].value
    html = get_rendered_html(run_page(app.main.selectbox[0].select("fake")))
    assert "RF-Word2Vec and fake give the same verdict" in html
