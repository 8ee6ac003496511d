import base64
import json
from xml.etree import ElementTree

import pytest
from app_helpers import (
    create_case,
    find_widget,
    get_rendered_html,
    get_tables,
    run_page,
    visit_page,
)
from fakes import AI, HUMAN, skip_unless_available

from detector.analysis.linguistics.tagger import find_tagger

TEXTS = [AI, f"{AI} for $TSLA's sake!", HUMAN]


def get_cloud_words(app) -> list[set[str]]:
    urls = [image.url for element in app.get("image") for image in element.proto.imgs]
    clouds = [ElementTree.fromstring(base64.b64decode(url.partition(",")[2])) for url in urls]
    return [{element.text for element in cloud.iterfind("{*}text")} for cloud in clouds]


def test_each_class_has_a_cloud_of_its_own_words():
    app = visit_page("linguistics", create_case(text=TEXTS))
    titles = [subheader.value for subheader in app.subheader]
    assert titles == ["AI · 2 posts", "No sign of AI · 1 post", "What sets them apart"]
    ai_words, human_words, contrast_words = get_cloud_words(app)
    assert human_words == {"sold", "shares", "morning", "lol"}
    assert "delve" in ai_words - human_words
    assert {"delve", "lol"} <= contrast_words


def test_a_search_lists_its_posts_and_counts_them_by_class():
    app = visit_page("linguistics", create_case(text=TEXTS), word="tsla")
    assert get_tables(app)[0]["Post"].tolist() == [TEXTS[1]]
    run_page(find_widget(app.text_input, "Posts with").set_value("This Morning"))
    assert get_tables(app)[0]["Post"].tolist() == TEXTS
    assert "AI 2 of 2, No sign of AI 1 of 1" in get_rendered_html(app)


def test_posts_can_be_grouped_by_label():
    case = create_case(text=TEXTS, label=["human", "human", "ai"])
    app = visit_page("linguistics", case, group="label")
    assert [subheader.value for subheader in app.subheader][:2] == [
        "AI · 1 post",
        "Human · 2 posts",
    ]


def test_style_rates_are_shown_by_class():
    app = visit_page("linguistics", create_case(text=TEXTS), "Length and style")
    rates = get_tables(app)[0].set_index("Posts that…")
    assert rates.loc["have a cashtag"].to_dict() == {"AI": "50%", "No sign of AI": "0%"}


def test_parts_of_speech_list_the_posts_richest_in_a_tag():
    skip_unless_available(find_tagger(), "en_core_web_sm; run `fintweet setup`")
    app = visit_page("linguistics", create_case(text=TEXTS), "Parts of speech", pos="punctuation")
    traces = json.loads(app.get("plotly_chart")[0].proto.spec)["data"]
    assert [trace["name"] for trace in traces] == ["AI", "No sign of AI"]
    assert get_tables(app)[0]["Post"].tolist() == [TEXTS[1]]


def test_without_the_tagger_one_panel_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr("detector.ui.panels.linguistics.find_tagger", lambda: None)
    app = visit_page("linguistics", create_case(text=[AI, HUMAN]), "Parts of speech")
    assert "fintweet setup" in app.info[0].value


@pytest.mark.parametrize("hidden_count", [1, 40], ids=["wide filter", "narrow filter"])
def test_a_filtered_case_shows_what_a_case_of_those_posts_shows(hidden_count):
    hidden = [f"{AI} zebra #tag"] * hidden_count
    whole = create_case(text=hidden + TEXTS, author=["hidden"] * hidden_count + ["shown"] * 3)
    subset = create_case(text=TEXTS, author=["shown"] * 3)
    for tab in ("Words", "Length and style"):
        visit_page("linguistics", whole, tab, word="delve")
        filtered = visit_page("linguistics", whole, tab, word="delve", author="shown")
        expected = visit_page("linguistics", subset, tab, word="delve")
        assert get_cloud_words(filtered) == get_cloud_words(expected)
        assert get_tables(filtered)[0].values.tolist() == get_tables(expected)[0].values.tolist()
